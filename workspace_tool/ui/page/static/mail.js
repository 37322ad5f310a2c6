// The Mail view: notices with their tallies, open threads, and the selected thread.

/** An answer is only a word, so none is green. */
const STATE_TONES = {
  held: "warning",
  stale: "warning",
  new: "warning",
  unreachable: "error",
  declined: "error",
  unread: "info",
  read: "dependent",
  accepted: "dependent",
};
// A tally and a thread have different words for some states. The page has one for each.
const STATE_NAMES = { waiting: "unread", delivered: "unread", actioned: "accepted" };
/** Those that are in the way come first. */
const TALLY_ORDER = [
  "declined",
  "unreachable",
  "held",
  "new",
  "stale",
  "archived",
  "unread",
  "read",
  "accepted",
  "withdrawn",
  "unaffected",
  "done",
];
const WATCH_STATES = {
  watched: ["good", "eye", "a session is watching"],
  capped: ["warning", "held", "wake cap reached"],
  unwatched: ["quiet", null, "nobody is watching"],
};

const stateName = (name) => STATE_NAMES[name] ?? name;
/** Whether a recipient is out of the way. For a change, an answer alone does not decide that. */
const isCleared = (row) =>
  row.status ? row.status === "ready" : ["done", "unaffected"].includes(row.state);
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

/** Return the repo that must act next on a thread, and whether a session there would notice. */
const nextToAct = (thread) =>
  span(
    "next",
    span("cut", thread.next_repo),
    thread.state === "held" ? span("status warning", "not delivered") : watchStatus(thread.watch),
  );

const threadsById = cachedForData(() => new Map(data.mail.threads.map((t) => [t.id, t])));
const tallyRowsById = cachedForData(
  () => new Map(data.notices.flatMap((n) => n.recipients.map((row) => [row.id, row]))),
);

/** Return a thread's state. A tally knows more than the thread, such as that an answer is stale. */
function stateOfThread(id, otherwise) {
  const [thread, row] = [threadsById().get(id), id && tallyRowsById().get(id)];
  return stateName(thread?.state === "held" ? "held" : (row?.state ?? thread?.state ?? otherwise));
}

const isStuck = (thread) =>
  thread.state === "held" || (thread.counts.unread > 0 && thread.watch !== "watched");
const threadLink = (id, styles, ...children) =>
  link(
    { thread: id },
    { class: ["row", styles], "data-thread": id, "aria-current": state.thread === id },
    children,
  );

function threadRow(thread) {
  const replies = thread.replies > 0 && counted(thread.replies, "reply", "replies");
  const unread =
    thread.counts.unread > 0 && thread.state !== "unread" && `unread in ${thread.next_repo}`;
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
    statePill(stateOfThread(thread.id)),
    nextToAct(thread),
  );
}

function recipientRow({ repo, id, state: given, answer, status, basis }) {
  const [thread, name] = [threadsById().get(id), stateOfThread(id, given)];
  const cells = [
    html("b", { class: "cut" }, repo),
    span(
      "heading",
      answer?.unattended && pill("quiet", "unattended"),
      status &&
        span(
          ["status", LOOKS[basis ?? status].tone],
          icon(LOOKS[basis ?? status].icon),
          LOOKS[basis ?? status].name,
        ),
    ),
    statePill(name),
    thread?.is_open ? nextToAct(thread) : span(""),
  ];
  const isStopped = status
    ? status !== "ready"
    : ["held", "unreachable", "declined"].includes(name);
  const styles = ["recipient", isStopped && "stuck"];
  return id && (thread || isLive())
    ? threadLink(id, styles, cells)
    : html("div", { class: ["row", styles], tabindex: -1, "data-key": repo }, cells);
}

