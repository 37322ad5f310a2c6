// Lay out a graph in layers, with each arrow running from an earlier layer to a later one.
//
// "Depth" is the direction of the arrows, and "breadth" runs along a layer. The layout is made for
// the space on screen, so that its text needs no scaling.

const SWEEPS = 12;
const MAX_ROUTED_LINES = 60;
const CAPTION_HEIGHT = 34;

/** Return boxes and line paths that fit in `room`, or null if there is no such layout. */
function layOutLayers(members, lines, room, { isAcross, size, minGap, spacing, caption }) {
  const ends = new Set(lines.flatMap((line) => [line.from, line.to]));
  const loose = layOutLoose(
    members.filter((node) => !ends.has(node)),
    room,
    size,
    ends.size && caption,
  );
  const height = room.height - loose.height;
  const [maxDepth, maxBreadth] = isAcross ? [room.width, height] : [height, room.width];
  const slots = new Map();
  for (const node of members.filter((node) => ends.has(node))) {
    const { width, height } = size(node);
    const [depth, breadth] = isAcross ? [width, height] : [height, width];
    slots.set(node, { node, depth, breadth, before: [], after: [] });
  }
  const layers = assignLayers(slots, lines, maxBreadth, spacing);
  const depths = layers.map((layer) => largest(layer, (slot) => slot.depth));
  const spare = maxDepth - sum(depths, Number);
  const gap = Math.min(spare / Math.max(layers.length - 1, 1), isAcross ? 130 : 76);
  if (height < 0 || (layers.length && gap < minGap)) return null;
  const chains = lines.map((line) =>
    chainOf(line, slots, layers, lines.length <= MAX_ROUTED_LINES),
  );
  const needed = largest(layers, (layer) => sum(layer, (slot) => slot.breadth + spacing) - spacing);
  if (needed > maxBreadth) return null;

  const stretch = Math.min(maxBreadth / (needed || 1), 1.6);
  orderLayers(layers);
  spreadLayers(layers, spacing, stretch, maxBreadth);
  let start = 0;
  layers.forEach((layer, index) => {
    for (const slot of layer) Object.assign(slot, { start, depth: depths[index] });
    start += depths[index] + gap;
  });
  const point = (depth, breadth) => (isAcross ? [depth, breadth] : [breadth, depth]);
  const boxes = new Map();
  for (const slot of slots.values()) {
    const [x, y] = point(slot.start, slot.middle - slot.breadth / 2);
    const [width, height] = point(slot.depth, slot.breadth);
    boxes.set(slot.node.id, { x, y, width, height });
  }
  const paths = new Map(
    pathsOf(chains).map((path, i) => [lines[i].pair, path.map((p) => point(...p))]),
  );
  return { boxes, paths, isAcross, frames: loose.placeBelow(boxes, paths) };
}

/** Put each slot in the first layer that is after its sources and has space. */
function assignLayers(slots, lines, maxBreadth, spacing) {
  const targets = new Map([...slots.values()].map((slot) => [slot, []]));
  for (const line of lines) targets.get(slots.get(line.from)).push(slots.get(line.to));
  const [sorted, seen] = [[], new Set()];
  function visit(slot) {
    if (seen.has(slot)) return;
    seen.add(slot);
    targets.get(slot).forEach(visit);
    sorted.unshift(slot);
  }
  [...slots.values()].reverse().forEach(visit);
  // A line that points backwards in this order closes a cycle, and is treated as reversed.
  const [sources, sinks] = [cached(() => []), cached(() => [])];
  for (const [slot, ends] of targets) {
    for (const end of ends) {
      const isForwards = sorted.indexOf(slot) < sorted.indexOf(end);
      sinks(isForwards ? slot : end).push(isForwards ? end : slot);
      sources(isForwards ? end : slot).push(isForwards ? slot : end);
    }
  }
  // The start of the longest chain goes first, so that a full layer delays only short chains.
  for (const slot of sorted.toReversed())
    slot.chain = 1 + largest(sinks(slot), (next) => next.chain);
  const used = [];
  const hasSpace = (rank, slot) => !used[rank] || used[rank] + slot.breadth <= 0.92 * maxBreadth;
  function put(slot, rank) {
    slot.rank = rank;
    used[rank] = (used[rank] ?? 0) + slot.breadth + spacing;
  }
  const byChain = sorted.toSorted((a, b) => b.chain - a.chain);
  for (const slot of byChain) {
    let rank = largest(sources(slot), (source) => source.rank + 1);
    while (!hasSpace(rank, slot)) rank++;
    put(slot, rank);
  }
  for (const slot of byChain.toReversed()) {
    if (sinks(slot).length <= sources(slot).length) continue;
    let rank = Math.min(...sinks(slot).map((sink) => sink.rank)) - 1;
    used[slot.rank] -= slot.breadth + spacing;
    while (rank > slot.rank && !hasSpace(rank, slot)) rank--;
    put(slot, rank);
  }
  const layers = used.map((_, rank) => sorted.filter((slot) => slot.rank === rank));
  return layers
    .filter((layer) => layer.length)
    .map((layer, rank) => layer.map((slot) => Object.assign(slot, { rank })));
}

