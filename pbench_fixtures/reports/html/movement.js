// How far one request moved, and the token at which its replies part. The data is in movement.py.
"use strict";

// A token may be only white space, or nothing at all.
const visible = (spelled) => spelled.replaceAll("\n", "↵").replaceAll("\t", "⇥");
const chance = (share) => (share === null ? "not listed" : `${points(share)}%`);

function token(name, spelled) {
  const shown = spelled.trim() ? spelled : spelled.replaceAll(" ", "␣");
  return element(name, "token", visible(shown) || element("i", "", "no text"));
}

function parting({ shared, tokens, chances }) {
  const parts = tokens[0] !== tokens[1];
  const line = (title, spelled) => [
    element("dt", "", title),
    Object.assign(element("dd", "", element("span", "shared", visible(shared)), token("mark", spelled)), { dir: "auto" }),
  ];
  const lines = parts
    ? [line("Baseline", tokens[0]), line("This run", tokens[1])]
    : [line("Both", tokens[0])];
  const [before, now] = chances.map(chance);
  return [
    element("h4", "", parts ? "The token at which they part" : "The token that drifts most"),
    element("dl", "", lines.flat()),
    element("p", "chances", "The chance of ", token("bdi", tokens[0]), ` went from ${before} to ${now}.`),
  ];
}

function drift({ nats, promptTokens, parting: where }) {
  const facts = [
    nats && ["Drift", `${nats} nats`],
    promptTokens && ["Prompt tokens", `${number(promptTokens[0])} in the baseline, ${number(promptTokens[1])} in this run`],
  ].filter(Boolean);
  return facts.length && element("div", "movement", pairs("reference", facts), where && parting(where));
}
