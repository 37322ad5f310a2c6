// The picture: panels that fold into cards, and the lines of whatever is pointed at.

const GAP = 22;
const CARD_HEIGHT = 68;
const MOST_OVERLAID = 60;

const centre = (area) => [area.x + area.width / 2, area.y + area.height / 2];

function around(areas) {
  const least = (value) => areas.reduce((best, area) => Math.min(best, value(area)), Infinity);
  const [x, y] = [least((area) => area.x), least((area) => area.y)];
  const [right, bottom] = [-least((a) => -a.x - a.width), -least((a) => -a.y - a.height)];
  return { x, y, width: right - x, height: bottom - y };
}

/** Where the line from an area's centre to another's leaves it, plus room for an arrowhead. */
function exit(area, towards, clearance) {
  const [[x, y], [farX, farY]] = [centre(area), centre(towards)];
  const [dx, dy] = [farX - x, farY - y];
  const share = Math.min(area.width / 2 / Math.abs(dx), area.height / 2 / Math.abs(dy));
  const reach = share + clearance / Math.hypot(dx, dy);
  return `${x + dx * reach},${y + dy * reach}`;
}

function pressable(tag, attributes, action, ...children) {
  const onkeydown = (event) => ["Enter", " "].includes(event.key) && action();
  const behaviour = { role: "button", tabindex: 0, onclick: action, onkeydown };
  return svg(tag, { ...attributes, ...behaviour }, ...children);
}

class Board {
  #selected = null;

