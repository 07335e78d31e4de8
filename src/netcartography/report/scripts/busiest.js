// The busiest links of one frame: what the side panel shows while no incident is chosen.
import { html } from "netcarto/dom.js";
import { percent, rate } from "netcarto/format.js";

const SHOWN = 12;

export function busiestLinks(loads, frame, scale, onCounter) {
  const rows = loads.onLinks
    .map((counter) => ({ counter, ...loads.reading(counter, frame) }))
    .map((row) => ({ ...row, figure: scale.of(row.bps, row.capacity) }))
    .filter(({ figure }) => figure > 0)
    .sort((a, b) => b.figure - a.figure)
    .slice(0, SHOWN);
  const full = scale.name === "Utilisation" ? Math.max(1, rows[0]?.figure) : rows[0]?.figure;
  return html("div", { class: "ranking" }, html("h3", {}, "Busiest links at this time"),
    rows.map(({ counter, name, bps, capacity, figure, estimated }) =>
      html("button", { class: estimated ? "rank estimated" : "rank", onclick: () => onCounter(counter) },
        html("span", { class: "name", title: name }, name),
        html("span", { class: "bar" }, html("i", { style: `width:${(100 * figure) / full}%;color:${scale.colour(figure)}` })),
        html("span", { class: "value" }, estimated && "≈ ", rate(bps), capacity && ` · ${percent(bps / capacity)}`))));
}
