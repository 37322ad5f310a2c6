// A log or a diff, which the server sends one page at a time. It is only ever shown as text.

const FOLLOW_MS = 1000;
const shownPages = new Map();
let followTimer = null;

/** Return the element for a long text. With `isGrowing`, it is read again every second. */
function longText(label, path, parameters, { isDiff = false, isGrowing = false } = {}) {
  const key = [path, ...Object.values(parameters)].join(" ");
  if (isGrowing) {
    clearTimeout(followTimer);
    followTimer = setTimeout(redraw, FOLLOW_MS);
  }
  const moment = isGrowing ? Math.floor(Date.now() / FOLLOW_MS) : null;
  const page = readFromServer(
    key,
    path,
    { ...parameters, page: shownPages.get(key) ?? "" },
    moment,
  );
  if (!page) return paragraph("Loading…");
  if (page.error) return paragraph(page.error.message);
  if (!page.text) return paragraph("It is empty.");
  const attributes = {
    class: ["code", isDiff ? "diff" : "log"],
    tabindex: 0,
    role: "group",
    "aria-label": label,
    "data-key": `${key} ${page.number}`,
  };
  return [
    html("div", attributes, html("pre", {}, isDiff ? diffLines(page.text) : page.text)),
    page.count > 1 && pageButtons(key, page),
  ];
}

function pageButtons(key, { number, count }) {
  function button(label, wanted) {
    function onclick() {
      shownPages.set(key, wanted);
      redraw();
    }
    const disabled = wanted === number || wanted < 1 || wanted > count;
    return html("button", { "data-key": label, disabled, onclick }, label);
  }
  return html(
    "div",
    { class: "pages" },
    faint(`Page ${formatNumber(number)} of ${formatNumber(count)}`),
    html(
      "div",
      { class: "switch" },
      button("First", 1),
      button("Previous", number - 1),
      button("Next", number + 1),
      button("Last", count),
    ),
  );
}

/** Return a diff's lines, with a heading for each file, and the old and new line numbers. */
function diffLines(text) {
  const styles = { "+": "added", "-": "removed", " ": "same" };
  let [isHeader, numbers] = [false, null];
  return text.split(/(?<=\n)/).map((line) => {
    if (line.startsWith("diff --git ")) {
      isHeader = true;
      return span("file", line.slice(line.lastIndexOf(" b/") + " b/".length));
    }
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) {
      [isHeader, numbers] = [false, { old: Number(hunk[1]), new: Number(hunk[2]) }];
      return span("hunk", line);
    }
    if (isHeader) return !/^(index|---|\+\+\+) /.test(line) && span("about", line);
    const style = styles[line[0]];
    if (!style || !numbers) return span(style ?? "about", line);
    const shown = [
      style === "added" ? "" : numbers.old++,
      style === "removed" ? "" : numbers.new++,
    ];
    const gutter = shown.map((number) => String(number).padStart(4)).join(" ");
    return html("span", { class: style, "data-lines": gutter }, line);
  });
}
