// The report on a table. Choosing a row anywhere marks it everywhere.
import { drawLoadings, drawOutlierMap, drawPath, drawScores } from "netcarto/pca-charts.js";
import { RowList } from "netcarto/pca-rows.js";
import { readPayload } from "netcarto/payload.js";

const data = await readPayload();
const chart = (id) => document.querySelector(`#${id} .pca-chart`);
const list = new RowList(data, choose);

/** A row is known by its rank: 0 is the most outlying. */
function choose(rank) {
  list.show(rank);
  drawOutlierMap(chart("outlier-map"), data, rank, choose);
  drawPath(chart("path"), data, rank, choose);
  drawScores(chart("scores"), data, rank, choose);
}

document.getElementById("rough").hidden = data.path.converged;
choose(0);
drawLoadings(chart("loadings"), data.loadings);
