// The page's data, indexed for the views, and the filters that every view shares.

let data, nodes, nodesByName, dependencies, routes;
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
  nodesByName = null;
  for (const id of data.left_out) nodes.get(id).isLeftOut = true;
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
  const broken = new Set(routes.filter(isBroken).flatMap(bothWays));
  dependencies = data.dependencies.map(joined);
  for (const edge of dependencies) {
    const isUnresolved = edge.from.kind === "missing";
    edge.style =
      isUnresolved || broken.has(pairOf(edge)) ? "broken" : edge.declared ? "declared" : "required";
    edge.label = edge.services.filter((name) => name !== edge.target).join(", ");
    edge.from.uses.push(edge);
    edge.to.usedBy.push(edge);
  }
}

/** Return the node with an id or an alias, in any letter case. */
function findNode(name) {
  if (nodes.has(name) || !name) return nodes.get(name);
  const all = () => [...nodes.values()].reverse();
  nodesByName ??= new Map([
    ...all().flatMap((node) => node.aliases.map((alias) => [fold(alias), node])),
    ...all().flatMap((node) => [node.repo, node.id].map((id) => [fold(id), node])),
  ]);
  return nodesByName.get(fold(name.trim()));
}

/** Like `cached`, for a result that holds until other data is loaded. */
function cachedForData(compute) {
  const forData = cached(() => cached(compute), new WeakMap());
  return (key) => forData(data)(key);
}

const isBroken = (line) => line.style === "broken";
const pairOf = (line) => line.pair;
const bothWays = ({ source, target }) => [`${source}\n${target}`, `${target}\n${source}`];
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

const searchWords = cached((typed) => fold(typed).split(/\s+/));
const matchesSearch = (text) => searchWords(state.q).every((word) => text.includes(word));

/** Return an owner or a workspace as it is compared. An owner's `@` is optional. */
const menuKey = cached((name) => fold(name.trim().replace(/^@/, "")));

function matchesMenus(node) {
  const has = (names, wanted) =>
    !wanted || names.some((name) => menuKey(name ?? "") === menuKey(wanted));
  return has([node?.workspace], state.workspace) && has(node?.owners ?? [], state.owner);
}

/**
 * Return whether an item of a list passes the filters, given its repos and its other words.
 * A search that finds a repo on the map finds that repo's items too.
 */
function passes({ repos, words, isUrgent }, { repo: wanted } = state) {
  if (!wanted && !isFiltered()) return true;
  const names = present(repos);
  const found = present(names.map(findNode));
  const text = () => `${fold(present([names, words]).join(" "))} ${found.map((n) => n.text)}`;
  return (
    (isUrgent || !state.attention) &&
    (!wanted || names.includes(wanted) || found.some((node) => node.id === wanted)) &&
    (matchesMenus(undefined) || found.some(matchesMenus)) &&
    (!state.q || matchesSearch(text()))
  );
}

const isFiltered = () => Boolean(state.q || state.workspace || state.owner || state.attention);
