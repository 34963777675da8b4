// Lists the items a page at a time. The view lives in the address, so that a copied link, Back and
// a reload all show it again: #outcome=lost&suite=shop&category=ocr&search=total&item=shop/q7
"use strict";

const PAGE = 30;
const GROUP = ["suite", "category", "slice"];
const FILTERS = ["outcome", ...GROUP, "search"];
const SEARCHED = ["names", "question", "conversation", "choices", "pages", "now", "before", "error", "checks", "measures", "slices"];

const { items, prompts } = JSON.parse(byId("item-data").textContent);
const [outcomes, group, search, list, earlier, more, zoom, marks] = [
  "outcomes", "group", "search", "list", "earlier", "more", "zoom", "marks",
].map(byId);
const groups = [...group.options].map((option) => parse(option.value));

let view = {};
let matches = [];
let first = 0; // The place in `matches` of the first card.
let typing = false;

// A plain #name is a section of the page. A + is itself, as in the name of a perturbed suite.
function parse(hash) {
  const text = hash.replace(/^#/, "");
  return text.includes("=") ? Object.fromEntries(new URLSearchParams(text.replaceAll("+", "%2B"))) : text ? { at: text } : {};
}

function address(fields) {
  const filled = Object.entries(fields).filter(([, value]) => value);
  return `#${new URLSearchParams(filled)}`.replaceAll("%2F", "/").replaceAll("+", "%20");
}

const only = (names, fields) => Object.fromEntries(names.map((name) => [name, fields[name]]));
const agree = (names, one, other) => names.every((name) => (one[name] ?? "") === (other[name] ?? ""));
const filters = () => only(FILTERS, view);
const openCard = () => list.querySelector("[aria-current]");

// The list

function textsIn(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).flatMap(textsIn) : [];
}

function searchable(item) {
  return (item.searchable ??= textsIn(only(SEARCHED, item)).join("\n").toLowerCase());
}

const searchWords = () => (view.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);

// Unfolds what a search found, unless the card shows it already.
function unfoldFound(article) {
  const has = (node, word) => node.textContent.toLowerCase().includes(word);
  for (const word of searchWords()) {
    const unfolded = article.cloneNode(true);
    for (const hidden of unfolded.querySelectorAll("details:not([open]) > :not(summary)")) hidden.remove();
    if (has(unfolded, word)) continue;
    for (const details of article.querySelectorAll("details")) details.open ||= has(details, word);
  }
}

function filter() {
  const words = searchWords();
  const chosen = groups.findIndex((each) => agree(GROUP, each, view));
  const inGroup = items.filter((item) => !chosen || item.groups.includes(chosen));
  const named = words.length ? namedBy(view.search, inGroup) : [];
  const withWords = inGroup.filter((item) => words.every((word) => searchable(item).includes(word)));
  const found = [...new Set([...named, ...withWords])];
  const tagged = (tag) => (tag ? found.filter((item) => item.tags.includes(tag)) : found);
  for (const input of outcomes.elements) {
    input.checked = input.value === (view.outcome ?? "");
    input.parentElement.lastChild.textContent = number(tagged(input.value).length);
  }
  group.selectedIndex = chosen;
  search.value = view.search ?? "";
  matches = tagged(view.outcome);
}

function cards(from, to) {
  return matches.slice(from, to).map((item) => {
    const made = card(item, address({ ...filters(), item: item.key }), item.clean && address({ item: `${item.clean}/${item.id}` }));
    made.dataset.key = item.key;
    unfoldFound(made);
    return made;
  });
}

function showCount() {
  const shown = list.childElementCount;
  earlier.hidden = !first;
  more.hidden = first + shown >= matches.length;
  const part = first ? `${number(first + 1)} to ${number(first + shown)}` : number(shown);
  byId("status").textContent = shown ? `Showing ${part} of ${number(matches.length)}` : "No item matches.";
}

function showMore() {
  const shown = list.childElementCount;
  list.append(...cards(first + shown, first + shown + PAGE));
  showCount();
  return list.children[shown];
}

function showEarlier() {
  const added = cards(Math.max(0, first - PAGE), first);
  first -= added.length;
  list.prepend(...added);
  showCount();
  return added.at(-1);
}

// The view

// `range` is the cards that were listed when the reader was last here.
function show(next, range) {
  const filtered = !matches.length || !agree(FILTERS, view, next);
  view = next;
  if (filtered) filter();
  const place = matches.findIndex((item) => item.key === view.item);
  const listed = place >= first && place < first + list.childElementCount;
  const moved = range && (range.first !== first || range.count !== list.childElementCount);
  if (filtered || moved || (place >= 0 && !listed)) {
    first = range?.first ?? Math.max(0, place - (place % PAGE));
    list.replaceChildren(...cards(first, first + (range?.count || PAGE)));
    showCount();
  }
  openCard()?.removeAttribute("aria-current");
  list.children[place - first]?.setAttribute("aria-current", "true");
  byId("absent").hidden = !view.item || place >= 0;
  const image = [...(openCard()?.querySelectorAll("[data-picture]") ?? [])].find((each) => each.dataset.picture === view.picture);
  if (image) enlarge(image);
  else zoom.close();
}

