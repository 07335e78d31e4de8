// A circuit is drawn as on a weather map: each direction runs from its source to an arrow at the middle.

const PARALLEL_GAP = 18;
const WIDEST_FAN = 80;

/** Each link's place among the circuits between its two routers, in pixels to the right of its way. */
export function fanOut(links) {
  const key = ({ source, target }) => `${Math.min(source, target)} ${Math.max(source, target)}`;
  const circuits = new Map(links.map((link) => [key(link), new Set()]));
  for (const link of links) circuits.get(key(link)).add(link.circuit);
  return links.map((link) => {
    const group = [...circuits.get(key(link))];
    const offset = (group.indexOf(link.circuit) - (group.length - 1) / 2) * Math.min(PARALLEL_GAP, WIDEST_FAN / group.length);
    return link.source < link.target ? offset : -offset;
  });
}

export function curve(from, to, offset) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const along = { x: (to.x - from.x) / length, y: (to.y - from.y) / length };
  const aside = offset * Math.min(1, length / 60);
  const middle = { x: (from.x + to.x) / 2 - along.y * aside, y: (from.y + to.y) / 2 + along.x * aside };
  const point = (forward, right = 0) =>
    `${(middle.x + along.x * forward - along.y * right).toFixed(1)} ${(middle.y + along.y * forward + along.x * right).toFixed(1)}`;
  const arrowLength = (width) => Math.min(1.1 * width + 4, length / 5);
  return {
    middle,
    whole: `M${from.x} ${from.y}Q${point(0, aside)} ${to.x} ${to.y}`,
    chevron: (size) => {
      const [at, right] = [length / 4, -aside / 4];
      return `M${point(at - size, right + size)}L${point(at + size, right)}L${point(at - size, right - size)}L${point(at - size / 3, right)}z`;
    },
    shaft: (width) => `M${from.x} ${from.y}Q${point(-length / 4)} ${point(-arrowLength(width))}`,
    arrow: (width) => {
      const [back, half] = [-arrowLength(width) - 0.5, width / 2 + Math.min(1 + width / 3, length / 25)];
      return `M${point(-0.5)}L${point(back, half)}L${point(back, -half)}z`;
    },
  };
}
