// Show a layout on screen, with as much detail as the zoom has space for.

const MAX_DRAWN_LINES = 300;
const MAX_LINES_IN_FRAMES = 120;
const CROWDED_LINES = 40;
const MAX_PINS = 40;
const MAX_BOXES_OUT_OF_VIEW = 100;
const NAME_FONTS = { small: "500 11px", names: "500 12px", cards: "600 13px" };

/** Return the width that a box needs for all but the name: its padding, dot and marks. */
function besideName(node, detail) {
  const markCount = node.marks.length + Boolean(node.isWatched);
  return { small: 10, names: 32 + 15 * markCount, cards: 42 + 24 * markCount }[detail];
}

class Board {
  camera = new Camera(byId("map"), () => this.#follow());
  #layout = { boxes: new Map(), frames: [] };
  #picture = null;
  #elements = new Map();
  #frames = [];
  #drawnScale = null;
  #hovered = null;
  #labels = new Map();

  constructor(onSelect) {
    const map = byId("map");
    map.addEventListener("click", (event) => {
      if (this.camera.wasDragged) return;
      const id = this.#idAt(event);
      const frame = this.#layout.frames[this.#frames.indexOf(event.target.closest(".frame"))];
      if (!id && frame?.members && (this.detail === "tiles" || event.target.closest("p")))
        this.#zoomTo(frame);
      else onSelect(id ?? "");
    });
    map.addEventListener("pointermove", (event) => event.buttons || this.#hover(this.#idAt(event)));
    map.addEventListener("pointerleave", () => this.#hover(null));
  }

  get detail() {
    const [box] = this.#layout.boxes.values();
    const { scale } = this.camera;
    if (!box || scale < this.#namedScale) return "tiles";
    return box.height * scale < 23 ? "small" : box.height * scale < 44 ? "names" : "cards";
  }

  /** The smallest scale at which a box holds most of a name. */
  get #namedScale() {
    const [box] = this.#layout.boxes.values();
    return box ? Math.max(14.5 / box.height, (this.#layout.minNamedWidth ?? 0) / box.width) : 1;
  }

  /** Whether there are too many lines to draw them all. */
  get hidesLines() {
    return (
      !this.#layout.paths &&
      (this.#picture.lines.length > MAX_LINES_IN_FRAMES || this.detail === "tiles")
    );
  }

  /** Show a picture. With `keepsView`, the selected box stays where it is on screen. */
  show(picture, layout, { keepsView }) {
    const [before, after] = [this.#layout, layout].map(({ boxes }) =>
      boxes.get(picture.selected?.id),
    );
    const isNewLayout = layout !== this.#layout;
    const isNewSelection = picture.selected?.id !== this.#picture?.selected?.id;
    [this.#picture, this.#layout, this.#drawnScale] = [picture, layout, null];
    replace(byId("tiles"));
    if (isNewLayout) this.#fillFrames();
    const { camera } = this;
    camera.limits[1] = Math.max(2, 3 * this.#namedScale, this.#wholeNameScale(picture.members));
    if (!isNewLayout) this.#follow();
    else if (!keepsView || (camera.isFitted && !after)) this.fit();
    else if (before && after)
      camera.pan((before.x - after.x) * camera.scale, (before.y - after.y) * camera.scale);
    else this.#follow();
    if (after && isNewSelection) camera.reveal(after);
  }

  fit() {
    const { boxes, frames } = this.#layout;
    this.camera.fit(boundsOf([...boxes.values(), ...frames]));
  }

  #zoomTo(frame) {
    this.camera.show(frame, this.camera.limits[1]);
    const wanted = Math.max(1.01 * this.#namedScale, this.#wholeNameScale(frame.members));
    this.camera.zoom(Math.max(1, wanted / this.camera.scale));
    // If the frame is now larger than the screen, start at its first name.
    const { x, y, scale } = this.camera;
    const toEdge = (position) => Math.max(0, FRAME.gap - position);
    this.camera.pan(toEdge(x + frame.x * scale), toEdge(y + frame.y * scale));
  }

  /** Return the scale at which the box of each of these nodes holds its whole name. */
  #wholeNameScale(members) {
    const longest = members.toSorted((a, b) => b.id.length - a.id.length).slice(0, MAX_IN_FRAME);
    const needed = (node) => textWidth(node.id, NAME_FONTS.cards) + besideName(node, "cards") + 2;
    return largest(longest, (node) => needed(node) / this.#layout.boxes.get(node.id).width);
  }

  /** Return a shorter label for each name that does not fit in its box. */
  #shortNames() {
    const [{ detail }, { scale }, { boxes }] = [this, this.camera, this.#layout];
    if (detail === "tiles") return new Map();
    return shortenNames(
      this.#picture.members.map((node) => node.id),
      (id) => Math.round(boxes.get(id).width * scale) - besideName(nodes.get(id), detail),
      (id) => textWidth(id, NAME_FONTS[detail]),
    );
  }

  #idAt(event) {
    if (this.detail === "tiles") return tileAt(this.#layout.boxes, this.camera.pointOf(event));
    return event.target.closest(".box")?.dataset.id ?? null;
  }

  /** Return a node's state in the chosen change, its part in the selection, or its worst mark. */
  #styleOf = (node) => {
    const { roleOf, lookOf } = this.#picture;
    if (!lookOf || roleOf(node) === "selected") return roleOf(node) ?? node.marks[0]?.tone;
    return lookOf(node) ? `judged ${lookOf(node).tone}` : "dim";
  };

  #fillFrames() {
    this.#frames = this.#layout.frames.map(({ title, style, members, isCaption }) => {
      const heading = html(
        "p",
        { title },
        style && span("dot"),
        span("cut", title),
        members && faint(members.length),
      );
      return html("div", { class: ["frame", style, isCaption && "caption"] }, heading);
    });
    replace(byId("frames"), this.#frames);
  }

  #follow() {
    const { x, y, scale } = this.camera;
    const isStale = scale !== this.#drawnScale;
    this.#drawnScale = scale;
    this.#drawBoxes(isStale);
    byId("scene").style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
    if (!isStale) return;
    byId("scene").dataset.detail = this.detail;
    byId("tiles").setAttribute("transform", `scale(${scale})`);
    if (this.detail === "tiles" && !byId("tiles").firstChild) {
      replace(byId("tiles"), tilePaths(this.#picture.members, this.#layout.boxes, this.#styleOf));
    }
    this.#frames.forEach((element, index) => {
      place(element, scaled(this.#layout.frames[index], scale));
      element.firstChild.hidden = FRAME.title * scale < 19;
    });
    this.#drawLines();
  }

  /** Keep an element for each named box. In a large map, only for those that are in view. */
  #drawBoxes(isStale) {
    const { members, groupOf, lookOf } = this.#picture;
    const { boxes } = this.#layout;
    const [old, { detail }, { view, scale }] = [this.#elements, this, this.camera];
    const isWanted = (node) =>
      members.length <= MAX_BOXES_OUT_OF_VIEW || overlaps(boxes.get(node.id), view);
    this.#elements = new Map();
    if (isStale) this.#labels = this.#shortNames();
    for (const node of detail === "tiles" ? [] : members.filter(isWanted)) {
      const element =
        old.get(node.id) ?? byId("boxes").appendChild(html("div", { "data-id": node.id }));
      this.#elements.set(node.id, element);
      if (!isStale && old.has(node.id)) continue;
      const kind = node.kind === "plain" ? "plain-repo" : node.kind;
      element.className = present(["box", kind, groupOf(node).style, this.#styleOf(node)]).join(
        " ",
      );
      place(element, scaled(boxes.get(node.id), scale));
      const label = this.#labels.get(node.id) ?? node.id;
      const look = lookOf?.(node);
      const content = [node, detail, label, look];
      if (content.every((part, index) => part === element.content?.[index])) continue;
      element.content = content;
      element.title = present([node.id, look?.name]).join(": ");
      const sign = look ? span(["sign", look.tone], icon(look.icon)) : span("dot");
      const name = span("name cut", label);
      const heading = detail === "small" ? name : html("div", {}, sign, name, marks(node));
      replace(
        element,
        heading,
        detail === "cards" && span("about cut", look?.name ?? aboutOf(node)),
      );
    }
    for (const [id, element] of old) if (!this.#elements.has(id)) element.remove();
  }

  #hover(id) {
    if (id === this.#hovered) return;
    this.#hovered = id;
    byId("map").classList.toggle("pointing", id !== null);
    this.#drawLines();
  }

  #drawLines() {
    const { lines, selected, roleOfLine } = this.#picture;
    const { boxes, paths, isAcross } = this.#layout;
    const { scale } = this.camera;
    const boxOf = (id) => scaled(boxes.get(id), scale);
    const pointed = [selected?.id, this.#hovered].filter((id) => boxes.has(id));
    const isDirect = (line) => pointed.includes(line.source) || pointed.includes(line.target);
    const wanted = this.hidesLines
      ? [...new Set([...lines.filter(isDirect), ...lines.filter(isBroken)])]
      : lines;
    const [under, over, labels] = [[], [], []];
    const isCrowded = wanted.length > CROWDED_LINES;
    const titleOf = (frame) => ({
      ...scaled(frame, scale),
      width: textWidth(frame.title, "400 11px") + 24,
      height: 18,
    });
    const titles = this.#layout.frames.map(titleOf);
    const taken =
      this.detail === "tiles" ? titles : [...titles, ...[...this.#elements.keys()].map(boxOf)];
    for (const line of wanted.slice(0, MAX_DRAWN_LINES)) {
      const path = paths?.get(line.pair)?.map(([x, y]) => [x * scale, y * scale]);
      const curves = path
        ? curvesThrough(path, isAcross)
        : curvesBetween(boxOf(line.source), boxOf(line.target));
      const role = roleOfLine(line);
      const isDim = role === "dim" && !isDirect(line);
      const styles = [
        line.style,
        isDim ? "dim" : role !== "dim" && role,
        isDirect(line) && "direct",
      ];
      const ends = { "data-source": line.source, "data-target": line.target };
      (isDirect(line) && !paths ? over : under).push(arrow(curves, styles, ends));
      if (
        line.label &&
        this.detail !== "tiles" &&
        (isDirect(line) || (path && !isCrowded && !isDim))
      ) {
        const points = curves.flatMap((curve) =>
          [0.5, 0.35, 0.65].map((share) => pointOn(curve, share)),
        );
        labels.push(placeLabel(line.label, points, taken));
      }
    }
    if (this.detail === "tiles") {
      const ends = wanted.filter(isDirect).flatMap((line) => [line.source, line.target]);
      for (const id of [...new Set([...pointed.toReversed(), ...ends])].slice(0, MAX_PINS)) {
        const [x, y] = centreOf(boxOf(id));
        const role = this.#picture.roleOf(nodes.get(id));
        const tone = { dependent: role, dependency: role, selected: "info" }[role] ?? "quiet";
        const offset = boxOf(id).height / 2 + 11;
        labels.push(
          placeLabel(
            id,
            [
              [x, y - offset],
              [x, y + offset],
              [x, y + 2 * offset],
            ],
            taken,
            ["pin", tone],
          ),
        );
      }
    }
    byId("lines").classList.toggle("crowded", isCrowded);
    byId("lines").classList.toggle("framed", !paths);
    replace(byId("lines"), under);
    replace(byId("top-lines"), over);
    replace(byId("labels"), labels);
  }
}

const aboutOf = (node) => node.note || present([node.workspace, node.owners[0]]).join(" · ");

function place(element, box) {
  const [left, top, width, height] = [box.x, box.y, box.width, box.height].map(Math.round);
  element.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
}
