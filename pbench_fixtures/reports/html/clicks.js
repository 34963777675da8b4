// Draws an item's reference and both models' clicks on its picture. The data is in clicks.py.
"use strict";

// They differ in shape as well as in colour.
const CLICK_STYLES = {
  reference: { name: "Reference", colour: "#00913f", dashes: "none" },
  before: { name: "Baseline", colour: "#0b5cff", dashes: "9 7" },
  now: { name: "This run", colour: "#e0007a", dashes: "none" },
};

// A ring for the baseline and a cross for this run. Both are open in the middle, where the click is.
function pointPath(who, [x, y]) {
  if (who === "before") return `M${x - 14} ${y}a14 14 0 1 0 28 0a14 14 0 1 0-28 0`;
  const arms = [[-1, -1], [-1, 1], [1, -1], [1, 1]];
  return arms.map(([across, down]) => `M${x + 5 * across} ${y + 5 * down}l${10 * across} ${10 * down}`).join("");
}

function clickShape(who, at) {
  const { colour, dashes } = CLICK_STYLES[who];
  const isBox = at.length === 4;
  const path = isBox ? outline(at) : pointPath(who, at);
  return { edge: whiteEdge(path), line: stroke(path, { colour, dashes: isBox ? dashes : "none" }) };
}

function withClicks(address, { size, marks }) {
  return withMarks(address, size, (scaled) => {
    const placed = marks.filter(([, at]) => at).map(([who, at]) => [who, scaled(at)]);
    const shapes = placed.map(([who, at]) => clickShape(who, at));
    return {
      // All edges go first, so that none hides another mark in the same place.
      shapes: [...shapes.map(({ edge }) => edge), ...shapes.map(({ line }) => line)],
      targets: placed.filter(([who]) => who === "reference").map(([, at]) => at),
    };
  });
}

function clickLegend({ size, marks }) {
  const legend = document.createElement("ul");
  legend.className = "clicks";
  for (const [who, at] of marks) {
    const { edge, line } = clickShape(who, at?.length === 4 ? SWATCH_BOX : [20, 20]);
    const outside = at?.some((value, index) => value < 0 || value > size[index % 2]);
    const place = at ? at.map(Math.round).join(", ") : "none in the reply";
    const entry = document.createElement("li");
    entry.append(swatch(edge + line), `${CLICK_STYLES[who].name}: ${place}${outside ? " (off the picture)" : ""}`);
    legend.append(entry);
  }
  return legend;
}
