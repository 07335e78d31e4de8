// The network map, coloured by the loads of one frame, with its legend.
import { token } from "netcarto/colours.js";
import { html, largest } from "netcarto/dom.js";
import { describe } from "netcarto/loads.js";
import { legendKey as key, NetworkMap, scaleSteps } from "netcarto/map.js";

export class LoadMap {
  constructor(card, network, loads, onCounter) {
    Object.assign(this, { network, loads, legend: card.querySelector(".legend"), frame: 0 });
    this.busiest = largest(loads.onLinks.map((counter) => loads.busy[counter])) || 1;
    this.colours = { down: token("alarm"), unknown: token("faint") };
    this.map = new NetworkMap(card.querySelector(".map"), network, {
      importance: network.links.map(({ counter }) => Math.sqrt(loads.busy[counter] ?? 0)),
      describeLink: (link) => this.describe(link),
      onLink: (link) => network.links[link].counter !== null && onCounter(network.links[link].counter),
    });
  }

  reading(link) {
    const { counter } = this.network.links[link];
    if (this.loads.down[this.frame].has(link)) return { state: "down" };
    return counter === null ? { state: "unknown" } : this.loads.reading(counter, this.frame);
  }

  describe(link) {
    const reading = this.reading(link);
    return [...describe(reading), reading.links?.length > 1 && `For all ${reading.links.length} links of ${reading.name}`];
  }

  show(frame, scale) {
    if (scale !== this.scale) this.explain(scale);
    Object.assign(this, { frame, scale });
    this.map.paint(this.network.links.map((_, link) => {
      const { state, bps, capacity, links, estimated } = this.reading(link);
      if (state in this.colours) return { state, colour: this.colours[state], weight: state === "down" ? 0.25 : 0 };
      const figure = scale.of(bps, capacity);
      return {
        state: estimated ? "estimated" : "measured",
        colour: Number.isNaN(figure) ? this.colours.unknown : scale.colour(figure),
        weight: Math.min(Math.sqrt(bps / links.length / this.busiest), 1.15),
      };
    }));
  }

  explain(scale) {
    const { counters, onLinks } = this.loads;
    const unscaled = onLinks.some((counter) => Number.isNaN(scale.of(1, counters[counter].capacity)));
    const guessed = this.network.geographic && this.network.routers.some(({ located }) => !located);
    this.legend.replaceChildren(scaleSteps(scale), html("div", { class: "keys" },
      key("estimated", "estimated"), key("down", "down"), key("unknown", "no data"),
      unscaled && key("unscaled", "no capacity given"), guessed && key("guessed", "no coordinates")));
  }
}
