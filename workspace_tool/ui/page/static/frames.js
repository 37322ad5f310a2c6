// Lay out repos in a frame for each group, with the largest boxes that fit the space on screen.

const FRAME = { title: 26, padding: 7, gap: 8, minWidth: 84 };
const MAX_IN_FRAME = 80;
const SPLIT_SIZE = 50;

function layOutFrames(members, room, groupOf, nameWidth) {
  const groups = splitGroups(members, groupOf);
  const widths = members.map(nameWidth).sort((a, b) => a - b);
  const name = widths[Math.floor(0.95 * widths.length)];
  let layout;
  for (const cell of cellSizes(name)) {
    const most = clamp(
      Math.floor(room.width / Math.max(FRAME.minWidth, cell.width + 24)),
      1,
      groups.length,
    );
    const packings = Array.from({ length: most }, (_, index) =>
      pack(groups, room, cell, index + 1),
    );
    // Of those that fit, take the one whose columns are most even.
    const cost = ({ height, waste }) => (height <= room.height ? waste : height);
    layout = packings.reduce((best, other) => (cost(other) <= cost(best) ? other : best));
    if (layout.height <= room.height) break;
  }
  const boxes = new Map();
  for (const { x, y, members, cell, columns } of layout.frames) {
    members.forEach((node, index) =>
      boxes.set(node.id, {
        x: x + FRAME.padding + (index % columns) * (cell.width + cell.gap),
        y: y + FRAME.title + Math.floor(index / columns) * (cell.height + cell.gap),
        width: cell.width,
        height: cell.height,
      }),
    );
  }
  return { boxes, frames: layout.frames, minNamedWidth: 0.7 * name + 10 };
}

/** Yield sizes from largest to smallest: first those that hold a name, then bare tiles. */
function* cellSizes(name) {
  for (const [height, gap] of [
    [32, 20],
    [30, 14],
    [28, 8],
    [24, 5],
  ])
    yield { width: name + 44, height, gap };
  for (const height of [21, 19, 17, 15])
    yield { width: name + 11, height, gap: height > 19 ? 3 : 2 };
  for (const share of [0.9, 0.8, 0.7]) yield { width: share * name + 11, height: 15, gap: 2 };
  for (let height = 14; height >= 2; height--)
    yield { width: 2 * height, height, gap: height > 6 ? 2 : 1 };
}

/** Group nodes by name. A large group is split, and each part is titled with its range of ids. */
function splitGroups(members, groupOf) {
  const groups = [...Map.groupBy(members, (node) => groupOf(node).key).values()];
  groups.sort(([a], [b]) => groupOf(a).order - groupOf(b).order);
  return groups.flatMap((all) => {
    const { name, style } = groupOf(all[0]);
    if (all.length <= MAX_IN_FRAME) return { title: name, style, members: all };
    const size = Math.max(SPLIT_SIZE, Math.ceil(members.length / 20));
    return Array.from({ length: Math.ceil(all.length / size) }, (_, index) => {
      const part = all.slice(index * size, (index + 1) * size);
      const range = `${part[0].id} – ${part.at(-1).id}`;
      return { title: groups.length > 1 ? `${name}: ${range}` : range, style, members: part };
    });
  });
}

/** Put each frame in the shortest of `count` columns. */
function pack(groups, room, wanted, count) {
  const longest = largest(groups, (group) => group.members.length);
  const enough = Math.max(400, Math.ceil(Math.sqrt(longest)) * 1.5 * (wanted.width + wanted.gap));
  const width = Math.min((room.width + FRAME.gap) / count - FRAME.gap, enough);
  const inner = width - 2 * FRAME.padding + wanted.gap;
  const columns = clamp(Math.floor(inner / (wanted.width + wanted.gap)), 1, longest);
  const cell = { ...wanted, width: inner / columns - wanted.gap };
  const bottoms = Array(count).fill(0);
  const frames = groups.map((group) => {
    const column = bottoms.indexOf(Math.min(...bottoms));
    const rows = Math.ceil(group.members.length / columns);
    const height = FRAME.title + rows * (cell.height + cell.gap) - cell.gap + FRAME.padding;
    const y = bottoms[column];
    bottoms[column] += height + FRAME.gap;
    return { ...group, x: column * (width + FRAME.gap), y, width, height, cell, columns };
  });
  const height = Math.max(...bottoms) - FRAME.gap;
  return {
    frames,
    height,
    waste: 1 - (sum(bottoms, Number) * width) / (room.width * (room.height + FRAME.gap)),
  };
}
