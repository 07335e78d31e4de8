// The period control: each period's events, the abrupt changes, and a slider over them.
import { html, largest, svg } from "netcarto/dom.js";

const TICKS = 5;
const PLAY_MILLISECONDS = { whole: 15000, slowest: 700, fastest: 60 };

export class PeriodSlider {
  constructor(element, periods, onPeriod) {
    const { length } = periods;
    Object.assign(this, { periods, onPeriod, button: element.querySelector(".play") });
    this.input = html("input", {
      type: "range", min: 0, max: length - 1, "aria-label": "Period", oninput: () => onPeriod(this.input.valueAsNumber),
      style: `left:calc(${50 / length}% - 2px);width:calc(${100 - 100 / length}% + 4px)`,
    });
    const busiest = largest(periods.map(({ events }) => events));
    const bars = periods.map(({ events, abrupt }, at) => {
      const height = 0.04 + (0.96 * events) / busiest;
      return svg("rect", { class: abrupt ? "abrupt" : "measured", x: at + 0.05, y: 1 - height, width: 0.9, height });
    });
    const every = Math.ceil(length / TICKS);
    const ticks = periods.map(({ name }, at) =>
      !(at % every) && at + every / 2 < length && html("span", { style: `left:${(100 * at) / length}%` }, name));
    element.querySelector(".track").append(
      svg("svg", { viewBox: `0 0 ${length} 1`, preserveAspectRatio: "none", "aria-hidden": true }, bars),
      html("div", { class: "ticks" }, ticks),
      this.input);
    this.button.addEventListener("click", () => this.play(!this.timer));
  }

  show(period) {
    this.input.value = period;
    this.input.setAttribute("aria-valuetext", this.periods[period].name);
  }

  play(running) {
    const { length } = this.periods;
    const { whole, slowest, fastest } = PLAY_MILLISECONDS;
    const advance = () => {
      const next = (this.input.valueAsNumber + 1) % length;
      this.onPeriod(next);
      if (next === length - 1) this.play(false);
    };
    this.timer = running ? setInterval(advance, Math.max(fastest, Math.min(whole / length, slowest))) : clearInterval(this.timer);
    this.button.setAttribute("aria-pressed", running);
  }
}
