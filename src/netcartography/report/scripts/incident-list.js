// The incidents, to sort, filter and choose from.
import { html } from "netcarto/dom.js";
import { duration, moment } from "netcarto/format.js";

const KINDS = {
  flow: "Traffic changes", link_down: "Link failures", bad_counter: "Misread counters", unexplained: "Unexplained",
};
const ORDERS = {
  "Most urgent": ({ score }) => score,
  Latest: ({ first }) => first,
  Earliest: ({ first }) => -first,
  Largest: ({ size }) => Math.abs(size),
  Longest: ({ first, last }) => last - first,
};

export function badge({ kind, size }) {
  const sign = { flow: size > 0 ? "▲" : "▼", link_down: "✕", bad_counter: "≠", unexplained: "?" }[kind];
  return html("span", { class: "badge", "data-kind": kind, "aria-hidden": true }, sign);
}

export class IncidentList {
  constructor(card, onChoose) {
    Object.assign(this, { onChoose, rows: new Map(), list: card.querySelector(".incident-list") });
    const draw = () => this.draw();
    this.search = html("input", { type: "search", placeholder: "Router or link", "aria-label": "Filter incidents", oninput: draw });
    this.filter = html("select", { "aria-label": "Incidents to show", onchange: draw });
    this.order = html("select", { "aria-label": "Order", onchange: draw }, Object.keys(ORDERS).map((name) => html("option", {}, name)));
    card.querySelector(".controls").append(this.search, this.filter, this.order);
    this.list.addEventListener("keydown", (event) => {
      const next = { ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling }[event.key];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    });
  }

  show(incidents, clock) {
    this.clock = clock;
    this.filters = {
      All: () => true,
      "Last 24 h": ({ last }) => (clock.samples - 1 - last) * clock.step < 864e5,
      ...Object.fromEntries(Object.entries(KINDS).map(([kind, name]) => [name, (incident) => incident.kind === kind])),
    };
    const kept = this.filter.value;
    this.filter.replaceChildren(...Object.entries(this.filters).flatMap(([value, test]) => {
      const count = incidents.filter(test).length;
      return count || value === "All" ? [new Option(`${value} (${count})`, value, false, value === kept)] : [];
    }));
    this.rows = new Map(incidents.map((incident) => [incident, this.row(incident)]));
    this.draw();
  }

  row(incident) {
    const { start, step, samples } = this.clock;
    const lasted = duration((incident.last + 1 - incident.first) * step);
    return html("button", { class: "incident", "data-kind": incident.kind, onclick: () => this.onChoose(incident) },
      badge(incident),
      html("span", { class: "what" }, incident.headline),
      html("span", { class: "when" },
        `${moment(start + incident.first * step)} · ${lasted}`,
        incident.last === samples - 1 && html("span", { class: "tag ongoing" }, "ongoing"),
        incident.tag && html("span", { class: "tag", "data-outcome": incident.tag }, incident.tag)));
  }

  draw() {
    const wanted = this.search.value.trim().toLowerCase();
    const key = ORDERS[this.order.value];
    const shown = [...this.rows.keys()]
      .filter(this.filters[this.filter.value])
      .filter(({ headline, evidence }) => [headline, ...evidence].some((text) => text.toLowerCase().includes(wanted)))
      .sort((a, b) => key(b) - key(a));
    const nothing = html("p", { class: "nothing" }, this.rows.size ? "No incident matches." : "No incident was found in this data.");
    this.list.replaceChildren(...(shown.length ? shown.map((incident) => this.rows.get(incident)) : [nothing]));
    this.list.scrollTop = 0;
  }

  mark(chosen) {
    for (const [incident, row] of this.rows) row.setAttribute("aria-pressed", incident === chosen);
    const [row, { list }] = [this.rows.get(chosen), this];
    // scrollIntoView would move the page as well as the list.
    if (row?.isConnected) {
      list.scrollTop = Math.min(Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight), row.offsetTop);
    }
  }
}
