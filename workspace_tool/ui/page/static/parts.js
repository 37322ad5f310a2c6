// Small parts that several views use.

const PAGE_SIZE = 30;
const COPIED_MS = 1500;
const pageSizes = new Map();

const pill = (tone, ...children) => span(["pill", tone], children);
const faint = (...children) => span("faint", children);
const paragraph = (...children) => html("p", { class: "faint" }, children);
const tally = (number, tone = "quiet") => pill(tone, formatNumber(number));
const columns = (style, ...names) =>
  html(
    "div",
    { class: ["row columns", style], "aria-hidden": true },
    names.map((name) => span("", name)),
  );
const lead = (title, ...lines) =>
  html("div", { class: "lead" }, html("b", { class: "cut", title }, title), lines);

const section = (title, count, ...children) =>
  html(
    "section",
    { "data-key": title },
    html("h2", {}, title, count !== null && tally(count)),
    children,
  );

/** Return a list of the first items, and a button that shows more. */
function paged(key, items, render, size = PAGE_SIZE) {
  const shown = pageSizes.get(key) ?? size;
  const showMore = () => (pageSizes.set(key, shown + 5 * PAGE_SIZE), redraw());
  const label = `Show more (${formatNumber(items.length - shown)} left)`;
  return [
    html(
      "ul",
      { class: "rows", "data-list": key },
      items.slice(0, shown).map((item) => html("li", {}, render(item))),
    ),
    items.length > shown &&
      html("button", { class: "more", "data-key": `more ${key}`, onclick: showMore }, label),
  ];
}

/** Return a text in which the parts between backticks are code. */
const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));

async function copyCommand({ currentTarget: button }) {
  const code = button.previousSibling;
  getSelection().selectAllChildren(code);
  await navigator.clipboard.writeText(code.textContent);
  button.replaceChildren(icon("done"));
  setTimeout(() => button.replaceChildren(icon("copy")), COPIED_MS);
}

function copyButton(text) {
  const attributes = {
    class: "plain",
    title: `Copy. Run it in ${data.root ?? "the root of the tree"}.`,
    "aria-label": `Copy ${text}`,
    onclick: copyCommand,
  };
  return html("button", attributes, icon("copy"));
}

/** Return a command's words, which wrap whole. One in capitals is for the reader to fill in. */
const wordsOf = (text) =>
  text
    .split(/( )/)
    .map((word) =>
      word.trim() ? html(/^[A-Z]{4,}$/.test(word) ? "var" : "span", {}, word) : word,
    );

/** Return a command with its Copy button, below a label that says what it does. */
const command = ({ label, command: text }) =>
  html(
    "div",
    { class: "action" },
    label && html("p", { class: "faint" }, label),
    html("div", { class: "command" }, html("code", {}, wordsOf(text)), copyButton(text)),
  );

/** Return a finding's hint, with a Copy button after each of its commands. */
function hintOf({ hint, commands = [] }) {
  // These two work in any folder, so a hint does not list them.
  const isCommand = (text) =>
    /^wsctl (explain|schema) /.test(text) || commands.some(({ line }) => line === text);
  const withButton = (code) =>
    code.nodeType && isCommand(code.textContent)
      ? span("suggested", code, copyButton(code.textContent))
      : code;
  return prose(hint).map(withButton);
}

function ageOf(time) {
  const seconds =
    ((isLive() ? Date.now() : Date.parse(data.exported_at)) - Date.parse(time)) / 1000;
  if (Number.isNaN(seconds)) return "";
  const [size, unit] =
    [
      [86400, "d"],
      [3600, "h"],
      [60, "min"],
    ].find(([size]) => seconds >= size) ?? [];
  return unit ? `${Math.floor(seconds / size)} ${unit}` : "now";
}
const age = (time) => html("time", { class: "faint", datetime: time, title: time }, ageOf(time));

function marks(node) {
  const mark = ({ tone, icon: name, meaning, count }) =>
    html(
      "span",
      { class: ["mark", tone], role: "img", "aria-label": `${meaning}: ${count}` },
      icon(name),
      span("", count),
    );
  const watched = { class: "mark good", role: "img", "aria-label": "watched" };
  return span("marks", node.marks.map(mark), node.isWatched && html("span", watched, icon("eye")));
}

/** Return the first few of some names, and how many more there are. */
const fewOf = (names, few = 8) =>
  names.slice(0, few).join(", ") +
  (names.length > few ? ` and ${formatNumber(names.length - few)} more` : "");

function repoLink(id) {
  const changes = { view: "map", ...NO_SELECTION, ...NO_FILTERS, repo: findNode(id)?.id };
  return changes.repo ? link(changes, { class: "link" }, id) : span("", id);
}

function findingCard(finding, heading = [severityPill(finding), html("code", {}, finding.code)]) {
  const place = present([finding.file, finding.line]).join(":");
  return html(
    "div",
    {
      class: "finding",
      tabindex: -1,
      "data-code": finding.code,
      "data-key": `${finding.code} ${finding.repo} ${place}`,
    },
    html("p", { class: "heading" }, heading, place && span("id faint", place)),
    html("p", { class: "problem" }, prose(finding.message)),
    finding.hint && html("p", { class: "fix faint" }, html("b", {}, "Fix "), hintOf(finding)),
  );
}
const severityPill = ({ severity }) => pill(severity, icon(severity), severity);

function stats(...entries) {
  const stat = ([name, number, tone]) =>
    html(
      "div",
      { class: number > 0 && tone },
      html("dt", {}, name),
      html("dd", { "data-stat": name }, formatNumber(number)),
    );
  return html("dl", { class: "stats" }, entries.filter(Boolean).map(stat));
}

function facts(entries) {
  const known = Object.entries(entries).filter(([, value]) => present([value]).length);
  return html(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
}

function panelTitle(title, closed) {
  const close = link(
    closed,
    { class: "plain", "aria-label": "Close", title: "Close (Esc)" },
    icon("close"),
  );
  return html(
    "div",
    { class: "title" },
    html("h2", { tabindex: -1, "data-key": "title" }, title),
    close,
  );
}

function switchOf(key, label, choices) {
  const choice = ([value, name]) =>
    link({ [key]: value }, { "aria-current": state[key] === value }, name);
  return html(
    "div",
    { class: "switch", role: "group", "aria-label": label },
    Object.entries(choices).map(choice),
  );
}

const emptyState = (name, title, ...children) =>
  html("div", { class: "empty" }, icon(name), html("h2", {}, title), children);
const noMatch = () =>
  emptyState(
    "search",
    "Nothing matches",
    link({ ...NO_FILTERS, repo: "" }, { class: "link" }, "Clear the filters"),
  );

/** Return a bar of segments, each a pair of a tone and a weight. */
const bar = (segments) =>
  html(
    "div",
    { class: "bar" },
    segments.map(
      ([tone, weight]) => weight > 0 && html("i", { class: tone, style: { flex: weight } }),
    ),
  );
