// The live page: asks the service how it is, and redraws on each new sample without losing the reader's place.
import { busiestLinks } from "netcarto/busiest.js";
import { clear } from "netcarto/charts.js";
import { range } from "netcarto/dom.js";
import { duration, percent } from "netcarto/format.js";
import { showIncident } from "netcarto/incident-detail.js";
import { IncidentList } from "netcarto/incident-list.js";
import { showStatus } from "netcarto/live-status.js";
import { LoadMap } from "netcarto/load-map.js";
import { Loads } from "netcarto/loads.js";
import { readPayload } from "netcarto/payload.js";
import { Timeline } from "netcarto/timeline.js";

const ASK_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 15000;

const part = (id) => document.getElementById(id);
const list = new IncidentList(part("incidents"), null, chooseIncident);
// A time of null follows the newest sample.
const chosen = { time: null, incident: null };
let data, loads, view, timeline, scales, drawn;

function chooseTime(time) {
  const { start, step, samples } = data.clock;
  const sample = time === null ? samples - 1 : Math.max(Math.round((time - start) / step), 0);
  const [frame, scale] = [loads.frameOf(sample), scales[part("scale").selectedIndex]];
  chosen.time = frame === loads.frames - 1 ? null : time;
  part("latest").hidden = chosen.time === null;
  view.show(frame, scale);
  timeline.show(frame);
  if (!chosen.incident) part("detail").replaceChildren(busiestLinks(loads, frame, scale, lightCounter));
}

function chooseIncident(incident, time = incident?.open === false ? timeOf(incident.peak) : null) {
  chosen.incident = incident;
  timeline.pause();
  timeline.mark(incident);
  list.mark(incident);
  view.map.light(incident?.place, incident?.kind);
  clear(part("detail"));
  chooseTime(time);
  if (!incident) return;
  const onPlace = (place) => view.map.light(place, incident.kind);
  showIncident(part("detail"), incident, data.clock, { onPlace, onClose: () => chooseIncident(null) });
}

const timeOf = (sample) => data.clock.start + sample * data.clock.step;
const lightCounter = (counter) => view.map.light({ links: loads.counters[counter].links, routers: [] }, "flow");

function emptied(element) {
  const fresh = element.cloneNode();
  element.replaceWith(fresh);
}

function draw(next) {
  const sameNetwork = data && JSON.stringify(data.network) === JSON.stringify(next.network);
  const wasFiring = new Set(data?.incidents.filter(({ tag }) => tag === "firing").map(({ id }) => id));
  [data, loads] = [next, new Loads(next)];
  const card = part("network");
  for (const incident of data.incidents) incident.open = incident.last === data.clock.samples - 1;
  if (sameNetwork) {
    view.loads = loads;
  } else {
    emptied(card.querySelector(".map"));
    view = new LoadMap(card, data.network, loads, lightCounter);
    scales = loads.scales();
    part("scale").replaceChildren(...scales.map(({ name }) => new Option(name)));
    part("scale").disabled = scales.length === 1;
  }
  card.querySelectorAll(".play, .track").forEach(emptied);
  timeline = new Timeline(card, loads, data.incidents, {
    onFrame: (frame) => chooseTime(loads.timeOf(frame)), onIncident: (incident) => chooseIncident(incident),
  });
  const { scrollTop } = list.list;
  list.clock = data.clock;
  list.show(data.incidents);
  const kept = data.incidents.find(({ id }) => id === chosen.incident?.id);
  const fresh = chosen.time === null && data.incidents.find(({ id, tag }) => tag === "firing" && !wasFiring.has(id));
  chooseIncident(fresh || kept || null, chosen.time);
  if (!fresh) list.list.scrollTop = scrollTop;

  const read = range(loads.counters.length).filter((counter) => loads.state(counter, loads.frames - 1) !== "estimated");
  part("read").textContent = percent(read.length / loads.counters.length);
  part("count").textContent = data.incidents.length;
  part("span").textContent = `in ${duration(data.clock.samples * data.clock.step)}`;
}

async function ask(path) {
  const answer = await fetch(new URL(path, location.origin + location.pathname), { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  if (!answer.ok) throw new Error(`HTTP ${answer.status}`);
  return answer;
}

async function showSlowestPath() {
  const { stale, delays: [slowest] = [] } = await ask("api/v1/delays?limit=1").then((answer) => answer.json(), () => ({}));
  const known = slowest && !stale;
  part("delay").textContent = known ? `${slowest.measured ? "" : "≈ "}${Number(slowest.delay_ms.toPrecision(3))} ms` : "–";
  part("path").textContent = known ? `${slowest.source}->${slowest.target}` : "no recent probes";
}

async function refresh() {
  if (part("delay")) showSlowestPath();
  const status = await ask("page/status").then((answer) => answer.json(), () => null);
  showStatus(status);
  const inUse = timeline?.timer || document.querySelector("main :active");
  if (!status?.drawn || status.drawn === drawn || inUse) return;
  draw(await readPayload(await (await ask("page/data")).text()));
  drawn = status.drawn;
}

part("scale").addEventListener("change", () => chooseTime(chosen.time));
part("latest").addEventListener("click", () => chooseIncident(null));
addEventListener("keydown", ({ key }) => key === "Escape" && data && chooseIncident(null));
list.order.value = "Latest";
for (;;) {
  await refresh().catch(console.error);
  await new Promise((resume) => setTimeout(resume, ASK_MILLISECONDS));
}
