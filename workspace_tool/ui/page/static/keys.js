// The keyboard, and the buttons that do what a key does.

const PAN_STEP = 80;
const ZOOM_STEP = 1.4;

function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (state.theme || system) === "dark" ? "light" : "dark";
  go({ theme: other === system ? "" : other }, { inPlace: true });
}

const rowsIn = (id) =>
  [...byId(id).querySelectorAll("a.row, a.name, .row[tabindex], .finding, .message, .more")].filter(
    (row) => row.checkVisibility(),
  );

/** Move the focus through the rows of the list that it is in, or else of the view's main list. */
function stepThroughRows(step) {
  const focused = document.activeElement;
  const isInSide = byId("side").contains(focused);
  const hasSideRows = state.view === "map" || (isInSide && rowsIn("side").length > 0);
  const rows = rowsIn(hasSideRows ? "side" : "list-view");
  const isCurrent = (row) =>
    isInSide && !hasSideRows ? row.ariaCurrent : (row.closest("li") ?? row).contains(focused);
  const next = rows.findLastIndex(isCurrent) + step;
  (next < 0 ? byId("q") : rows[next])?.focus();
}

function goBack() {
  const key = [...VIEWS.get(state.view).selects, "repo"].find((key) => state[key]);
  go(key === "repo" ? NO_SELECTION : key ? { [key]: "" } : NO_FILTERS);
}

function openBestMatch() {
  if (state.view !== "map") return byId("list-view").querySelector("a.row, a.name")?.click();
  if (bestMatch()) go({ repo: bestMatch().id });
}

const ROW_KEYS = { ArrowDown: () => stepThroughRows(1), ArrowUp: () => stepThroughRows(-1) };
const SEARCH_KEYS = { ...ROW_KEYS, Enter: openBestMatch, Escape: goBack };
const PAGE_KEYS = {
  ...Object.fromEntries(
    [1, 2, 3, 4, 5].map((number) => [number, () => byId("tabs").children[number - 1]?.click()]),
  ),
  "/": () => (byId("q").focus(), byId("q").select()),
  "?": () => byId("help").showModal(),
  t: toggleTheme,
  Escape: goBack,
};
const MAP_KEYS = {
  "+": () => board.camera.zoom(ZOOM_STEP),
  "=": () => board.camera.zoom(ZOOM_STEP),
  "-": () => board.camera.zoom(1 / ZOOM_STEP),
  0: () => board.fit(),
  r: () => go({ edges: state.edges === "routes" ? "dependencies" : "routes" }),
};
const PAN_KEYS = {
  ArrowLeft: () => board.camera.pan(PAN_STEP, 0),
  ArrowRight: () => board.camera.pan(-PAN_STEP, 0),
  ArrowUp: () => board.camera.pan(0, PAN_STEP),
  ArrowDown: () => board.camera.pan(0, -PAN_STEP),
};

function keysFor(element) {
  if (byId("help").open) return {};
  if (element === byId("q")) return SEARCH_KEYS;
  if (element.matches("select")) return { Escape: goBack, "/": PAGE_KEYS["/"] };
  return {
    ...PAGE_KEYS,
    ...(state.view === "map" && MAP_KEYS),
    // In a log or a diff, the arrows scroll.
    ...(element === byId("map") ? PAN_KEYS : !element.matches(".code") && ROW_KEYS),
  };
}

document.addEventListener("keydown", (event) => {
  const action = keysFor(event.target)[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  action();
});

const BUTTONS = {
  "zoom-in": MAP_KEYS["+"],
  "zoom-out": MAP_KEYS["-"],
  fit: MAP_KEYS[0],
  theme: toggleTheme,
  "show-help": PAGE_KEYS["?"],
  "close-help": () => byId("help").close(),
};
for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener("click", action);
