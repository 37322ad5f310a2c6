// Draw boxes that are too small for a name. A few paths are much faster than an element for each.

const TILE_REACH = 1.5;

/** Return a path for each style, in the layout's own coordinates. */
function tilePaths(members, boxes, styleOf) {
  const outline = ({ id }) => {
    const { x, y, width, height } = boxes.get(id);
    return `M${x} ${y}h${width}v${height}h${-width}z`;
  };
  return [...Map.groupBy(members, styleOf)].map(([style, alike]) =>
    svg("path", {
      class: ["tile", style],
      d: alike.map(outline).join(""),
      "data-count": alike.length,
    }),
  );
}

/** Return the id of the box at a point of the layout, or null. */
function tileAt(boxes, [x, y]) {
  const point = {
    x: x - TILE_REACH,
    y: y - TILE_REACH,
    width: 2 * TILE_REACH,
    height: 2 * TILE_REACH,
  };
  for (const [id, box] of boxes) if (overlaps(box, point)) return id;
  return null;
}
