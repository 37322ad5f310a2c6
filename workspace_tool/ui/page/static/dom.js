// Create and replace elements. Text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);
const SVG_NAMESPACE = byId("lines").namespaceURI;

/** Flatten nested lists, and drop what is absent. `Array.flat` is several times slower. */
function present(children, found = []) {
  for (const child of children) {
    if (Array.isArray(child)) present(child, found);
    else if (child || child === 0) found.push(child);
  }
  return found;
}

/** Return a function that calls `compute` only once for each argument. */
function cached(compute, results = new Map()) {
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

function fill(element, attributes, children) {
  for (const name in attributes) {
    const value = attributes[name];
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element[name] = value;
    // The security policy blocks a style attribute, but not the properties.
    else if (name === "style") for (const key in value) element.style.setProperty(key, value[key]);
    else element.setAttribute(name, Array.isArray(value) ? present(value).join(" ") : value);
  }
  if (children.length) element.append(...present(children));
  return element;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
const span = (style, ...children) => html("span", { class: style }, children);

const replace = (parent, ...children) => parent.replaceChildren(...present(children));
const redraw = () => dispatchEvent(new Event("redraw"));

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const ICONS = {
  map: `${circle(3.5, 8, 2)}${circle(12.5, 3.5, 2)}${circle(12.5, 12.5, 2)}M5.4 7l5.2-2.6M5.4 9l5.2 2.6`,
  mail: "M2 3.5h12v9H2zM2 4.5l6 4.5 6-4.5",
  work: "M1.5 8h3l2-5 3 10 2-5h3",
  findings: "M8 1.5l5.5 2v4.5c0 3-2.3 5.3-5.5 6.5C4.8 13.3 2.5 11 2.5 8V3.5zM5.8 8l1.6 1.6 3-3.2",
  error: `${circle(8, 8, 6.5)}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  info: `${circle(8, 8, 6.5)}M8 7.5V11M8 5v.1`,
  held: `${circle(8, 8, 6.5)}M6.3 5.8v4.4M9.7 5.8v4.4`,
  eye: `M1 8s2.5-4.8 7-4.8S15 8 15 8s-2.5 4.8-7 4.8S1 8 1 8z${circle(8, 8, 1.8)}`,
  done: "M3 8.5l3.3 3.3L13 4.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  close: "M4 4l8 8M12 4l-8 8",
  search: `${circle(7, 7, 4.8)}M10.5 10.5L14 14`,
  theme: "M13.5 9.5A6 6 0 1 1 6.5 2.3a4.8 4.8 0 0 0 7 7.2z",
  keys: "M1.5 4h13v8h-13zM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5.5 9.5h5",
  changes: `${circle(4, 3.3, 1.7)}${circle(4, 12.7, 1.7)}${circle(12, 4.8, 1.7)}M4 5v6M12 6.5c0 3.2-8 1.3-8 4.5`,
  proved: `${circle(8, 8, 7.2)}M4.2 8.4L7 11.2l4.9-4.9-1.1-1.1L7 9 5.3 7.3z`,
  declined: `${circle(8, 8, 6.5)}M3.5 12.5l9-9`,
  flask: "M5.8 2h4.4M6.5 2v4.3L2.8 12.5a1 1 0 0 0 .9 1.5h8.6a1 1 0 0 0 .9-1.5L9.5 6.3V2M4.6 10h6.8",
  question: `${circle(8, 8, 6.5)}M6.2 6.4a1.8 1.8 0 1 1 2.7 1.6c-.6.3-.9.6-.9 1.1M8 11.2v.1`,
  speech: "M2 3h12v8H8l-3 3v-3H2z",
  person: `${circle(8, 5, 2.8)}M2.8 14a5.2 4.2 0 0 1 10.4 0`,
  unchecked: circle(8, 8, 6.5),
  busy: "M8 1.5A6.5 6.5 0 1 1 1.5 8",
  live: circle(8, 8, 2) + circle(8, 8, 3.5),
};
const icon = (name) =>
  svg(
    "svg",
    { class: `icon icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": true },
    svg("path", { d: ICONS[name] }),
  );

const FONT_FAMILY = getComputedStyle(document.body).fontFamily;
// Changing a canvas's font is slow, so each font has its own.
const rulerFor = cached((font) => {
  const canvas = document.createElement("canvas").getContext("2d");
  canvas.font = `${font} ${FONT_FAMILY}`;
  return cached((text) => Math.ceil(canvas.measureText(text).width));
});
const textWidth = (text, font) => rulerFor(font)(text);

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);
const fold = (text) => text.normalize("NFC").toUpperCase().toLowerCase(); // So that ß is ss.
const byName = new Intl.Collator("en", { numeric: true }).compare;
const formatNumber = new Intl.NumberFormat("en").format;
const counted = (number, noun, plural = `${noun}s`) =>
  `${formatNumber(number)} ${number === 1 ? noun : plural}`;
