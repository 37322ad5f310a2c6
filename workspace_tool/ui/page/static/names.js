// Shorten the names on the map, so that long ones with the same beginning can be told apart.

const MIN_LETTERS = 6;

/** Return a label for each name that is too wide. `roomOf` and `widthOf` take a name. */
function shortenNames(names, roomOf, widthOf) {
  const tooWide = names.filter((name) => widthOf(name) > roomOf(name));
  const fitting = (name) => Math.floor(([...name].length * roomOf(name)) / widthOf(name)) - 1;
  const fewest = tooWide.reduce((least, name) => Math.min(least, fitting(name)), Infinity);
  const labels = new Map();
  const entries = tooWide.map((name) => ({ name, rest: [...name] }));
  labelAlike(entries, "", Math.max(MIN_LETTERS, fewest), labels);
  return labels;
}

/**
 * Label each entry with `start` and as much of its `rest` as fits in `room` letters. Where that
 * makes several alike, skip to the place at which they differ.
 */
function labelAlike(entries, start, room, labels) {
  const cut = ({ rest }) =>
    rest.length > room ? `${rest.slice(0, room - 1).join("")}…` : rest.join("");
  for (const [label, alike] of Map.groupBy(entries, cut)) {
    const [{ rest: first }] = alike;
    if (alike.length === 1 || room < 4) {
      for (const { name } of alike) labels.set(name, start + label);
      continue;
    }
    const differsAt = first.findIndex((letter, at) =>
      alike.some(({ rest }) => rest[at] !== letter),
    );
    const shared = differsAt < 0 ? first.length : differsAt;
    const kept = Math.floor(room / 3);
    const left = room - kept - 1;
    // Show as much as fits before that place, from the start of a word if there is one.
    const earliest = Math.max(kept + 1, Math.min(shared, longestRest(alike) - left));
    const word = first.findIndex((letter, at) => at >= earliest && at < shared && isBreak(letter));
    const from = word < 0 ? earliest : word + 1;
    const rests = alike.map(({ name, rest }) => ({ name, rest: rest.slice(from) }));
    labelAlike(rests, `${start}${first.slice(0, kept).join("")}…`, left, labels);
  }
}

const longestRest = (entries) => largest(entries, ({ rest }) => rest.length);
const isBreak = (letter) => "-_./ ".includes(letter);
