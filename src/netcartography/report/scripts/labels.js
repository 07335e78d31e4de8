// Placing routers' names where they hide least. A name with no room is left to the tooltip.
import { textWidth } from "netcarto/dom.js";

const SIDES = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.8, -0.8], [-0.8, -0.8], [0.8, 0.8], [-0.8, 0.8]];

const overlap = (a, b) => Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight;

/**
 * `labels` come in order of importance, each with `text`, its router's `point`, that router's `neighbours`, and
 * whether it is `required`. Returns those that fit, with their centres, until `ink` pixels of text are spent.
 */
export function placeLabels(labels, { width, height, radius, size, ink }) {
  const routers = labels.map(({ point }) => ({ ...point, halfWidth: radius, halfHeight: radius }));
  const placed = [];
  for (const label of labels) {
    if (ink <= 0 && !label.required) break;
    const { point, neighbours } = label;
    const [halfWidth, halfHeight] = [textWidth(label.text, size, 600) / 2 + 1, size * 0.6];
    const crowding = ([dx, dy]) => Math.max(-1, ...neighbours.map(({ x, y }) =>
      (dx * (x - point.x) + dy * (y - point.y)) / (Math.hypot(dx, dy) * Math.hypot(x - point.x, y - point.y) || 1)));
    const boxes = [...SIDES].sort((a, b) => crowding(a) - crowding(b))
      .map(([dx, dy]) => ({
        x: point.x + dx * (radius + 3) + Math.sign(dx) * halfWidth,
        y: point.y + dy * (radius + 3) + Math.sign(dy) * halfHeight,
        halfWidth,
        halfHeight,
      }))
      .filter(({ x, y }) => x > halfWidth && x < width - halfWidth && y > halfHeight && y < height - halfHeight)
      .filter((box) => !placed.some((other) => overlap(box, other)));
    const box = boxes.find((box) => !routers.some((router) => overlap(box, router))) ?? (label.required && boxes[0]);
    if (!box) continue;
    placed.push({ ...label, ...box });
    ink -= 2 * halfWidth;
  }
  return placed;
}
