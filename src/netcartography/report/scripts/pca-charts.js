// The charts of the report on a table.
import { colourScale, namedAxis, plot } from "netcarto/charts.js";
import { token } from "netcarto/colours.js";
import { largest, range } from "netcarto/dom.js";
import { percent, shorten } from "netcarto/format.js";
import { figure, score, standing } from "netcarto/pca-rows.js";

const COLOURS = { ordinary: "measured", off: "alarm", within: "hot" };
const MARGIN = { l: 58, r: 16, t: 6, b: 44 };
const FARTHEST_SCORE = 3; // times that of any ordinary row
const colourOf = (points, rank) => token(COLOURS[standing(points, rank)]);
const axis = (text, more) => ({ title: { text, standoff: 8 }, gridcolor: token("grid"), zeroline: false, ...more });
const dashed = (more) => ({ type: "line", line: { color: token("muted"), width: 1, dash: "dash" }, ...more });
const upright = (x) => dashed({ x0: x, x1: x, yref: "paper", y0: 0, y1: 1 });
const level = (y) => dashed({ y0: y, y1: y, xref: "paper", x0: 0, x1: 1 });

// Linear near zero and logarithmic far out, so that one wild row does not squeeze the others into a corner.
const squeeze = (distance) => Math.asinh(2 * distance);

function squeezedAxis(text, values) {
  const most = Math.max(largest(values), 1.5);
  const decades = Math.ceil(Math.log10(most));
  const stride = Math.ceil(decades / 6);
  const steps = decades > 3 ? [1] : [1, 2, 5];
  const ticks = [0, ...(decades > 3 ? [] : [0.5]), ...range(decades + 1).flatMap((at) => steps.map((step) => step * 10 ** (at * stride)))];
  return axis(text, { tickvals: ticks.map(squeeze), ticktext: ticks.map((tick) => (tick < 1e5 ? `${tick}` : tick.toExponential(0))), range: [-0.02 * squeeze(most), 1.04 * squeeze(most)] });
}

function scatter(element, points, [x, y], chosen, choose, layout) {
  const ranks = range(points.names.length).reverse(); // the worst are drawn last, on top
  const traces = Object.entries(COLOURS).map(([kind, colour]) => {
    const members = ranks.filter((rank) => standing(points, rank) === kind);
    const marker = { color: token(colour), size: kind === "ordinary" ? 5 : 6.5, opacity: kind === "ordinary" ? 0.4 : 0.75 };
    return { mode: "markers", x: members.map(x), y: members.map(y), customdata: members, marker };
  });
  const ring = { mode: "markers", x: [x(chosen)], y: [y(chosen)], hoverinfo: "skip", cliponaxis: false, marker: { symbol: "circle-open", size: 15, color: token("ink"), line: { width: 2 } } };
  plot(element, [...traces, ring], { margin: MARGIN, hovermode: "closest", uirevision: 1, ...layout }, {
    describe: ({ customdata: rank }) => [points.names[rank], `Score ${figure(score(points, rank))}`,
      `${figure(points.off[rank])} off the subspace, ${figure(points.within[rank])} within it`],
    onClick: ({ customdata }) => choose(customdata),
  });
}

export function drawOutlierMap(element, { points }, chosen, choose) {
  scatter(element, points, [(rank) => squeeze(points.within[rank]), (rank) => squeeze(points.off[rank])], chosen, choose, {
    xaxis: squeezedAxis("Distance within the subspace, over its cutoff", points.within),
    yaxis: squeezedAxis("Distance off the subspace, over its cutoff", points.off),
    shapes: [upright(squeeze(1)), level(squeeze(1))],
  });
}

/** A wild row must not shrink the ordinary ones to a dot, so it is held at the edge. */
function scoreAxis(text, values, points) {
  const reach = FARTHEST_SCORE * largest(values.filter((_, rank) => !points.flagged[rank]).map(Math.abs)) || Infinity;
  const held = largest(values.map(Math.abs)) > reach;
  return {
    place: (rank) => Math.min(Math.max(values[rank], -reach), reach),
    layout: axis(held ? `${text}<br><sup>rows beyond ±${figure(reach)} are drawn at the edge</sup>` : text, { automargin: true }),
  };
}

export function drawScores(element, { points, loadings }, chosen, choose) {
  const [across, up] = points.scores.map((values, at) => scoreAxis(`PC${at + 1} (${percent(loadings.shares[at])} of the variance)`, values, points));
  scatter(element, points, [across.place, up?.place ?? ((rank) => squeeze(points.off[rank]))], chosen, choose, {
    xaxis: across.layout,
    yaxis: up?.layout ?? squeezedAxis("Distance off the subspace, over its cutoff", points.off),
  });
}

export function drawPath(element, { path, points, kind }, chosen, choose) {
  const x = Array.from(path.penalties);
  const curves = path.ranks.map((rank, at) => ({
    x, y: Array.from(path.norms[at], squeeze), customdata: x.map(() => rank), mode: "lines", opacity: rank === chosen ? 1 : 0.35,
    line: { color: rank === chosen ? token("ink") : colourOf(points, rank), width: rank === chosen ? 2.5 : 1.2 },
  }));
  const count = { x, y: path.counts.map((value) => value || null), yaxis: "y2", mode: "lines", line: { color: token("measured"), dash: "dot", width: 2 } };
  plot(element, [...curves, count], {
    margin: { ...MARGIN, r: 58 }, hovermode: "closest", shapes: [upright(1)],
    xaxis: axis("Penalty, over the one chosen", { type: "log", autorange: "reversed", minorloglabels: "complete" }),
    yaxis: squeezedAxis("Size of the row's outlier, over the cutoff", path.norms.map(largest)),
    yaxis2: axis(`Outlying ${kind}`, { type: "log", overlaying: "y", side: "right", showgrid: false, dtick: 1 }),
  }, {
    describe: ({ customdata: rank, pointIndex: at }) => [
      rank === undefined ? `${path.counts[at]} outlying ${kind}` : points.names[rank], `At ${figure(x[at])} times the chosen penalty`],
    onClick: ({ customdata }) => customdata !== undefined && choose(customdata),
  });
}

export function drawLoadings(element, { columns, shares, values }) {
  const names = shares.map((share, at) => `PC${at + 1} · ${percent(share)}`);
  const reach = largest(values.map((row) => largest(row.map(Math.abs))));
  const positions = (list) => range(list.length).map(String);
  element.style.height = `${Math.max(130 + 24 * names.length, 190)}px`;
  plot(element, [{
    type: "heatmap", x: positions(columns), y: positions(names), z: values.map((row) => Array.from(row)), zmin: -reach, zmax: reach,
    xgap: columns.length < 100 ? 1 : 0, ygap: 1, colorscale: colourScale([token("measured"), "#f7f7f7", token("alarm")]),
    colorbar: { thickness: 10, outlinewidth: 0 },
  }], {
    margin: { ...MARGIN, l: 90 },
    xaxis: { ...namedAxis(columns.map((name) => shorten(name, 24))), automargin: true },
    yaxis: { ...namedAxis(names), autorange: "reversed" },
  }, { describe: ({ x, y, z }) => [columns[x], `${figure(z)} in PC${Number(y) + 1}`] });
}
