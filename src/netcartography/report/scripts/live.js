// The live page: asks the service how it is, and redraws on each new sample without losing the reader's place.
import { part, range } from "netcarto/dom.js";
import { Explorer } from "netcarto/explorer.js";
import { duration, milliseconds, percent } from "netcarto/format.js";
import { showStatus } from "netcarto/live-status.js";
import { readPayload } from "netcarto/payload.js";

const ASK_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 15000;

// While the reader holds no time, the page follows the newest sample.
let heldTime = null;
let drawn;

const newest = () => explorer.data.clock.samples - 1;
const explorer = new Explorer({
  sampleOf: (incident) => (incident && incident.last < newest() ? incident.peak : newest()),
  onSample: hold,
  onCounter: (counter) => explorer.view.map.light({ links: explorer.loads.counters[counter].links, routers: [] }, "flow"),
});

function hold(sample) {
  const { loads, data: { clock } } = explorer;
  heldTime = loads.frameOf(sample) === loads.frames - 1 ? null : clock.start + sample * clock.step;
  part("latest").hidden = heldTime === null;
}

function draw(data) {
  const { clock, incidents } = data;
  const wasFiring = new Set(explorer.data?.incidents.filter(({ tag }) => tag === "firing").map(({ id }) => id));
  const { scrollTop } = explorer.list.list;
  explorer.load(data);
  const kept = incidents.find(({ id }) => id === explorer.incident?.id);
  const fresh = heldTime === null && incidents.find(({ id, tag }) => tag === "firing" && !wasFiring.has(id));
  const sample = heldTime === null ? newest() : Math.max(Math.round((heldTime - clock.start) / clock.step), 0);
  explorer.chooseIncident(fresh || kept || null, sample);
  if (!fresh) explorer.list.list.scrollTop = scrollTop;

  const { loads } = explorer;
  const read = range(loads.counters.length).filter((counter) => loads.state(counter, loads.frames - 1) !== "estimated");
  part("read").textContent = percent(read.length / loads.counters.length);
  part("count").textContent = incidents.length;
  part("span").textContent = `in ${duration(clock.samples * clock.step)}`;
}

async function ask(path) {
  const answer = await fetch(new URL(path, location.origin + location.pathname), { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  if (!answer.ok) throw new Error(`HTTP ${answer.status}`);
  return answer;
}

async function showSlowestPath() {
  const { stale, delays: [slowest] = [] } = await ask("api/v1/delays?limit=1").then((answer) => answer.json(), () => ({}));
  const known = slowest && !stale;
  part("delay").textContent = known ? `${slowest.measured ? "" : "≈ "}${milliseconds(slowest.delay_ms)}` : "–";
  part("path").textContent = known ? `${slowest.source}->${slowest.target}` : "no recent probes";
}

async function refresh() {
  if (part("delay")) showSlowestPath();
  const status = await ask("page/status").then((answer) => answer.json(), () => null);
  showStatus(status);
  const inUse = explorer.timeline?.timer || document.querySelector("main :active");
  if (!status?.drawn || status.drawn === drawn || inUse) return;
  draw(await readPayload(await (await ask("page/data")).text()));
  drawn = status.drawn;
}

part("latest").addEventListener("click", () => explorer.chooseIncident(null));
explorer.list.order.value = "Latest";
for (;;) {
  await refresh().catch(console.error);
  await new Promise((resume) => setTimeout(resume, ASK_MILLISECONDS));
}
