// One incident: its figures, its evidence against what was expected, and the other flows that it could be.
import { chartTime, clear, plot, rateAxis, timeAxis, timeBand } from "netcarto/charts.js";
import { token } from "netcarto/colours.js";
import { html, range } from "netcarto/dom.js";
import { duration, moment, percent, period, rate, signedRate, volume } from "netcarto/format.js";
import { badge } from "netcarto/incident-list.js";

/** `onPlace(place)` is told which place to light while the reader points at another flow. */
export function showIncident(element, incident, clock, { onPlace, onClose }) {
  const { kind, size, confidence, evidence, plots } = incident;
  const [from, to] = [incident.first, incident.last + 1].map((sample) => clock.start + sample * clock.step);
  const figure = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  const charts = range(plots.read.peaks.length).map(() => html("div", { class: "chart" }));
  const others = evidence.slice(charts.length).join(", ") + more(incident.evidenceCount - evidence.length);
  clear(element);
  element.append(html("div", { class: "incident-detail", "data-kind": kind },
    html("header", {}, badge(incident),
      html("div", {}, html("h3", {}, incident.headline), html("p", {}, `${period(from, to)} UTC`)),
      html("button", { class: "close", "aria-label": "Close", title: "Close (Esc)", onclick: onClose }, "×")),
    html("dl", {},
      kind === "link_down" ? figure("Displaced", rate(Math.abs(size))) : figure("Peak", signedRate(size)),
      figure("Volume", volume(Math.abs(incident.volume ?? NaN))),
      figure("Duration", duration(to - from)),
      figure("Confidence", confidence === null ? "unknown" : confidence > 0.99 ? "over 99%" : percent(confidence))),
    kind === "flow" && alternatives(incident, onPlace),
    html("div", { class: "evidence" }, charts.map((chart, at) =>
      html("figure", {}, html("figcaption", { title: evidence[at] }, evidence[at]), chart))),
    html("p", { class: "keys" },
      html("span", {}, html("i", { class: "key measured" }), "measured"),
      html("span", {}, html("i", { class: "key expected" }), "expected"),
      others && html("span", { class: "others", title: others }, `Also on ${others}`))));
  charts.forEach((chart, at) => plotEvidence(chart, incident, at, clock));
}

const more = (count) => (count ? ` and ${count} more` : "");

function alternatives(incident, onPlace) {
  if (!incident.alternativeCount) return html("p", { class: "alternatives" }, "The counters point to no other flow.");
  const restore = () => onPlace(incident.place);
  return html("p", { class: "alternatives" }, "Cannot rule out ",
    incident.alternatives.map(({ name, place }) => {
      const light = () => onPlace(place);
      return html("button", { class: "tag", onpointerenter: light, onfocus: light, onpointerleave: restore, onblur: restore }, name);
    }),
    more(incident.alternativeCount - incident.alternatives.length));
}

function plotEvidence(chart, { kind, first, last, plots, evidence }, column, { start, step }) {
  const [read, expected] = [plots.read.column(column), plots.expected.column(column)];
  const times = read.map((_, frame) => start + (plots.first + frame * plots.width) * step);
  const x = times.map(chartTime);
  const alone = read.map((_, at) => (Number.isFinite(read[at - 1]) || Number.isFinite(read[at + 1]) ? 0 : 4));
  plot(chart, [
    { x, y: expected, mode: "lines", line: { color: token("estimated"), width: 1.5, dash: "4px,3px" } },
    { x, y: read, mode: "lines+markers", line: { color: token("measured"), width: 1.6 }, marker: { size: alone, opacity: 1, line: { width: 0 } } },
  ], {
    margin: { l: 56, r: 8, t: 4, b: 20 },
    font: { size: 10 },
    hovermode: "x",
    xaxis: timeAxis({
      nticks: Math.max(3, Math.round(chart.clientWidth / 55)), tickformatstops: [], tickformat: times.at(-1) - times[0] > 2 * 864e5 ? "%-d %b" : "%H:%M",
      ticklabelstandoff: 3, showgrid: false, range: [x[0], x.at(-1)],
    }),
    yaxis: rateAxis({ nticks: 4 }),
    shapes: [timeBand(start + (first - 0.5) * step, start + (last + 0.5) * step, token(kind), 0.13)],
  }, {
    describe: ({ pointIndex: at }) => [
      evidence[column], moment(times[at]), Number.isNaN(read[at]) ? "No reading" : `Measured ${rate(read[at])}`, `Expected ${rate(expected[at])}`,
    ],
  });
}
