// The live page's headline. It is never calm unless the service has just said that it can see.
import { html } from "netcarto/dom.js";
import { moment } from "netcarto/format.js";

const when = (time) => `${moment(Date.parse(time))} UTC`;

/** The tone, the headline and a further line. `status` is null when the service does not answer. */
function verdict(status) {
  if (!status) return ["alarm", "The service does not answer", "What is shown below may be old. The page keeps trying."];
  const { state, firing, open, last_usable_sample: usable } = status;
  if (state === "starting") return ["attention", "Starting", "Reading the history."];
  if (state === "stale") {
    return ["alarm", usable ? `The data stopped at ${when(usable)}` : "There is no data", "An incident would not show."];
  }
  if (state === "learning") return ["attention", "Learning", "Finding incidents takes 36 samples."];
  const quiet = open > firing ? `${open - firing} open without paging.` : "";
  if (firing) return ["alarm", `${firing} ${firing === 1 ? "incident is" : "incidents are"} firing`, quiet];
  return [open || state === "degraded" ? "attention" : "quiet", "No incident is firing", quiet];
}

export function showStatus(status) {
  const [tone, headline, detail] = verdict(status);
  const box = document.getElementById("verdict");
  const say = (selector, text) => {
    // A screen reader repeats whatever is written again.
    if (box.querySelector(selector).textContent !== text) box.querySelector(selector).textContent = text;
  };
  box.className = `verdict ${tone}`;
  say("h1", headline);
  say(".detail", detail);
  if (status?.newest_sample) say(".period", `Newest sample ${when(status.newest_sample)}`);
  document.title = `${headline} · netcartography`;
  document.querySelector(".live").classList.toggle("blinded", !status || status.state === "stale");
  document.getElementById("problems").replaceChildren(
    ...Object.entries(status?.problems ?? {}).map(([part, message]) => html("p", { class: "blind" }, `${part}: ${message}`)));
}
