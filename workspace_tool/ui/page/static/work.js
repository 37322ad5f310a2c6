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
  disabled: "warning",
  expired: "warning",
  suspended: "warning",
  unsent: "warning",
  unanswered: "warning",
  release_requested: "warning",
  failed: "error",
  "timed-out": "error",
};
const workPill = (name) => pill([WORK_TONES[name] ?? "quiet", "state"], name.replace("_", " "));
const reasonLine = (reason, isUrgent) =>
  reason && span(["reason", isUrgent ? "warning" : "quiet"], reason);

/** Return a workspace's sessions, and the disabled agents that have none. */
function sessionsIn({ name: workspace, sessions, disabled }) {
  const here = sessions.filter((session) => session.presence !== "gone");
  const absent = disabled.filter(({ name }) => !here.some((session) => session.agent === name));
  const row = (session) => {
    const off = here.includes(session) && disabled.find(({ name }) => name === session.agent);
    return {
      name: session.handle,
      repo: session.repo,
      about: [workspace, ...session.roles],
      state: session.presence,
      note: session.unread > 0 && `${formatNumber(session.unread)} unread`,
      time: session.last_seen,
      isPresent: session.presence !== "gone",
      ...(off && { state: off.state, reason: off.reason, action: off.action }),
    };
  };
  return [...sessions.map(row), ...absent.map((agent) => ({ ...agent, about: [workspace] }))];
}

/** Return the sessions that have joined a workspace, and those that watch a repo for mail. */
function allSessions() {
  const watching = data.work.watchers.map((watcher) => ({
    name: `${watcher.host} ${watcher.session_id.slice(0, 8)}`,
    repo: watcher.repo,
    about: ["watching for mail"],
    state: watcher.is_busy ? "busy" : "idle",
    reason: watcher.held > 0 && `a cap on wakes keeps back ${counted(watcher.held, "item")}`,
    isPresent: true,
  }));
  return [...data.work.workspaces.flatMap(sessionsIn), ...watching].sort(
    (a, b) => (a.state === "gone") - (b.state === "gone"),
  );
}

/** Return the sessions, runs, goals and findings that pass the filters. */
function matchingWork(filters) {
  const keep = (items, describe) => items.filter((item) => passes(describe(item), filters));
  const { workspaces, runs, findings } = data.work;
  return {
    sessions: keep(allSessions(), ({ repo, name, about, state: presence, reason }) => ({
      repos: [repo],
      words: [name, about, presence, reason],
      isUrgent: Boolean(reason) || presence === "away",
    })),
    runs: keep(runs, ({ run, needs_attention }) => ({
      repos: [run.repo],
      words: [run.messages, run.goals, run.status, run.reason],
      isUrgent: needs_attention,
    })),
    goals: keep(
      workspaces.flatMap(({ goals }) => goals),
      ({ goal, reason, needs_attention }) => ({
        repos: [goal.repo, goal.request_from],
        words: [goal.id, goal.title, goal.holder, goal.assignee, goal.state, reason],
        isUrgent: needs_attention,
      }),
    ),
    findings: keep(findings, ({ repo, code, message, severity }) => ({
      repos: [repo],
      words: [code, message],
      isUrgent: severity !== "info",
    })),
  };
}

function sessionRow({ name, repo, about, state: presence, note, time, reason, action }) {
  return html(
    "div",
    { class: "row session", tabindex: -1, "data-key": name, "data-name": name },
    lead(
      name,
      span("faint cut", repoLink(repo), ` · ${about.join(" · ")}`),
      reasonLine(reason, true),
      action && command(action),
    ),
    workPill(presence),
    faint(note),
    span("", time && age(time)),
  );
}

function durationOf(run) {
  const seconds = Math.round((Date.parse(run.ended_at) - Date.parse(run.started_at)) / 1000);
  return seconds >= 0 && `${formatNumber(seconds)} s`;
}

function runRow({ run, needs_attention }) {
  return link(
    { goal: "", run: run.log },
    {
      class: ["row session", needs_attention && "stuck"],
      "data-key": run.log,
      "data-run": run.repo,
      "aria-current": state.run === run.log,
    },
    lead(
      run.repo,
      span("faint cut", [...run.messages, ...run.goals].join(" · ")),
      reasonLine(run.reason, needs_attention),
    ),
    workPill(run.status),
    faint(durationOf(run)),
    span("", run.started_at && age(run.started_at)),
  );
}

