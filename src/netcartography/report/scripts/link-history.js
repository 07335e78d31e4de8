// The heat map of links by time, under a chart of the counter that the reader chose.
import { chartTime, heatLayout, plot, ramp, rowNames, stateScale } from "netcarto/charts.js";
import { ESTIMATED_RAMP, MEASURED_RAMP } from "netcarto/colours.js";
import { plotCounter } from "netcarto/counter-chart.js";
import { drawLazily, html, largest, range } from "netcarto/dom.js";
import { duration, moment, rate } from "netcarto/format.js";
import { describe } from "netcarto/loads.js";

const [ROWS_AT_FIRST, MOST_ROWS, COLUMN_PIXELS] = [40, 1000, 2];

export class LinkHistory {
  constructor(card, loads, { onFrame }) {
    const [heat, chart] = [card.querySelector(".heat"), card.querySelector(".counter-chart")];
    Object.assign(this, { card, loads, onFrame, heat, search: card.querySelector("input") });
    [this.rows, this.shade] = [card.querySelector(".rows"), card.querySelector(".shade")];
    Object.assign(this, rowNames(loads.counters.map(({ name }) => name)));
    this.redraw = drawLazily(heat, () => this.draw());
    this.redrawChart = drawLazily(chart, () => {
      card.querySelector(".counter-name").textContent = loads.counters[this.counter].name;
      plotCounter(chart, loads, this.counter, { left: this.left, onFrame });
    });
    this.rows.querySelector("[value=edges]").disabled = loads.onLinks.length === loads.counters.length;
    card.addEventListener("input", this.redraw);
  }

  colourBy(scale) {
    this.scale = scale;
    this.counter ??= this.ranked(this.loads.onLinks)[0] ?? 0;
    this.redraw();
  }

  choose(counter) {
    this.counter = counter;
    this.redrawChart();
  }

  /** Utilisation can rank and shade counters only if each has a capacity. */
  byCapacity(counters) {
    return this.scale.name === "Utilisation" && counters.every((counter) => this.loads.counters[counter].capacity);
  }

  ranked(among) {
    const [{ busy, counters }, byCapacity] = [this.loads, this.byCapacity(among)];
    const figure = (counter) => busy[counter] / (byCapacity ? counters[counter].capacity : 1);
    return [...among].sort((a, b) => figure(b) - figure(a));
  }

  /** The load that gets each row's darkest shade, and the same in words. */
  shading(rows) {
    const { busy, counters, values } = this.loads;
    if (this.shade.value === "own") return [(counter) => values.peaks[counter] || 1, "the row's highest"];
    if (this.byCapacity(rows)) return [(counter) => counters[counter].capacity, "capacity"];
    const top = Number((1.25 * largest(rows.map((counter) => busy[counter])) || 1).toPrecision(2));
    return [() => top, `${rate(top)} or more`];
  }

  chosenRows() {
    const { counters, onLinks } = this.loads;
    const [wanted, which] = [this.search.value.trim().toLowerCase(), this.rows.value];
    const among = which === "edges" ? range(counters.length).filter((counter) => !counters[counter].links.length) : onLinks;
    const rows = this.ranked(among.filter((counter) => counters[counter].name.toLowerCase().includes(wanted)));
    return { rows: rows.slice(0, which === "busiest" ? ROWS_AT_FIRST : MOST_ROWS), total: rows.length };
  }

  /** The frame that stands for a run of them: one in which the link was down, or else the highest. */
  peakFrame(counter, first, width) {
    const { loads } = this;
    let peak = first;
    for (let frame = first; frame < Math.min(first + width, loads.frames); frame++) {
      if (loads.state(counter, frame) === "down") return frame;
      if (loads.values.at(counter, frame) > (loads.values.at(counter, peak) || 0)) peak = frame;
    }
    return peak;
  }

  draw() {
    const { loads, heat } = this;
    const { rows, total } = this.chosenRows();
    const [darkest, inWords] = this.shading(rows);
    const width = Math.ceil((COLUMN_PIXELS * loads.frames) / Math.max(heat.clientWidth - this.left, 100));
    const firsts = range(Math.ceil(loads.frames / width)).map((column) => column * width);
    const frames = rows.map((counter) => firsts.map((first) => this.peakFrame(counter, first, width)));
    const scale = stateScale(MEASURED_RAMP, ESTIMATED_RAMP.slice(1));
    const z = rows.map((counter, row) => frames[row].map((frame) => {
      const state = loads.state(counter, frame);
      return scale.code(state === "misread" ? "estimated" : state, loads.values.at(counter, frame) / darkest(counter));
    }));
    this.explain(rows.length, total, inWords, width);
    const x = [...firsts, loads.frames].map((frame) => chartTime(loads.timeOf(frame)));
    plot(heat, [{ ...scale.trace, z, x, y: range(rows.length) }], heatLayout(heat, rows.map((counter) => this.names[counter]), this.left), {
      describe: ({ pointIndex: [row, column] }) => {
        const reading = loads.reading(rows[row], frames[row][column]);
        return [reading.name, moment(loads.timeOf(frames[row][column])), ...describe(reading)];
      },
      onClick: ({ pointIndex: [row, column] }) => {
        this.choose(rows[row]);
        this.onFrame(frames[row][column]);
      },
    });
  }

  explain(shown, total, top, width) {
    const cell = duration(width * this.loads.width * this.loads.clock.step);
    this.card.querySelector(".heat-keys").replaceChildren(
      html("span", {}, `${shown} of ${total}, busiest first. A cell is the peak of ${cell}, from 0 to ${top}:`),
      html("span", {}, ramp(MEASURED_RAMP), "measured"),
      html("span", {}, ramp(ESTIMATED_RAMP.slice(1)), "estimated"),
      html("span", {}, html("i", { class: "swatch down" }), "down"),
      html("span", {}, html("i", { class: "swatch unknown" }), "no data"));
  }
}
