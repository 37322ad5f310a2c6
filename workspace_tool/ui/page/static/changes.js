// The Changes view: whether a change can be released, and who is in the way.

/** How each state looks. A ready repo is known by its basis, and only a proof is plain green. */
const LOOKS = {
  unreadable: { tone: "error", icon: "warning", name: "unreadable" },
  declined: { tone: "error", icon: "declined", name: "declined" },
  broken: { tone: "error", icon: "error", name: "broken" },
  "needs-review": { tone: "warning", icon: "eye", name: "needs review" },
  "needs-test": { tone: "warning", icon: "flask", name: "needs test" },
  "needs-answer": { tone: "warning", icon: "question", name: "needs answer" },
  blocked: { tone: "warning", icon: "held", name: "blocked" },
  tests: { tone: "good", icon: "proved", name: "proved by tests" },
  answer: { tone: "info", icon: "speech", name: "on an answer alone" },
  accepted: { tone: "dependent", icon: "person", name: "accepted by the owner" },
  none: { tone: "quiet", icon: "unchecked", name: "indirect and unchecked" },
};
/** An export has no reasons, because they can quote a log or a message. */
const GENERAL_REASONS = {
  unreadable: "it cannot be read",
  declined: "it declined the notice",
  broken: "its tests fail with the change",
  "needs-review": "the owner has to review it",
  "needs-test": "it has no verdict for the present files",
  "needs-answer": "it has no answer for the present files",
  blocked: "it waits for a repo that it depends on",
  tests: "no test fails because of the change",
  answer: "it answered, and no test checked that",
  accepted: "the owner releases despite its state",
  none: "it cannot be tested, and the repos between are ready",
};
const READY_PAGE_SIZE = 10;

const lookKey = (row) => row.basis ?? row.state;
const lookOf = (row) => LOOKS[lookKey(row)];
const isInTheWay = (row) => row.state !== "ready";
const sentence = (text) => text.replace(/^(?=(its?|an?|the|nobody) )./, (c) => c.toUpperCase());
const reasonOf = (row) => sentence(row.reason ?? GENERAL_REASONS[lookKey(row)]);
const lookPill = (row) => pill([lookOf(row).tone, "state"], lookOf(row).name);
/** Whether a change has only just been started, or has been released. */
const isEmpty = (change) => change.is_finished && !change.notice;
const totalInTheWay = () => sum(data.changes, (change) => change.in_the_way);
const chosenChange = () => data.changes.find(({ id }) => id === state.change);
let lastShownId = null;

/** Return the change to show. One that is on screen stays there when the order changes. */
function shownChange() {
  const last = data.changes.find(({ id }) => id === lastShownId);
  const change = chosenChange() ?? last ?? data.changes[0];
  lastShownId = change?.id;
  return change;
}

/** Return the sign of a row. It turns while a test or an agent is at work. */
function signOf(row) {
  const isBusy = row.testing || row.agent === "running";
  return span(
    ["sign", isBusy ? "info" : lookOf(row).tone],
    icon(isBusy ? "busy" : lookOf(row).icon),
  );
}

/** Return the answer to "can I release?". */
function verdictOf(change) {
  const { ready, withdrawn, in_the_way: count, total, proved } = change;
  const dependants = counted(total, "dependant");
  if (withdrawn) {
    return {
      tone: "quiet",
      icon: "declined",
      title: "Withdrawn",
      note: "This notice clears no release.",
    };
  }
  const stop = { tone: "error", icon: "error", title: "Not ready to release" };
  if (count > 0) {
    const verb = count === 1 ? "is" : "are";
    return { ...stop, note: `${formatNumber(count)} of ${dependants} ${verb} in the way.` };
  }
  if (isEmpty(change)) {
    const note = "No file differs from the base, so nothing was checked.";
    return { tone: "quiet", icon: "changes", title: "Nothing has changed", note };
  }
  if (!ready) {
    return { ...stop, tone: "warning", icon: "warning", note: "The change could not be checked." };
  }
  const go = { tone: "good", icon: "proved", title: "Ready to release" };
  if (total === 0) return { ...go, tone: "info", icon: "info", note: "It reaches no other repo." };
  if (proved === total) {
    return {
      ...go,
      note: `Tests proved ${total === 1 ? "its one dependant" : `all ${dependants}`}.`,
    };
  }
  const share = proved > 0 ? `only ${formatNumber(proved)}` : "none";
  const note = `Tests proved ${share} of ${dependants}.`;
  return { ...go, tone: "info", icon: "info", note };
}

function matchingRows(change, filters) {
  const describe = (row) => ({
    repos: [row.repo],
    words: [row.state, lookOf(row).name, row.reason, row.verdict],
    isUrgent: isInTheWay(row),
  });
  // A filter for the library keeps all that its change reaches.
  const scope = change.libraries.includes(filters.repo) ? NO_SELECTION : filters;
  return change.repos.filter((row) => passes(describe(row), scope));
}

function changeTab(change) {
  const { tone, icon: name, title } = verdictOf(change);
  return link(
    { change: change.id, dependant: "" },
    { class: "card", "aria-current": change === shownChange(), "data-change": change.id },
    span(["sign", tone], icon(name)),
    lead(
      change.title,
      span(
        "faint cut",
        `${change.libraries.join(", ")} · `,
        change.in_the_way > 0 ? `${formatNumber(change.in_the_way)} in the way` : title,
      ),
    ),
  );
}

function describeBase({ repo, ref, commit }) {
  const since = ref && ref !== commit ? ref : commit?.slice(0, 8);
  return span("", html("b", {}, repo), since && [faint(" since "), span("id", since)]);
}

