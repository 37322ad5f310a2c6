// The Work view: sessions, dispatch runs, and goals. Only the live page has it.

const WORK_TONES = {
  busy: "info",
  running: "info",
  claimed: "info",
  requested: "info",
  idle: "good",
  done: "good",
  answered: "good",
  ready: "dependency",
  "in-review": "dependent",
  away: "warning",
  blocked: "warning",
  expired: "warning",
  unsent: "warning",
  unanswered: "warning",
  release_requested: "warning",
  failed: "error",
  "timed-out": "error",
};
const workPill = (name) => pill([WORK_TONES[name] ?? "quiet", "state"], name.replace("_", " "));
const isTrouble = (name) => ["warning", "error"].includes(WORK_TONES[name]);

/** Return the sessions that have joined a workspace, and those that watch a repo for mail. */
function allSessions() {
  const joined = data.work.workspaces.flatMap(({ name, wsctl, sessions }) =>
    sessions.map((session) => ({
      name: session.handle,
      repo: session.repo,
      about: [name, ...session.roles],
      state: session.presence,
      note: session.unread > 0 && `${formatNumber(session.unread)} unread`,
      time: session.last_seen,
      command: `${wsctl} agents list`,
    })),
  );
  const watching = data.work.watchers.map((watcher) => ({
    name: `${watcher.host} ${watcher.session_id.slice(0, 8)}`,
    repo: watcher.repo,
    about: ["watching for mail"],
    state: watcher.is_busy ? "busy" : "idle",
    note: watcher.held > 0 && `${formatNumber(watcher.held)} capped`,
    command: watcher.command,
  }));
  return [...joined, ...watching].sort((a, b) => (a.state === "gone") - (b.state === "gone"));
}

function sessionRow({ name, repo, about, state: presence, note, time, command: text }) {
  const title = lead(name, span("faint cut", repoLink(repo), ` · ${about.join(" · ")}`));
  return html(
    "div",
    { class: "row session", "data-name": name },
    title,
    workPill(presence),
    faint(note),
    span("", time && age(time)),
    command(text),
  );
}

function runRow({ run, command: text }) {
  const messages = run.messages.map((id) => [
    " · ",
    link({ view: "mail", thread: id }, { class: "link" }, id),
  ]);
  const title = lead(
    run.repo,
    span("faint cut", present(messages).slice(1), " ", run.goals.join(" · ")),
    run.reason && faint(run.reason),
    run.log && span("id faint", run.log),
  );
  const seconds = Math.round((Date.parse(run.ended_at) - Date.parse(run.started_at)) / 1000);
  return html(
    "div",
    { class: "row session", "data-run": run.repo },
    title,
    workPill(run.status),
    faint(seconds >= 0 && `took ${formatNumber(seconds)} s`),
    span("", run.started_at && age(run.started_at)),
    command(text),
  );
}

const progressOf = ({ goal, percent }) =>
  html(
    "div",
    { class: "progress" },
    bar([
      [goal.state === "done" ? "good" : "info", 100 * goal.progress],
      ["quiet", 100 - 100 * goal.progress],
    ]),
    percent,
  );

/** Return why a goal cannot go on, if it cannot. */
function blockerOf(goal, goals) {
  if (goal.blocked) return span("status warning", icon("held"), goal.blocked);
  const unmet = goal.depends_on.filter((id) => goals.get(id)?.state !== "done");
  const awaited =
    goal.state === "requested" ? [goal.request_id] : goal.state === "waiting" ? unmet : [];
  return awaited.length > 0 && span("status quiet", `waits for ${awaited.join(", ")}`);
}

