// The open entry: its picture, its fields and its buttons.
import { $, make, say } from "./dom.js";
import { same } from "./edits.js";
import { LISTS, inWords, markFailing, showRubrics, typedRubrics } from "./rubrics.js";
import { resetZoom } from "./zoom.js";

export const STATUSES = {
  drafted: "Model-labelled",
  confirmed: "Confirmed by a person",
  rejected: "Rejected",
  discarded: "Discarded",
  failed: "Failed",
  deleted: "Deleted from the draft",
};
// A second press within this time was meant for the image before.
const GLANCE_MS = 600;

export const isDecided = (entry) => ["confirmed", "rejected"].includes(entry.status);
export const address = (size, entry) => `${size}?${new URLSearchParams({ id: entry.id, v: entry.picture })}`;
export const typed = () => ({ caption: $("#caption").value, category: $("#category").value, rubrics: typedRubrics() });

let shown = null;

// Touches only what differs, so that a change in the file does not take the cursor away.
export function showEntry(entry, edits) {
  const wanted = edits.applied(entry);
  const another = entry.id !== shown?.id;
  if (another || entry.picture !== shown.picture) showPicture(entry);
  shown = entry;
  $("#name").textContent = entry.id;
  Object.assign($("#status"), { textContent: STATUSES[entry.status], className: `badge ${entry.status}` });
  say("#models", entry.models.length ? `Models: ${entry.models.join(", ")}` : "");
  say("#reason", entry.obstacle || entry.reason);
  for (const name of ["caption", "category"]) if ($(`#${name}`).value !== wanted[name]) $(`#${name}`).value = wanted[name];
  if (another || !same(typedRubrics(), wanted.rubrics)) showRubrics(wanted.rubrics);
  markFailing(wanted.caption === entry.caption ? entry.failing : []);
  showConflicts(entry, edits.conflicts(entry));
  $("#dropped").hidden = !entry.dropped.length;
  $("#dropped summary").textContent = `Dropped rubrics (${entry.dropped.length})`;
  $("#dropped ul").replaceChildren(...entry.dropped.map((text) => make("li", {}, text)));
  $("#accept").textContent = edits.has(entry.id) ? "Save and accept" : "Accept";
  $("#discard").hidden = !edits.has(entry.id);
  $("#undo").hidden = !entry.back || entry.status === "deleted";
  $("#undo").textContent = entry.back === "undo" ? "Undo decision" : "Mark as not reviewed";
}

function showPicture(entry) {
  $("#viewer").hidden = !entry.picture;
  $("#blank").hidden = Boolean(entry.picture);
  // A new element, or the last entry's picture would stay until this one has loaded.
  const picture = make("img", { id: "picture", alt: $("#picture").alt, draggable: false });
  const allow = (allowed) => ($("#accept").disabled = $("#reject").disabled = !allowed);
  picture.onload = picture.onerror = () => setTimeout(() => picture.isConnected && allow(true), GLANCE_MS);
  allow(false);
  $("#picture").replaceWith(picture);
  if (entry.picture) picture.src = address("image", entry);
  else picture.onload();
  resetZoom(address("full", entry));
}

// Each field that a person can edit, as text under its title.
export const inTitledTexts = (entry) => ({
  caption: ["Golden caption", entry.caption],
  ...Object.fromEntries(Object.entries(LISTS).map(([list, title]) => [list, [title, entry.rubrics[list].map(inWords).join("\n")]])),
  category: ["Category", entry.category],
});

function showConflicts(entry, names) {
  const texts = names.flatMap((name) => (name === "rubrics" ? Object.keys(LISTS) : [name])).map((name) => inTitledTexts(entry)[name]);
  $("#conflict").hidden = !names.length;
  $("#conflict dl").replaceChildren(...texts.flatMap(([title, text]) => [make("dt", {}, title), make("dd", { dir: "auto" }, text || "Nothing")]));
}
