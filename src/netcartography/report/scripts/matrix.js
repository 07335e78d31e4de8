// The estimated traffic matrix at one time, and its largest flows with their ranges.
import { colourScale, namedAxis, plot } from "netcarto/charts.js";
import { ESTIMATED_RAMP } from "netcarto/colours.js";
import { drawLazily, html, largest, range } from "netcarto/dom.js";
import { frameTime, rate, shorten } from "netcarto/format.js";

const [DECADES, LISTED_PIXELS] = [3, 28];

export class TrafficMatrix {
  constructor(card, { demands, network, clock }, onSample) {
    const [chart, slider] = [card.querySelector(".matrix"), card.querySelector("input")];
    Object.assign(this, demands, { card, clock, chart, slider, names: network.routers.map(({ name }) => name) });
    // The busiest routers come first, so that the traffic gathers in one corner.
    const totals = this.names.map(() => 0);
    this.values.peaks.forEach((peak, flow) => {
      totals[this.sources[flow]] += peak;
      totals[this.targets[flow]] += peak;
    });
    this.order = range(totals.length).sort((a, b) => totals[b] - totals[a]);
    this.rank = range(totals.length).map((router) => this.order.indexOf(router));
    this.top = Math.log10(Float32Array.from(this.values.peaks).sort().at(-1 - Math.floor(this.sources.length / 200)) || 1);
    this.redraw = drawLazily(chart, () => this.draw());
    slider.max = this.values.frames - 1;
    slider.addEventListener("input", () => onSample(slider.valueAsNumber * this.width));
  }

  show(sample) {
    const frame = Math.floor(sample / this.width);
    if (frame === this.frame) return;
    this.slider.value = this.frame = frame;
    this.redraw();
  }

  estimate(flow) {
    const bps = this.values.at(flow, this.frame);
    const name = `${this.names[this.sources[flow]]}->${this.names[this.targets[flow]]}`;
    return { name, bps, low: Math.max(bps - this.below.at(flow, this.frame), 0), high: bps + this.above.at(flow, this.frame) };
  }

  draw() {
    const { chart, order, rank, top, clock } = this;
    const flows = range(this.sources.length);
    const bps = flows.map((flow) => this.values.at(flow, this.frame));
    const [z, flowAt] = range(2).map(() => order.map(() => order.map(() => null)));
    for (const flow of flows) {
      const [row, column] = [rank[this.sources[flow]], rank[this.targets[flow]]];
      z[row][column] = Math.log10(Math.max(bps[flow], 1e-3));
      flowAt[row][column] = flow;
    }
    this.card.querySelector(".clock").textContent = frameTime(clock, this.frame, this.width);
    chart.style.height = `${Math.min(340 + 10 * order.length, 860, chart.clientWidth)}px`;
    const axis = (text) => ({
      ...namedAxis(order.map((router) => shorten(this.names[router], chart.clientWidth < 500 ? 12 : 22))),
      title: { text, standoff: 8 }, automargin: true, ticklabelstandoff: 4, tickfont: { size: order.length > 30 ? 9 : 11 },
    });
    const decades = range(DECADES).map((below) => Math.floor(top) - below);
    const gap = order.length <= 40 ? 1 : 0;
    plot(chart, [{
      type: "heatmap", z, x: range(order.length), y: range(order.length),
      zmin: top - DECADES, zmax: top, xgap: gap, ygap: gap, hoverongaps: false,
      colorscale: colourScale(ESTIMATED_RAMP),
      colorbar: { thickness: 10, len: 0.6, outlinewidth: 0, tickvals: decades, ticktext: decades.map((power) => rate(10 ** power)) },
    }], {
      height: chart.clientHeight,
      uirevision: "kept",
      margin: { l: 40, r: 10, t: 40, b: 6 },
      xaxis: { ...axis("to"), side: "top", tickangle: order.length > 30 ? -90 : -40 },
      yaxis: { ...axis("from"), autorange: "reversed" },
    }, {
      describe: ({ pointIndex: [row, column] }) => {
        const { name, bps, low, high } = this.estimate(flowAt[row][column]);
        return [name, `About ${rate(bps)}`, `90% range ${rate(low)} to ${rate(high)}`];
      },
    });
    const largestFirst = flows.filter((flow) => bps[flow] > 0).sort((a, b) => bps[b] - bps[a]);
    this.list(largestFirst.slice(0, chart.clientHeight / LISTED_PIXELS));
  }

  list(flows) {
    const estimates = flows.map((flow) => this.estimate(flow));
    const across = (bps) => `${(100 * bps) / largest(estimates.map(({ high }) => high))}%`;
    this.card.querySelector(".flows").replaceChildren(...estimates.map(({ name, bps, low, high }) =>
      html("div", { class: "rank", title: `${name}: 90% range ${rate(low)} to ${rate(high)}` },
        html("span", { class: "name" }, name),
        html("span", { class: "span" },
          html("i", { style: `left:${across(low)};width:${across(high - low)}` }), html("b", { style: `left:${across(bps)}` })),
        html("span", { class: "value" }, rate(bps)))));
  }
}
