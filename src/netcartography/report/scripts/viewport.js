// Fitting points into an element, with zoom and pan.

const MOST_ZOOM = 40;
const LEGIBLE_PIXELS = 40;

function boundsOf(points) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left || 1, height: bottom - top || 1 };
}

export class Viewport {
  constructor(element, points, margin, onChange) {
    this.bounds = boundsOf(points);
    Object.assign(this, { element, margin, onChange, zoom: 1, centre: { ...this.bounds } });
    new ResizeObserver(() => this.update()).observe(element);
    // A bare wheel scrolls the page, as the reader expects. A pinch arrives with ctrlKey set.
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.max(-50, Math.min(event.deltaY, 50)) / 120), event);
    }, { passive: false });
    element.addEventListener("dblclick", (event) => this.zoomBy(2, event));
    element.addEventListener("pointerdown", () => (this.dragged = 0));
    element.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons !== 1 || (this.dragged += Math.hypot(movementX, movementY)) < 4) return;
      this.centre.x -= movementX / this.scale;
      this.centre.y -= movementY / this.scale;
      this.update();
    });
  }

  update() {
    ({ width: this.width, height: this.height } = this.element.getBoundingClientRect());
    const { bounds, margin } = this;
    const fit = Math.min((this.width - 2 * margin.x) / bounds.width, (this.height - 2 * margin.y) / bounds.height);
    this.scale = this.zoom * Math.max(fit, 0.01);
    this.onChange();
  }

  toScreen({ x, y }) {
    return { x: this.width / 2 + (x - this.centre.x) * this.scale, y: this.height / 2 + (y - this.centre.y) * this.scale };
  }

  /** The point under the pointer, or else the centre, stays where it is. */
  zoomBy(factor, pointer) {
    const zoom = Math.max(1, Math.min(this.zoom * factor, MOST_ZOOM));
    if (pointer) {
      const { left, top } = this.element.getBoundingClientRect();
      const shift = (1 - this.zoom / zoom) / this.scale;
      this.centre.x += (pointer.clientX - left - this.width / 2) * shift;
      this.centre.y += (pointer.clientY - top - this.height / 2) * shift;
    }
    this.zoom = zoom;
    this.update();
  }

  reset() {
    Object.assign(this, { zoom: 1, centre: { ...this.bounds } });
    this.update();
  }

  /** Move only if some of these points are out of sight, or if all are too close together to make out. */
  reveal(points) {
    if (!points.every((point) => this.shows(point))) this.reset();
    const bounds = boundsOf(points);
    const pixels = Math.max(bounds.width, bounds.height) * this.scale;
    const cramped = points.length > 1 && pixels < LEGIBLE_PIXELS;
    if (cramped) this.centre = bounds;
    this.zoomBy(cramped ? (1.5 * LEGIBLE_PIXELS) / pixels : 1);
  }

  shows(point) {
    const { x, y } = this.toScreen(point);
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }
}
