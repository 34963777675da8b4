// Draws an item's found, missed and false boxes on its picture. The data is in detections.py.
"use strict";

// They differ in their dashes as well as in colour.
const BOX_STYLES = {
  found: { name: "Found", colour: "#00913f", dashes: "none" },
  missed: { name: "Missed", colour: "#0b5cff", dashes: "9 6" },
  false: { name: "False", colour: "#e0007a", dashes: "3 3" },
  ignored: { name: "In a crowd", colour: "#666666", dashes: "none" },
};
// More labels than this would hide the picture.
const MOST_BOX_LABELS = 20;
const LETTER = { width: 9, height: 18, descent: 5 };

const overlap = (one, other) => one[0] < other[2] && other[0] < one[2] && one[1] < other[3] && other[1] < one[3];

// The box of a label that covers nothing in `taken`, if there is one.
// A missed box is named below and a false one above, since a wrong label gives both in one place.
function labelPlace(kind, label, box, taken, [width, height]) {
  const [x, y, right, bottom] = grown(box, isSmall(box) ? 7 : 3);
  const length = LETTER.width * label.length;
  const [above, below] = [[x, y - LETTER.height], [x, bottom]];
  const middle = (y + bottom - LETTER.height) / 2;
  const corners = [...(kind === "missed" ? [below, above] : [above, below]), [right, middle], [x - length, middle]];
  return corners
    .map(([left, top]) => [Math.max(2, Math.min(left, width - length)), Math.max(0, Math.min(top, height - LETTER.height))])
    .map(([left, top]) => [left, top, left + length, top + LETTER.height])
    .find((place) => !taken.some((other) => overlap(place, other)));
}

function boxLabel(kind, label, [left, , , bottom]) {
  const text = label.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`).replace(/[\ufffe\uffff]/g, "");
  return `<text x="${left}" y="${bottom - LETTER.descent}" font-family="sans-serif" font-size="16" fill="${BOX_STYLES[kind].colour}" stroke="#fff" stroke-width="4" paint-order="stroke">${text}</text>`;
}

// A label that has no free place is left to the legend.
function boxLabels(boxes, size) {
  const wrong = boxes.filter(([kind]) => kind === "missed" || kind === "false");
  if (wrong.length > MOST_BOX_LABELS) return [];
  const taken = boxes.filter(([, , at]) => isSmall(at)).map(([, , at]) => grown(at, 6));
  return wrong.flatMap(([kind, label, at]) => {
    const place = labelPlace(kind, label, at, taken, size);
    if (!place) return [];
    taken.push(place);
    return boxLabel(kind, label, place);
  });
}

function withBoxes(address, { size, boxes }) {
  return withMarks(address, size, (scaled, width, height) => {
    const placed = boxes.map(([kind, label, at]) => [kind, label, scaled(at)]);
    return {
      shapes: [
        // All edges go first, so that none hides another box in the same place.
        ...placed.map(([, , at]) => whiteEdge(outline(at))),
        ...placed.map(([kind, , at]) => stroke(outline(at), BOX_STYLES[kind])).reverse(),
        ...boxLabels(placed, [width, height]),
      ],
      targets: placed.map(([, , at]) => at),
    };
  });
}

function boxLegend({ counts = {}, before, undrawn }) {
  const rows = Object.entries(BOX_STYLES)
    .filter(([kind]) => counts[kind] || kind !== "ignored")
    .map(([kind, { name }]) => {
      const shape = whiteEdge(boxPath(SWATCH_BOX)) + stroke(boxPath(SWATCH_BOX), BOX_STYLES[kind]);
      const then = before ? ` (baseline: ${before[kind] ?? 0})` : "";
      return element("li", "", swatch(shape), `${name}: ${counts[kind] || "none"}${then}`);
    });
  return element("ul", "clicks", rows, undrawn && element("li", "", `${number(undrawn)} more not drawn`));
}
