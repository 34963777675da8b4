// An item's conversation as turns, with its pictures in place. The data is in conversations.py.
"use strict";

const STYLED_ROLES = ["user", "assistant"];
const LONG_TEXT = 280;
const LONG_LINES = 5;
const PREVIEW = 90;

// A long text is folded to its first words.
function foldedText(content) {
  if (content.length <= LONG_TEXT && content.split("\n").length <= LONG_LINES) return text("", content);
  const preview = `${[...content.trim().slice(0, 2 * PREVIEW)].slice(0, PREVIEW).join("")}…`;
  const summary = element("summary", "", element("span", "preview", preview));
  return element("details", "long", summary, text("", content));
}

// Pictures that follow each other share a row.
function turnParts(item, parts, showText) {
  const grouped = [];
  for (const part of parts) {
    if (typeof part === "string") grouped.push(part);
    else if (Array.isArray(grouped.at(-1))) grouped.at(-1).push(part);
    else grouped.push([part]);
  }
  return grouped.filter(Boolean).map((each) => (typeof each === "string" ? showText(each) : media(item, each)));
}

function turn(item, message, isLast) {
  const { role, parts = [], partsLeftOut } = message;
  const showText = isLast ? (content) => text("", content) : foldedText;
  const content = [leftOut(partsLeftOut, "part"), ...turnParts(item, parts, showText), ...toolCalls(message)].filter(Boolean);
  const shown = element("div", "", content.length ? content : text("quiet", "(empty)"));
  return element("div", `turn ${STYLED_ROLES.includes(role) ? role : ""}`, element("small", "role", role), shown);
}

function fold(item, { leftOut: absent, turns }) {
  const shown = [leftOut(absent, "turn"), ...turns.map((message) => turn(item, message))];
  if (!turns.length || absent + turns.length <= 2) return shown;
  return element("details", "history", element("summary", "", counted(absent + turns.length, "earlier turn")), shown);
}

function conversation(item) {
  const last = item.conversation.length - 1;
  const shown = item.conversation.flatMap((each, place) => (each.turns ? fold(item, each) : turn(item, each, place === last)));
  const made = element("div", "conversation", shown);
  [...made.querySelectorAll(".turn:has(.media)")].at(-1)?.classList.add("latest");
  return made;
}
