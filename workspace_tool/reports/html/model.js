// The page's data, and how elements are made. Names only ever enter the page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const nodes = new Map(data.nodes.map((node) => [node.id, { ...node, lines: [] }]));
const repos = [...nodes.values()].filter((node) => node.path !== null);
for (const line of data.lines) {
  nodes.get(line.source).lines.push(line);
  nodes.get(line.target).lines.push(line);
}

const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFC").toLowerCase();
const otherEnd = (line, node) => nodes.get(line.source === node.id ? line.target : line.source);
const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** What needs attention in some nodes, worst first, as pairs of a style and a text. */
function tally(members, findings = []) {
  const all = [...findings, ...members.flatMap((node) => node.findings)];
  const having = (severity) => all.filter((finding) => finding.severity === severity).length;
  const mail = (state) => members.reduce((sum, node) => sum + (node.mail?.[state] ?? 0), 0);
  // An unread request is also an open one.
  const waiting = mail("unread") ? "unread" : "open";
  return [
    having("error") && ["error", counted(having("error"), "error")],
    having("warning") && ["warning", counted(having("warning"), "warning")],
    mail(waiting) && ["mail", `${mail(waiting).toLocaleString("en")} ${waiting}`],
  ].filter(Boolean);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS(byId("map").namespaceURI, tag), attributes, children);
}