  constructor(camera, onSelect) {
    this.camera = camera;
    this.panels = data.panels.map((panel, number) => this.#adopt(panel, number, onSelect));
    this.canFold = this.panels.length > 1;
    this.cardWidth = Math.max(190, ...this.panels.map((panel) => panel.title_width + 28));
    if (this.canFold) this.panels.forEach((panel) => this.#addCard(panel));
  }

  get #shown() {
    return this.panels.filter((panel) => !panel.isHidden);
  }

  get isAllFolded() {
    return this.#shown.every((panel) => panel.isFolded);
  }

  /** Hide the panels that hold none of these nodes, and fold the rest if they are many. */
  narrow(matches) {
    for (const panel of this.panels) {
      panel.isHidden = this.canFold && !panel.members.some((node) => matches.has(node));
    }
    this.foldAll(
      this.#shown.length > 1 && this.#shown.flatMap((p) => p.members).length > data.most_unfolded,
    );
  }

  foldAll(isFolded) {
    for (const panel of this.panels) panel.isFolded = this.canFold && isFolded;
    this.#arrange();
    this.fit();
  }

  fit(options) {
    if (this.#shown.length) this.camera.show(around(this.#shown.map((p) => p.area)), options);
  }

  /** Dim all but the matches, or all but a selected node and its routes. */
  light(matches, selected) {
    this.#selected = selected;
    const near = selected && [selected, ...selected.lines.map((line) => otherEnd(line, selected))];
    const lit = near ? new Set(near) : matches;
    for (const node of nodes.values()) {
      node.element.classList.toggle("dim", !lit.has(node));
      node.element.classList.toggle("focus", node === selected);
    }
    for (const path of byId("panels").querySelectorAll(".line")) {
      const ends = [nodes.get(path.dataset.source), nodes.get(path.dataset.target)];
      const isLit = selected ? ends.includes(selected) : ends.every((end) => lit.has(end));
      path.classList.toggle("dim", !isLit);
    }
    for (const panel of this.panels) {
      panel.card?.classList.toggle("dim", !panel.members.some((node) => lit.has(node)));
    }
    this.#overlay();
  }

  /** Bring a node into view, with its neighbours or at least their cards. */
  goTo(node) {
    const others = node.lines.map((line) => otherEnd(line, node));
    for (const { panel } of others) {
      if (panel.isHidden) Object.assign(panel, { isFolded: true, isHidden: false });
    }
    Object.assign(node.panel, { isFolded: false, isHidden: false });
    this.#arrange();
    this.camera.reveal(around([node, ...others].map((n) => this.#areaOf(n))), this.#areaOf(node));
  }

  #adopt(described, number, onSelect) {
    const picture = byId("panels").children[number];
    const panel = { ...described, picture, members: [], isFolded: false, isHidden: false };
    // Frames go under the overlaid lines, and boxes over them.
    const frames = svg("g", { transform: `translate(${panel.origin})` }, [
      ...picture.querySelectorAll(".frame"),
    ]);
    panel.back = byId("backs").appendChild(svg("g", {}, frames));
    for (const element of picture.querySelectorAll(".box")) {
      const node = nodes.get(element.dataset.id);
      const [x, y, width, height] = ["x", "y", "width", "height"].map((name) =>
        Number(element.firstChild.getAttribute(name)),
      );
      Object.assign(node, { element, panel, place: { x, y, width, height } });
      panel.members.push(node);
      element.addEventListener("click", () => onSelect(node));
      tally([node]).forEach(([style, text], number) => {
        const place = { cx: x + width - 5 - 13 * number, cy: y, r: 6 };
        element.append(
          svg("circle", { class: `badge ${style}`, ...place }, svg("title", {}, text)),
        );
      });
    }
    return panel;
  }

  #addCard(panel) {
    const count = panel.members.filter((node) => node.path !== null).length;
    const size = count ? counted(count, "repo") : `${counted(panel.members.length, "name")}, no repo`;
    const troubles = tally(panel.members).slice(0, 2);
    panel.card = pressable(
      "g",
      { class: "card", "aria-label": `Unfold ${panel.title}` },
      () => this.#toggle(panel),
      svg("rect", { width: this.cardWidth, height: CARD_HEIGHT, rx: 10 }),
      svg("text", { class: "name", x: 14, y: 23 }, panel.title),
      svg("text", { class: "note", x: 14, y: 40 }, size),
      svg(
        "text",
        { x: 14, y: 55 },
        troubles.map(([style, text]) => svg("tspan", { class: style }, `${text} `)),
      ),
    );
    panel.card.addEventListener("focus", () => {
      const isByKeyboard = panel.card.matches(":focus-visible");
      if (isByKeyboard && !this.camera.isShowing(panel.area)) this.camera.reveal(panel.area);
    });
    panel.card.addEventListener("pointerenter", () => this.#overlay(panel));
    panel.card.addEventListener("pointerleave", () => this.#overlay());
    const corner = {
      class: "closer note",
      x: panel.width - 14,
      y: 22,
      "aria-label": `Fold ${panel.title}`,
    };
    panel.closer = pressable("text", corner, () => this.#toggle(panel), "fold");
    panel.picture.append(panel.closer);
    byId("panels").append(panel.card);
  }

  #toggle(panel) {
    panel.isFolded = !panel.isFolded;
    this.#arrange();
    (panel.isFolded ? panel.card : panel.closer).focus({ preventScroll: true });
    if (this.isAllFolded) this.fit();
    else this.camera.reveal(panel.area);
  }

  /** Rows of open panels, and under them rows of cards, in about the shape of the window. */
  #arrange() {
    for (const panel of this.panels) {
      const { width, height } = panel.isFolded
        ? { width: this.cardWidth, height: CARD_HEIGHT }
        : panel;
      panel.area = { x: 0, y: 0, width, height };
    }
    const areasOf = (isFolded) =>
      this.#shown.filter((p) => p.isFolded === isFolded).map((p) => p.area);
    const rows = [areasOf(false), areasOf(true)];
    const surface = rows
      .flat()
      .reduce((sum, area) => sum + (area.width + GAP) * (area.height + GAP), 0);
    const shape = this.camera.size.width / this.camera.size.height;
    const room = Math.max(Math.sqrt(surface * shape), ...rows[0].map((area) => area.width));
    let bottom = 0;
    for (const areas of rows) {
      let [x, y] = [0, bottom];
      for (const area of areas) {
        if (x && x + area.width / 2 > room) [x, y] = [0, bottom];
        Object.assign(area, { x, y });
        x += area.width + GAP;
        bottom = Math.max(bottom, y + area.height + GAP);
      }
    }
    for (const { picture, back, card, area, isFolded, isHidden } of this.panels) {
      for (const part of [picture, back, card].filter(Boolean)) {
        part.setAttribute("transform", `translate(${area.x} ${area.y})`);
        part.toggleAttribute("hidden", isHidden || isFolded !== (part === card));
      }
    }
    byId("fold").hidden = !this.canFold;
    byId("fold").textContent = this.isAllFolded ? "Unfold all" : "Fold all";
    this.#overlay();
  }

  #areaOf({ panel, place }) {
    if (panel.isFolded) return panel.area;
    const [x, y] = [panel.area.x + panel.origin[0], panel.area.y + panel.origin[1]];
    return { ...place, x: x + place.x, y: y + place.y };
  }

  /** Draw those routes of a card, or else of the selected node, that the picture has no line for. */
  #overlay(pointedAt) {
    const from = pointedAt?.members ?? (this.#selected ? [this.#selected] : []);
    const paths = new Map();
    for (const line of from.flatMap((node) => node.lines)) {
      const ends = [nodes.get(line.source), nodes.get(line.target)];
      const [tail, head] = ends.map((node) => this.#areaOf(node));
      const isDrawn = line.drawn && !ends[0].panel.isFolded;
      if (isDrawn || tail === head || ends.some((node) => node.panel.isHidden)) continue;
      const d = `M${exit(tail, head, line.style === "mutual" ? 11 : 0)}L${exit(head, tail, 11)}`;
      paths.set(d + line.style, { class: `line ${line.style}`, d });
    }
    const drawn = paths.size > MOST_OVERLAID ? [] : [...paths.values()];
    byId("overlay").replaceChildren(...drawn.map((attributes) => svg("path", attributes)));
  }
}
