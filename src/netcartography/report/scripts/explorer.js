// The first screen of the report and of the live page: a map, a time control and the incidents, kept in step.
import { busiestLinks } from "netcarto/busiest.js";
import { clear } from "netcarto/charts.js";
import { part } from "netcarto/dom.js";
import { showIncident } from "netcarto/incident-detail.js";
import { IncidentList } from "netcarto/incident-list.js";
import { LoadMap } from "netcarto/load-map.js";
import { Loads } from "netcarto/loads.js";
import { Timeline } from "netcarto/timeline.js";

const emptied = (element) => element.replaceWith(element.cloneNode());

/** `sampleOf(incident)` is the sample to go to when the reader chooses one. The other handlers are told of choices. */
export class Explorer {
  constructor({ sampleOf, onSample, onCounter, onScale = () => {} }) {
    Object.assign(this, { sampleOf, onSample, onCounter, incident: null });
    this.list = new IncidentList(part("incidents"), (incident) => this.chooseIncident(incident));
    part("scale").addEventListener("change", () => {
      onScale(this.scale);
      this.chooseSample(this.sample);
    });
    addEventListener("keydown", ({ key }) => key === "Escape" && this.data && this.chooseIncident(null));
  }

  get scale() {
    return this.scales[part("scale").selectedIndex];
  }

  /** Take new data. The map keeps its zoom and its scale, unless the network has changed. */
  load(data) {
    const sameNetwork = this.data && JSON.stringify(this.data.network) === JSON.stringify(data.network);
    const [card, loads] = [part("network"), new Loads(data)];
    Object.assign(this, { data, loads });
    if (sameNetwork) {
      this.view.loads = loads;
    } else {
      emptied(card.querySelector(".map"));
      this.view = new LoadMap(card, data.network, loads, this.onCounter);
      this.scales = loads.scales();
      part("scale").replaceChildren(...this.scales.map(({ name }) => new Option(`Colour by ${name.toLowerCase()}`, name)));
      part("scale").disabled = this.scales.length === 1;
    }
    card.querySelectorAll(".play, .track").forEach(emptied);
    this.timeline = new Timeline(card, loads, data.incidents, {
      onFrame: (frame) => this.chooseFrame(frame), onIncident: (incident) => this.chooseIncident(incident),
    });
    this.list.show(data.incidents, data.clock);
  }

  chooseFrame(frame) {
    this.chooseSample(frame * this.loads.width);
  }

  chooseSample(sample) {
    const frame = this.loads.frameOf((this.sample = sample));
    this.view.show(frame, this.scale);
    this.timeline.show(frame);
    if (!this.incident) part("detail").replaceChildren(busiestLinks(this.loads, frame, this.scale, this.onCounter));
    this.onSample(sample);
  }

  chooseIncident(incident, sample = this.sampleOf(incident)) {
    this.incident = incident;
    this.timeline.pause();
    this.timeline.mark(incident);
    this.list.mark(incident);
    this.view.map.light(incident?.place, incident?.kind);
    clear(part("detail"));
    this.chooseSample(sample);
    if (!incident) return;
    const onPlace = (place) => this.view.map.light(place, incident.kind);
    showIncident(part("detail"), incident, this.data.clock, { onPlace, onClose: () => this.chooseIncident(null) });
  }
}
