// One counter over the whole period: what was measured, and each estimate with its range.
import { chartTime, plot, rateAxis, timeAxis, timeBand, timeTicks } from "netcarto/charts.js";
import { token } from "netcarto/colours.js";
import { largest, range } from "netcarto/dom.js";
import { moment } from "netcarto/format.js";
import { describe } from "netcarto/loads.js";

export function plotCounter(element, loads, counter, { left, onFrame }) {
  const readings = range(loads.frames).map((frame) => loads.reading(counter, frame));
  const x = readings.map((_, frame) => chartTime(loads.timeOf(frame)));
  const { name, capacity } = loads.counters[counter];
  const isDown = (frame) => readings[frame]?.state === "down";
  const [starts, ends] = [-1, 1].map((side) => range(loads.frames).filter((frame) => isDown(frame) && !isDown(frame + side)));
  const shapes = starts.map((first, at) => timeBand(loads.timeOf(first), loads.timeOf(ends[at] + 1), token("alarm"), 0.25));
  const top = 1.08 * (largest(readings.map(({ high }) => high)) || 1);
  const near = capacity && capacity < 2.5 * top;
  const estimated = range(loads.frames).filter((frame) => readings[frame].estimated);
  const bound = (end) => ({ x, y: readings.map((reading) => reading[end] || 0), mode: "lines", line: { width: 0 }, hoverinfo: "skip" });
  if (near) {
    const line = { color: token("muted"), width: 1, dash: "dot" };
    const label = { text: "capacity", textposition: "end", yanchor: "top", font: { size: 10 } };
    shapes.push({ type: "line", xref: "paper", x0: 0, x1: 1, y0: capacity, y1: capacity, line, label });
  }
  plot(element, [
    bound("low"),
    { ...bound("high"), fill: "tonexty", fillcolor: token("estimated-soft") },
    { x, y: readings.map(({ bps, estimated }) => (estimated ? null : bps)), mode: "lines", line: { color: token("measured"), width: 1.2 } },
    {
      x: estimated.map((frame) => x[frame]),
      y: estimated.map((frame) => readings[frame].bps),
      customdata: estimated,
      mode: "markers",
      marker: { color: token("estimated"), size: 4 },
    },
  ], {
    margin: { l: left, r: 12, t: 6, b: 38 },
    hovermode: "x",
    xaxis: timeAxis({ ticklabelstandoff: 6, nticks: timeTicks(element, left), range: [x[0], x.at(-1)] }),
    yaxis: rateAxis({ range: [0, near ? Math.max(top, 1.05 * capacity) : top], nticks: 6 }),
    shapes,
  }, {
    describe: ({ pointIndex, customdata: frame = pointIndex }) => [name, moment(loads.timeOf(frame)), ...describe(readings[frame])],
    onClick: ({ pointIndex, customdata: frame = pointIndex }) => onFrame(frame),
  });
}
