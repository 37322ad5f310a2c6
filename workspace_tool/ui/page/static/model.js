// The page's data, indexed for the views, and the filters that every view shares.

let data, nodes, dependencies, routes;
const isLive = () => Boolean(data.work);
const isRepo = (node) => node.path !== null;
const NO_MAIL = { unread: 0, open: 0, awaiting: 0, held: 0 };

function load(loaded) {
  data = loaded;
  nodes = new Map();
  for (const node of data.nodes.toSorted((a, b) => isRepo(b) - isRepo(a) || byName(a.id, b.id))) {
    const words = [node.id, node.path, node.workspace, node.description, node.aliases, node.owners];
    const lists = { uses: [], usedBy: [], routes: [], findings: [] };
    nodes.set(node.id, {
      ...node,
      ...lists,
      order: nodes.size,
      mail: NO_MAIL,
      text: fold(present(words).join(" ")),
    });
  }
  for (const [id, counts] of data.mail.counts) nodes.get(id).mail = counts;
  for (const id of data.mail.watched) nodes.get(id).isWatched = true;
  for (const placed of data.findings) {
    for (const id of new Set(present([placed.nodes, placed.target])))
      nodes.get(id).findings.push(placed);
  }
  for (const node of nodes.values()) node.marks = marksOf(node);
  const joined = (edge) =>
    Object.assign(edge, {
      from: nodes.get(edge.source),
      to: nodes.get(edge.target),
      pair: `${edge.source}\n${edge.target}`,
    });
  routes = data.routes.map(joined);
  for (const route of routes) for (const end of [route.from, route.to]) end.routes.push(route);
  const broken = new Set(routes.filter(isBroken).map(pairOf));
  dependencies = data.dependencies.map(joined);
  for (const edge of dependencies) {
    const isUnresolved = edge.from.kind === "missing";
    edge.style =
      isUnresolved || broken.has(pairOf(edge)) ? "broken" : edge.declared ? "declared" : "required";
    edge.label = edge.services.join(", ");
    edge.from.uses.push(edge);
    edge.to.usedBy.push(edge);
  }
}

/** Like `cached`, for a result that holds until other data is loaded. */
function cachedForData(compute) {
  const forData = cached(() => cached(compute), new WeakMap());
  return (key) => forData(data)(key);
}

const isBroken = (line) => line.style === "broken";
const pairOf = (line) => line.pair;
const withSeverity = (findings, severity) =>
  findings.filter((placed) => placed.finding.severity === severity);
const totalMail = (count) => sum(data.mail.counts, ([, counts]) => counts[count]);

/**
 * Return all that depends on a node ("usedBy") or that it depends on ("uses"), nearest first.
 * As in `graph impact`, a chain continues only through repos.
 */
function reach(start, direction) {
  const steps = new Map([[start, { node: start, distance: 0 }]]);
  for (const { node, distance } of steps.values()) {
    if (node !== start && !isRepo(node)) continue;
    for (const edge of node[direction]) {
      const far = direction === "uses" ? edge.to : edge.from;
      if (!steps.has(far)) steps.set(far, { node: far, distance: distance + 1, via: node, edge });
    }
  }
  steps.delete(start);
  return steps;
}

const dependentsOf = cachedForData((node) => reach(node, "usedBy"));
const providersOf = cachedForData((node) => reach(node, "uses"));

/** Return what is notable about a node, worst first. */
function marksOf(node) {
  const count = (severity) => withSeverity(node.findings, severity).length;
  return [
    { tone: "error", icon: "error", meaning: "errors", count: count("error") },
    { tone: "warning", icon: "warning", meaning: "warnings", count: count("warning") },
    { tone: "warning", icon: "held", meaning: "held mail", count: node.mail.held },
    { tone: "info", icon: "mail", meaning: "unread mail", count: node.mail.unread },
  ].filter((mark) => mark.count);
}

function matchesSearch(text) {
  return fold(state.q)
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function matchesMenus(node) {
  const has = (names, wanted) => !wanted || names.some((name) => fold(name ?? "") === fold(wanted));
  return has([node?.workspace], state.workspace) && has(node?.owners ?? [], state.owner);
}

/** Return whether an item of a list passes the filters, given its repos and its other words. */
function passes({ repos, words, isUrgent }) {
  if (!state.repo && !isFiltered()) return true;
  const ids = present(repos);
  return (
    (isUrgent || !state.attention) &&
    (!state.repo || ids.includes(state.repo)) &&
    (matchesMenus(undefined) || ids.some((id) => matchesMenus(nodes.get(id)))) &&
    (!state.q || matchesSearch(fold(present([ids, words]).join(" "))))
  );
}

const isFiltered = () => Boolean(state.q || state.workspace || state.owner || state.attention);
