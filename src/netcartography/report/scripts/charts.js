// What every Plotly chart shares.
import { token } from "netcarto/colours.js";
import { fontFamily, html, largest, textWidth } from "netcarto/dom.js";
import { shorten } from "netcarto/format.js";
import { hideTooltip, showTooltip } from "netcarto/tooltip.js";

/** Empty an element, and release the charts in it. */
export function clear(element) {
  element.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  element.replaceChildren();
}

/** Plotly reads tags and entities in any label, so a user's name must pass through here. */
const plainText = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Plotly shows a time with no zone as it is written, whatever the browser's zone. */
export const chartTime = (time) => new Date(time).toISOString().slice(0, -1);

export const timeAxis = (more) => ({
  type: "date",
  tickangle: 0,
  gridcolor: token("grid"),
  tickformatstops: [{ dtickrange: [null, 864e5 - 1], value: "%H:%M\n%a %-d %b" }, { dtickrange: [864e5, null], value: "%a %-d %b" }],
  ...more,
});

/** As many as fit beside a margin. */
export const timeTicks = (element, left) => Math.min(Math.floor((element.clientWidth - left) / 70) + 1, 14);

export const rateAxis = (more) => ({
  gridcolor: token("grid"), zeroline: false, tickformat: "~s", ticksuffix: "b/s", fixedrange: true, ticklabelstandoff: 3, ...more,
});

/** For a trace whose coordinates are positions in `names`. Two names that look alike then stay two categories. */
export const namedAxis = (names) => ({
  type: "category", labelalias: { ...names.map(plainText) }, ticks: "", showgrid: false, zeroline: false,
});

export const timeBand = (from, to, fillcolor, opacity) => ({
  type: "rect", yref: "paper", y0: 0, y1: 1, x0: chartTime(from), x1: chartTime(to), fillcolor, opacity, line: { width: 0 }, layer: "below",
});

export const colourScale = (colours, from = 0, to = 1) =>
  colours.map((colour, at) => [from + ((to - from) * at) / (colours.length - 1), colour]);

export const ramp = (colours) => html("i", { class: "ramp", style: `background:linear-gradient(90deg,${colours})` });

/** One heat map holds four states of cell, each in its own stretch of the colour scale. `code` gives a cell's value. */
export function stateScale(measured, estimated) {
  const starts = { measured: 0, estimated: 2, down: 4, unknown: 8 };
  const colorscale = [...colourScale(measured, 0, 1 / 8), ...colourScale(estimated, 2 / 8, 3 / 8), [4 / 8, token("alarm")], [1, token("blank")]];
  return {
    code: (state, share) => starts[state] + (starts[state] < starts.down ? Math.min(share, 1) : 0),
    trace: { type: "heatmap", zmin: 0, zmax: starts.unknown, showscale: false, ygap: 1, colorscale },
  };
}

const [ROW_PIXELS, NAME_SIZE] = [15, 10.5];

/** Sizes the element for a named row each, with time along the top. */
export function heatLayout(element, names, left) {
  element.style.height = `${Math.max(names.length, 1) * ROW_PIXELS + 42}px`;
  return {
    height: element.clientHeight,
    margin: { l: left, r: 12, t: 36, b: 6 },
    xaxis: timeAxis({
      side: "top", showgrid: false, ticks: "outside", ticklen: 3, tickcolor: token("faint"), nticks: timeTicks(element, left),
    }),
    yaxis: {
      ...namedAxis(names), range: [names.length - 0.5, -0.5], dtick: 1, fixedrange: true, ticklabelstandoff: 6, tickfont: { size: NAME_SIZE },
    },
  };
}

/** The names of a heat map's rows as they fit, and the margin that they need. */
export function rowNames(names) {
  const short = names.map((name) => shorten(name, Math.min(44, Math.max(20, Math.floor(innerWidth / 24)))));
  return { names: short, left: Math.max(64, largest(short.map((name) => textWidth(name, NAME_SIZE))) + 20) };
}

let loading;

/** Plotly is slow to start, so the map and the list are painted first. */
function loadPlotly() {
  loading ??= new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))
    .then(() => document.head.append(html("script", {}, document.getElementById("plotly").textContent)));
  return loading;
}

/** `describe(point)` gives a tooltip's title and lines. */
export async function plot(element, traces, layout, { describe, onClick }) {
  await loadPlotly();
  if (!element.isConnected) return;
  const font = { family: fontFamily, size: 11, color: token("muted") };
  const fresh = !element.data;
  element.handlers = { describe, onClick };
  Plotly.react(element, traces.map((trace) => ({ hoverinfo: "none", ...trace })),
    { showlegend: false, paper_bgcolor: "transparent", plot_bgcolor: "transparent", ...layout, font: { ...font, ...layout.font } },
    { displayModeBar: false, responsive: true, showTips: false });
  if (!fresh) return;
  element.on("plotly_hover", ({ event, points }) => showTooltip(event, ...element.handlers.describe(points[0])));
  element.on("plotly_unhover", hideTooltip);
  element.on("plotly_click", ({ points }) => element.handlers.onClick?.(points[0]));
}
