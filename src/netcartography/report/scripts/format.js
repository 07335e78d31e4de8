// Quantities and times as a person reads them. Times are milliseconds since 1970, shown in UTC.

function withPrefix(value, unit) {
  if (!Number.isFinite(value)) return "unknown";
  const rounded = Number(value.toPrecision(3));
  const power = Math.min(Math.floor(Math.log10(Math.max(Math.abs(rounded), 1)) / 3), 5);
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${["", "k", "M", "G", "T", "P"][power]}${unit}`;
}

export const rate = (bitsPerSecond) => withPrefix(bitsPerSecond, "b/s");
export const volume = (octets) => withPrefix(octets, "B");
export const signedRate = (change) => (change < 0 ? "−" : "+") + rate(Math.abs(change));
export const milliseconds = (delay) => `${Number(delay.toPrecision(delay < 1000 ? 3 : 5))} ms`;
export const percent = (share) => `${Math.round(100 * share)}%`;

export function duration(milliseconds) {
  const units = [["s", 1e3, 6e4], ["min", 6e4, 72e5], ["h", 36e5, 1728e5], ["days", 864e5, Infinity]];
  const [unit, length] = units.find(([, , below]) => milliseconds < below);
  return `${Number((milliseconds / length).toFixed(1))} ${unit}`;
}

const DAY = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });
export const day = (time) => DAY.format(time).replace(",", "");
export const hour = (time) => new Date(time).toISOString().slice(11, time % 6e4 ? 19 : 16);
export const moment = (time) => `${day(time)} ${hour(time)}`;
/** The time of a frame of the page, which may pool `width` samples. */
export const frameTime = ({ start, step }, frame, width) =>
  `${moment(start + frame * width * step)} UTC${width > 1 ? `, peak of ${duration(width * step)}` : ""}`;
export const period = (from, to) => `${moment(from)} to ${day(from) === day(to) ? hour(to) : moment(to)}`;

/** A link's name keeps its arrow, and both its ends give way, the longer one more. */
export function shorten(name, most) {
  if (name.length <= most) return name;
  const [source, target, ...others] = name.split("->");
  if (!target || others.length) return `${name.slice(0, most / 2)}…${name.slice(name.length + 1 - Math.ceil(most / 2))}`;
  const first = shorten(source, Math.max(Math.floor(most / 2) - 1, most - 2 - target.length));
  return `${first}->${shorten(target, most - 2 - first.length)}`;
}
