// The page's one tooltip.
import { html } from "netcarto/dom.js";

const box = document.body.appendChild(html("div", { class: "tooltip", role: "tooltip", hidden: "" }));

export function showTooltip({ clientX, clientY }, title, ...lines) {
  box.replaceChildren(html("strong", {}, title), ...lines.filter(Boolean).map((line) => html("div", {}, line)));
  box.hidden = false;
  box.style.left = `${Math.max(4, Math.min(clientX + 14, innerWidth - box.offsetWidth - 20))}px`;
  box.style.top = `${clientY + 30 + box.offsetHeight > innerHeight ? clientY - 12 - box.offsetHeight : clientY + 18}px`;
}

export function hideTooltip() {
  box.hidden = true;
}

addEventListener("scroll", hideTooltip, { capture: true });
