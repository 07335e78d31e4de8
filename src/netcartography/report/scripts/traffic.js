// The traffic report: ties the charts below the first screen to its chosen time and scale.
import { part } from "netcarto/dom.js";
import { Explorer } from "netcarto/explorer.js";
import { duration } from "netcarto/format.js";
import { LinkHistory } from "netcarto/link-history.js";
import { TrafficMatrix } from "netcarto/matrix.js";
import { readPayload } from "netcarto/payload.js";

const STALE_MILLISECONDS = 864e5;

const data = await readPayload();
const { clock } = data;
const explorer = new Explorer({
  sampleOf: (incident) => incident?.peak ?? explorer.sample ?? clock.samples - 1,
  onSample: (sample) => matrix.show(sample),
  onCounter: chooseCounter,
  onScale: (scale) => history.colourBy(scale),
});
explorer.load(data);
const history = new LinkHistory(part("links"), explorer.loads, { onFrame: (frame) => explorer.chooseFrame(frame) });
const matrix = new TrafficMatrix(part("demands"), data, (sample) => explorer.chooseSample(sample));

function chooseCounter(counter) {
  history.choose(counter);
  part("links").querySelector(".counter-chart").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

// Only the reader's clock can tell that the job which writes this file has stopped, or is fed an old export.
function sayHowOld() {
  const age = Date.now() - (clock.start + clock.samples * clock.step);
  if (data.simulated || age < STALE_MILLISECONDS) return;
  part("age").textContent = `ends ${duration(age > 2 * 864e5 ? age - (age % 864e5) : age)} ago`;
  part("age").hidden = false;
  document.querySelector(".verdict.quiet")?.classList.replace("quiet", "attention");
}

sayHowOld();
history.colourBy(explorer.scale);
explorer.chooseIncident(data.incidents[0] ?? null);
