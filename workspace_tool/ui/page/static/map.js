// The Map view: which nodes and lines to show, how to lay them out, and the legend.

const MAX_IN_LAYERS = 90;
const GROUP_COLOURS = 8;
const LIBRARY_LOOK = { tone: "origin", icon: "changes", name: "the change" };
const LINE_MEANINGS = {
  declared: "depends on",
  required: "depends on (inferred)",
  mutual: "mutual route",
  "one-sided": "one-sided route",
  inferred: "inferred, no route",
  external: "external provider",
  broken: "broken route",
};

const board = new Board((repo) => go(repo ? { repo } : NO_SELECTION));
let lastLayout = {};

/** Return a function from a node to its workspace or first owner. Only a few groups get colours. */
const groupingBy = cachedForData((by) => {
  const nameOf = (node) => (by === "owner" ? node.owners[0] : node.workspace) ?? "";
  const names = new Map(
    [...nodes.values()].map((node) => [nameOf(node).toLowerCase(), nameOf(node)]),
  );
  const keys = [...names.keys()].sort((a, b) => !a - !b || byName(a, b));
  const hasColours = keys.filter(Boolean).length <= GROUP_COLOURS;
  const group = (key, order) => ({
    key,
    order,
    name: names.get(key) || `No ${by}`,
    style: key && hasColours && `group-${order}`,
  });
  const groups = new Map(keys.map((key, order) => [key, group(key, order)]));
  return (node) => groups.get(nameOf(node).toLowerCase());
});

const matchesAllButSearch = (node) =>
  !node.isLeftOut && matchesMenus(node) && (!state.attention || node.marks.length > 0);
const matchesNode = (node) => matchesAllButSearch(node) && (!state.q || matchesSearch(node.text));

/** Return a function from a node to how it looks in a change, or null if no change is chosen. */
function looksOnMap(change) {
  if (!change) return null;
  const looks = new Map(change.repos.map((row) => [row.repo, lookOf(row)]));
  for (const library of change.libraries) looks.set(library, LIBRARY_LOOK);
  return (node) => looks.get(node.id);
}

/** Return what the map shows for the current state. */
function pictureOf() {
  const selected = nodes.get(state.repo);
  const showsRoutes = state.edges === "routes";
  const [dependents, providers] = [dependentsOf, providersOf].map((stepsOf) =>
    selected ? stepsOf(selected) : new Map(),
  );
  let lines = showsRoutes ? routes : dependencies;
  if (state.attention && !showsRoutes) {
    lines = [...routes.filter(isBroken), ...dependencies.filter((line) => !isBroken(line))];
  }
  const touches = (line) => line.from === selected || line.to === selected;
  const direct = new Set(selected && lines.filter(touches).flatMap((line) => [line.from, line.to]));
  function roleOf(node) {
    if (!selected) return kept.has(node) ? null : "dim";
    if (node === selected) return "selected";
    if (showsRoutes) return direct.has(node) ? null : "dim";
    return dependents.has(node)
      ? "dependent"
      : providers.has(node)
        ? "dependency"
        : direct.has(node)
          ? null
          : "dim";
  }
  function roleOfLine(line) {
    if (!selected) return state.attention && !isBroken(line) ? "dim" : null;
    if (showsRoutes) return touches(line) ? null : "dim";
    if (line.to === selected || (dependents.has(line.to) && line.from !== selected))
      return "dependent";
    return line.from === selected || providers.has(line.from) ? "dependency" : "dim";
  }
  // A name that is no repo is shown only if it has a line, or was searched for.
  const hasPlace = (node) =>
    isRepo(node) ||
    showsRoutes ||
    state.q ||
    state.attention ||
    node.uses.length ||
    node.usedBy.length;
  const matches = (node) =>
    hasPlace(node) &&
    // A search finds a repo. Once one is selected, the map shows it among the others.
    (selected ? matchesAllButSearch(node) : matchesNode(node));
  const only =
    selected &&
    { direct: (node) => direct.has(node), related: (node) => roleOf(node) !== "dim" }[state.only];
  const kept = new Set(
    [...nodes.values()].filter((node) => node === selected || (only || matches)(node)),
  );
  // A filter hides no problem of a repo that it keeps, so the far end of a broken route is drawn.
  const isKeptProblem = (line) =>
    !only && isBroken(line) && (kept.has(line.from) || kept.has(line.to));
  const shown = new Set(kept);
  if (kept.size < nodes.size) {
    lines = lines.filter(
      (line) => (kept.has(line.from) && kept.has(line.to)) || isKeptProblem(line),
    );
    for (const line of lines) shown.add(line.from).add(line.to);
  }
  const members = [...nodes.values()].filter((node) => shown.has(node));
  return {
    kept: [...kept],
    lookOf: looksOnMap(chosenChange()),
    members,
    lines,
    selected,
    dependents,
    providers,
    roleOf,
    roleOfLine,
    groupOf: groupingBy(state.group === "owner" ? "owner" : "workspace"),
  };
}

