// Building elements. Strings become text nodes and never markup, so users' names stay text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const part = (id) => document.getElementById(id);
export const range = (length) => Array.from({ length }, (_, at) => at);
export const largest = (values) => values.reduce((most, value) => (value > most ? value : most), 0);

const ruler = document.createElement("canvas").getContext("2d");
export const fontFamily = getComputedStyle(document.body).fontFamily;

export function textWidth(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${fontFamily}`;
  return ruler.measureText(text).width;
}

/** Draw when first idle, and after that on request, but only while the element can be seen. */
export function drawLazily(element, draw) {
  let visible = false;
  let stale = true;
  const catchUp = () => {
    if (!stale) return;
    stale = false;
    draw();
  };
  new IntersectionObserver((entries) => (visible = entries.at(-1).isIntersecting) && catchUp()).observe(element);
  setTimeout(catchUp, 500);
  return () => {
    stale = true;
    if (visible) requestAnimationFrame(catchUp);
  };
}