function goalTree({ name, goals: shown, total_goals: total, wsctl }) {
  const goals = new Map(shown.map(({ goal }) => [goal.id, goal]));
  const lineage = (goal) => (goal ? [goal, ...lineage(goals.get(goal.parent))] : []);
  const matches = (goal) =>
    passes({
      repos: [goal.repo],
      words: [goal.id, goal.title, goal.holder, goal.state],
      isUrgent: isTrouble(goal.state),
    });
  const kept = new Set([...goals.values()].filter(matches).flatMap(lineage));
  function row(item) {
    const { goal } = item;
    const key = `${name}/${goal.id}`;
    return link(
      { goal: key },
      {
        class: ["row goal", goal.blocked && "stuck"],
        style: { "--level": Math.min(lineage(goal).length - 1, 8) },
        "data-goal": goal.id,
        "aria-current": state.goal === key,
      },
      lead(goal.title || goal.id, span("faint cut", goal.id), blockerOf(goal, goals)),
      span("faint cut", goal.holder ?? goal.assignee),
      workPill(goal.state),
      progressOf(item),
    );
  }
  const rest =
    total > shown.length &&
    html(
      "footer",
      {},
      paragraph(`These are the first ${formatNumber(shown.length)}.`),
      command(`${wsctl} goals tree`),
    );
  return (
    kept.size > 0 && [
      html("h2", {}, `Goals in ${name}`, tally(total)),
      html(
        "div",
        { class: "card" },
        columns("goal", "Goal", "Holder", "State", "Progress"),
        paged(
          `goals in ${name}`,
          shown.filter(({ goal }) => kept.has(goal)),
          row,
        ),
        rest,
      ),
    ]
  );
}

function goalPanel() {
  const items = data.work.workspaces.flatMap(({ name, goals }) =>
    goals.filter(({ goal }) => `${name}/${goal.id}` === state.goal),
  );
  if (!items.length)
    return [panelTitle(state.goal, { goal: "" }), paragraph("This goal is not on the page.")];
  const [{ goal, command: text }] = items;
  return [
    panelTitle(goal.title || goal.id, { goal: "" }),
    goal.description && html("p", {}, goal.description),
    facts({
      Id: span("id", goal.id),
      Repo: goal.repo && repoLink(goal.repo),
      State: workPill(goal.state),
      Progress: progressOf(items[0]),
      Holder: goal.holder,
      Assignee: goal.assignee,
      Blocked: goal.blocked,
      Note: goal.note,
      Request:
        goal.request_id &&
        link(
          { view: "mail", goal: "", thread: goal.request_id },
          { class: "link" },
          goal.request_id,
        ),
      "Depends on": goal.depends_on.join(", "),
      Requires: [...goal.validations, ...goal.evidence].join(", "),
    }),
    command(text),
  ];
}

const workView = {
  title: "Work",
  count: () => allSessions().filter((session) => session.state !== "gone").length,
  draw() {
    const leaves = data.work.workspaces
      .flatMap(({ goals }) => goals)
      .filter(({ goal }) => goal.leaf);
    const inState = (name) => leaves.filter(({ goal }) => goal.state === name).length;
    function table(title, names, items, row) {
      const rows = items.filter((item) =>
        passes({
          repos: [item.repo],
          words: [item.name, item.about, item.state],
          isUrgent: isTrouble(item.state),
        }),
      );
      return (
        rows.length > 0 && [
          html("h2", {}, title, tally(rows.length)),
          html("div", { class: "card" }, columns("session", ...names), paged(title, rows, row, 10)),
        ]
      );
    }
    const runs = data.work.runs.map((item) => ({
      ...item,
      repo: item.run.repo,
      about: item.run.messages,
      state: item.run.status,
    }));
    const sections = present([
      table(
        "Sessions",
        ["Session", "State", "Messages", "Seen", "Command"],
        allSessions(),
        sessionRow,
      ),
      table(
        "Dispatch runs",
        ["Repo and messages", "Status", "Time", "Started", "Command"],
        runs,
        runRow,
      ),
      data.work.workspaces.map(goalTree),
    ]);
    const none = () =>
      emptyState(
        "work",
        "No agent is at work",
        paragraph(
          prose(
            "Sessions appear here when they watch a repo or join a workspace, runs after `wsctl dispatch`, and goals after `wsctl goals compile`.",
          ),
        ),
      );
    const list = [
      stats(
        ["Sessions", this.count()],
        ["Running", runs.filter((run) => run.state === "running").length, "info"],
        ["Claimed", inState("claimed"), "info"],
        ["Blocked", inState("blocked"), "warning"],
      ),
      data.work.findings.length > 0 &&
        html(
          "div",
          { class: "card" },
          paged("work findings", data.work.findings, (finding) => findingCard(finding), 5),
        ),
      sections.length ? sections : isFiltered() || state.repo ? noMatch() : none(),
    ];
    return { list, side: state.goal && goalPanel() };
  },
};
