// The panel beside the Changes view: the evidence about a dependant, or what a library changed.

const KIND_TONES = { removed: "error", signature: "warning", body: "quiet", added: "info" };
const REACH_NOTES = {
  unknown: "Its uses could not be searched for.",
  "no-use-found": "No line that uses a changed symbol was found. A search can miss some.",
};

const part = (title, count, ...children) =>
  html(
    "section",
    { class: "part", "data-key": title },
    html("h3", {}, title, count > 0 && tally(count)),
    children,
  );
const boxed = (key, items, render) => html("div", { class: "boxed" }, paged(key, items, render, 5));
const evidenceRow = (key, ...children) =>
  html("div", { class: "row evidence", tabindex: -1, "data-key": key }, children);

const useRow = ({ file, line, symbol, kind, text }) =>
  evidenceRow(
    `${file}:${line} ${symbol}`,
    html(
      "p",
      { class: "heading" },
      span("id", `${file}:${line}`),
      span("heading push", span("id faint", symbol), pill(KIND_TONES[kind], kind)),
    ),
    text && html("pre", {}, span("faint", line), text),
  );

const symbolRow = ({ file, line, name, kind }) =>
  evidenceRow(
    `${name} ${file}`,
    html(
      "p",
      { class: "heading" },
      pill(KIND_TONES[kind], kind),
      span("id", name),
      span("id faint push", `${file}:${line}`),
    ),
  );

const failureRow = ({ name, message }) =>
  evidenceRow(
    name,
    html("p", { class: "failure" }, span("sign error", icon("error")), span("id", name)),
    message && html("pre", {}, message),
  );

function answerOf({ id, state: name, replies }) {
  const thread = { view: "mail", ...NO_SELECTION, ...NO_FILTERS, thread: id };
  const isInAReply = replies.some((reply) => reply.resolution === name);
  return [
    replies.length > 0 && paged(`replies to ${id}`, replies, messageCard, 5),
    html(
      "p",
      { class: "heading" },
      faint(replies.length > 0 ? "In the thread" : "No reply yet to"),
      link(thread, { class: "link id" }, id),
      !isInAReply && statePill(stateName(name)),
    ),
  ];
}

function dependantEvidence(row, found, textOf) {
  const { uses, failures, answers } = found;
  const testLog = found.has_test_log && part("Test log", 0, textOf("Test log", "test-log"));
  const isRunning = row.agent === "running";
  const agentLog =
    row.agent &&
    part("The agent's log", 0, textOf("The agent's log", "agent-log", { isGrowing: isRunning }));
  return [
    isRunning && agentLog,
    part(
      "Lines that use the change",
      row.uses,
      uses.length > 0 ? boxed("uses", uses, useRow) : paragraph(REACH_NOTES[row.reach]),
      uses.length < row.uses && paragraph(`These are the first ${formatNumber(uses.length)}.`),
    ),
    failures.length > 0 &&
      part(
        "Failing tests",
        row.failures,
        boxed("failures", failures, failureRow),
        failures.length < row.failures && paragraph("The log has the rest."),
      ),
    found.has_diff && part("The fix", 0, textOf("The fix", "diff", { isDiff: true })),
    row.verdict !== "passes" && testLog,
    answers.length > 0 && part("Answers", 0, answers.map(answerOf)),
    !isRunning && agentLog,
    row.verdict === "passes" && testLog,
  ];
}

const libraryEvidence = ({ symbols, has_diff: hasDiff }, textOf) => [
  symbols.length > 0 &&
    part("Changed symbols", symbols.length, boxed("symbols", symbols, symbolRow)),
  hasDiff && part("The diff", 0, textOf("The diff", "diff", { isDiff: true })),
];

function evidencePanel(change, name) {
  const repo = findNode(name)?.id ?? name;
  const row = change.repos.find((each) => each.repo === repo);
  const heading = row ? [signOf(row), repo, lookPill(row), activityOf(row)] : repo;
  const title = panelTitle(heading, { dependant: "" });
  if (!row && !change.libraries.includes(repo)) {
    return [title, paragraph("This change does not reach a repo of that name.")];
  }
  const particular = (label, value) => value && span("", faint(`${label} `), value);
  const onMap = { view: "map", ...NO_SELECTION, ...NO_FILTERS, change: change.id, repo };
  const summary = row && [
    html("p", { class: "why" }, reasonOf(row)),
    row.next && command({ command: row.next }),
    html(
      "p",
      { class: "heading particulars" },
      particular("Verdict", row.verdict),
      particular("Answer", row.answer && stateName(row.answer)),
      particular("Step", row.testing),
      particular("Checkout", row.path && span("id", row.path)),
      nodes.has(repo) && link(onMap, { class: "link" }, "Show on the map"),
    ),
  ];
  if (!isLive()) {
    return [
      title,
      summary,
      paragraph("An export has no source, log or message. The live page has."),
    ];
  }
  const asked = { change: change.id, repo };
  const found = readFromServer(`evidence ${change.id} ${repo}`, "evidence", asked);
  if (!found || found.error) return [title, summary, paragraph(found?.error.message ?? "Loading…")];
  const textOf = (label, kind, options) => longText(label, "text", { ...asked, kind }, options);
  const evidence = row ? dependantEvidence(row, found, textOf) : libraryEvidence(found, textOf);
  return [title, summary, evidence];
}