function summaryCard(change) {
  const { tone, icon: name, title, note } = verdictOf(change);
  const groups = [...Map.groupBy(change.repos, lookKey)];
  const key = ([look, rows]) =>
    html(
      "li",
      { class: LOOKS[look].tone },
      icon(LOOKS[look].icon),
      html("b", {}, formatNumber(rows.length)),
      LOOKS[look].name,
    );
  const [library] = change.libraries;
  const onMap = { view: "map", ...NO_SELECTION, ...NO_FILTERS, change: change.id };
  return html(
    "article",
    { class: ["card verdict", tone], "data-key": "verdict" },
    html(
      "header",
      {},
      span("seal", icon(name)),
      html("div", { role: "status" }, html("h2", {}, title), html("p", {}, note)),
    ),
    groups.length > 0 &&
      html(
        "div",
        { class: "breakdown" },
        bar(groups.map(([look, rows]) => [LOOKS[look].tone, rows.length])),
        html("ul", {}, groups.map(key)),
      ),
    html(
      "footer",
      { class: "heading" },
      change.branch && span("branch id", icon("changes"), change.branch),
      change.bases.map(describeBase),
      change.notice && span("", faint("Notice "), span("id", change.notice)),
      change.notice && change.title !== change.notice && span("", change.title),
      span(
        "links push",
        isLive() &&
          change.files > 0 &&
          link(
            { change: change.id, dependant: library },
            { class: "link", "data-key": library },
            `${counted(change.files, "file")} changed`,
          ),
        groups.length > 0 && link(onMap, { class: "link" }, "Show on the map"),
      ),
    ),
  );
}

/** Return the short facts after a row's name. */
function tagsOf(row) {
  return present([
    row.via && `via ${row.via}`,
    row.uses > 0 && counted(row.uses, "use"),
    row.failures > 0 && counted(row.failures, "failing test"),
    findNode(row.repo)?.owners[0],
  ]).join(" · ");
}

function dependantRow(change, row) {
  const isSelected = state.dependant === row.repo;
  const name = link(
    { change: change.id, dependant: row.repo },
    { class: "name", "data-key": row.repo, "aria-current": isSelected },
    row.repo,
  );
  return html(
    "div",
    {
      class: ["row dependant", isSelected && "selected"],
      "data-key": `row ${row.repo}`,
      "data-repo": row.repo,
      "data-state": row.state,
      "data-basis": row.basis,
    },
    signOf(row),
    html(
      "div",
      { class: "about" },
      html("p", { class: "heading" }, name, lookPill(row), activityOf(row), faint(tagsOf(row))),
      html("p", { class: "why" }, reasonOf(row)),
    ),
    row.next && command({ command: row.next }),
  );
}

function activityOf({ testing, agent, state: name }) {
  if (testing) return pill("info activity", "testing");
  if (agent === "running") return pill("info activity", "agent at work");
  const problem = name !== "ready" && agent !== "answered" && agent;
  return problem && pill("quiet activity", `agent: ${problem}`);
}

function rowsCard(title, change, rows, size) {
  const list = paged(title, rows, (row) => dependantRow(change, row), size);
  return rows.length > 0 && section(title, rows.length, html("div", { class: "card" }, list));
}

function changeDetails(change) {
  const rows = matchingRows(change, state);
  const inTheWay = rows.filter(isInTheWay);
  const hidden = change.in_the_way - inTheWay.length;
  const findings = change.findings.filter(
    ({ code }) => !(code === "base-is-head" && isEmpty(change)),
  );
  const isExportedPart = change.repos.length < change.total;
  const hiddenNote = html(
    "p",
    { class: "hidden-rows" },
    `The filters hide ${counted(hidden, "repo")} that ${hidden === 1 ? "is" : "are"} in the way. `,
    !isExportedPart && link({ ...NO_FILTERS, repo: "" }, { class: "link" }, "Clear the filters"),
  );
  return [
    summaryCard(change),
    hidden > 0 && hiddenNote,
    rowsCard("In the way", change, inTheWay, Infinity),
    findings.length > 0 &&
      section(
        "Findings",
        findings.length,
        html(
          "div",
          { class: "card" },
          paged("change findings", findings, (finding) => findingCard(finding), 3),
        ),
      ),
    rowsCard(
      "Ready",
      change,
      rows.filter((row) => !isInTheWay(row)),
      READY_PAGE_SIZE,
    ),
    change.spared.length > 0 &&
      paragraph(`The changed files do not reach ${fewOf(change.spared)}.`),
    rows.length === 0 && hidden === 0 && change.repos.length > 0 && noMatch(),
    releasePlan(change),
    change.action && command(change.action),
  ];
}

const noChanges = () =>
  emptyState(
    "changes",
    "No change is under way",
    paragraph("A change appears here when you start, test or announce it."),
    command({ label: "Test the repos that use a library", command: "wsctl -C FOLDER test" }),
  );

const changesView = {
  title: "Changes",
  selects: ["dependant"],
  tone: "error",
  count: (filters) =>
    sum(data.changes, (change) => matchingRows(change, filters).filter(isInTheWay).length),
  draw() {
    const change = shownChange();
    const gone =
      state.change && !chosenChange() && paragraph(`The change “${state.change}” is not listed.`);
    if (!change) return { list: [gone, noChanges()] };
    const tabs = html(
      "nav",
      { class: "changes", "aria-label": "Changes" },
      data.changes.map(changeTab),
    );
    return {
      list: [gone, data.changes.length > 1 && tabs, changeDetails(change)],
      side: state.dependant && !gone && evidencePanel(change, state.dependant),
    };
  },
};
