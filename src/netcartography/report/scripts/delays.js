// The delay map: ties its views to one chosen time, path and event.
import { DelayHistory } from "netcarto/delay-history.js";
import { DelayLinks } from "netcarto/delay-links.js";
import { readPayload } from "netcarto/payload.js";

const { delays } = await readPayload();
const history = new DelayHistory(document.getElementById("delay-paths"), delays, (frame) => links?.show(frame));
const links = delays.links && new DelayLinks(document.getElementById("delay-links"), delays, (chosen) => history.keepTo(chosen));
