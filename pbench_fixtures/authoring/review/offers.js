// The decisions that the log has and draft.yaml lacks. The server works them out.
import { $, counted, link, make } from "./dom.js";
import { STATUSES, inTitledTexts } from "./entry.js";

// Whether restoring it touches nothing that was written into draft.yaml by other means.
export const isPlain = (offer) => !offer.own.length;

export function showOffers(offers, goTo) {
  const plain = offers.filter(isPlain).length;
  $("#offers").hidden = !offers.length;
  $("#offers b").textContent = `draft.yaml lacks ${counted(offers.length, "decision")} from this review`;
  $("#offers ul").replaceChildren(...offers.map((offer) => make("li", {},
    link(offer.id, () => goTo(offer.id)),
    make("small", {}, `${STATUSES[offer.restored.status]}.`, isPlain(offer) ? "" : " The draft has other changes to it: open it to compare."))));
  $("#restore-all").hidden = !plain;
  $("#restore-all").textContent = plain === offers.length ? "Restore my decisions" : `Restore the ${plain} with no other changes`;
}

// What restoring would write over `entry`, and what it would leave.
export function showOffer(offer, entry) {
  $("#offer").hidden = !offer;
  if (!offer) return;
  const found = entry.status === "deleted" ? {} : inTitledTexts(entry);
  const rows = [make("dt", {}, "Status"), make("dd", {}, STATUSES[offer.restored.status])];
  for (const [name, [title, text]] of Object.entries(inTitledTexts(offer.restored))) {
    const differs = text !== found[name]?.[1];
    const isOwn = offer.own.includes(name);
    if (differs || isOwn) rows.push(make("dt", {}, title));
    if (differs) rows.push(make("dd", { dir: "auto" }, text || "Nothing"));
    if (differs && isOwn) rows.push(make("dd", { className: "warning" }, "The draft has a version of its own, shown below. Restoring replaces it."));
    if (!differs && isOwn) rows.push(make("dd", {}, "The draft has a version of its own, shown below. It stays, so check it."));
  }
  $("#offer dl").replaceChildren(...rows);
}
