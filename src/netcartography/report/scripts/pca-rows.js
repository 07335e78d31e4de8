// The list of the most outlying rows, and why the chosen one stands out.
import { html, largest } from "netcarto/dom.js";

export const figure = (value, digits = 3) => String(Number(value.toPrecision(digits))).replace(/^-/, "−");
export const score = ({ off, within }, rank) => Math.max(off[rank], within[rank]);
const side = ({ off, within }, rank) => (within[rank] > off[rank] ? "within" : "off");
export const standing = (points, rank) => (points.flagged[rank] ? side(points, rank) : "ordinary");

const BASES = {
  off: "Expected is what the row's other values predict.",
  within: "The row follows the pattern, far out. Expected is the ordinary rows' mean.",
};

function causeRow({ column, value, expected, deviation }, widest) {
  const digits = Math.min(Math.ceil(Math.log10(Math.max(Math.abs(expected / (value - expected || 1)), 1))) + 3, 15);
  const bar = html("div", { class: `pca-bar ${deviation < 0 ? "low" : ""}` },
    html("i", { style: `width: ${(65 * Math.abs(deviation)) / (widest || 1)}%` }), figure(deviation, 2));
  return html("tr", {}, html("td", { title: column }, column), html("td", { class: "number" }, figure(value, digits + 2)),
    html("td", { class: "number" }, figure(expected, digits)), html("td", {}, bar));
}

export class RowList {
  constructor({ points, listed }, choose) {
    Object.assign(this, { points, listed });
    this.buttons = listed.map(({ why }, rank) =>
      html("button", { class: "pca-row", onclick: () => choose(rank) },
        html("i", { class: `pca-dot ${standing(points, rank)}` }), html("strong", {}, points.names[rank]),
        html("span", { class: "tag" }, `score ${figure(score(points, rank))}`), html("small", {}, why)));
    this.window = document.querySelector(".pca-list");
    this.window.append(...this.buttons);
    document.querySelector("#rows input").addEventListener("input", ({ target }) => {
      const sought = target.value.toLowerCase();
      this.buttons.forEach((button) => (button.hidden = !button.textContent.toLowerCase().includes(sought)));
    });
  }

  show(rank) {
    this.buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === rank));
    const flagged = this.points.flagged[rank];
    const title = html("h3", {}, flagged ? `Why ${this.points.names[rank]} stands out` : `Within the cutoffs: ${this.points.names[rank]}`);
    const why = document.getElementById("why");
    if (rank >= this.listed.length) {
      why.replaceChildren(title, html("p", { class: "aside" },
        `Its score is ${figure(score(this.points, rank))}.${flagged ? " The outliers table gives the cause." : ""}`));
      return;
    }
    const { causes } = this.listed[rank];
    const widest = largest(causes.map(({ deviation }) => Math.abs(deviation)));
    const heads = [["Column", ""], ["Value", "number"], ["Expected", "number"], ["Standard deviations", ""]];
    why.replaceChildren(title, html("p", { class: "aside" }, BASES[side(this.points, rank)]),
      html("table", {}, html("thead", {}, html("tr", {}, heads.map(([name, kind]) => html("th", { class: kind }, name)))),
        html("tbody", {}, causes.map((cause) => causeRow(cause, widest)))));
    this.reveal(this.buttons[rank]);
  }

  /** Scrolls the list, but never the page. */
  reveal(button) {
    const [frame, box] = [this.window, button].map((element) => element.getBoundingClientRect());
    if (!button.hidden) this.window.scrollTop += Math.min(box.top - frame.top, Math.max(box.bottom - frame.bottom, 0));
  }
}
