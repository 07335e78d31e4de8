// Reads the data that page.py and packing.py put in the page.

const ARRAYS = { u1: Uint8Array, u2: Uint16Array, f4: Float32Array };

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** Columns of values over frames of time. A gap is NaN. */
class Series {
  constructor({ peaks, codes, gap }) {
    Object.assign(this, { peaks, codes, gap, frames: codes.length / (peaks.length || 1) });
  }

  at(column, frame) {
    const code = this.codes[column * this.frames + frame];
    return code === this.gap ? NaN : (code / (this.gap - 1)) ** 2 * this.peaks[column];
  }

  column(column) {
    return Array.from({ length: this.frames }, (_, frame) => this.at(column, frame));
  }
}

function revive(_, value) {
  if (value?.dtype) return new ARRAYS[value.dtype](fromBase64(value.bytes).buffer);
  return value?.codes ? new Series(value) : value;
}

export async function readPayload(payload = document.getElementById("payload").textContent) {
  const packed = new Blob([fromBase64(payload)]);
  const text = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return JSON.parse(text, revive);
}
