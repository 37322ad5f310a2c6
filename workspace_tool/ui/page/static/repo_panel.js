// The panel beside the map: the list of repos, or all about the selected one.

function repoRow(node, note, { sign, end = marks(node) } = {}) {
  const attributes = { class: "row", "data-repo": node.id };
  return link(
    { repo: node.id },
    attributes,
    sign,
    html("b", {}, node.id),
    span("note cut", note),
    end,
  );
}

function repoList({ kept, groupOf, lookOf }) {
  const looks = Object.values(LOOKS);
  const rank = (node) => (lookOf(node) ? looks.indexOf(lookOf(node)) : looks.length);
  const matches = lookOf ? kept.toSorted((a, b) => rank(a) - rank(b)) : kept;
  const repos = matches.filter(isRepo).length;
  const others = matches.length - repos;
  const count = present([counted(repos, "repo"), others > 0 && counted(others, "other name")]).join(
    ", ",
  );
  function row(node) {
    const look = lookOf?.(node);
    const sign = look
      ? span(["mark", look.tone], icon(look.icon))
      : span(["dot", groupOf(node).style]);
    return repoRow(node, look?.name ?? aboutOf(node), { sign });
  }
  return [
    html("h2", { class: "small" }, html("span", { id: "count", role: "status" }, count)),
    paged("repos", matches, row),
    data.notes.length > 0 && html("h3", {}, "Not on the map"),
    paged("notes", data.notes, (note) => findingCard(note), 5),
  ];
}

function repoPanel({ selected: node, dependents, providers }) {
  const { unread, open, awaiting, held } = node.mail;
  const mail = [
    [unread, "unread", "info"],
    [open, "open", "quiet"],
    [awaiting, "awaiting", "quiet"],
    [held, "held", "warning"],
  ];
  const mailLink = ([count, word, tone]) =>
    count > 0 &&
    link(
      { view: "mail", ...NO_FILTERS },
      { class: ["pill", tone], "data-key": word },
      `${formatNumber(count)} ${word}`,
    );
  const filterLink = (key) => (name) =>
    link({ ...NO_SELECTION, ...NO_FILTERS, [key]: name }, { class: "link" }, name);
  function changeLink({ id, title, repos }) {
    const row = repos.find(({ repo }) => repo === node.id);
    const there = {
      view: "changes",
      ...NO_SELECTION,
      ...NO_FILTERS,
      change: id,
      dependant: node.id,
    };
    return row && link(there, { class: ["pill", lookOf(row).tone], title }, lookOf(row).name);
  }
  const findingOf = ({ finding, nodes: [source] }) =>
    findingCard(finding, [
      severityPill(finding),
      html("code", {}, finding.code),
      source !== node.id && ["in ", repoLink(source)],
    ]);
  const sections = [
    stepList("dependents", "Depended on by", "dependent", dependents),
    stepList("dependencies", "Depends on", "dependency", providers),
  ];
  const add = (section, isFirst) => (isFirst ? sections.unshift(section) : sections.push(section));
  add(routeList(node), state.edges === "routes");
  if (node.findings.length) {
    const list = paged(`findings of ${node.id}`, node.findings, findingOf, 3);
    add(
      [html("h3", {}, "Findings", tally(node.findings.length)), list],
      node.findings[0].finding.severity !== "info",
    );
  }
  return [
    panelTitle(node.id, NO_SELECTION),
    node.description && html("p", {}, node.description),
    facts({
      Kind: node.note,
      Changes: data.changes.map(changeLink),
      Owners: node.owners.map(filterLink("owner")),
      Workspace: present([node.workspace]).map(filterLink("workspace")),
      Path: node.path && span("id", node.path),
      Aliases: node.aliases.join(", "),
      Mail: mail.map(mailLink),
      Session: node.isWatched && watchStatus("watched"),
    }),
    switchOf("only", "Repos on the map", { "": "Whole map", related: "Related", direct: "Direct" }),
    sections,
  ];
}

function stepList(key, title, tone, steps) {
  const sorted = [...steps.values()].sort(
    (a, b) => a.distance - b.distance || a.node.order - b.node.order,
  );
  const repos = sorted.filter((step) => isRepo(step.node)).length;
  const row = ({ node, distance, via, edge }) =>
    repoRow(node, distance > 1 ? `via ${via.id}` : edge.label, {
      end: faint(isRepo(node) ? (distance > 1 ? `${distance} steps` : "direct") : node.note),
    });
  return [
    html("h3", { "data-count": key }, title, pill(tone, counted(repos, "repo"))),
    paged(key, sorted, row, 12),
  ];
}

function routeList(node) {
  function row(route) {
    const isOutgoing = route.from === node;
    const sign = faint(route.style === "mutual" ? "⇄" : isOutgoing ? "→" : "←");
    const end = isBroken(route) ? pill("error", route.status) : faint(route.style);
    return repoRow(isOutgoing ? route.to : route.from, "", { sign, end });
  }
  const sorted = node.routes.toSorted((a, b) => isBroken(b) - isBroken(a));
  return [html("h3", {}, "Routes", tally(sorted.length)), paged("routes", sorted, row, 12)];
}
