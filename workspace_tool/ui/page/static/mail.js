// The Mail view: notices with their tallies, open threads, and the selected thread.

const STATE_TONES = {
  held: "warning",
  stale: "warning",
  new: "warning",
  unreachable: "error",
  declined: "error",
  unread: "info",
  read: "dependent",
  accepted: "dependent",
  actioned: "dependent",
  done: "good",
  unaffected: "good",
};
const TALLY_ORDER = [
  "done",
  "unaffected",
  "withdrawn",
  "declined",
  "stale",
  "accepted",
  "read",
  "archived",
  "held",
  "unreachable",
  "new",
  "waiting",
];
const WATCH_STATES = {
  watched: ["good", "eye", "watching"],
  capped: ["warning", "held", "wake cap reached"],
  unwatched: ["quiet", null, "nobody watching"],
};

const toneOf = (name) => STATE_TONES[name] ?? "quiet";
const statePill = (name) => pill([toneOf(name), "state"], name === "held" && icon("held"), name);
const priorityOf = ({ priority }) =>
  priority === "urgent" || priority === "high"
    ? pill(priority === "high" ? "warning" : "error", priority)
    : faint(priority);

function watchStatus(watch) {
  const [tone, name, words] = WATCH_STATES[watch];
  return span(["status", tone], name && icon(name), words);
}

const isStuck = (thread) =>
  thread.state === "held" || (thread.has_unread && thread.watch !== "watched");
const threadLink = (id, styles, ...children) =>
  link(
    { thread: id },
    { class: ["row", styles], "data-thread": id, "aria-current": state.thread === id },
    children,
  );

function threadRow(thread) {
  const replies = thread.replies > 0 && counted(thread.replies, "reply", "replies");
  const unread = thread.has_unread && thread.state !== "unread" && `unread in ${thread.next_repo}`;
  return threadLink(
    thread.id,
    ["thread", thread.state === "held" && "stuck"],
    lead(
      thread.subject ?? thread.id,
      span(
        "faint cut",
        present([thread.subject !== null && thread.id, replies, unread]).join(" · "),
      ),
    ),
    span("ends", thread.origin, faint(" → "), thread.target),
    priorityOf(thread),
    age(thread.sent_at),
    statePill(thread.state),
    thread.state === "held" ? span("status warning", "not delivered") : watchStatus(thread.watch),
  );
}

function noticeCard(notice, threads) {
  const { recipients, indirect } = notice;
  function row({ repo, id, state: name, answer }) {
    const thread = threads.get(id);
    const last =
      thread?.is_open && name !== "held"
        ? watchStatus(thread.watch)
        : span("", answer && age(answer.sent_at));
    const cells = [
      html("b", { class: "cut" }, repo),
      span("", answer?.unattended && pill("quiet", "unattended")),
      statePill(name),
      last,
    ];
    const styles = ["recipient", (name === "held" || name === "unreachable") && "stuck"];
    return id && (thread || isLive())
      ? threadLink(id, styles, cells)
      : html("div", { class: ["row", styles] }, cells);
  }
  const segments = TALLY_ORDER.map((name) => [
    toneOf(name),
    recipients.filter((each) => each.state === name).length,
  ]);
  const progress = notice.withdrawn
    ? "Withdrawn"
    : `${formatNumber(notice.signed_off)} of ${formatNumber(recipients.length)} signed off`;
  const further = indirect.slice(0, 8).map(({ repo, via }) => `${repo} (via ${via})`);
  if (indirect.length > further.length)
    further.push(`${formatNumber(indirect.length - further.length)} more`);
  return html(
    "article",
    { class: "card", "data-notice": notice.id },
    html(
      "header",
      {},
      html(
        "div",
        { class: "heading" },
        html("h3", {}, notice.subject ?? notice.id),
        pill(
          [notice.complete ? "good" : "quiet", "push tally"],
          notice.complete && icon("done"),
          progress,
        ),
      ),
      html(
        "p",
        { class: "heading" },
        faint(notice.kind === "change" ? "Change notice from" : "Request from"),
        repoLink(notice.origin),
        notice.subject !== null && span("id faint", notice.id),
        priorityOf(notice),
        age(notice.sent_at),
      ),
      bar(segments),
    ),
    paged(notice.id, recipients, row, 8),
    notice.findings.length > 0 &&
      paged(`findings of ${notice.id}`, notice.findings, (each) => findingCard(each), 2),
    html(
      "footer",
      {},
      further.length > 0 &&
        paragraph(`Affected indirectly, and not notified: ${further.join(", ")}`),
      command(notice.command),
    ),
  );
}

