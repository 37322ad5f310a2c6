// Pan and zoom by dragging, pinching, the wheel and keys.

const DRAG_THRESHOLD = 4;

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  limits = [0.5, 3];
  /** Whether the user has left it where `fit` put it. */
  isFitted = true;
  #pointers = new Map();
  #travel = 0;

  constructor(viewport, onMove) {
    Object.assign(this, { viewport, onMove });
    viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    viewport.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      if (!this.#pointers.size) this.#travel = 0;
      this.#pointers.set(event.pointerId, this.#position(event));
    });
    addEventListener("pointermove", (event) => this.#drag(event));
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, (event) => this.#pointers.delete(event.pointerId));
    }
  }

  get wasDragged() {
    return this.#travel > DRAG_THRESHOLD;
  }

  /** The part of the layout that is on screen. */
  get view() {
    return scaled({ x: -this.x, y: -this.y, ...this.size }, 1 / this.scale);
  }

  /** Note the size of the viewport. Asking for it at each use would make the browser lay out. */
  measure() {
    return (this.size = { width: this.viewport.clientWidth, height: this.viewport.clientHeight });
  }

  /** Return the point of the layout that a pointer is at. */
  pointOf(event) {
    const [x, y] = this.#position(event);
    return [(x - this.x) / this.scale, (y - this.y) / this.scale];
  }

  /** Centre a rectangle of the layout, as large as fits and at most at `maxScale`. */
  show(box, maxScale) {
    const { width, height } = this.size;
    this.scale = Math.min(maxScale, (width - 16) / box.width, (height - 16) / box.height);
    this.x = width / 2 - (box.x + box.width / 2) * this.scale;
    this.y = height / 2 - (box.y + box.height / 2) * this.scale;
    this.pan(0, 0);
  }

  fit(bounds) {
    this.show(bounds, 1);
    this.limits[0] = this.scale / 2;
    this.isFitted = true;
  }

  /** Centre a rectangle if any of it is out of view. */
  reveal(box) {
    const { width, height } = this.size;
    const [left, top] = [this.x + box.x * this.scale, this.y + box.y * this.scale];
    const [right, bottom] = [left + box.width * this.scale, top + box.height * this.scale];
    if (left < 0 || top < 0 || right > width || bottom > height) {
      this.pan((width - left - right) / 2, (height - top - bottom) / 2);
    }
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.isFitted = false;
    this.onMove();
  }

  zoom(factor, [x, y] = [this.size.width / 2, this.size.height / 2]) {
    const change = clamp(this.scale * factor, ...this.limits) / this.scale;
    this.scale *= change;
    this.pan((x - this.x) * (1 - change), (y - this.y) * (1 - change));
  }

  #position({ clientX, clientY }) {
    const { left, top } = this.viewport.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad arrives as a wheel with Ctrl, in much smaller steps.
    this.zoom(
      Math.exp(-clamp(pixels * (event.ctrlKey ? 5 : 1), -150, 150) / 500),
      this.#position(event),
    );
  }

  #drag(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#position(event);
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    if (!this.wasDragged && distance(from, to) <= DRAG_THRESHOLD) return;
    this.#travel += distance(from, to);
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((point) => point !== to);
    if (!other) return this.pan(to[0] - from[0], to[1] - from[1]);
    this.pan((to[0] - from[0]) / 2, (to[1] - from[1]) / 2);
    this.zoom(distance(to, other) / (distance(from, other) || 1), [
      (to[0] + other[0]) / 2,
      (to[1] + other[1]) / 2,
    ]);
  }
}
