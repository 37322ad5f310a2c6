// Filters, selection and keys.

const PAN_STEP = 80;
const ZOOM_STEP = 1.3;

const camera = new Camera(byId("map"), byId("scene"));
const board = new Board(camera, select);
let matches = new Set(nodes.values());
let selected = null;

function filter() {
  const words = fold(byId("search").value).split(/\s+/);
  const [workspace, owner] = [byId("workspace").value, byId("owner").value];
  const isMatch = (node) => {
    const text = fold([node.id, node.path, node.workspace, ...node.owners].join(" "));
    return (
      words.every((word) => text.includes(word)) &&
      (!workspace || fold(node.workspace ?? "") === workspace) &&
      (!owner || node.owners.some((name) => fold(name) === owner)) &&
      (!byId("attention").checked || tally([node]).length > 0)
    );
  };
  matches = new Set([...nodes.values()].filter(isMatch));
  showListing(matches, select);
  select(null);
  board.narrow(matches);
}

function select(node) {
  const wasInSide = byId("side").contains(document.activeElement);
  const before = selected;
  selected = node;
  showDetails(node, select);
  board.light(matches, node);
  if (node) board.goTo(node);
  if (node && wasInSide) byId("details").querySelector("h2").focus();
  else if (wasInSide)
    (rows().find((row) => row.firstChild.textContent === before?.id) ?? byId("search")).focus();
}

function rows() {
  return [...byId(selected ? "details" : "listing").querySelectorAll(".row")];
}

function stepThroughRows(step) {
  const all = rows();
  const next = all.indexOf(document.activeElement) + step;
  (next < 0 ? byId("search") : all[next])?.focus();
}

function selectBestMatch() {
  const found = repos.filter((node) => matches.has(node));
  const typed = fold(byId("search").value.trim());
  const best =
    found.find((node) => fold(node.id) === typed) ??
    found.find((node) => fold(node.id).includes(typed));
  select(best ?? found[0] ?? null);
}

function goBack() {
  if (selected) return select(null);
  byId("search").value = byId("workspace").value = byId("owner").value = "";
  byId("attention").checked = false;
  filter();
}

const ROW_KEYS = { ArrowDown: () => stepThroughRows(1), ArrowUp: () => stepThroughRows(-1) };
const SEARCH_KEYS = { ...ROW_KEYS, Enter: selectBestMatch, Escape: goBack };
const PAGE_KEYS = {
  "/": () => (byId("search").focus(), byId("search").select()),
  "+": () => camera.zoom(ZOOM_STEP),
  "=": () => camera.zoom(ZOOM_STEP),
  "-": () => camera.zoom(1 / ZOOM_STEP),
  0: () => board.fit({ smallest: 0 }),
  Escape: goBack,
};
const PAN_KEYS = {
  ArrowLeft: () => camera.pan(PAN_STEP, 0),
  ArrowRight: () => camera.pan(-PAN_STEP, 0),
  ArrowUp: () => camera.pan(0, PAN_STEP),
  ArrowDown: () => camera.pan(0, -PAN_STEP),
};

function keysFor(element) {
  if (element === byId("search")) return SEARCH_KEYS;
  if (element.matches("select")) return { Escape: goBack, "/": PAGE_KEYS["/"] };
  return { ...PAGE_KEYS, ...(byId("side").contains(element) ? ROW_KEYS : PAN_KEYS) };
}

function offer(menu, names) {
  const spellings = new Map(names.filter(Boolean).map((name) => [fold(name), name]));
  const keys = [...spellings.keys()].sort();
  menu.append(...keys.map((key) => html("option", { value: key }, spellings.get(key))));
  menu.hidden = keys.length === 0;
}

document.addEventListener("keydown", (event) => {
  const action = keysFor(event.target)[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  action();
});
document.querySelector("header").addEventListener("input", filter);
byId("map").addEventListener(
  "click",
  ({ target }) => target.closest(".box, [role=button]") || select(null),
);
byId("zoom-in").addEventListener("click", PAGE_KEYS["+"]);
byId("zoom-out").addEventListener("click", PAGE_KEYS["-"]);
byId("fit").addEventListener("click", PAGE_KEYS[0]);
byId("fold").addEventListener("click", () => board.foldAll(!board.isAllFolded));

offer(
  byId("workspace"),
  repos.map((node) => node.workspace),
);
offer(
  byId("owner"),
  repos.flatMap((node) => node.owners),
);
byId("summary").append(...spans([["faint", data.size], ...tally(repos, data.findings)]));
filter();
if (data.focus) select(nodes.get(data.focus));
