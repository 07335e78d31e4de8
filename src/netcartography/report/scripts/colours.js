// Blue is measured, gold is estimated, and orange and red are kept for trouble.
import { percent, rate } from "netcarto/format.js";

export const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
export const MEASURED_RAMP = ["#eef5fb", "#b5d5ec", "#66a8d8", "#2b72b8", "#12366e"];
export const ESTIMATED_RAMP = ["#fdf8e6", "#f6e3a4", "#e3b84c", "#a97613", "#54370a"];
const BLUES = ["#8fc0e2", "#57a0d4", "#2b7bbf", "#19529a", "#0f2a5c"];

/** Classes of load. `bounds` separate the `colours`, and `of` gives the figure that is classed. */
export function classes(name, bounds, colours, label, of) {
  const colour = (value) => colours[bounds.filter((bound) => value >= bound).length];
  return { name, bounds, colours, label, of, colour };
}

export const utilisationScale = () =>
  classes("Utilisation", [0.1, 0.2, 0.35, 0.5, 0.7, 0.9], [...BLUES, token("hot"), token("alarm")], percent,
    (bps, capacity) => (capacity ? bps / capacity : NaN));

/** Bounds of 1, 2 and 5 times a power of ten, up to `high`. */
export function loadScale(high) {
  const decade = Math.floor(Math.log10(high || 1));
  const steps = [-2, -1, 0].flatMap((shift) => [1, 2, 5].map((step) => step * 10 ** (decade + shift)));
  return classes("Load", steps.filter((step) => step <= (high || 1)).slice(-4), BLUES, rate, (bps) => bps);
}
