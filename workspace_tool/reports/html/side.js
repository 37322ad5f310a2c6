// The side panel: the repos that match, or all about the selected one.

const MOST_LISTED = 200;
const SIGNS = {
  mutual: ["⇄", "⇄"],
  "one-sided": ["→", "←"],
  broken: ["→", "←"],
  inferred: ["⇢", "⇠"],
  external: ["→", "←"],
};

const PILES = { unread: "unread", open: "received, not resolved", held: "held, not delivered" };

const spans = (pairs) => pairs.map(([style, text]) => html("span", { class: style }, text));

/** The first of a long list, and a button for the rest. */
function items(things, make) {
  const shown = things.slice(0, MOST_LISTED).map(make);
  const rest = things.slice(MOST_LISTED);
  const onclick = () => {
    const added = items(rest, make);
    more.replaceWith(...added);
    added[0].querySelector("button")?.focus();
  };
  const more = html(
    "li",
    {},
    html("button", { class: "row faint", onclick }, `${rest.length} more…`),
  );
  return rest.length ? [...shown, more] : shown;
}

function section(title, things, make, ifNone) {
  if (!things.length && !ifNone) return [];
  const body = things.length
    ? html("ul", {}, items(things, make))
    : html("p", { class: "faint" }, ifNone);
  return [html("h3", {}, title), body];
}

function row(node, onSelect, sign, notes) {
  const parts = [sign, html("b", {}, node.id), html("span", { class: "tally" }, spans(notes))];
  return html("li", {}, html("button", { class: "row", onclick: () => onSelect(node) }, parts));
}

function routeRow(line, node, onSelect) {
  const sign = SIGNS[line.style][line.source === node.id ? 0 : 1];
  const why = line.style === "broken" ? line.status : line.style;
  const mark = html("span", { class: `sign ${line.style}` }, sign);
  return row(otherEnd(line, node), onSelect, mark, [[line.style, why]]);
}

function findingRow({ code, severity, message, hint, file, line }) {
  const withCode = (text) =>
    text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));
  return html(
    "li",
    { class: "finding" },
    html("p", { class: severity }, html("b", {}, severity), ` ${code}`),
    html("p", {}, message),
    file && html("p", { class: "faint" }, line ? `${file}:${line}` : file),
    hint && html("p", { class: "faint" }, withCode(hint)),
  );
}

function showListing(matches, onSelect) {
  const found = repos.filter((node) => matches.has(node));
  const total = counted(repos.length, "repo");
  byId("count").textContent = found.length < repos.length ? `${found.length} of ${total}` : total;
  const notes = (node) =>
    tally([node]).length ? tally([node]) : [["faint", node.workspace ?? ""]];
  byId("results").replaceChildren(
    ...items(found, (node) => row(node, onSelect, null, notes(node))),
  );
  byId("general").replaceChildren(...section("About the whole tree", data.findings, findingRow));
}

function showDetails(node, onSelect) {
  byId("listing").hidden = Boolean(node);
  byId("details").hidden = !node;
  if (!node) return;
  const facts = [
    node.note,
    node.path && `in ${node.path}/`,
    node.workspace && `workspace ${node.workspace}`,
    node.owners.join(" "),
  ];
  const order = Object.keys(SIGNS);
  const rank = (line) => (line.style === "broken" ? -1 : order.indexOf(line.style));
  const lines = [...node.lines].sort((a, b) => rank(a) - rank(b));
  const piles = Object.keys(PILES).filter((state) => node.mail?.[state]);
  const pileRow = (state) =>
    html(
      "li",
      {},
      html("p", {}, html("b", { class: "mail" }, `${node.mail[state]} `), PILES[state]),
    );
  const isRepo = node.kind === "repo";
  byId("details").replaceChildren(
    html("button", { class: "back", onclick: () => onSelect(null) }, "← All repos"),
    html("h2", { tabindex: -1 }, node.id),
    ...facts.filter(Boolean).map((fact) => html("p", { class: "faint" }, fact)),
    ...section("Waiting mail", piles, pileRow, isRepo && "None."),
    ...section("Routes", lines, (line) => routeRow(line, node, onSelect), "None."),
    ...section("Findings", node.findings, findingRow, isRepo && "None."),
  );
  byId("side").scrollTop = 0;
}