function enlarge(button) {
  const image = button.firstChild.cloneNode();
  const { unmarked } = button.dataset;
  zoom.querySelector("img")?.remove();
  zoom.append(image);
  marks.hidden = !unmarked;
  marks.textContent = "Hide the marks";
  marks.onclick = (event) => {
    event.stopPropagation(); // Any other click closes the picture.
    const hide = image.src === button.firstChild.src;
    image.width = image.width; // The picture alone may be smaller.
    image.src = hide ? pictureAddress(unmarked) : button.firstChild.src;
    marks.textContent = hide ? "Show the marks" : "Hide the marks";
  };
  if (!zoom.open) zoom.showModal();
}

function remember(how = "replaceState") {
  history[how]({ first, count: list.childElementCount }, "", address(view));
}

// A step that Back takes back. Small moves, such as each letter of a search, replace the last one.
function go(next, { replace = false } = {}) {
  const same = address(next) === address(view);
  typing = false;
  // First, because the browser notes how far the old view was scrolled.
  if (!replace && !same) remember("pushState");
  show(next);
  remember();
}

// Shows the new list from its start. The filters stay where they are on the screen.
function changeFilters(changes, options) {
  go({ ...filters(), ...changes }, options);
  const hidden = outcomes.parentElement.getBoundingClientRect().bottom - byId("status").getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, -hidden);
}

function reveal() {
  const filtered = view.item || !agree(FILTERS, view, {});
  const target = byId(view.at) ?? openCard() ?? (filtered ? byId("items") : null);
  if (!zoom.open) target?.focus({ preventScroll: true });
  target?.scrollIntoView();
}

// On a visit that the browser remembers, it restores the scroll position itself.
function arrive() {
  const range = history.state;
  typing = false;
  show(parse(location.hash), range);
  if (!range) reveal();
  if (location.hash) remember();
}

function step(by) {
  const current = document.activeElement.closest("article") ?? openCard();
  const next = !current
    ? list.firstElementChild
    : by < 0
      ? (current.previousElementSibling ?? showEarlier())
      : (current.nextElementSibling ?? showMore());
  if (!next) return;
  go({ ...filters(), item: next.dataset.key }, { replace: Boolean(view.item) });
  reveal();
}

// The start

const keys = new Set();
for (const item of items) {
  const { suite, category } = groups[item.groups[1]];
  item.place = `${suite} / ${category}`;
  item.names = namesOf({ suite, category, id: item.id });
  item.key = `${suite}/${item.id}`;
  while (keys.has(item.key)) item.key += "~"; // Very long ids are cut, and may then be alike.
  keys.add(item.key);
  item.conversation &&= item.conversation.map((turn) => (typeof turn === "number" ? prompts[turn] : turn));
}

const present = new Set(items.flatMap((item) => item.tags));
for (const tag of ["", ...Object.keys(TAGS).filter((tag) => present.has(tag))]) {
  const input = Object.assign(element("input"), { type: "radio", name: "outcome", value: tag });
  outcomes.append(element("label", "", input, `${TAGS[tag] ?? "All"} `, element("small")));
}

outcomes.oninput = ({ target }) => changeFilters({ outcome: target.value });
group.oninput = () => changeFilters(only(GROUP, groups[group.selectedIndex]));
search.oninput = () => {
  changeFilters({ search: search.value }, { replace: typing });
  typing = true;
};
for (const [button, extend] of [[more, showMore], [earlier, showEarlier]]) {
  button.onclick = () => {
    extend().focus();
    remember();
  };
}
zoom.onclick = () => zoom.close();
zoom.onclose = () => view.picture && !zoom.open && go({ ...view, picture: "" }, { replace: true });

document.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const link = event.target.closest("a[href^='#']");
  const article = event.target.closest("article");
  if (link) {
    event.preventDefault();
    const next = parse(link.hash);
    go(next.at ? { ...filters(), ...next } : next);
    reveal();
  } else if (article) {
    const picture = event.target.closest("[data-picture]")?.dataset.picture;
    go({ ...filters(), item: article.dataset.key, picture }, { replace: !picture && Boolean(view.item) });
  }
});

document.addEventListener("keydown", (event) => {
  const inField = event.target === search || event.target === group;
  if (inField || zoom.open || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = { "/": () => search.focus(), j: () => step(1), k: () => step(-1) }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

addEventListener("popstate", arrive);
arrive();
