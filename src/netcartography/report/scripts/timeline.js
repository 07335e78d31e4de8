// The time control: the network's total load, the incidents, the spells with no data, and a slider over them.
import { html, largest, range, svg } from "netcarto/dom.js";
import { day, frameTime, hour } from "netcarto/format.js";
import { busyLoad } from "netcarto/loads.js";
import { hideTooltip, showTooltip } from "netcarto/tooltip.js";

const [HOUR, DAY] = [36e5, 864e5];
const TICKS = [HOUR / 12, HOUR / 4, HOUR, 3 * HOUR, 6 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY, 56 * DAY, 364 * DAY];
const PLAY_MILLISECONDS = 80;
const PLAY_STEPS = 700;

export class Timeline {
  constructor(card, loads, incidents, { onFrame, onIncident }) {
    Object.assign(this, { loads, onFrame, clock: card.querySelector(".clock"), play: card.querySelector(".play") });
    const position = (frame) => `${(100 * frame) / Math.max(loads.frames - 1, 1)}%`;
    this.slider = html("input", {
      type: "range", min: 0, max: loads.frames - 1, "aria-label": "Time", oninput: () => onFrame(this.slider.valueAsNumber),
    });
    // A short incident is drawn over a long one.
    const longestFirst = [...incidents].sort((a, b) => b.last - b.first - (a.last - a.first));
    this.marks = new Map(longestFirst.map((incident) => [incident, html("button", {
      "data-kind": incident.kind,
      tabindex: -1,
      "aria-label": incident.headline,
      style: `left:${position(incident.first / loads.width)};width:${position((incident.last - incident.first) / loads.width)}`,
      onclick: () => onIncident(incident),
      onpointermove: (event) => showTooltip(event, incident.headline),
      onpointerleave: hideTooltip,
    })]));
    const [start, end] = [loads.timeOf(0), loads.timeOf(loads.frames - 1)];
    const gap = TICKS.find((tick) => (end - start) / tick <= 8) ?? end - start;
    const ticks = range(9).map((tick) => (Math.ceil(start / gap) + tick) * gap).filter((time) => time < end - gap / 2);
    card.querySelector(".track").append(
      html("div", { class: "marks" }, [...this.marks.values()]),
      this.profile(),
      html("div", { class: "ticks" }, ticks.map((time) =>
        html("span", { style: `left:${(100 * (time - start)) / (end - start)}%` }, time % DAY ? hour(time) : day(time)))),
      this.slider);
    this.play.addEventListener("click", () => (this.timer ? this.pause() : this.start()));
  }

  /** The estimated part of the total lies on top, in its own colour. */
  profile() {
    const { loads } = this;
    const [total, measured] = [new Float64Array(loads.frames), new Float64Array(loads.frames)];
    for (const counter of loads.onLinks) {
      for (let frame = 0; frame < loads.frames; frame++) {
        const bps = loads.values.at(counter, frame) || 0;
        total[frame] += bps;
        if (loads.state(counter, frame) === "measured") measured[frame] += bps;
      }
    }
    const [top, last] = [Math.min(largest(total), 1.3 * busyLoad(total)) || 1, Math.max(loads.frames - 1, 1)];
    const outline = (values) => [...values].map((value, frame) => `${frame} ${(100 - (100 * value) / top).toFixed(1)}`).join("L");
    return svg("svg", { viewBox: `0 0 ${last} 100`, preserveAspectRatio: "none", "aria-hidden": true },
      svg("path", { class: "estimated", d: `M0 100L${outline(total)}V100z` }),
      svg("path", { class: "measured", d: `M0 100L${outline(measured)}V100z` }));
  }

  show(frame) {
    this.slider.value = frame;
    this.clock.textContent = frameTime(this.loads.clock, frame, this.loads.width);
    this.slider.setAttribute("aria-valuetext", this.clock.textContent);
  }

  mark(chosen) {
    for (const [incident, mark] of this.marks) mark.classList.toggle("chosen", incident === chosen);
  }

  start() {
    const last = this.loads.frames - 1;
    if (this.slider.valueAsNumber === last) this.onFrame(0);
    this.play.setAttribute("aria-pressed", true);
    this.timer = setInterval(() => {
      this.onFrame(Math.min(this.slider.valueAsNumber + Math.ceil(last / PLAY_STEPS), last));
      if (this.slider.valueAsNumber === last) this.pause();
    }, PLAY_MILLISECONDS);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.play.setAttribute("aria-pressed", false);
  }
}
