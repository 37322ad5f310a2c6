// Draw arrows, and place labels where they cover nothing else.

const HEAD = { length: 7, width: 3.4 };
const MAX_LABEL_LENGTH = 28;

const scaled = (box, scale) => ({
  x: box.x * scale,
  y: box.y * scale,
  width: box.width * scale,
  height: box.height * scale,
});
const overlaps = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const centreOf = (box) => [box.x + box.width / 2, box.y + box.height / 2];
const between = (a, b, share) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];

/** Write a point for a path. Long fractions are slow to write and to parse. */
const pathPoint = (point) => `${Math.round(point[0] * 10) / 10} ${Math.round(point[1] * 10) / 10}`;

/** Return cubic curves, of four points each, through the points of a layered path. */
function curvesThrough(points, isAcross) {
  return points.slice(1).map((end, index) => {
    const start = points[index];
    const [x, y] = between(start, end, 0.5);
    return isAcross
      ? [start, [x, start[1]], [x, end[1]], end]
      : [start, [start[0], y], [end[0], y], end];
  });
}

/** Return a slightly bent curve from the edge of one box to the edge of another. */
function curvesBetween(from, to) {
  const [a, b] = [centreOf(from), centreOf(to)];
  const [x, y] = between(a, b, 0.5);
  const bend = [x + (b[1] - a[1]) * 0.12, y - (b[0] - a[0]) * 0.12];
  const edge = (box, centre) => {
    const shares = [
      box.width / Math.abs(bend[0] - centre[0]),
      box.height / Math.abs(bend[1] - centre[1]),
    ];
    return between(centre, bend, Math.min(1, Math.min(...shares) / 2));
  };
  const [start, end] = [edge(from, a), edge(to, b)];
  return [[start, between(start, bend, 2 / 3), between(end, bend, 2 / 3), end]];
}

function pointOn([a, b, c, d], share) {
  const [ab, bc, cd] = [between(a, b, share), between(b, c, share), between(c, d, share)];
  return between(between(ab, bc, share), between(bc, cd, share), share);
}

function arrowhead(tip, behind) {
  const angle = Math.atan2(tip[1] - behind[1], tip[0] - behind[0]);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const corner = (side) => [
    tip[0] - HEAD.length * cos + side * sin,
    tip[1] - HEAD.length * sin - side * cos,
  ];
  const points = [tip, corner(HEAD.width), corner(-HEAD.width)];
  return svg("path", { class: "head", d: `M${points.map(pathPoint).join("L")}z` });
}

function arrow(curves, styles, attributes = {}) {
  const [first, last] = [curves[0], curves.at(-1)];
  const points = curves.flatMap((curve) => curve.slice(1));
  return svg(
    "g",
    { class: ["line", styles], ...attributes },
    svg("path", { d: `M${pathPoint(first[0])}C${points.map(pathPoint).join(" ")}` }),
    arrowhead(last[3], pointOn(last, 0.88)),
    styles.includes("mutual") && arrowhead(first[0], pointOn(first, 0.12)),
  );
}

/** Return a label at the first of some points that is free, and add it to what is `taken`. */
function placeLabel(text, points, taken, style) {
  const letters = [...text];
  const shown =
    letters.length > MAX_LABEL_LENGTH
      ? `${letters.slice(0, MAX_LABEL_LENGTH / 2 - 1).join("")}…${letters.slice(-MAX_LABEL_LENGTH / 2).join("")}`
      : text;
  const [width, height] = [textWidth(shown, "400 11px") + (style ? 16 : 8), 17];
  for (const [left, top] of points) {
    const box = { x: left - width / 2, y: top - height / 2, width, height };
    if (taken.some((other) => overlaps(box, other))) continue;
    taken.push(box);
    return html(
      "div",
      { class: ["label", style], style: { left: `${left}px`, top: `${top}px` } },
      shown,
    );
  }
  return null;
}