/** Return the slots that a line passes. If it `isRouted`, it gets one in each layer on its way. */
function chainOf(line, slots, layers, isRouted) {
  const [first, last] = [slots.get(line.from), slots.get(line.to)].sort((a, b) => a.rank - b.rank);
  const chain = [first];
  for (let rank = first.rank + 1; isRouted && rank < last.rank; rank++) {
    chain.push({ depth: 0, breadth: 0, before: [], after: [] });
    layers[rank].push(chain.at(-1));
  }
  chain.push(last);
  chain
    .slice(1)
    .forEach((slot, index) => (slot.before.push(chain[index]), chain[index].after.push(slot)));
  return Object.assign(chain, { isReversed: first.node !== line.from });
}

const meanMiddle = (slots, fallback) =>
  slots.length ? sum(slots, (slot) => slot.middle) / slots.length : fallback;

/** Reduce crossings by sorting each layer by the mean position of its neighbours. */
function orderLayers(layers) {
  const number = (layer) =>
    layer.forEach((slot, index) => (slot.middle = (index + 0.5) / layer.length));
  layers.forEach(number);
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      for (const slot of layer)
        slot.wanted = meanMiddle(sweep % 2 ? slot.after : slot.before, slot.middle);
      number(layer.sort((a, b) => a.wanted - b.wanted));
    }
  }
}

/** Move each slot towards its neighbours. Slots that would overlap move as one block. */
function spreadLayers(layers, spacing, stretch, maxBreadth) {
  for (const slot of layers.flat()) {
    slot.middle = maxBreadth / 2;
    slot.extent = slot.breadth * Math.min(stretch, slot.breadth > 60 ? 1.1 : 2) + spacing * stretch;
    slot.neighbours = slot.before.concat(slot.after);
  }
  const margin = (spacing * stretch) / 2;
  const blockOf = (count, size, total) => ({
    count,
    size,
    total,
    start: clamp(total / count, -margin, maxBreadth + margin - size),
  });
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      const blocks = [];
      for (const slot of layer) {
        const wanted = meanMiddle(slot.neighbours, slot.middle);
        let block = blockOf(1, slot.extent, wanted - slot.extent / 2);
        while (blocks.length && blocks.at(-1).start + blocks.at(-1).size > block.start) {
          const last = blocks.pop();
          const total = last.total + block.total - last.size * block.count;
          block = blockOf(last.count + block.count, last.size + block.size, total);
        }
        blocks.push(block);
      }
      let next = 0;
      for (let { start, count } of blocks) {
        for (const slot of layer.slice(next, (next += count)))
          slot.middle = (start += slot.extent) - slot.extent / 2;
      }
    }
  }
}

/** Return each chain's points. The lines at one side of a box are spread along it. */
function pathsOf(chains) {
  const chainsAt = cached((side) => {
    const other = (each) => (side === 0 ? each[1] : each.at(-2)).middle;
    const sorted = chains.toSorted((a, b) => other(a) - other(b));
    return Map.groupBy(sorted, (each) => each.at(side));
  });
  function port(slot, side, chain) {
    const shared = chainsAt(side).get(slot);
    const step = Math.min(12, (0.6 * slot.breadth) / shared.length);
    return slot.middle + (shared.indexOf(chain) - (shared.length - 1) / 2) * step;
  }
  return chains.map((chain) => {
    const [first, last] = [chain[0], chain.at(-1)];
    const passed = chain.slice(1, -1).flatMap((slot) => [
      [slot.start, slot.middle],
      [slot.start + slot.depth, slot.middle],
    ]);
    const path = [
      [first.start + first.depth, port(first, 0, chain)],
      ...passed,
      [last.start, port(last, -1, chain)],
    ];
    return chain.isReversed ? path.reverse() : path;
  });
}

/** Lay out the nodes that have no lines in rows, to go under the layers. */
function layOutLoose(members, room, size, caption) {
  if (!members.length) return { height: 0, placeBelow: () => [] };
  const gap = 10;
  const cell = {
    width: largest(members, (node) => size(node).width),
    height: size(members[0]).height,
  };
  const count = clamp(Math.floor((room.width + gap) / (cell.width + gap)), 1, members.length);
  const [above, top] = caption ? [cell.height / 2 + 8, CAPTION_HEIGHT] : [0, 0];
  const width = count * (cell.width + gap) - gap;
  const height = top + Math.ceil(members.length / count) * (cell.height + gap) - gap;
  function placeBelow(boxes, paths) {
    const points = [...paths.values()].flat().map(([x, y]) => ({ x, y, width: 0, height: 0 }));
    const layers = boundsOf([...boxes.values(), ...points]);
    const [middle, y] = [layers.x + layers.width / 2, layers.y + layers.height + above];
    members.forEach((node, index) => {
      const x = middle - width / 2 + (index % count) * (cell.width + gap);
      boxes.set(node.id, {
        x,
        y: y + top + Math.floor(index / count) * (cell.height + gap),
        ...cell,
      });
    });
    const wide = Math.max(width, layers.width, 160);
    return caption
      ? [{ title: caption, isCaption: true, x: middle - wide / 2, y, width: wide, height }]
      : [];
  }
  return { height: above + height, placeBelow };
}

function boundsOf(boxes) {
  if (!boxes.length) return { x: 0, y: 0, width: 0, height: 0 };
  const least = (value) => boxes.reduce((low, box) => Math.min(low, value(box)), Infinity);
  const [x, y] = [least((box) => box.x), least((box) => box.y)];
  return {
    x,
    y,
    width: largest(boxes, (b) => b.x + b.width - x),
    height: largest(boxes, (b) => b.y + b.height - y),
  };
}
