// The heat map of paths by time, with the probed cells in blue, under a chart of the path that the reader chose.
import { chartTime, heatLayout, plot, ramp, rowNames, stateScale, timeAxis } from "netcarto/charts.js";
import { ESTIMATED_RAMP, MEASURED_RAMP, token } from "netcarto/colours.js";
import { drawLazily, html, range } from "netcarto/dom.js";
import { milliseconds, moment } from "netcarto/format.js";

const [MEASURED, ESTIMATED, LOST] = range(3);

function quantile(values, share) {
  const sorted = Float32Array.from(values.filter(Number.isFinite)).sort();
  return sorted[Math.floor(share * sorted.length)];
}

export class DelayHistory {
  constructor(card, delays, onFrame) {
    Object.assign(this, delays, { card, onFrame, heat: card.querySelector(".delay-heat"), path: 0, frames: range(delays.values.frames) });
    [this.search, this.rows, this.shade] = ["input", ".rows", ".shade"].map((part) => card.querySelector(part));
    Object.assign(this, rowNames(this.paths));
    this.x = this.times.map(chartTime);
    this.redraw = drawLazily(card, () => this.draw());
    this.redrawChart = drawLazily(card.querySelector(".path-chart"), () => this.chart());
    card.addEventListener("input", this.redraw);
  }

  /** Show only the paths that cross one of these links; or, with null, all. */
  keepTo(links) {
    this.crossing = links && new Set(links.flatMap((link) => this.links.paths[link]));
    this.path = this.chosenRows()[0] ?? this.path;
    this.redraw();
    this.redrawChart();
  }

  chosenRows() {
    const wanted = this.search.value.trim().toLowerCase();
    return range(this.paths.length).filter((path) => (this.crossing?.has(path) ?? true) && this.paths[path].toLowerCase().includes(wanted));
  }

  reading(path, frame) {
    const [delay, state] = [this.values.at(path, frame), this.states[path * this.frames.length + frame]];
    return { delay, state, low: delay - this.below.at(path, frame), high: delay + this.above.at(path, frame) };
  }

  describe(path, frame) {
    const { delay, state, low, high } = this.reading(path, frame);
    const estimate = Number.isNaN(delay) ? ["No estimate"] : [`About ${milliseconds(delay)}`, `90% range ${milliseconds(low)} to ${milliseconds(high)}`];
    const lines = state === MEASURED ? [`${milliseconds(delay)}, probed`] : [state === LOST && "The probe was lost", ...estimate];
    return [this.paths[path], moment(this.times[frame]), ...lines];
  }

  chart() {
    const { path, frames } = this;
    const [readings, x] = [frames.map((frame) => this.reading(path, frame)), this.x.slice(0, -1)];
    const line = (part, style) => ({ x, y: readings.map((reading) => reading[part]), mode: "lines", line: style });
    const probed = frames.filter((frame) => readings[frame].state === MEASURED);
    this.card.querySelector(".path-name").textContent = this.paths[path];
    plot(this.card.querySelector(".path-chart"), [
      { ...line("low", { width: 0 }), hoverinfo: "skip" },
      { ...line("high", { width: 0 }), hoverinfo: "skip", fill: "tonexty", fillcolor: token("estimated-soft") },
      line("delay", { color: token("estimated"), width: 1.2 }),
      {
        x: probed.map((frame) => x[frame]), y: probed.map((frame) => readings[frame].delay),
        mode: "markers", marker: { color: token("measured"), size: 5 }, hoverinfo: "skip",
      },
    ], {
      margin: { l: this.left, r: 12, t: 6, b: 38 },
      hovermode: "x",
      xaxis: timeAxis({ ticklabelstandoff: 6, range: [this.x[0], this.x.at(-1)] }),
      yaxis: { gridcolor: token("grid"), zeroline: false, ticksuffix: " ms", fixedrange: true, ticklabelstandoff: 3, nticks: 6 },
    }, { describe: ({ pointIndex }) => this.describe(path, pointIndex), onClick: ({ pointIndex }) => this.onFrame(pointIndex) });
  }

  draw() {
    const matching = this.chosenRows();
    const rows = matching.slice(0, Number(this.rows.value));
    const shades = rows.map((path) => {
      const delays = this.values.column(path);
      const calm = this.shade.value === "rise" ? quantile(delays, 0.2) : 0;
      return delays.map((delay) => Math.max(delay - calm, 0));
    });
    const top = Number((quantile(shades.flat(), 0.99) || 1).toPrecision(2));
    const scale = stateScale(MEASURED_RAMP.slice(2), ESTIMATED_RAMP);
    const z = rows.map((path, row) => shades[row].map((shade, frame) => {
      const state = ["measured", "estimated", "down"][this.reading(path, frame).state];
      return scale.code(Number.isNaN(shade) && state !== "down" ? "unknown" : state, shade / top);
    }));
    const among = this.crossing ? `${matching.length} that cross the chosen link (Esc shows all)` : this.total.toLocaleString("en");
    this.card.querySelector(".heat-keys").replaceChildren(
      html("span", {}, `${rows.length} of ${among}.${this.width > 1 ? ` A cell is the peak of ${this.width} rounds.` : ""} From 0 to ${milliseconds(top)} or more:`),
      html("span", {}, ramp(MEASURED_RAMP.slice(2)), "probed"),
      html("span", {}, ramp(ESTIMATED_RAMP), "estimated"),
      html("span", {}, html("i", { class: "swatch down" }), "lost"));
    plot(this.heat, [{ ...scale.trace, z, x: this.x, y: range(rows.length) }], heatLayout(this.heat, rows.map((path) => this.names[path]), this.left), {
      describe: ({ pointIndex: [row, frame] }) => this.describe(rows[row], frame),
      onClick: ({ pointIndex: [row, frame] }) => {
        this.path = rows[row];
        this.redrawChart();
        this.onFrame(frame);
      },
    });
  }
}
