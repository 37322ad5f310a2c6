// Pan and zoom.

const OVERVIEW_SCALE = 0.62;
const READING_SCALE = 0.85;
const LARGEST_FITTED = 1.4;
const EDGE = 28;

class Camera {
  x = 0;
  y = 0;
  scale = 1;

  constructor(surface, scene) {
    this.surface = surface;
    this.scene = scene;
    surface.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    surface.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  get size() {
    return this.surface.getBoundingClientRect();
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.scene.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  zoom(factor, x = this.size.width / 2, y = this.size.height / 2) {
    const before = this.scale;
    this.scale = Math.min(4, Math.max(0.02, before * factor));
    const shrink = 1 - this.scale / before;
    this.pan((x - this.x) * shrink, (y - this.y) * shrink);
  }

  /** Show an area. If it is too large at the smallest scale, show `heart`, or else its start. */
  show(area, { smallest = OVERVIEW_SCALE, heart } = {}) {
    const { width, height } = this.size;
    const fitted = Math.min((width - 2 * EDGE) / area.width, (height - 2 * EDGE) / area.height);
    this.scale = Math.max(smallest, Math.min(fitted, LARGEST_FITTED));
    const place = (axis, length, room) => {
      const [start, extent] = [area[axis] * this.scale, area[length] * this.scale];
      if (extent <= room - EDGE) return (room - extent) / 2 - start;
      if (!heart) return EDGE - start;
      const centred = room / 2 - (heart[axis] + heart[length] / 2) * this.scale;
      return Math.min(EDGE - start, Math.max(room - EDGE - start - extent, centred));
    };
    [this.x, this.y] = [place("x", "width", width), place("y", "height", height)];
    this.pan(0, 0);
  }

  isShowing(area) {
    const [left, top] = [area.x * this.scale + this.x, area.y * this.scale + this.y];
    const [right, bottom] = [left + area.width * this.scale, top + area.height * this.scale];
    return left >= 0 && top >= 0 && right <= this.size.width && bottom <= this.size.height;
  }

  /** Make an area readable, unless it is already. */
  reveal(area, heart) {
    if (this.isShowing(area) && this.scale >= READING_SCALE) return;
    this.show(area, { heart, smallest: READING_SCALE });
  }

  #onWheel(event) {
    event.preventDefault();
    const pixels =
      event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 30;
    const { left, top } = this.size;
    this.zoom(Math.exp(-pixels / 400), event.clientX - left, event.clientY - top);
  }

  #drag(start) {
    if (start.button !== 0) return;
    const done = new AbortController();
    let last = start;
    const move = (event) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === start && Math.hypot(dx, dy) < 4) return;
      this.pan(dx, dy);
      last = event;
    };
    const end = () => {
      // The click that ends a drag selects nothing. It comes before any timer does.
      const swallow = (event) => last !== start && event.stopPropagation();
      window.addEventListener("click", swallow, { capture: true, signal: done.signal });
      window.removeEventListener("pointermove", move);
      setTimeout(() => done.abort());
    };
    window.addEventListener("pointermove", move);
    window.addEventListener("pointerup", end, { signal: done.signal });
    window.addEventListener("pointercancel", end, { signal: done.signal });
  }
}
