// The influence report's charts: the graph's size over time, one edge over time, and the delays.
import { plot } from "netcarto/charts.js";
import { token } from "netcarto/colours.js";
import { range } from "netcarto/dom.js";
import { percent } from "netcarto/format.js";

const MARGIN = { l: 52, r: 40, t: 8, b: 28 };
const valueAxis = (more) => ({ gridcolor: token("grid"), zeroline: false, rangemode: "tozero", fixedrange: true, ...more });
const line = (x, y, shape) => ({ x, y, mode: "lines", line: { color: token("measured"), shape } });

function labelledAxis(values, labels, most) {
  const shown = (_, at) => !(at % Math.ceil(values.length / most));
  return { tickvals: values.filter(shown), ticktext: labels.filter(shown), ticklabelstandoff: 5, showgrid: false, zeroline: false, fixedrange: true };
}

function overPeriods(periods, ticks, yaxis) {
  const band = (at) => ({
    type: "rect", yref: "paper", y0: 0, y1: 1, x0: at - 0.5, x1: at + 0.5, fillcolor: token("hot"), opacity: 0.25, line: { width: 0 }, layer: "below",
  });
  const numbers = range(periods.length);
  return {
    margin: MARGIN, hovermode: "x", barmode: "relative", yaxis,
    xaxis: { range: [-0.5, periods.length - 0.5], ...labelledAxis(numbers, periods.map(({ name }) => name), ticks) },
    shapes: numbers.filter((at) => periods[at].abrupt).map(band),
  };
}

export function plotHistory(element, periods, onPeriod) {
  const x = range(periods.length);
  const bars = (name, sign, colour) => ({ type: "bar", x, y: periods.map((each) => sign * each[name]), marker: { color: token(colour) } });
  const traces = [line(x, periods.map(({ edges }) => edges), "hvh"), bars("appeared", 1, "good"), bars("vanished", -1, "alarm")];
  const describe = ({ x }) => {
    const { name, edges, appeared, vanished, events, abrupt } = periods[x];
    return [name, `${edges} edges: ${appeared} new, ${vanished} gone`, `${events} events`, abrupt && "Abrupt change"];
  };
  plot(element, traces, overPeriods(periods, innerWidth / 160, valueAxis()), { describe, onClick: ({ x }) => onPeriod(x) });
}

export function plotEdge(element, periods, strengths, { say, tickformat }, onPeriod) {
  plot(element, [line(range(periods.length), strengths, "hvh")], overPeriods(periods, 3, valueAxis({ tickformat })),
    { describe: ({ x, y }) => [periods[x].name, say(y)], onClick: ({ x }) => onPeriod(x) });
}

export function plotDelays(element, { delay, label, share }) {
  const xaxis = { type: "log", ...labelledAxis(delay, label, innerWidth / 120) };
  plot(element, [line(delay, share, "linear")], { margin: MARGIN, hovermode: "x", xaxis, yaxis: valueAxis({ tickformat: ".0%" }) },
    { describe: ({ pointIndex: at }) => [`Within ${label[at]}`, `${percent(share[at])} of transmissions`] });
}
