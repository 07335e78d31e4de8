// The drawn network. It knows nothing of time: `paint` gives each link's look, and `light` marks a place.
import { html, range, svg } from "netcarto/dom.js";
import { shorten } from "netcarto/format.js";
import { placeLabels } from "netcarto/labels.js";
import { curve, fanOut } from "netcarto/link-shapes.js";
import { hideTooltip, showTooltip } from "netcarto/tooltip.js";
import { Viewport } from "netcarto/viewport.js";

const NOWHERE = { links: [], routers: [] };
const AREA_PER_INK = 170; // square pixels of map for each pixel of a name's length

/** The legend of a scale of colour classes. */
export const scaleSteps = (scale) => html("div", { class: `steps ${scale.name.toLowerCase()}` }, scale.colours.map((colour, at) =>
  html("span", { style: `color:${colour}` }, at > 0 && html("b", {}, scale.label(scale.bounds[at - 1])))));

export const legendKey = (look, text) => html("span", {}, html("i", { class: `key ${look}` }), text);

export class NetworkMap {
  /**
   * `describeLink(link)` gives a tooltip's lines, and `onLink(link)` is told of a click. Both get link numbers.
   * Where names compete for room, the routers whose links have the most `importance` are named.
   */
  constructor(element, { routers, links, land, geographic }, { describeLink, onLink, importance }) {
    Object.assign(this, { routers, links, offsets: fanOut(links), place: NOWHERE, looks: [] });
    this.neighbours = routers.map(() => new Set());
    this.prominence = routers.map(() => 0);
    links.forEach(({ source, target }, link) => {
      for (const [router, other] of [[source, target], [target, source]]) {
        this.neighbours[router].add(other);
        this.prominence[router] += importance[link];
      }
    });
    this.land = svg("path", { class: "land", d: land });
    this.halos = svg("g", { class: "halos" });
    this.ways = svg("g", { class: "ways" });
    this.crosses = svg("g", { class: "crosses" });
    this.labels = svg("g", { class: "labels" });
    this.arrows = links.map((link, number) =>
      svg("g", {
        "data-link": link.name,
        onpointermove: (event) => showTooltip(event, link.name, ...describeLink(number)),
        onpointerleave: hideTooltip,
        onclick: () => this.viewport.dragged < 4 && onLink(number),
      }, ["reach", "shaft", "arrow"].map((part) => svg("path", { class: part }))));
    this.dots = routers.map(({ name, located }) => {
      const guessed = geographic && !located;
      return svg("circle", {
        class: guessed ? "router guessed" : "router",
        onpointermove: (event) => showTooltip(event, name, guessed && "No coordinates: drawn near its neighbours"),
        onpointerleave: hideTooltip,
      });
    });
    this.canvas = svg("svg", { class: land ? "network at-sea" : "network", role: "img", "aria-label": "Network map" },
      this.land, this.halos, svg("g", {}, this.arrows), this.ways, this.crosses, svg("g", {}, this.dots), this.labels);
    const button = (label, sign, onclick) => html("button", { "aria-label": label, title: label, onclick }, sign);
    element.append(this.canvas, html("div", { class: "zoom" },
      button("Zoom in", "+", () => this.viewport.zoomBy(1.6)),
      button("Zoom out", "−", () => this.viewport.zoomBy(1 / 1.6)),
      button("Show the whole network", "⌂", () => this.viewport.reset())));
    this.viewport = new Viewport(this.canvas, routers, { x: 62, y: 34 }, () => this.arrange());
    this.viewport.update();
  }

  /** A look per link: its `state`, its `colour`, and its `weight` from 0 to 1. */
  paint(looks) {
    this.looks = looks;
    const lit = new Set(this.place.links);
    const downCircuits = new Map();
    looks.forEach(({ state, colour, weight }, link) => {
      const [reach, shaft, arrow] = this.arrows[link].children;
      const width = this.boldness * (1.4 + 5.6 * weight) + (lit.has(link) ? 1 : 0);
      this.arrows[link].setAttribute("class", `link ${state}${lit.has(link) ? " lit" : ""}`);
      this.arrows[link].style.cssText = `color:${colour};--width:${width.toFixed(1)}px`;
      for (const path of [reach, shaft]) path.setAttribute("d", this.curves[link].shaft(width));
      arrow.setAttribute("d", this.curves[link].arrow(width));
      if (state === "down") downCircuits.set(this.links[link].circuit, this.curves[link].middle);
    });
    this.crosses.replaceChildren(...[...downCircuits.values()].map(({ x, y }) =>
      svg("g", { transform: `translate(${x} ${y})` }, svg("circle", { r: 8 }), svg("path", { d: "M-3-3 3 3M3-3-3 3" }))));
  }

  /** Mark a place's `links` and `routers` in the colour of an incident's kind. No place clears the mark. */
  light(place, kind) {
    this.place = place ?? NOWHERE;
    this.canvas.dataset.kind = kind ?? "";
    this.viewport.reveal([...this.involved()].map((router) => this.routers[router]));
  }

  involved() {
    const { routers, links } = this.place;
    return new Set([...routers, ...links.flatMap((link) => [this.links[link].source, this.links[link].target])]);
  }

  arrange() {
    const { viewport, place } = this;
    const points = this.routers.map((router) => viewport.toScreen(router));
    const origin = viewport.toScreen({ x: 0, y: 0 });
    this.land.setAttribute("transform", `translate(${origin.x} ${origin.y}) scale(${viewport.scale})`);
    this.boldness = Math.max(0.4, Math.min(1, viewport.zoom * Math.sqrt(90 / this.links.length)));
    this.curves = this.links.map(({ source, target }, link) => curve(points[source], points[target], this.offsets[link]));
    const radius = 5.5 * this.boldness;
    this.dots.forEach((dot, router) => {
      const end = place.routers.includes(router);
      dot.classList.toggle("lit", end);
      for (const [name, value] of [["cx", points[router].x], ["cy", points[router].y], ["r", end ? 7 : radius]]) {
        dot.setAttribute(name, value);
      }
    });
    this.halos.replaceChildren(...place.links.map((link) =>
      svg("path", { d: this.curves[link].whole, "stroke-width": 8 + 12 * this.boldness })));
    const directed = this.canvas.dataset.kind === "link_down" ? [] : place.links;
    this.ways.replaceChildren(...directed.map((link) => svg("path", { d: this.curves[link].chevron(2.5 + 5 * this.boldness) })));
    this.paint(this.looks);
    this.label(points, radius);
  }

  label(points, radius) {
    const { viewport, place } = this;
    const onPath = this.involved();
    const involvement = (router) => 2 * place.routers.includes(router) + onPath.has(router);
    const labels = range(points.length)
      .filter((router) => viewport.shows(this.routers[router]))
      .sort((a, b) => involvement(b) - involvement(a) || this.prominence[b] - this.prominence[a])
      .map((router) => ({
        text: shorten(this.routers[router].name, 24),
        point: points[router],
        neighbours: [...this.neighbours[router]].map((other) => points[other]),
        required: place.routers.includes(router),
        lit: onPath.has(router),
      }));
    const size = this.boldness < 0.8 ? 10.5 : 12.5;
    const room = { width: viewport.width, height: viewport.height, radius: Math.max(radius, 4), size };
    const placed = placeLabels(labels, { ...room, ink: (viewport.zoom * viewport.width * viewport.height) / AREA_PER_INK });
    this.labels.replaceChildren(...placed.map(({ x, y, text, lit, required }) =>
      svg("text", { x, y, "font-size": size, class: required ? "lit end" : lit ? "lit" : "" }, text)));
  }
}
