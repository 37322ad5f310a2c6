// Show a layout on screen, with as much detail as the zoom has space for.

const MAX_DRAWN_LINES = 300;
const CROWDED_LINES = 40;
const MAX_PINS = 40;

class Board {
  camera = new Camera(byId("map"), () => this.#follow());
  #layout = { boxes: new Map(), frames: [] };
  #picture = null;
  #elements = new Map();
  #frames = [];
  #drawnScale = null;
  #hovered = null;

  constructor(onSelect) {
    const map = byId("map");
    const idAt = (event) => event.target.closest(".box")?.dataset.id ?? null;
    map.addEventListener("click", (event) => {
      if (this.camera.wasDragged) return;
      const frame = this.#layout.frames[this.#frames.indexOf(event.target.closest(".frame"))];
      const zoomsIn = frame && (this.detail === "tiles" || event.target.closest("p"));
      if (zoomsIn) this.camera.show(frame, this.camera.limits[1]);
      else onSelect(idAt(event) ?? "");
    });
    map.addEventListener("pointerover", (event) => this.#hover(event.pointerType === "mouse" ? idAt(event) : null));
    map.addEventListener("pointerleave", () => this.#hover(null));
  }

  get detail() {
    const [box] = this.#layout.boxes.values();
    const height = (box?.height ?? 0) * this.camera.scale;
    if (height < 14.5) return "tiles";
    return height < 23 ? "small" : height < 44 ? "names" : "cards";
  }

  /** Whether there are too many lines to draw them all. */
  get hidesLines() {
    return this.#picture.lines.length > MAX_DRAWN_LINES || (!this.#layout.paths && this.detail === "tiles");
  }

  /** Show a picture. With `keepsView`, the selected box stays where it is on screen. */
  show(picture, layout, { keepsView }) {
    const [before, after] = [this.#layout, layout].map(({ boxes }) => boxes.get(picture.selected?.id));
    const isNewLayout = layout !== this.#layout;
    const isNewSelection = picture.selected?.id !== this.#picture?.selected?.id;
    [this.#picture, this.#layout] = [picture, layout];
    this.#fillBoxes(isNewLayout);
    if (isNewLayout) this.#fillFrames();
    const { camera } = this;
    if (!isNewLayout) this.#drawLines();
    else if (!keepsView || (camera.isFitted && !after)) this.fit();
    else if (before && after) camera.pan((before.x - after.x) * camera.scale, (before.y - after.y) * camera.scale);
    else this.#follow();
    if (after && isNewSelection) camera.reveal(after);
  }

  fit() {
    const { boxes, frames } = this.#layout;
    const [box] = boxes.values();
    this.camera.limits[1] = Math.max(2, 72 / (box?.height ?? 72));
    this.camera.fit(boundsOf([...boxes.values(), ...frames]));
  }

  /** Keep the boxes that are still shown, since making a thousand takes longer than a click may. */
  #fillBoxes(isNewLayout) {
    const { members, roleOf, groupOf } = this.#picture;
    const old = this.#elements;
    this.#elements = new Map();
    for (const node of members) {
      const element = old.get(node.id) ?? html("div", { "data-id": node.id });
      const role = roleOf(node);
      const tone = role && role !== "dim" ? null : marksOf(node)[0]?.tone;
      const kind = node.kind === "plain" ? "plain-repo" : node.kind;
      element.className = present(["box", kind, groupOf(node).style, role, tone]).join(" ");
      element.node = node;
      this.#elements.set(node.id, element);
    }
    if (isNewLayout) byId("boxes").replaceChildren(...this.#elements.values());
    else this.#nameBoxes();
  }

  /** Give their text to the boxes that are in view and large enough. */
  #nameBoxes() {
    if (this.detail === "tiles") return;
    const { x, y, scale, size } = this.camera;
    for (const [id, element] of this.#elements) {
      const { node } = element;
      if (element.named === node) continue;
      const box = scaled(this.#layout.boxes.get(id), scale);
      const isOutside = box.x + x > size.width || box.y + y > size.height || box.x + box.width + x < 0 || box.y + box.height + y < 0;
      if (isOutside) continue;
      element.named = node;
      element.title = node.id;
      element.replaceChildren(
        html("div", {}, span("dot"), span("name cut", node.id), marks(node)),
        span("about cut", aboutOf(node)),
      );
    }
  }

  #fillFrames() {
    this.#drawnScale = null;
    this.#frames = this.#layout.frames.map(({ title, style, members, isCaption }) => {
      const heading = html("p", { title }, style && span("dot"), span("cut", title), members && faint(members.length));
      return html("div", { class: ["frame", style, isCaption && "caption"] }, heading);
    });
    byId("frames").replaceChildren(...this.#frames);
  }

  #follow() {
    const { x, y, scale } = this.camera;
    this.#nameBoxes();
    byId("scene").style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
    if (scale === this.#drawnScale) return;
    this.#drawnScale = scale;
    function place(element, unscaled) {
      const box = scaled(unscaled, scale);
      const [left, top, width, height] = [box.x, box.y, box.width, box.height].map(Math.round);
      element.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
    }
    byId("scene").dataset.detail = this.detail;
    for (const [id, element] of this.#elements) place(element, this.#layout.boxes.get(id));
    this.#frames.forEach((element, index) => {
      place(element, this.#layout.frames[index]);
      element.firstChild.hidden = FRAME.title * scale < 19;
    });
    this.#drawLines();
  }

  #hover(id) {
    if (id === this.#hovered) return;
    this.#hovered = id;
    this.#drawLines();
  }

  #drawLines() {
    const { lines, selected, roleOfLine } = this.#picture;
    const { boxes, paths, isAcross } = this.#layout;
    const { scale } = this.camera;
    const boxOf = (id) => scaled(boxes.get(id), scale);
    const pointed = [selected?.id, this.#hovered].filter((id) => boxes.has(id));
    const isDirect = (line) => pointed.includes(line.source) || pointed.includes(line.target);
    const wanted = this.hidesLines ? [...new Set([...lines.filter(isDirect), ...lines.filter(isBroken)])] : lines;
    const [under, over, labels] = [[], [], []];
    const isCrowded = wanted.length > CROWDED_LINES;
    const titleOf = (frame) => ({ ...scaled(frame, scale), width: textWidth(frame.title, "400 11px") + 24, height: 18 });
    const titles = this.#layout.frames.map(titleOf);
    const taken = this.detail === "tiles" ? titles : [...titles, ...[...boxes.keys()].map(boxOf)];
    for (const line of wanted.slice(0, MAX_DRAWN_LINES)) {
      const path = paths?.get(pairOf(line))?.map(([x, y]) => [x * scale, y * scale]);
      const curves = path ? curvesThrough(path, isAcross) : curvesBetween(boxOf(line.source), boxOf(line.target));
      const role = roleOfLine(line);
      const isDim = role === "dim" && !isDirect(line);
      const styles = [line.style, isDim ? "dim" : role !== "dim" && role, isDirect(line) && "direct"];
      const ends = { "data-source": line.source, "data-target": line.target };
      (isDirect(line) && this.detail === "tiles" ? over : under).push(arrow(curves, styles, ends));
      if (line.label && this.detail !== "tiles" && (isDirect(line) || (path && !isCrowded && !isDim))) {
        const points = curves.flatMap((curve) => [0.5, 0.35, 0.65].map((share) => pointOn(curve, share)));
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
        labels.push(placeLabel(id, [[x, y - offset], [x, y + offset], [x, y + 2 * offset]], taken, ["pin", tone]));
      }
    }
    byId("lines").classList.toggle("crowded", isCrowded);
    replace(byId("lines"), under);
    replace(byId("top-lines"), over);
    replace(byId("labels"), labels);
  }
}

const aboutOf = (node) => node.note || present([node.workspace, node.owners[0]]).join(" · ");
