// A picture with marks on it, as one SVG image, so that they stay together when it is enlarged.
"use strict";

// Marks are measured on a picture whose longer side is this long.
const MARKED_SIDE = 512;
// A box that is lower or narrower than this is small: no mark is drawn inside it.
const SMALL_SIDE = 16;

function svgAddress(width, height, content, zoom = 1) {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width * zoom}" height="${height * zoom}" viewBox="0 0 ${width} ${height}">${content}</svg>`;
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

const isSmall = ([x, y, right, bottom]) => Math.min(right - x, bottom - y) < SMALL_SIDE;
const grown = ([x, y, right, bottom], by) => [x - by, y - by, right + by, bottom + by];
const boxPath = ([x, y, right, bottom]) => `M${x} ${y}H${right}V${bottom}H${x}Z`;

function stroke(path, { colour, width = 3, dashes = "none" }) {
  return `<path d="${path}" fill="none" stroke="${colour}" stroke-width="${width}" stroke-dasharray="${dashes}"/>`;
}

// It keeps a mark visible on any picture.
const whiteEdge = (path) => stroke(path, { colour: "#fff", width: 5 });

// A small box's line goes around it. A large one may reach the picture's edge, and has no room for that.
const outline = (box) => boxPath(isSmall(box) ? grown(box, 4) : box);

// `draw` gets a function from the item's pixels to the marks' units, and the size in those.
// It returns the shapes, and the boxes of the things that the reader is to look at.
function withMarks(address, size, draw) {
  const scale = MARKED_SIDE / Math.max(...size);
  const [width, height] = size.map((side) => side * scale);
  const scaled = (place) => place.map((value, index) => Math.max(0, Math.min(value, size[index % 2])) * scale);
  const { shapes, targets } = draw(scaled, width, height);
  const holes = targets.filter(isSmall).map((box) => `<path d="${boxPath(grown(box, 1))}"/>`);
  const content = [
    `<image href="${address}" width="${width}" height="${height}" preserveAspectRatio="none"/>`,
    `<mask id="holes" maskUnits="userSpaceOnUse"><rect width="100%" height="100%" fill="#fff"/>${holes.join("")}</mask>`,
    `<g mask="url(#holes)">${shapes.join("")}</g>`,
  ];
  return svgAddress(width, height, content.join(""), 2);
}

function swatch(shape) {
  return Object.assign(new Image(), { alt: "", src: svgAddress(40, 40, shape) });
}

const SWATCH_BOX = [5, 9, 35, 31];
