// Draws an item's reference and both models' clicks on its picture. The data is in clicks.py.
"use strict";

// They differ in shape as well as in colour, and a white edge keeps them visible on any picture.
const CLICK_STYLES = {
  reference: { name: "Reference", colour: "#00913f", dashes: "none" },
  before: { name: "Baseline", colour: "#0b5cff", dashes: "9 7" },
  now: { name: "This run", colour: "#e0007a", dashes: "none" },
};
const CLICK_SIDE = 512;

function clickShape(who, [x, y, right, bottom]) {
  const outline =
    right !== undefined
      ? `<path d="M${x} ${y}H${right}V${bottom}H${x}Z"`
      : who === "before"
        ? `<circle cx="${x}" cy="${y}" r="14"`
        : `<path d="M${x - 11} ${y - 11}l22 22m0-22l-22 22"`;
  const { colour, dashes } = CLICK_STYLES[who];
  return (
    `${outline} fill="none" stroke="#fff" stroke-width="5.5"/>` +
    `${outline} fill="none" stroke="${colour}" stroke-width="3.5" stroke-dasharray="${right === undefined ? "none" : dashes}"/>`
  );
}

function svgAddress(width, height, content) {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">${content}</svg>`;
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

// One image that holds the picture and its marks, so that they stay together when it is enlarged.
function withMarks(address, size, shapes) {
  const scale = CLICK_SIDE / Math.max(...size);
  const [width, height] = size.map((side) => side * scale);
  const inside = (value, index) => Math.max(0, Math.min(value, size[index % 2])) * scale;
  const image = `<image href="${address}" width="${width}" height="${height}" preserveAspectRatio="none"/>`;
  return svgAddress(width, height, image + shapes(inside, width, height).join(""));
}

function withClicks(address, { size, marks }) {
  return withMarks(address, size, (inside) => marks.filter(([, at]) => at).map(([who, at]) => clickShape(who, at.map(inside))));
}

function clickLegend({ size, marks }) {
  const legend = document.createElement("ul");
  legend.className = "clicks";
  for (const [who, at] of marks) {
    const swatch = Object.assign(new Image(), { alt: "" });
    swatch.src = svgAddress(40, 40, clickShape(who, at?.length === 4 ? [5, 9, 35, 31] : [20, 20]));
    const outside = at?.some((value, index) => value < 0 || value > size[index % 2]);
    const place = at ? at.map(Math.round).join(", ") : "none in the reply";
    const entry = document.createElement("li");
    entry.append(swatch, `${CLICK_STYLES[who].name}: ${place}${outside ? " (off the picture)" : ""}`);
    legend.append(entry);
  }
  return legend;
}
