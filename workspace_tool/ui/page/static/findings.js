// The Findings view: the audit, by code or by repo.

function codeCard([code, members]) {
  const meaning = data.codes[code];
  const card = ({ finding, nodes: ids }) =>
    findingCard(finding, ids.length ? ids.map(repoLink) : finding.repo);
  return html(
    "article",
    { class: "card", "data-key": code },
    html(
      "header",
      {},
      html(
        "div",
        { class: "heading" },
        severityPill(members[0].finding),
        html("h2", {}, code),
        tally(members.length),
      ),
      meaning && paragraph(prose(meaning)),
    ),
    paged(`code ${code}`, members, card, 5),
  );
}

function repoCard([id, members]) {
  const heading = html(
    "div",
    { class: "heading" },
    html("h2", {}, id ? repoLink(id) : "The whole tree"),
    tally(members.length),
    faint(nodes.get(id)?.owners.join(", ")),
  );
  return html(
    "article",
    { class: "card", "data-key": id },
    html("header", {}, heading),
    paged(`repo ${id}`, members, ({ finding }) => findingCard(finding), 5),
  );
}

const matchingFindings = (filters) =>
  data.findings.filter(({ finding, nodes: ids, target }) =>
    passes(
      {
        repos: [ids, target, finding.repo],
        words: [finding.code, finding.severity, finding.message, finding.file],
        isUrgent: finding.severity !== "info",
      },
      filters,
    ),
  );

const findingsView = {
  title: "Findings",
  selects: [],
  count: (filters) => matchingFindings(filters).length,
  switches: () => switchOf("by", "Group", { code: "By code", repo: "By repo" }),
  draw() {
    const shown = matchingFindings(state);
    const isByRepo = state.by === "repo";
    const groups = Map.groupBy(shown, ({ finding, nodes: ids }) =>
      isByRepo ? ((ids.length === 1 ? ids[0] : finding.repo) ?? "") : finding.code,
    );
    const count = (severity) => withSeverity(shown, severity).length;
    const none = () =>
      emptyState(
        "findings",
        "The audit found nothing",
        paragraph("Every id, route and mailbox is in order."),
      );
    const list = [
      stats(
        ["Errors", count("error"), "error"],
        ["Warnings", count("warning"), "warning"],
        ["Infos", count("info"), "info"],
        !isFiltered() && !state.repo && ["Ignored", data.ignored],
      ),
      shown.length
        ? paged("findings", [...groups], isByRepo ? repoCard : codeCard, isByRepo ? 10 : PAGE_SIZE)
        : data.findings.length
          ? noMatch()
          : none(),
    ];
    return { list };
  },
};
