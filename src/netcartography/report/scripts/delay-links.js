// The network map, coloured by each link's delay above its usual, beside the list of slow links.
import { classes, token } from "netcarto/colours.js";
import { html, largest } from "netcarto/dom.js";
import { milliseconds, moment, period } from "netcarto/format.js";
import { legendKey, NetworkMap, scaleSteps } from "netcarto/map.js";

export class DelayLinks {
  /** `onLinks(numbers)` is told which links the reader chose, or null. */
  constructor(element, { links, times, width }, onLinks) {
    Object.assign(this, links, { times, width, onLinks, clock: element.querySelector(".clock"), slider: element.querySelector("input") });
    const typical = Float32Array.from(this.usual).sort()[this.usual.length >> 1];
    const unit = 10 ** Math.round(Math.log10(Math.max(typical, 1e-3)));
    const colours = ["#8fc0e2", "#3f8cc9", "#19529a", token("hot"), token("alarm")];
    this.scale = classes("Rise", [0.1, 0.2, 0.5, 1].map((step) => step * unit), colours, milliseconds);
    this.top = Math.max(largest(this.rises.peaks), unit);
    this.map = new NetworkMap(element.querySelector(".map"), this.network, {
      importance: this.rises.peaks,
      describeLink: (link) => this.describe(link),
      onLink: (link) => this.light([link], "slow"),
    });
    element.querySelector(".legend").append(scaleSteps(this.scale),
      html("div", { class: "keys" }, legendKey("down", "down"), legendKey("unknown", "no probe crosses it")));
    this.rows = this.events.map((event) =>
      html("button", { class: "incident", "data-kind": event.kind, onclick: () => this.choose(event) },
        html("span", { class: "badge", "data-kind": event.kind }, event.kind === "slow" ? "▲" : "×"),
        html("span", { class: "what" }, event.headline),
        html("span", { class: "when" }, `${period(...event.times)} · ${event.probes.toLocaleString("en")} probes`)));
    const none = html("p", { class: "nothing" }, "No link that the probes cross was unusually slow.");
    element.querySelector(".delay-events").append(...(this.rows.length ? this.rows : [none]));
    this.slider.max = this.rises.frames - 1;
    this.slider.addEventListener("input", () => this.show(this.slider.valueAsNumber));
    addEventListener("keydown", ({ key }) => key === "Escape" && this.light(null));
    this.show(this.rises.frames - 1);
    if (this.events.length) this.choose(this.events[0], false);
  }

  choose(event, filter = true) {
    this.light(event.links, event.kind, filter);
    this.rows[this.events.indexOf(event)].setAttribute("aria-pressed", true);
    this.show(event.frames[1]);
  }

  light(links, kind, filter = true) {
    for (const row of this.rows) row.setAttribute("aria-pressed", false);
    this.map.light(links && { links, routers: [] }, kind);
    if (filter) this.onLinks(links);
  }

  state(link) {
    const isDown = ({ kind, links, frames: [first, , last] }) =>
      kind === "link_down" && links.includes(link) && first <= this.frame && this.frame <= last;
    if (this.events.some(isDown)) return "down";
    return this.probed[link] && !Number.isNaN(this.rises.at(link, this.frame)) ? "measured" : "unknown";
  }

  describe(link) {
    const estimate = [`About ${milliseconds(this.rises.at(link, this.frame))} above its usual delay`];
    return { down: ["Down: its paths went round"], unknown: ["No probe crosses it"] }[this.state(link)] ?? estimate;
  }

  show(frame) {
    this.slider.value = this.frame = frame;
    this.clock.textContent = `${moment(this.times[frame])} UTC${this.width > 1 ? `, peak of ${this.width} rounds` : ""}`;
    const faults = { down: token("alarm"), unknown: token("faint") };
    this.map.paint(this.network.links.map((_, link) => {
      const [state, rise] = [this.state(link), this.rises.at(link, frame)];
      if (state in faults) return { state, colour: faults[state], weight: state === "down" ? 0.25 : 0 };
      return { state, colour: this.scale.colour(rise), weight: 0.1 + 0.9 * Math.sqrt(rise / this.top) };
    }));
  }
}
