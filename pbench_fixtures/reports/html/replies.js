// The baseline's and this run's replies side by side. The data is in replies.py and calls.py.
"use strict";

const MOST_LATER_IN_VIEW = 3;

const marked = (differs, content) => (differs ? element("mark", "", content) : content);

function argument([name, value, differs]) {
  const shown = value === null ? element("i", "", "not given") : value;
  return [element("dt", "", name), element("dd", "", marked(differs, shown))];
}

function toolCall({ name, differs, arguments: given = [], leftOut: more, unparsed }) {
  const broken = unparsed !== undefined;
  return element(
    "div",
    "call",
    element("code", "", marked(differs, name || '""')),
    broken && [element("small", "problem", "The arguments do not parse as a JSON object"), text("", unparsed)],
    given.length && element("dl", "", given.flatMap(argument)),
    leftOut(more, "argument"),
  );
}

const toolCalls = ({ calls = [], callsLeftOut }) => [...calls.map(toolCall), leftOut(callsLeftOut, "call")];

function said(reply = {}) {
  const words = reply.text?.trim() ? text("", reply.text) : !reply.calls && text("quiet", "(empty reply)");
  return [words, ...toolCalls(reply)];
}

function repeat({ score = null, replies = [{}], repliesLeftOut, troubles = [] }) {
  const each = replies.map((reply, place) => [replies.length > 1 && element("small", "", `Reply ${place + 1}`), ...said(reply)]);
  const badges = troubles.map((tag) => element("span", `badge ${tag}`, TAGS[tag]));
  const shown = element("div", "", each.flat(), badges, leftOut(repliesLeftOut, "reply", "replies"));
  return element("li", "", element("b", "", score !== null && points(score)), shown);
}

function repeats({ score, asked, repeats: each }) {
  const title = `Asked ${number(asked)} times. The reply above ${score === undefined ? "was the first" : "scored lowest"}`;
  const rest = asked > each.length && element("small", "", `${number(asked - each.length)} more in results.jsonl`);
  return element("details", "repeats", element("summary", "", title), element("ol", "", each.map(repeat)), rest);
}

function firstReply(title, side, error) {
  const { score, replies = [], asked } = side;
  const scored = score !== undefined && element("b", "", `${asked ? "mean score" : "score"} ${points(score)}`);
  const [first] = replies;
  const shown = (!error || first?.text || first?.calls) && said(first);
  return element("div", "reply", element("h4", "", title, scored), shown, error && text("problem", error), asked && repeats(side));
}

function firstReplies({ before, now, error }) {
  return element("div", "replies", before && firstReply("Baseline", before), firstReply("This run", now, error));
}

function otherReply(title, reply) {
  return element("div", "reply", element("h4", "", title), reply ? said(reply) : text("quiet", "(no reply)"));
}

function checkedReplies([before, now]) {
  return element("div", "replies", before && otherReply("Baseline, as checked", before), otherReply("This run, as checked", now));
}

// Those of a Python test that asked more than once.
function laterReplies({ before, now }) {
  const [old, own] = [before?.replies ?? [], now.replies ?? []];
  const rows = [];
  for (let place = 1; place < Math.max(old.length, own.length); place++) {
    const one = (title, replies) => otherReply(`${title}, reply ${place + 1}`, replies[place]);
    const changed = before && (!old[place] || !own[place] || own[place].differs);
    rows.push(element("div", changed ? "replies" : "replies same", before && one("Baseline", old), one("This run", own)));
  }
  const more = leftOut(Math.max(before?.repliesLeftOut ?? 0, now.repliesLeftOut ?? 0), "later reply", "later replies");
  if (rows.length <= MOST_LATER_IN_VIEW) return [...rows, more];
  const parted = own.findIndex((reply, place) => reply.differs || !old[place]) + 1;
  const hint = before && parted ? `. The first that differs is reply ${parted}` : "";
  const summary = element("summary", "", `Replies 2 to ${rows.length}${hint}`);
  return [element("details", "later", summary, rows.slice(0, -1)), rows.at(-1), more];
}
