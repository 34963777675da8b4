// The review: the list of entries, decisions, and keeping up with draft.yaml.
import { $, actionLink, counted, link, make, say } from "./dom.js";
import { Edits, differing } from "./edits.js";
import { STATUSES, address, isDecided, showEntry, typed } from "./entry.js";
import { isPlain, showOffer, showOffers } from "./offers.js";
import { pausePresses } from "./presses.js";
import { asInTheFile } from "./rubrics.js";
import { isEnlarged } from "./zoom.js";

const POLL_MS = 1000;
const isOpen = (entry) => entry.status === "drafted" || (entry.status === "confirmed" && entry.obstacle !== "");
const VIEWS = {
  "To review": isOpen,
  Confirmed: (entry) => entry.status === "confirmed" && !isOpen(entry),
  Rejected: (entry) => entry.status === "rejected",
  "Not drafted": (entry) => ["discarded", "failed"].includes(entry.status),
  Unsaved: (entry) => edits.has(entry.id),
  All: () => true,
};

let edits = new Map();
let draft = null;
let entries = [];
let view = "To review";
let current = null;
let saving = false;
let turn = Promise.resolve();

const find = (id) => entries.find((entry) => entry.id === id);
const listed = () => entries.filter((entry) => VIEWS[view](entry) || entry === current);
const offerFor = (entry) => draft.offers.find(({ id }) => id === entry?.id);

class NoAnswer extends Error {}