function messageCard({ origin_repo, sent_at, body, resolution, unattended, visibility }) {
  const tags = [
    resolution && statePill(resolution),
    unattended && pill("quiet", "unattended"),
    visibility === "local" && pill("quiet", "local"),
  ];
  const heading = html(
    "p",
    { class: "heading" },
    html("b", {}, origin_repo),
    tags,
    span("push", age(sent_at)),
  );
  return html("div", { class: "message" }, heading, body && html("p", { class: "body" }, body));
}

function threadPanel(listed) {
  const read = isLive() ? readThread(state.thread) : null;
  const full = read?.error ? null : read;
  const known =
    listed ??
    (full && {
      ...full,
      origin: full.origin_repo,
      target: full.target_repo,
      state: full.resolution ?? full.state,
    });
  const title = panelTitle(known?.subject ?? state.thread, { thread: "" });
  if (!known)
    return [
      title,
      paragraph(
        read?.error?.message ?? (isLive() ? "Loading…" : "This thread is not on the page."),
      ),
    ];
  const isWhyHeld = ({ finding, target }) =>
    finding.repo === known.origin &&
    (target
      ? nodes.get(target).repo === known.target
      : finding.code === "delivery-held" && finding.message.includes(known.target));
  return [
    title,
    facts({
      Id: span("id", known.id),
      From: repoLink(known.origin),
      To: known.target && repoLink(known.target),
      State: statePill(known.state),
      Priority: priorityOf(known),
      Age: age(known.sent_at),
      "Waits for": listed &&
        known.state !== "held" && [listed.next_repo, watchStatus(listed.watch)],
      Services: full?.change?.services.join(", "),
      References: full?.refs.join(", "),
    }),
    known.state === "held" &&
      data.findings
        .filter(isWhyHeld)
        .slice(0, 1)
        .map(({ finding }) => findingCard(finding)),
    full && [
      messageCard({ ...full, resolution: null }),
      paged(`replies to ${full.id}`, full.thread, messageCard),
    ],
    read?.error && paragraph(read.error.message),
    !isLive() && paragraph(prose("An export has no message text. Read it with `wsctl ui`.")),
    full?.diff_command && command(full.diff_command),
    listed && command(listed.command),
  ];
}

const mailView = {
  title: "Mail",
  count: () => data.mail.threads.filter((thread) => thread.is_open).length,
  draw() {
    const all = new Map(data.mail.threads.map((thread) => [thread.id, thread]));
    const notices = data.mail.notices.filter(({ origin, recipients, id, subject, complete }) =>
      passes({
        repos: [origin, recipients.map((each) => each.repo)],
        words: [id, subject],
        isUrgent: !complete,
      }),
    );
    const inNotice = new Set(notices.map((notice) => notice.id));
    const threads = data.mail.threads.filter(
      (t) =>
        !inNotice.has(t.group) &&
        passes({
          repos: [t.origin, t.target],
          words: [t.id, t.subject, t.state, t.priority],
          isUrgent: isStuck(t),
        }),
    );
    const table = (title, rows) =>
      rows.length > 0 && [
        html("h2", {}, title, tally(rows.length)),
        html(
          "div",
          { class: "card" },
          columns("thread", "Subject", "From and to", "Priority", "Age", "State", "Session"),
          paged(title, rows, threadRow),
        ),
      ];
    const none = () =>
      emptyState(
        "mail",
        "No open mail",
        paragraph("In a repo, ask another for something:"),
        command("wsctl messages send --to REPO -s SUBJECT --body TEXT"),
      );
    const list = [
      stats(
        ["Unread", totalMail("unread"), "info"],
        ["Open", totalMail("open")],
        ["Awaiting", totalMail("awaiting")],
        ["Held", totalMail("held"), "warning"],
      ),
      !data.options.subjects &&
        all.size > 0 &&
        paragraph(prose("Subjects are left out. Export with `--mail` to include them.")),
      table(
        "Held",
        threads.filter((thread) => thread.state === "held"),
      ),
      notices.length > 0 && [
        html("h2", {}, "Notices", tally(notices.length)),
        paged("notices", notices, (notice) => noticeCard(notice, all), 10),
      ],
      table(
        "Open requests",
        threads.filter((thread) => thread.is_open && thread.state !== "held"),
      ),
      table(
        "Closed, with unread mail",
        threads.filter((thread) => !thread.is_open),
      ),
      !notices.length &&
        !threads.length &&
        (all.size || data.mail.notices.length ? noMatch() : none()),
    ];
    return { list, side: state.thread && threadPanel(all.get(state.thread)) };
  },
};
