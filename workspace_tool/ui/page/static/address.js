// The view, the selection and the filters live in the address, so links, reload and Back work.

const NO_FILTERS = { q: "", workspace: "", owner: "", attention: "" };
const NO_SELECTION = { repo: "", thread: "", goal: "", run: "", dependant: "", only: "" };
const DEFAULTS = {
  view: "map",
  ...NO_SELECTION,
  ...NO_FILTERS,
  change: "",
  edges: "",
  group: "",
  by: "code",
  theme: "",
};
const state = { ...DEFAULTS };

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key in DEFAULTS) state[key] = given.get(key) ?? DEFAULTS[key];
}

/** Return the address of the current state with some changes. */
function address(changes) {
  const entries = Object.entries({ ...state, ...changes });
  const given = new URLSearchParams(entries.filter(([key, value]) => value !== DEFAULTS[key]));
  return `#${given.size ? given : "view=map"}`; // With no address, the page chooses its first view.
}

/** Change the state. With `inPlace`, as for each typed letter, Back skips the old state. */
function go(changes, { inPlace = false } = {}) {
  if (address(changes) === address({})) return;
  history[inPlace ? "replaceState" : "pushState"](null, "", address(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

const link = (changes, attributes, ...children) =>
  html(
    "a",
    { href: address(changes), "data-key": Object.values(changes).join(), ...attributes },
    children,
  );
