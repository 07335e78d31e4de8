// The traffic report: ties the views to one chosen time, incident and scale.
import { busiestLinks } from "netcarto/busiest.js";
import { clear } from "netcarto/charts.js";
import { duration } from "netcarto/format.js";
import { showIncident } from "netcarto/incident-detail.js";
import { IncidentList } from "netcarto/incident-list.js";
import { LinkHistory } from "netcarto/link-history.js";
import { LoadMap } from "netcarto/load-map.js";
import { Loads } from "netcarto/loads.js";
import { TrafficMatrix } from "netcarto/matrix.js";
import { readPayload } from "netcarto/payload.js";
import { Timeline } from "netcarto/timeline.js";

const STALE_MILLISECONDS = 864e5;

const part = (id) => document.getElementById(id);
const data = await readPayload();
const { clock, incidents } = data;
const loads = new Loads(data);
const scales = loads.scales();
const chosen = { sample: clock.samples - 1, incident: null, scale: scales[0] };

const onFrame = (frame) => chooseSample(frame * loads.width);
const view = new LoadMap(part("network"), data.network, loads, chooseCounter);
const timeline = new Timeline(part("network"), loads, incidents, { onFrame, onIncident: chooseIncident });
const list = new IncidentList(part("incidents"), clock, chooseIncident);
const history = new LinkHistory(part("links"), loads, { onFrame });
const matrix = new TrafficMatrix(part("demands"), data, chooseSample);

function chooseSample(sample) {
  const frame = loads.frameOf((chosen.sample = sample));
  view.show(frame, chosen.scale);
  timeline.show(frame);
  matrix.show(sample);
  if (!chosen.incident) part("detail").replaceChildren(busiestLinks(loads, frame, chosen.scale, chooseCounter));
}

function chooseIncident(incident) {
  chosen.incident = incident;
  timeline.pause();
  timeline.mark(incident);
  list.mark(incident);
  view.map.light(incident?.place, incident?.kind);
  clear(part("detail"));
  chooseSample(incident?.peak ?? chosen.sample);
  if (!incident) return;
  const onPlace = (place) => view.map.light(place, incident.kind);
  showIncident(part("detail"), incident, clock, { onPlace, onClose: () => chooseIncident(null) });
}

function chooseCounter(counter) {
  history.choose(counter);
  part("links").querySelector(".counter-chart").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function chooseScale(scale) {
  history.colourBy((chosen.scale = scale));
  chooseSample(chosen.sample);
}

// Only the reader's clock can tell that the job which writes this file has stopped, or is fed an old export.
function sayHowOld() {
  const age = Date.now() - (clock.start + clock.samples * clock.step);
  if (data.simulated || age < STALE_MILLISECONDS) return;
  part("age").textContent = `ends ${duration(age > 2 * 864e5 ? age - (age % 864e5) : age)} ago`;
  part("age").hidden = false;
  document.querySelector(".verdict.quiet")?.classList.replace("quiet", "attention");
}

part("scale").append(...scales.map(({ name }) => new Option(name)));
part("scale").disabled = scales.length === 1;
part("scale").addEventListener("change", ({ target }) => chooseScale(scales[target.selectedIndex]));
addEventListener("keydown", ({ key }) => key === "Escape" && chooseIncident(null));
sayHowOld();
list.show(incidents);
history.colourBy(chosen.scale);
chooseIncident(incidents[0] ?? null);