/** Return the most detailed layout that fits: cards in layers, names in layers, or frames. */
function layOut({ members, lines, groupOf, lookOf }, size) {
  const margin = size.width < 600 ? 10 : 24;
  const room = { width: size.width - 2 * margin, height: size.height - 2 * margin };
  const nameWidth = (font) => (node) => Math.min(textWidth(node.id, font), 220, room.width - 90);
  if (!members.length) return { boxes: new Map(), frames: [] };
  if (!state.group && members.length <= MAX_IN_LAYERS && lines.length <= MAX_DRAWN_LINES) {
    const markCount = (node) => node.marks.length + Boolean(node.isWatched);
    const about = (node) =>
      Math.min(textWidth(lookOf?.(node)?.name ?? aboutOf(node), "400 11px") + 5, 150);
    const name = (node) => nameWidth("600 13px")(node) + 26 * Math.max(markCount(node), 1) + 2;
    const card = (node) => ({ width: Math.max(name(node), about(node), 70) + 38, height: 52 });
    const chip = (node) => ({
      width: nameWidth("500 12px")(node) + 33 + 15 * markCount(node),
      height: 26,
    });
    const caption = `No ${state.edges}${members.length < nodes.size && isFiltered() ? " among these" : ""}`;
    const styles = [
      { size: card, isAcross: true, minGap: 64, spacing: 14 },
      { size: card, isAcross: false, minGap: 40, spacing: 10 },
      { size: chip, isAcross: true, minGap: 36, spacing: 7 },
      { size: chip, isAcross: false, minGap: 16, spacing: 7 },
    ];
    for (const style of styles) {
      const layout = layOutLayers(members, lines, room, { ...style, caption });
      if (layout) return layout;
    }
  }
  return layOutFrames(members, room, groupOf, nameWidth("500 11px"));
}

/** Draw the map again if its space has changed since it was last drawn. */
function followResize() {
  const [before, now] = [board.camera.size, board.camera.measure()];
  if (state.view === "map" && (before?.width !== now.width || before.height !== now.height))
    drawMap();
}

