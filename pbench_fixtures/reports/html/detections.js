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
const WHITE_EDGE = { colour: "#fff", dashes: "none", width: 5 };

function boxShape({ colour, dashes, width = 3 }, [x, y, right, bottom]) {
  return `<path d="M${x} ${y}H${right}V${bottom}H${x}Z" fill="none" stroke="${colour}" stroke-width="${width}" stroke-dasharray="${dashes}"/>`;
}

// A missed box is named below and a false one above, since a wrong label gives both in one place.
function boxLabel(kind, label, [x, y, , bottom], width, height) {
  const text = label.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`).replace(/[\ufffe\uffff]/g, "");
  const left = Math.max(2, Math.min(x, width - 9 * label.length));
  const line = kind === "missed" ? Math.min(bottom + 18, height - 5) : Math.max(y - 6, 15);
  return `<text x="${left}" y="${line}" font-family="sans-serif" font-size="16" fill="${BOX_STYLES[kind].colour}" stroke="#fff" stroke-width="4" paint-order="stroke">${text}</text>`;
}

function withBoxes(address, { size, boxes }) {
  return withMarks(address, size, (inside, width, height) => {
    const wrong = boxes.filter(([kind]) => kind === "missed" || kind === "false");
    const named = wrong.length > MOST_BOX_LABELS ? [] : wrong;
    return [
      // All edges go first, so that none hides another box in the same place.
      ...boxes.map(([, , at]) => boxShape(WHITE_EDGE, at.map(inside))),
      ...boxes.map(([kind, , at]) => boxShape(BOX_STYLES[kind], at.map(inside))).reverse(),
      ...named.map(([kind, label, at]) => boxLabel(kind, label, at.map(inside), width, height)),
    ];
  });
}

function boxLegend({ counts = {}, before, undrawn }) {
  const rows = Object.entries(BOX_STYLES)
    .filter(([kind]) => counts[kind] || kind !== "ignored")
    .map(([kind, { name }]) => {
      const swatch = Object.assign(new Image(), { alt: "" });
      swatch.src = svgAddress(40, 40, boxShape(BOX_STYLES[kind], [5, 9, 35, 31]));
      const then = before ? ` (baseline: ${before[kind] ?? 0})` : "";
      return element("li", "", swatch, `${name}: ${counts[kind] || "none"}${then}`);
    });
  return element("ul", "clicks", rows, undrawn && element("li", "", `${number(undrawn)} more not drawn`));
}
