// Start the page, and draw it whenever the address or the data changes.

const AGE_REFRESH_MS = 20000;
const first = JSON.parse(byId("data").textContent);
Object.assign(server, { version: first.version, error: first.error });
load(first.data);
const VIEWS = new Map(
  Object.entries({
    changes: changesView,
    map: mapView,
    mail: mailView,
    ...(isLive() && { work: workView }),
    findings: findingsView,
  }),
);

const countFindings = cachedForData((severity) => withSeverity(data.findings, severity).length);
const namesInMenu = cachedForData((key) => [
  ...new Set(present(data.nodes.map((node) => (key === "owner" ? node.owners : node.workspace)))),
]);

function drawHeader(view) {
  const inTheWay = totalInTheWay();
  document.title = `${inTheWay > 0 ? `(${formatNumber(inTheWay)}) ` : ""}${data.name} · ${view.title} · wsctl`;
  document.documentElement.dataset.theme = state.theme;
  update(byId("name"), data.name);
  function tab([name, each]) {
    const count = each.count(each === view ? state : NO_SELECTION);
    return link(
      { view: name, ...NO_SELECTION },
      { "aria-current": each === view && "page" },
      icon(name),
      each.title,
      count > 0 && tally(count, each.tone),
    );
  }
  update(byId("tabs"), [...VIEWS].map(tab));
  const [errors, warnings] = ["error", "warning"].map(countFindings);
  const chip = (name, tone, sign, text) =>
    link(
      { view: name, ...NO_SELECTION, ...NO_FILTERS },
      { class: ["pill", tone], "data-key": sign },
      icon(sign),
      text,
    );
  update(
    byId("summary"),
    inTheWay > 0 && chip("changes", "error", "changes", `${formatNumber(inTheWay)} in the way`),
    errors > 0 && chip("findings", "error", "error", counted(errors, "error")),
    warnings > 0 && chip("findings", "warning", "warning", counted(warnings, "warning")),
    totalMail("held") > 0 &&
      chip("mail", "warning", "held", `${formatNumber(totalMail("held"))} held`),
    totalMail("unread") > 0 &&
      chip("mail", "info", "mail", `${formatNumber(totalMail("unread"))} unread`),
  );
  drawFreshness();
  if (byId("q").value !== state.q) byId("q").value = state.q;
  byId("attention").checked = Boolean(state.attention);
  drawMenu("workspace", "All workspaces");
  drawMenu("owner", "All owners");
  const inRepo =
    state.repo &&
    view !== mapView &&
    link({ repo: "" }, { class: "pill info" }, `Only ${state.repo}`, icon("close"));
  update(byId("switches"), inRepo, view.switches?.());
}

const formatTime = cached((time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
);

function drawFreshness() {
  const live = server.stoppedAt
    ? span("status error", icon("live"), "Stopped")
    : span("status good", icon("live"), "Live");
  update(byId("freshness"), isLive() ? live : `Exported ${formatTime(data.exported_at)}`);
  const stopped =
    server.stoppedAt &&
    `The server has stopped. This is the tree as it was on ${formatTime(server.stoppedAt)}. Run wsctl ui again for a new address.`;
  const problem = stopped || (server.error ? `This page is out of date. ${server.error}` : "");
  if (byId("alert").textContent !== problem) byId("alert").textContent = problem;
  byId("alert").hidden = !problem;
  const { filters } = data.options;
  byId("scope").hidden = !filters.length;
  update(
    byId("scope"),
    `Part of the tree: ${filters.join(", ")}. Lists and counts leave out the other repos.`,
  );
}

/** Fill a menu, unless it is the same: an update would close it while it is open. */
function drawMenu(key, all) {
  const menu = byId(key);
  const spellings = new Map(
    present([state[key], namesInMenu(key)]).map((name) => [menuKey(name), name]),
  );
  const sorted = [...spellings.values()].sort(byName);
  if (menu.dataset.names !== sorted.join("\n")) {
    menu.dataset.names = sorted.join("\n");
    update(
      menu,
      html("option", { value: "" }, all),
      sorted.map((name) => html("option", { value: name }, name)),
    );
  }
  menu.value = spellings.get(menuKey(state[key])) ?? "";
  menu.hidden = !sorted.length;
}

function draw(options) {
  if (!VIEWS.has(state.view)) state.view = DEFAULTS.view;
  if (state.edges !== "routes") state.edges = "dependencies";
  state.repo = findNode(state.repo)?.id ?? state.repo;
  const view = VIEWS.get(state.view);
  drawHeader(view);
  byId("map-view").hidden = view !== mapView;
  byId("list-view").hidden = view === mapView;
  byId("side").classList.toggle("wide", view !== mapView);
  byId("side").classList.toggle("wider", view === changesView);
  if (view === mapView) byId("side").hidden = false; // The map is laid out for the space beside it.
  const { list, side } = view.draw(options);
  update(byId("list-view"), list);
  update(byId("side"), side);
  byId("side").hidden = !side;
}

/** Draw a new address, and move the focus to what was opened, or back to what was closed. */
function navigate() {
  const before = { ...state };
  const wasOnMap = document.activeElement === byId("map");
  const wasInSide = byId("side").contains(document.activeElement);
  readAddress();
  const isNewView = state.view !== before.view;
  if (isNewView || (state.view === "map" && state.repo && state.repo !== before.repo))
    pageSizes.clear();
  draw();
  const selectionIn = (address) => present(VIEWS.get(state.view).selects.map((k) => address[k]))[0];
  const [old, selected] = [before, state].map(selectionIn);
  if (isNewView) byId("list-view").scrollTop = 0;
  if (!isNewView && selected === old) return;
  byId("side").scrollTop = 0;
  if (selected) revealSide();
  if (wasOnMap) return;
  if (selected) byId("side").querySelector("h2")?.focus({ preventScroll: true });
  else if (wasInSide) document.querySelector(`main [data-key="${CSS.escape(old ?? "")}"]`)?.focus();
}

/** On a narrow screen, the details are below the map or in the place of the list. */
function revealSide() {
  const { top } = byId("side").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("side").scrollIntoView();
}

byId("logo").append(icon("map"));
byId("theme").append(icon("theme"));
byId("show-help").append(icon("keys"));
byId("q").addEventListener("input", ({ target }) =>
  go({ q: target.value, ...(state.view === "map" && NO_SELECTION) }, { inPlace: Boolean(state.q) }),
);
for (const key of ["workspace", "owner"])
  byId(key).addEventListener("change", ({ target }) => go({ [key]: target.value }));
byId("attention").addEventListener("change", ({ target }) =>
  go({ attention: target.checked ? "1" : "" }),
);
addEventListener("hashchange", navigate);
addEventListener("redraw", () => draw({ isUpdate: true }));

Object.assign(DEFAULTS, {
  edges: data.options.edges,
  group: data.options.group_by === "owner" ? "owner" : "",
});
readAddress();
if (data.focus && !location.hash) history.replaceState(null, "", address({ repo: data.focus }));
if (data.changes.some((change) => !change.is_finished) && !location.hash)
  history.replaceState(null, "", address({ view: "changes" }));
readAddress();
draw();
if (state.view === "map" && state.repo) revealSide();
new ResizeObserver(() => requestAnimationFrame(followResize)).observe(byId("map"));
if (isLive()) {
  poll();
  setInterval(
    () => document.querySelectorAll("time").forEach((time) => update(time, ageOf(time.dateTime))),
    AGE_REFRESH_MS,
  );
}