async function call(path, body) {
  let response;
  try {
    response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
  } catch {
    throw new NoAnswer("pbench does not answer. Run pbench author review again, and open the address that it prints: this browser keeps your unsaved edits.");
  }
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// One exchange at a time, or an old listing could arrive after a newer decision.
const inTurn = (task) => (turn = turn.then(task, task));

// Showing

function show() {
  $("#entry").hidden = $("#list").hidden = !current;
  $("#empty").hidden = Boolean(current);
  if (current) showEntry(current, edits);
  else showEmpty();
  showOffer(offerFor(current), current);
  showOffers(draft.offers, (id) => goTo(find(id)));
  showCounts();
  $("#list").replaceChildren(...listed().map(listItem));
}

function open(entry, ...message) {
  current = entry ?? null;
  history.replaceState(null, "", `#${new URLSearchParams({ view, ...(current && { id: current.id }) })}`);
  say("#problem", "");
  tell(...message);
  show();
  $("#list [aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function tell(...message) {
  for (const place of document.querySelectorAll(".said")) place.replaceChildren();
  $(current ? "#entry .said" : "#empty .said").append(...message);
}

function goTo(entry, ...message) {
  open(entry, ...message);
  scrollTo(0, 0);
  $("#name").focus({ preventScroll: true });
}

function showCounts() {
  Object.entries(VIEWS).forEach(([name, belongs], index) => {
    const label = $("#views").children[index];
    const number = $("small", label).textContent = entries.filter(belongs).length;
    $("input", label).checked = name === view;
    label.hidden = name === "Unsaved" && name !== view && !number;
  });
  const waiting = entries.filter(isOpen).length;
  const total = entries.filter((entry) => isOpen(entry) || isDecided(entry)).length;
  $("#tally").textContent = `${total - waiting} of ${total} reviewed`;
  Object.assign($("#progress"), { max: total || 1, value: total - waiting });
}

function listItem(entry) {
  const picture = entry.picture ? make("img", { loading: "lazy", alt: "", src: address("thumbnail", entry) }) : make("i");
  const button = make("button", { onclick: () => goTo(find(entry.id)), title: entry.id }, picture, make("span", {}, entry.id), stateOf(entry));
  if (entry === current) button.setAttribute("aria-current", "true");
  return make("li", {}, button);
}

function stateOf(entry) {
  if (!edits.has(entry.id)) return make("small", { className: entry.status }, STATUSES[entry.status]);
  return make("small", { className: "unsaved" }, edits.conflicts(entry).length ? "Conflict, not saved" : "Edited, not saved");
}

function showEmpty() {
  const finished = view === "To review";
  const unsaved = finished ? entries.filter(VIEWS.Unsaved) : [];
  const items = `The suite has ${counted(entries.filter(VIEWS.Confirmed).length, "confirmed item")}.`;
  const [title, text] = !finished ? ["Nothing here", "No image has this status."]
    : unsaved.length ? [`${counted(unsaved.length, "entry has", "entries have")} edits that are not saved`, `${items} Open each entry and accept it, or discard its edits.`]
    : draft.offers.length ? ["Some decisions are not in the draft", `${items} Restore or dismiss the decisions above.`]
    : ["Nothing is left to review", `${items} You can close this page, and end pbench with Ctrl-C.`];
  $("#empty h2").textContent = title;
  $("#empty p").textContent = text;
  $("#unsaved").replaceChildren(...unsaved.map((entry) => make("li", {},
    link(entry.id, () => goTo(find(entry.id))),
    make("small", {}, `${STATUSES[entry.status]}. Edited: ${Object.keys(edits.get(entry.id).mine).join(", ")}.`),
    actionLink("Discard", () => discard(entry)))));
}

// Following the file

// Only the draft and the log are watched. `whole` looks at the image files too.
// `expected` has the ids of entries that this page has just changed, which is no news.
async function follow(whole, expected = []) {
  let listing;
  try {
    listing = await call(`entries?known=${whole || !draft ? "" : draft.version}`);
  } catch (error) {
    if ($("#trouble").textContent !== error.message) say("#trouble", error.message);
    return;
  }
  say("#trouble", "");
  if (!listing) return;
  const first = !draft;
  const offersChanged = JSON.stringify(draft?.offers.map(({ revision }) => revision)) !== JSON.stringify(listing.offers.map(({ revision }) => revision));
  draft = listing;
  if (first) edits = new Edits(`edit ${draft.key} `, show);
  const before = entries;
  entries = [...draft.entries, ...deleted()];
  const news = first ? [] : changesSince(before).filter(([id]) => !expected.includes(id));
  for (const entry of entries.filter(VIEWS.Unsaved)) edits.note(entry, edits.applied(entry));
  // An offer says what happened to its entry.
  showNews(news.filter(([id]) => !offerFor({ id })));
  if (news.length) tell();
  current = current && find(current.id);
  const categories = new Set([...draft.domains, ...entries.map((entry) => entry.category)]);
  $("#categories").replaceChildren(...[...categories].filter(Boolean).map((value) => make("option", { value })));
  if (first) start();
  else if (news.length || offersChanged) current ? show() : open(entries.find(VIEWS[view]));
}

// An entry that has left the file stays on the page while it is open, is offered, or has unsaved edits.
function deleted() {
  const held = new Map([...edits].map(([id, { base }]) => [id, base]));
  for (const { id, restored } of draft.offers) held.set(id, restored);
  if (current) held.set(current.id, current);
  for (const { id } of draft.entries) held.delete(id);
  const obstacle = "draft.yaml no longer has this entry: it was deleted, or got another id.";
  return [...held.values()].map((entry) => ({ ...entry, status: "deleted", picture: "", obstacle }));
}

function changesSince(before) {
  const old = new Map(before.map((entry) => [entry.id, entry]));
  const now = new Map(entries.map((entry) => [entry.id, entry]));
  return [...new Set([...old.keys(), ...now.keys()])].map((id) => [id, change(old.get(id), now.get(id))]).filter(([, text]) => text);
}

function change(old, entry) {
  const [was, is] = [old, entry].map((each) => each && each.status !== "deleted");
  if (!was || !is) return was ? "was deleted from draft.yaml." : is && "was added to draft.yaml.";
  const fields = [...differing(old, entry), ...(old.picture === entry.picture ? [] : ["image"])];
  const parts = fields.length ? [`has changed: ${fields.join(", ")}.`] : [];
  if (old.status !== entry.status) parts.unshift(`went from "${STATUSES[old.status]}" to "${STATUSES[entry.status]}".`);
  return parts.join(" It ") || (old.revision !== entry.revision && "has changed in draft.yaml.");
}

function showNews(news) {
  $("#news ul").prepend(...news.map(([id, text]) => make("li", {}, link(id, () => find(id) && goTo(find(id))), ` ${text}`)));
  $("#news").hidden = !$("#news li");
}

function hideNews() {
  $("#news ul").replaceChildren();
  showNews([]);
}

function start() {
  $("#folder").textContent = draft.folder;
  $("#views").replaceChildren(...Object.keys(VIEWS).map((name) => {
    const onchange = () => open(entries.find(VIEWS[view = name]));
    return make("label", {}, make("input", { type: "radio", name: "view", onchange }), `${name} `, make("small"));
  }));
  const place = new URLSearchParams(location.hash.slice(1));
  view = Object.hasOwn(VIEWS, place.get("view")) ? place.get("view") : entries.some(isOpen) ? "To review" : "All";
  open(find(place.get("id")) ?? entries.find(VIEWS[view]));
}

// Decisions

// Only "accept" saves edits. After "reject" they stay on the page, unsaved.
async function send(action, entry) {
  if (action === "accept" && edits.conflicts(entry).length) throw new Error(`Choose "Keep mine" or "Take the file's" first.`);
  const { id, revision, picture, caption, category, rubrics } = edits.applied(entry);
  const after = await call("decision", { action, id, revision, picture, caption, category, ...asInTheFile(rubrics) });
  entries = entries.map((each) => (each.id === id ? after : each));
  if (action === "accept") edits.delete(id);
  if (action === "undo") edits.takeBack(after, entry);
  return after;
}

// The page takes no input meanwhile. If `task` fails, its entry is shown as it now is.
async function save(task) {
  if (saving) return;
  saving = document.body.inert = true;
  await inTurn(async () => {
    try {
      const next = await task();
      document.body.inert = false;
      next();
    } catch (error) {
      await follow(true);
      show();
      say("#problem", `${error instanceof NoAnswer ? "This may not be saved." : "Not saved."} ${error.message}`);
      if (!current) tell($("#problem").textContent);
      $(offerFor(current) ? "#offer" : "#conflict").scrollIntoView({ block: "center" });
    } finally {
      saving = document.body.inert = false;
      pausePresses();
    }
  });
}

function decide(action) {
  if (!current || $("#accept").disabled || isEnlarged()) return;
  const seen = current;
  const order = listed().map(({ id }) => id);
  save(async () => {
    const entry = await send(action, seen);
    if (action === "accept" && entry.failing.length) {
      return () => {
        open(entry);
        say("#problem", "Saved, but the golden caption fails a rubric. Correct one of the two, and accept again.");
      };
    }
    const place = order.indexOf(entry.id) + 1;
    const next = [...order.slice(place), ...order.slice(0, place)].map(find).find((each) => each && VIEWS[view](each));
    const message = `${entry.id} ${action === "accept" ? "is in the suite" : "is rejected"}. `;
    // A decision that changed nothing is not in the log, so Undo would take back an earlier one.
    const wayBack = entry.revision === seen.revision ? [] : [actionLink("Undo", () => undo(entry))];
    return () => goTo(next, message, ...wayBack);
  });
}

function undo(seen) {
  save(async () => {
    current = seen;
    const entry = await send(seen.back, seen);
    const done = seen.back === "undo" ? "The decision is undone." : "Only the status is taken back: the log does not have this decision.";
    const unsaved = differing(seen, entry).length && edits.has(entry.id) ? " The edits that it saved are on this page, unsaved." : "";
    return () => goTo(entry, done + unsaved);
  });
}

// `action` is "restore" or "dismiss".
function answer(action, offers) {
  save(async () => {
    const ids = offers.map(({ id }) => id);
    await call("offers", { action, offers: Object.fromEntries(offers.map(({ id, revision }) => [id, revision])) });
    await follow(true, ids);
    const message = `${counted(ids.length, "decision is", "decisions are")} ${action === "restore" ? "restored" : "dismissed"}.`;
    const stays = current && current.status !== "deleted" && (offers.length === 1 || VIEWS[view](current));
    return () => goTo(stays ? current : entries.find(VIEWS[view]), message);
  });
}

function discard(entry) {
  edits.delete(entry.id);
  open(current);
}

function settle(keepMine) {
  edits.settle(current, keepMine);
  open(current);
}

$("#accept").onclick = () => decide("accept");
$("#reject").onclick = () => decide("reject");
$("#undo").onclick = () => undo(current);
$("#discard").onclick = () => discard(current);
$("#mine").onclick = () => settle(true);
$("#theirs").onclick = () => settle(false);
$("#restore").onclick = () => answer("restore", [offerFor(current)]);
$("#dismiss").onclick = () => answer("dismiss", [offerFor(current)]);
$("#restore-all").onclick = () => answer("restore", draft.offers.filter(isPlain));
$("#dismiss-all").onclick = () => answer("dismiss", draft.offers);
$("#hide-news").onclick = hideNews;
$("#fields").addEventListener("input", () => {
  edits.note(current, typed());
  showEntry(current, edits);
  showCounts();
  $("#list [aria-current] small").replaceWith(stateOf(current));
});
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (!event.repeat) decide("accept");
  }
});
addEventListener("beforeunload", (event) => edits.full && edits.size && event.preventDefault());
addEventListener("focus", () => inTurn(() => follow(true)));

for (;;) {
  await inTurn(() => follow(false));
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