function legendOf({ members, lines, selected, groupOf, lookOf }, layout) {
  const entry = (sample, meaning) => html("li", {}, sample, span("cut", meaning));
  const styles = new Set(lines.map((line) => line.style));
  const sample = (style) =>
    svg(
      "svg",
      { width: 26, height: 10, "aria-hidden": true },
      arrow(
        curvesThrough(
          [
            [0, 5],
            [26, 5],
          ],
          true,
        ),
        [style],
      ),
    );
  const shownMarks = new Map(
    members.flatMap((node) => node.marks).map((mark) => [mark.meaning, mark]),
  );
  if (members.some((node) => node.isWatched))
    shownMarks.set("a session is watching", { tone: "good", icon: "eye" });
  const groups =
    layout.paths && !lookOf
      ? [...new Set(members.map(groupOf))].sort((a, b) => a.order - b.order)
      : [];
  return [
    Object.entries(LINE_MEANINGS).map(
      ([style, meaning]) => styles.has(style) && entry(sample(style), meaning),
    ),
    lookOf &&
      [LIBRARY_LOOK, ...Object.values(LOOKS)].map(
        (look) =>
          members.some((node) => lookOf(node) === look) &&
          entry(span(["mark", look.tone], icon(look.icon)), look.name),
      ),
    selected &&
      !lookOf &&
      state.edges !== "routes" && [
        entry(span("swatch dependent"), "depends on the selection"),
        entry(span("swatch dependency"), "the selection depends on it"),
      ],
    !lookOf &&
      [...shownMarks].map(([meaning, mark]) =>
        entry(span(["mark", mark.tone], icon(mark.icon)), meaning),
      ),
    members.some((node) => node.kind !== "repo") &&
      entry(span("swatch dashed"), "not an adopted repo of this tree"),
    groups.some((group) => group.style) &&
      groups.map((group) => entry(span(["dot", group.style]), group.name)),
    members.length > 0 &&
      board.detail === "tiles" &&
      entry(span("swatch quiet"), "a repo: zoom in for names"),
    lines.length > 0 &&
      board.hidesLines &&
      html("li", {}, `${selected ? "Point at" : "Select"} a repo to see its lines.`),
  ];
}

function drawMap({ isUpdate } = {}) {
  const size = board.camera.measure();
  const picture = pictureOf();
  const nodeKey = (node) => `${node.id}\n${picture.groupOf(node).key}`;
  const key = [
    state.group,
    state.edges,
    state.change,
    size.width,
    picture.members.map(nodeKey),
    picture.lines.slice(0, MAX_DRAWN_LINES + 1).map(pairOf),
  ].join();
  // A legend that gains a row takes a little height, which is no reason to move everything.
  if (key !== lastLayout.key || Math.abs(size.height - lastLayout.height) > 16) {
    lastLayout = { key, height: size.height, layout: layOut(picture, size) };
  }
  board.show(picture, lastLayout.layout, { keepsView: isUpdate });
  update(byId("legend"), legendOf(picture, lastLayout.layout));
  byId("map-empty").hidden = picture.members.length > 0;
  update(byId("map-empty"), picture.members.length === 0 && (nodes.size ? noMatch() : emptyTree()));
  return picture;
}

const emptyTree = () =>
  emptyState(
    "map",
    "No repos yet",
    command({ label: "Adopt the git repos in this folder", command: "wsctl setup" }),
  );

/** Return the node that a search most likely means. */
function bestMatch() {
  const typed = fold(state.q.trim());
  const found = [...nodes.values()].filter(matchesNode);
  const isNamed = (node) => [node.id, ...node.aliases].some((name) => fold(name) === typed);
  return found.find(isNamed) ?? found.find((node) => fold(node.id).includes(typed)) ?? found[0];
}

const mapView = {
  title: "Map",
  selects: ["repo"],
  count: () => [...nodes.values()].filter((node) => isRepo(node) && matchesNode(node)).length,
  switches() {
    const option = ([value, name]) =>
      html("option", { value, selected: state.group === value }, name);
    const options = Object.entries({
      "": "Best fit",
      workspace: "By workspace",
      owner: "By owner",
    }).map(option);
    const onchange = ({ target }) => go({ group: target.value });
    const colour = ({ id, title }) =>
      html("option", { value: id, selected: state.change === id }, `Colour: ${title}`);
    const colourings = data.changes.filter((change) => change.repos.length > 0).map(colour);
    const onColour = ({ target }) => go({ change: target.value });
    return [
      colourings.length > 0 &&
        html(
          "select",
          { "aria-label": "Colour by a change", "data-key": "change", onchange: onColour },
          html("option", { value: "" }, "Colour: none"),
          colourings,
        ),
      switchOf("edges", "Lines", { dependencies: "Dependencies", routes: "Routes" }),
      html("select", { "aria-label": "Layout", "data-key": "group", onchange }, options),
    ];
  },
  draw(options) {
    const picture = drawMap(options);
    if (picture.selected) return { side: repoPanel(picture) };
    const unknown = state.repo && paragraph(`No repo on this page is called “${state.repo}”.`);
    return { side: [unknown, repoList(picture)] };
  },
};