/** Return the card of a notice, with the recipients that pass the filters. */
function noticeCard({ notice, rows }) {
  const { recipients, indirect } = notice;
  const nameOf = (row) => stateOfThread(row.id, row.state);
  const rank = (row) =>
    TALLY_ORDER.indexOf(nameOf(row)) + (isCleared(row) ? TALLY_ORDER.length : 0);
  const isChange = notice.kind === "change";
  function toneOfRow(row) {
    if (notice.withdrawn) return "quiet";
    if (row.status) return LOOKS[row.basis ?? row.status].tone;
    return isCleared(row) && !isChange ? "good" : toneOf(nameOf(row));
  }
  const inOrder = (some) => some.toSorted((a, b) => rank(a) - rank(b));
  const segments = [...Map.groupBy(inOrder(recipients), toneOfRow)].map(([tone, alike]) => [
    tone,
    alike.length,
  ]);
  const inTheWay = notice.withdrawn ? 0 : rows.filter((row) => !isCleared(row)).length;
  const isDone = notice.complete && !notice.withdrawn;
  const tone = !isDone ? "quiet" : notice.is_proved || !isChange ? "good" : "info";
  const progress = notice.withdrawn
    ? "Withdrawn"
    : `${formatNumber(notice.signed_off)} of ${formatNumber(recipients.length)} signed off`;
  const further = indirect.map(([repo, via]) => `${repo} (via ${via})`);
  return html(
    "article",
    { class: "card", "data-notice": notice.id, "data-key": notice.id },
    html(
      "header",
      {},
      html(
        "div",
        { class: "heading" },
        html("h3", {}, notice.subject ?? notice.id),
        pill([tone, "push tally"], isDone && icon("done"), progress),
      ),
      html(
        "p",
        { class: "heading" },
        faint(isChange ? "Change notice from" : "Request from"),
        repoLink(notice.origin),
        notice.subject !== null && span("id faint", notice.id),
        priorityOf(notice),
        age(notice.sent_at),
      ),
      bar(segments),
    ),
    columns(
      "recipient",
      "Recipient",
      isChange && !notice.withdrawn ? "Release" : "",
      "Answer",
      "Waits for",
    ),
    paged(notice.id, inOrder(rows), recipientRow, Math.max(8, inTheWay)),
    notice.findings.length > 0 &&
      paged(`findings of ${notice.id}`, notice.findings, (each) => findingCard(each), 2),
    further.length > 0 &&
      html("footer", {}, paragraph(`Affected indirectly, and not notified: ${fewOf(further)}`)),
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
  return html(
    "div",
    { class: "message", tabindex: -1 },
    heading,
    body && html("p", { class: "body" }, body),
  );
}

function threadPanel(listed) {
  const read = isLive()
    ? readFromServer(`thread ${state.thread}`, "thread", { id: state.thread })
    : null;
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
  return [
    title,
    facts({
      Id: span("id", known.id),
      From: repoLink(known.origin),
      To: known.target && repoLink(known.target),
      State: statePill(stateOfThread(known.id, known.state)),
      Priority: priorityOf(known),
      Age: age(known.sent_at),
      "Waits for": listed && nextToAct(listed),
      Services: full?.change?.services.join(", "),
      References: full?.refs.join(", "),
    }),
    listed?.broken_route && findingCard(listed.broken_route),
    full && [
      messageCard({ ...full, resolution: null }),
      paged(`replies to ${full.id}`, full.thread, messageCard),
    ],
    read?.error && paragraph(read.error.message),
    !isLive() && paragraph("An export has no message text. The live page has it."),
    listed?.action && command(listed.action),
    full?.diff_command && command({ label: "Show the change", command: full.diff_command }),
  ];
}

/** Return the notices and threads that pass the filters. `others` are in no notice's card. */
function matchingMail(filters) {
  function rowPasses(notice, row) {
    const { repo, id, state: given } = row;
    const thread = threadsById().get(id);
    const item = {
      repos: [notice.origin, repo],
      words: [notice.id, notice.subject, notice.priority, id, stateOfThread(id, given)],
      isUrgent: thread?.state === "held" || (!notice.withdrawn && !isCleared(row)),
    };
    return passes(item, filters);
  }
  const noticePasses = ({ origin, id, subject, complete, withdrawn }) =>
    passes({ repos: [origin], words: [id, subject], isUrgent: !complete && !withdrawn }, filters);
  const notices = data.notices
    .map((notice) => ({ notice, rows: notice.recipients.filter((row) => rowPasses(notice, row)) }))
    .filter(({ notice, rows }) => rows.length > 0 || noticePasses(notice));
  const inNotice = new Set(notices.flatMap(({ rows }) => rows.map((row) => row.id)));
  const threadPasses = (t) =>
    passes(
      {
        repos: [t.origin, t.target],
        words: [t.id, t.subject, stateOfThread(t.id), t.priority],
        isUrgent: isStuck(t),
      },
      filters,
    );
  const threads = data.mail.threads.filter((t) => inNotice.has(t.id) || threadPasses(t));
  return { notices, threads, others: threads.filter((thread) => !inNotice.has(thread.id)) };
}

const mailView = {
  title: "Mail",
  selects: ["thread"],
  count: (filters) => matchingMail(filters).threads.filter((thread) => thread.is_open).length,
  draw() {
    const { notices, threads, others } = matchingMail(state);
    const total = (name) => sum(threads, (thread) => thread.counts[name]);
    const table = (title, rows) =>
      rows.length > 0 &&
      section(
        title,
        rows.length,
        html(
          "div",
          { class: "card" },
          columns("thread", "Subject", "From and to", "Priority", "Age", "State", "Waits for"),
          paged(title, rows, threadRow),
        ),
      );
    const none = () =>
      emptyState(
        "mail",
        "No open mail",
        command({
          label: "Ask another repo for something",
          command: "wsctl -C FOLDER messages send --to REPO -s SUBJECT --body TEXT",
        }),
      );
    const isHeld = (thread) => thread.state === "held";
    const delivered = others.filter((thread) => !isHeld(thread));
    const list = [
      stats(
        ["Unread", total("unread"), "info"],
        ["Open", total("open")],
        ["Awaiting", total("awaiting")],
        ["Held", total("held"), "warning"],
      ),
      !data.options.subjects &&
        threadsById().size > 0 &&
        paragraph(prose("Subjects are left out. Export with `--mail` to include them.")),
      table("Held", threads.filter(isHeld)),
      notices.length > 0 &&
        section("Notices", notices.length, paged("notices", notices, noticeCard, 10)),
      table(
        "Open requests",
        delivered.filter((thread) => thread.is_open),
      ),
      table(
        "Closed, with unread mail",
        delivered.filter((thread) => !thread.is_open),
      ),
      !notices.length &&
        !threads.length &&
        (threadsById().size || data.notices.length ? noMatch() : none()),
    ];
    return { list, side: state.thread && threadPanel(threadsById().get(state.thread)) };
  },
};
