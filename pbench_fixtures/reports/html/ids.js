// Tells which item a search names, in any form in which pbench or pytest prints its id.
"use strict";

// As core/text.py's one_line has it.
const oneLine = (written) => written.trim().replace(/\s+/g, " ");

function namesOf({ suite, category, id }) {
  return [`${suite}/${category}/${id}`, `${suite}/${id}`, `${category}/${id}`, id].map(oneLine);
}

// pytest spells out what is not printable ASCII, and doubles a backslash.
function withoutPytestEscapes(written) {
  return written.replace(/\\(x[\da-f]{2}|u[\da-f]{4}|U00(?:0[\da-f]|10)[\da-f]{4}|[\\nrt])/g, (_, code) => {
    if (code.length > 1) return String.fromCodePoint(parseInt(code.slice(1), 16));
    return code === "\\" ? code : " ";
  });
}

function withoutMarkdownEscapes(written) {
  const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
  return written.replaceAll("<!-- -->", "").replace(/\\(\W|_)/g, "$1").replace(/&(lt|gt|amp);/g, (entity) => entities[entity]);
}

// A suite's item is in the brackets of its test. A Python test is its own name, class and brackets.
function idsInTestId(written) {
  const [, path, parameters = ""] = written.match(/^([^[]*)(?:\[(.*)\])?$/) ?? [];
  if (path === undefined) return [];
  const own = parameters.replace(/(^|-)repeat\d+$/, "");
  const parts = path.split("::");
  const name = (parts.length > 1 ? parts.slice(1).slice(-2) : parts).join(".");
  return [withoutPytestEscapes(own), own ? `${name}[${own}]` : name];
}

// The ids that a search may mean, the most literal first.
function readings(search) {
  const bare = search.trim().replace(/[.,:;]$/, "");
  const unrepeated = withoutPytestEscapes(bare.replace(/-repeat\d+$/, ""));
  return [search, bare, withoutMarkdownEscapes(search), unrepeated, ...idsInTestId(bare)].map(oneLine).filter(Boolean);
}

// The items that a search names. A long id is printed with "..." for its end, and so is kept with " […]".
function namedBy(search, candidates) {
  const ids = readings(search);
  const start = ids.at(0)?.endsWith("...") && withoutMarkdownEscapes(ids[0]).slice(0, -3);
  const tests = [
    ...ids.map((id) => (name) => name === id),
    ...ids.map((id) => id.toLowerCase()).map((id) => (name) => name.toLowerCase() === id),
    (name) => start && name.startsWith(start),
    (name) => name.endsWith(" […]") && ids.some((id) => id.startsWith(name.slice(0, -4))),
  ];
  for (const test of tests) {
    const named = candidates.filter((item) => item.names.some(test));
    if (named.length) return named;
  }
  return [];
}