function runPanel() {
  const { run, action } = data.work.runs.find((each) => each.run.log === state.run) ?? {};
  if (!run) return [panelTitle("Run", { run: "" }), paragraph("This run is no longer listed.")];
  const threadOf = (id) => link({ view: "mail", run: "", thread: id }, { class: "link" }, id);
  return [
    panelTitle(`Run in ${run.repo}`, { run: "" }),
    facts({
      Status: workPill(run.status),
      Reason: run.reason,
      Messages: run.messages.map(threadOf),
      Goals: run.goals.join(", "),
      Started: run.started_at && age(run.started_at),
      Took: durationOf(run),
      File: span("id", run.log),
    }),
    action && command(action),
    html("h3", {}, "Log"),
    longText("Log", "run-log", { id: run.log }, { isGrowing: run.status === "running" }),
  ];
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

/** Return a workspace's goals that match, each below its parents. */
function goalTree({ name, goals: shown, total_goals: total, show_all }, matching) {
  const goals = new Map(shown.map(({ goal }) => [goal.id, goal]));
  const lineage = (goal) => (goal ? [goal, ...lineage(goals.get(goal.parent))] : []);
  const matches = shown.filter((item) => matching.has(item));
  const kept = new Set(matches.flatMap(({ goal }) => lineage(goal)));
  function row(item) {
    const { goal, reason, needs_attention } = item;
    const key = `${name}/${goal.id}`;
    return link(
      { goal: key, run: "" },
      {
        class: ["row goal", needs_attention && "stuck"],
        style: { "--level": Math.min(lineage(goal).length - 1, 8) },
        "data-key": key,
        "data-goal": goal.id,
        "aria-current": state.goal === key,
      },
      lead(goal.title || goal.id, span("faint cut", goal.id), reasonLine(reason, needs_attention)),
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
      paragraph(`These are the first ${formatNumber(shown.length)} of ${formatNumber(total)}.`),
      command(show_all),
    );
  return (
    kept.size > 0 &&
    section(
      `Goals in ${name}`,
      matches.length,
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
    )
  );
}

function goalPanel() {
  const [item] = data.work.workspaces.flatMap(({ name, goals }) =>
    goals.filter(({ goal }) => `${name}/${goal.id}` === state.goal),
  );
  if (!item)
    return [panelTitle(state.goal, { goal: "" }), paragraph("This goal is not on the page.")];
  const { goal, reason, action } = item;
  return [
    panelTitle(goal.title || goal.id, { goal: "" }),
    goal.description && html("p", {}, goal.description),
    facts({
      Id: span("id", goal.id),
      Repo: goal.repo && repoLink(goal.repo),
      State: workPill(goal.state),
      Reason: reason,
      Progress: progressOf(item),
      Holder: goal.holder,
      Assignee: goal.assignee,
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
    action && command(action),
  ];
}

const countPresent = (sessions) => sessions.filter((session) => session.isPresent).length;

const workView = {
  title: "Work",
  selects: ["goal", "run"],
  count: (filters) => countPresent(matchingWork(filters).sessions),
  draw() {
    const { sessions, runs, goals, findings } = matchingWork(state);
    const inState = (name) => goals.filter(({ goal }) => goal.leaf && goal.state === name).length;
    const table = (title, names, rows, row) =>
      rows.length > 0 &&
      section(
        title,
        rows.length,
        html("div", { class: "card" }, columns("session", ...names), paged(title, rows, row, 10)),
      );
    const matching = new Set(goals);
    const urgentFirst = runs.toSorted((a, b) => b.needs_attention - a.needs_attention);
    const sections = present([
      table("Sessions", ["Session", "State", "Messages", "Seen"], sessions, sessionRow),
      table("Dispatch runs", ["Repo and messages", "Status", "Took", "Age"], urgentFirst, runRow),
      data.work.workspaces.map((workspace) => goalTree(workspace, matching)),
    ]);
    const none = () =>
      emptyState(
        "work",
        "No agent is at work",
        paragraph(
          "Sessions appear here when they watch a repo or join a workspace, runs when an agent is dispatched, and goals when a plan is compiled.",
        ),
      );
    const list = [
      stats(
        ["Sessions", countPresent(sessions)],
        ["Running", runs.filter(({ run }) => run.status === "running").length, "info"],
        ["Claimed", inState("claimed"), "info"],
        ["Blocked", inState("blocked"), "warning"],
      ),
      findings.length > 0 &&
        html(
          "div",
          { class: "card" },
          paged("work findings", findings, (finding) => findingCard(finding), 5),
        ),
      sections.length ? sections : isFiltered() || state.repo ? noMatch() : none(),
    ];
    return { list, side: state.run ? runPanel() : state.goal && goalPanel() };
  },
};
