// The graph and its list of edges, tied to one chosen period, edge and node.
import { token } from "netcarto/colours.js";
import { html, largest, range } from "netcarto/dom.js";
import { percent } from "netcarto/format.js";
import { plotEdge } from "netcarto/influence-charts.js";
import { InfluenceMap } from "netcarto/influence-map.js";
import { PeriodSlider } from "netcarto/influence-slider.js";

const LISTED = 100;
const MEASURES = {
  chance: { title: "Chance of passing a cascade on", say: (value) => (value > 0 && value < 0.01 ? "<1%" : percent(value)), tickformat: ".0%" },
  weight: { title: "Weight", say: (value) => value.toPrecision(2), tickformat: "" },
};

export class InfluenceGraph {
  constructor(card, panel, graph, periods) {
    Object.assign(this, { card, panel, graph, periods, measure: MEASURES[graph.measure], search: panel.querySelector("input") });
    Object.assign(this, { edges: range(graph.links.length), strongest: largest(graph.strength.map(Math.abs)), edge: null });
    this.colours = { steady: token("measured"), negative: token("faint"), appeared: token("good"), vanished: token("alarm") };
    this.map = new InfluenceMap(card.querySelector(".map"), graph, {
      describeLink: (edge) => this.describe(edge),
      onLink: (edge) => this.choose(edge),
      onNode: (node) => this.filter(this.search.value === graph.routers[node].name ? "" : graph.routers[node].name),
      importance: this.edges.map((edge) => largest(this.history(edge).map(Math.abs))),
    });
    this.slider = new PeriodSlider(card, periods, (period) => this.show(period));
    this.search.addEventListener("input", () => this.show(this.period));
    addEventListener("keydown", ({ key }) => key === "Escape" && (this.choose(null), this.filter("")));
    const lastChange = periods.findLastIndex(({ abrupt }) => abrupt);
    this.show(lastChange < 0 ? periods.length - 1 : lastChange);
    this.chart(0);
  }

  strength(edge, period = this.period) {
    return this.graph.strength[period * this.edges.length + edge];
  }

  history(edge) {
    return range(this.periods.length).map((period) => this.strength(edge, period));
  }

  state(edge) {
    const [before, now] = [this.strength(edge, Math.max(this.period - 1, 0)), this.strength(edge)];
    if (!now) return before ? "vanished" : "absent";
    return !before ? "appeared" : now < 0 ? "negative" : "steady";
  }

  describe(edge) {
    const { confidence } = this.graph.links[edge];
    return [
      this.strength(edge) ? `${this.measure.title}: ${this.measure.say(this.strength(edge))}` : "Gone in this period",
      confidence && `Confidence that it exists: ${percent(confidence)}`,
    ];
  }

  /** A node's whole name picks that node alone; any other text is looked for within names. */
  matching() {
    const { routers, links } = this.graph;
    const text = this.search.value.trim().toLowerCase();
    const names = routers.map(({ name }) => name.toLowerCase());
    const found = names.includes(text) ? names.map((name) => name === text) : names.map((name) => name.includes(text));
    return links.map(({ source, target }) => found[source] || found[target]);
  }

  show(period) {
    this.period = period;
    const { name, abrupt } = this.periods[period];
    this.card.querySelector(".clock").textContent = this.periods.length > 1 ? `in the period from ${name}` : "";
    this.card.querySelector(".tag.abrupt").hidden = !abrupt;
    this.slider.show(period);
    const matches = this.matching();
    const looks = this.edges.map((edge) => ({
      state: this.state(edge) + (matches[edge] ? "" : " faded"),
      colour: this.colours[this.state(edge)],
      weight: Math.abs(this.strength(edge)) / this.strongest,
    }));
    this.map.paint(looks);
    const rows = this.edges.filter((edge) => matches[edge] && this.strength(edge)).sort((a, b) => this.strength(b) - this.strength(a));
    this.panel.querySelector(".ranking").replaceChildren(
      ...rows.slice(0, LISTED).map((edge) => this.row(edge, looks[edge])),
      html("p", { class: "aside" }, rows.length > LISTED ? `And ${rows.length - LISTED} more.` : !rows.length && "No edge here in this period."));
  }

  row(edge, { weight, colour }) {
    const { name } = this.graph.links[edge];
    return html("button", { class: "rank", "data-edge": edge, "aria-pressed": edge === this.edge, onclick: () => this.choose(edge) },
      html("span", { class: "name", title: name }, name),
      html("span", { class: "bar" }, html("i", { style: `width:${100 * weight}%;color:${colour}` })),
      html("span", { class: "value" }, this.measure.say(this.strength(edge))));
  }

  filter(text) {
    this.search.value = text;
    this.show(this.period);
  }

  choose(edge) {
    this.edge = edge;
    const link = this.graph.links[edge];
    this.map.light(link && { links: [edge], routers: [link.source, link.target] }, link && "flow");
    for (const row of this.panel.querySelectorAll(".rank")) row.setAttribute("aria-pressed", row.dataset.edge === String(edge));
    if (link) this.chart(edge);
  }

  chart(edge) {
    if (this.periods.length === 1) return;
    this.panel.querySelector("h3").textContent = `${this.graph.links[edge].name} over time`;
    plotEdge(this.panel.querySelector(".chart"), this.periods, this.history(edge), this.measure, (period) => this.show(period));
  }
}
