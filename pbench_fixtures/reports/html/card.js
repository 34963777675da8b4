// One item as a card. Data reaches the page only as text nodes, never as markup.
"use strict";

const TAGS = {
  lost: "Lost",
  gained: "Gained",
  error: "Error",
  moved: "Moved",
  missed: "Missed",
  passed: "Passed",
  scored: "Scored",
  same: "Same words",
  answered: "Answered",
  unscored: "No reference",
  critical: "Critical",
  unstable: "Unstable",
  uncompared: "Not compared",
  undecided: "Undecided",
  truncated: "Truncated",
  refused: "Refused",
};

const byId = (id) => document.getElementById(id);
const pictures = JSON.parse(byId("picture-data").textContent);

function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

const number = (value) => value.toLocaleString("en");
const counted = (total, one, many = `${one}s`) => `${number(total)} ${total === 1 ? one : many}`;
const leftOut = (total, ...noun) => total && element("small", "left-out", `${counted(total, ...noun)} left out; see results.jsonl`);
const points = (score) => (100 * score).toFixed(1).replace(/\.0$/, "");

function mark(passed) {
  if (passed === null) return element("span", "mark undecided", "undecided");
  return element("span", `mark ${passed ? "pass" : "fail"}`, passed ? "pass" : "fail");
}

const pictureAddress = (place) => `data:image/jpeg;base64,${pictures[place]}`;

function picture(place, index, { clicks, boxes }) {
  if (!pictures[place]) return null;
  const image = new Image();
  image.alt = `Picture ${index + 1} of this item`;
  const button = element("button", "", image);
  button.type = "button";
  button.title = "Enlarge";
  const address = pictureAddress(place);
  image.src = boxes ? withBoxes(address, boxes) : clicks ? withClicks(address, clicks) : address;
  if (boxes || clicks) button.dataset.unmarked = place;
  // A video is a strip of frames, which needs the item's whole width.
  else image.onload = () => button.classList.toggle("strip", image.naturalWidth > Math.max(512, 1.8 * image.naturalHeight));
  button.dataset.picture = index + 1;
  return button;
}

// The item's pictures with these indices. Clicks and boxes are on its last one.
function media({ pictures: places = [], clicks, boxes }, indices) {
  const last = places.length - 1;
  const shown = indices.map((index) => picture(places[index], index, index === last ? { clicks, boxes } : {})).filter(Boolean);
  const absent = indices.length - shown.length;
  const caption = `${absent === 1 ? "Picture" : `${absent} pictures`} not embedded`;
  const legend = indices.includes(last) && (boxes ? boxLegend(boxes) : clicks && clickLegend(clicks));
  return element("div", "media", shown, absent && element("small", "", caption), legend);
}

function text(className, content) {
  const block = element("div", `text ${className}`, content);
  block.dir = "auto";
  // It may scroll, and the keyboard has to reach it then.
  if (content.length > 400 || content.split("\n").length > 10) block.tabIndex = 0;
  return block;
}

function choices({ choices, answers = [] }) {
  const options = choices.map((choice, index) => {
    const right = answers.includes(String.fromCharCode(65 + index));
    return element("li", right ? "right" : "", choice);
  });
  return element("ol", "choices", options);
}

const referencePage = (content) => element("details", "page", element("summary", "", "The reference page"), text("", content));

function checks(item) {
  const cell = (name, ...children) => element(name, "", ...children);
  const titles = ["Rubric", item.before && "Baseline", "This run"].filter(Boolean);
  const rows = item.checks.flatMap(([hard, rubric, now, before, reason, judged, calls], place) => {
    const numbered = typeof calls === "number";
    const row = element(
      "tr",
      before === 1 && !now ? "fell" : "",
      cell(
        "td",
        element("small", "kind", hard ? "Must-Right" : "Easy-Wrong"),
        rubric,
        (numbered || judged) && element("small", "reason", `Checked: ${numbered ? `reply ${calls}` : judged}`),
        reason && element("small", "reason", reason),
      ),
      item.before && cell("td", before !== null && mark(before)),
      cell("td", mark(now)),
    );
    // One call has a check for each of its arguments, and is shown after the last of them.
    if (!calls || numbered || JSON.stringify(calls) === JSON.stringify(item.checks[place + 1]?.[6])) return row;
    const both = Object.assign(cell("td", checkedReplies(calls)), { colSpan: titles.length });
    return [row, element("tr", "checked", both)];
  });
  return element(
    "table",
    "checks",
    item.checksLeftOut && cell("caption", `${number(item.checksLeftOut)} more in results.jsonl`),
    cell("thead", cell("tr", titles.map((title) => cell("th", title)))),
    cell("tbody", rows),
  );
}

function pairs(className, entries) {
  const shown = entries.map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value)),
  );
  return element("dl", className, shown);
}

function verdicts(item) {
  if (!item.answers || item.checks.length > 1) return checks(item);
  // A short answer's only rubric is its reference, which is shown already.
  const [[, , now, , reason]] = item.checks;
  return element("p", "single", mark(now), reason && element("span", "quiet", reason));
}

const link = (label, href) => Object.assign(element("a", "", label), { href });

function card(item, address, cleanAddress) {
  const [outcome, ...others] = item.tags;
  const flags = others.filter((tag) => tag !== "missed" && tag !== "passed");
  const article = element(
    "article",
    outcome,
    element(
      "header",
      "",
      element("span", `badge ${outcome}`, TAGS[outcome]),
      element("h3", "", link(item.id, address)),
      element("span", "quiet", item.place),
      flags.map((tag) => element("span", `badge ${tag}`, TAGS[tag])),
      cleanAddress && element("small", "", link("See it unperturbed", cleanAddress)),
    ),
    item.conversation ? conversation(item) : item.pictures && media(item, [...item.pictures.keys()]),
    element(
      "div",
      "body",
      item.question && text("question", item.question),
      item.choices && choices(item),
      item.answers && pairs("reference", [["Reference", item.answers.join(" or ")]]),
      item.pages?.map(referencePage),
      firstReplies(item),
      item.drift && drift(item.drift),
      laterReplies(item),
      item.checks && verdicts(item),
      item.measures && pairs("tags", item.measures),
      item.slices && pairs("tags", item.slices),
    ),
  );
  article.tabIndex = -1;
  return article;
}
