// The influence report.
import { plotDelays, plotHistory } from "netcarto/influence-charts.js";
import { InfluenceGraph } from "netcarto/influence-graph.js";
import { readPayload } from "netcarto/payload.js";

const { periods, graph, delays } = await readPayload();
const view = graph && new InfluenceGraph(document.getElementById("network"), document.getElementById("edges"), graph, periods);

function showPeriod(period) {
  view?.show(period);
  view?.card.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

if (periods.length > 1) plotHistory(document.querySelector("#history .influence-chart"), periods, showPeriod);
if (delays) plotDelays(document.querySelector("#delays .influence-chart"), delays);
