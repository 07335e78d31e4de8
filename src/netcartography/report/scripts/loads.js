// What each counter showed in each frame of time.
import { loadScale, utilisationScale } from "netcarto/colours.js";
import { range } from "netcarto/dom.js";
import { percent, rate } from "netcarto/format.js";

const STATES = ["measured", "estimated", "misread"];

/** The 95th percentile, which one spike cannot move. */
export function busyLoad(values) {
  const sorted = new Float32Array(values.filter(Number.isFinite)).sort();
  return sorted[Math.floor(0.95 * sorted.length)] ?? 0;
}

export class Loads {
  constructor({ clock, network, loads, outages }) {
    Object.assign(this, loads, { clock, counters: network.counters, frames: loads.values.frames });
    this.onLinks = range(this.counters.length).filter((counter) => this.counters[counter].links.length);
    this.busy = range(this.counters.length).map((counter) => busyLoad(this.values.column(counter)));
    this.down = range(this.frames).map(() => new Set());
    for (const { first, last, links } of outages) {
      for (const down of this.down.slice(this.frameOf(first), this.frameOf(last) + 1)) links.forEach(down.add, down);
    }
  }

  frameOf(sample) {
    return Math.floor(sample / this.width);
  }

  timeOf(frame) {
    return this.clock.start + frame * this.width * this.clock.step;
  }

  /** One of STATES, or "down", or "unknown". */
  state(counter, frame) {
    const { links } = this.counters[counter];
    if (this.down[frame].size && links.length && links.every((link) => this.down[frame].has(link))) return "down";
    return Number.isNaN(this.values.at(counter, frame)) ? "unknown" : STATES[this.states[counter * this.frames + frame]];
  }

  reading(counter, frame) {
    const bps = this.values.at(counter, frame);
    const [low, high] = [Math.max(bps - this.below.at(counter, frame), 0), bps + this.above.at(counter, frame)];
    const state = this.state(counter, frame);
    return { ...this.counters[counter], bps, low, high, state, estimated: state === "estimated" || state === "misread" };
  }

  /** The ways to colour the links, the best first: utilisation, if most links have a capacity. */
  scales() {
    const known = this.onLinks.filter((counter) => this.counters[counter].capacity).length;
    const load = loadScale(busyLoad(this.onLinks.map((counter) => this.busy[counter])));
    if (!known) return [load];
    return 2 * known >= this.onLinks.length ? [utilisationScale(), load] : [load, utilisationScale()];
  }
}

/** A reading in words, as lines for a tooltip. */
export function describe({ state, bps, low, high, capacity }) {
  if (state === "down") return ["Down"];
  if (state === "unknown") return ["No data"];
  const load = rate(bps) + (capacity ? `, ${percent(bps / capacity)} of ${rate(capacity)}` : "");
  if (state === "measured") return [load, "Measured"];
  const cause = state === "misread" ? "the counter misread" : "no reading";
  return [`About ${load}`, `Estimated: ${cause}`, `90% range ${rate(low)} to ${rate(high)}`];
}
