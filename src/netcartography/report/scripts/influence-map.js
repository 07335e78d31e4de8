// The network map with one-way edges: each runs the whole way, with an arrow near its target.
import { NetworkMap } from "netcarto/map.js";

export class InfluenceMap extends NetworkMap {
  /** As the base class, and `onNode(node)` is told of a click on a node. */
  constructor(element, graph, { onNode, ...handlers }) {
    super(element, { ...graph, land: "", geographic: false }, handlers);
    this.canvas.setAttribute("aria-label", "Influence graph");
    this.dots.forEach((dot, node) => dot.addEventListener("click", () => onNode(node)));
  }

  paint(looks) {
    this.looks = looks;
    looks.forEach(({ state, colour, weight }, link) => {
      const [group, shape] = [this.arrows[link], this.curves[link]];
      const width = this.boldness * (0.9 + 3.6 * weight);
      group.setAttribute("class", `link ${state}`);
      group.style.cssText = `color:${colour};--width:${width.toFixed(1)}px`;
      [shape.whole, shape.whole, shape.chevron(2 + this.boldness + 0.9 * width)]
        .forEach((outline, part) => group.children[part].setAttribute("d", outline));
    });
  }
}
