"""Drift in words. A change is never called a regression: a different model need not be worse."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence

from pbench_fixtures.core.comparison import Comparison, SuiteComparison
from pbench_fixtures.core.drift import Moved, RowDrift
from pbench_fixtures.core.findings import Drifted
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.registry import suite_hook
from pbench_fixtures.core.results import Run
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports.phrases import listed

HEADINGS = ("requests", "drift", "largest", "noise", "other words", "other prompt tokens", "")
_NAMED = 3
_QUOTED = 40
_DOUBTS = {
    "unconfirmed": "it depends on requests that were not asked again",
    "one-sided": "only one side has log-probabilities",
    "too noisy": "the replies vary too much to tell",
}


def nats(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.2g}" if 0.001 <= value < 10 else f"{value:.{4 if 0 < value < 10 else 0}f}"


def finding(row: RowDrift) -> str:
    if row.changed_in:
        return "CHANGED"
    return _DOUBTS[row.doubt] if row.doubt else "no change found"


def cells(row: RowDrift) -> list[str]:
    """What follows a row's name, under `HEADINGS`."""
    counts = (f"{row.other_text:,}", f"{row.other_prompt_tokens:,}")
    return [f"{row.n:,}", nats(row.nats), nats(row.largest), nats(row.noise), *counts, finding(row)]


def row_summary(run: Run, drifted: Drifted) -> str:
    """The message of one row's gate."""
    row, name = drifted.row, f"{drifted.suite}/{drifted.row.name}"
    if row.changed_in:
        return f"{name} changed: {_signs(run, row)}."
    match row.doubt:
        case "one-sided" if row.only_baseline >= row.only_run:
            return (
                f"In {name}, the baseline has log-probabilities and this run lacks them for "
                f"{count(row.n - row.measured, 'request')}, so drift was not measured. Have the "
                "server give them. To compare text alone, record and run with "
                "--pb-extra-body='{\"logprobs\": false}'."
            )
        case "one-sided":
            return (
                f"In {name}, this run has log-probabilities and the baseline lacks them for "
                f"{count(row.n - row.measured, 'request')}, so drift was not measured. Record the "
                f"baseline's model again: {run.record_command} If its server has none, compare "
                "text alone with --pb-extra-body='{\"logprobs\": false}'."
            )
        case "unconfirmed":
            return (
                f"Whether {name} changed depends on a few requests, which may have been "
                "slips of the server's and could not be asked again. Gate the endpoint itself "
                "with pytest --pb-gate=same, without --pb-shard."
            )
        case "too noisy":
            return (
                f"In {name}, the endpoint words its replies to one request so differently that no "
                "change could show without log-probabilities. Use --pb-temperature=0, or requests "
                "with short replies, such as --pb-suite=probes."
            )
    if row.nats is None:
        return f"No change found in text and token counts, on {count(row.n, 'request')}."
    return f"No change found: a drift of {nats(row.nats)} nats on {count(row.n, 'request')}."


def _signs(run: Run, row: RowDrift) -> str:
    if row.is_erratic:
        return (
            "asked twice, the same request gets replies that differ by far more than the "
            "baseline's did, as from a faulty cache"
        )
    signs = []
    if "nats" in row.changed_in:
        limit = f"limit {run.rules.max_drift:g}"
        noise = "" if row.noise is None else f", noise {nats(row.noise)}"
        sign = f"a drift of {nats(row.nats)} nats over {count(row.measured, 'request')}"
        if (row.nats or 0) - (row.noise or 0) <= run.rules.max_drift:
            sign = f"one request drifts by {nats(row.largest)} nats, with {sign}"
        signs.append(f"{sign} ({limit}{noise})")
    if "text" in row.changed_in:
        signs.append(f"{row.other_text:,} of {count(row.n, 'reply', 'replies')} now read otherwise")
    elif "breaks" in row.changed_in:
        replies = f"{row.breaks:,} of {count(row.n, 'reply', 'replies')}"
        signs.append(f"{replies} overrule a sure token, or are no answer on one side")
    if "prompt_tokens" in row.changed_in:
        requests = f"{row.other_prompt_tokens:,} of {count(row.n, 'request')}"
        signs.append(f"the server counts other prompt tokens for {requests}")
    return ", and ".join(signs)


def moved_line(moved: Moved) -> str:
    old, new = (one_line(each.whole_reply, _QUOTED) for each in (moved.before, moved.after))
    size = "" if moved.distance.nats is None else f"{nats(moved.distance.nats)} nats, "
    replies = f'"{old}"' if old == new else f'"{old}" -> "{new}"'
    return "; ".join([f"{one_line(moved.after.id)}: {size}{replies}", *moved_facts(moved)])


def moved_facts(moved: Moved) -> Iterator[str]:
    """Where its replies part, and how its prompt was counted."""
    if parting := moved.parting:
        old, new = (one_line(token, 20) or json.dumps(token)[1:-1] for token in parting.tokens)
        shared = one_line(parting.shared[-_QUOTED // 2 :])
        where = f'after "{shared}"' if shared else "at the first token"
        before, after = ("unlisted" if each is None else f"{each:.0%}" for each in parting.chances)
        chosen = "" if old == new else f', and "{new}" was chosen'
        yield f'{where}, "{old}" went from {before} to {after}{chosen}'
    if moved.distance.prompt_tokens and moved.before.reply and moved.after.reply:
        counts = moved.before.reply.input_tokens, moved.after.reply.input_tokens
        yield "prompt tokens went from {:,} to {:,}".format(*counts)


def where_to_look(run: Run, suite: SuiteComparison) -> str:
    """For a suite that changed: in which requests, and then by how much."""
    assert suite.drift
    parts = (*suite.drift.categories, *suite.drift.slices)
    rows = sorted((row for row in parts if row.changed_in), key=_size, reverse=True)
    is_local = suite.drift.spread == "only some" or not suite.drift.overall.changed_in
    row = rows[0] if rows and is_local else suite.drift.overall
    name = suite.run.name + ("" if row.name == OVERALL else f"/{row.name}")
    sentences = [*_spread(suite, rows), f"In {name}: {_signs(run, row)}."]
    if not suite.drift.has_noise:
        sentences.append("No request was asked twice, so the model's own noise is unknown.")
    return " ".join(sentences)


def _spread(suite: SuiteComparison, changed: Sequence[RowDrift]) -> Iterator[str]:
    assert suite.drift
    described: Mapping[str, tuple[str, str]] = {}
    if suite.run.builtin:
        described = suite_hook(suite.run.name, "CONDITIONS") or {}
    categories = [row.name for row in changed if row in suite.drift.categories]
    names = [described[name][0] if name in described else one_line(name, 40) for name in categories]
    which = listed(names, _NAMED, "more categories") if names else ""
    match suite.drift.spread:
        case "only some":
            yield f"Only {which} changed."
        case "pictures":
            yield "Pictures changed, and text alone did not."
        case "text too":
            yield "Text alone changed too, so look beyond how pictures are handled."
        case _ if 0 < len(names) < len(suite.drift.categories):
            yield f"The change is clearest in {which}."
    if suite.drift.spread == "only some":
        yield from (described[name][1] for name in categories[:2] if name in described)


def _size(row: RowDrift) -> tuple[float, float]:
    return row.nats or 0, (row.other_text + row.other_prompt_tokens) / row.n


def caveats(comparison: Comparison) -> Iterator[str]:
    """What made the test coarser. A headline always says it."""
    rows = [suite.drift.overall for suite in comparison.suites if suite.drift]
    total, measured = sum(row.n for row in rows), sum(row.measured for row in rows)
    if measured < total and not any(row.doubt == "one-sided" for row in rows):
        which = (
            f"{total - measured:,} of {count(total, 'request')} had" if measured else "There were"
        )
        yield (
            f"{which} no log-probabilities, so only text and token counts were compared, which is "
            "a coarser test."
        )
    if measured < total and not any(row.counted for row in rows):
        yield "The two sides have no counts of prompt tokens to compare."
    noise = max((row.noise or 0 for row in rows), default=0)
    if comparison.passed and noise > comparison.run.rules.max_drift:
        yield f"The endpoint's own noise is {nats(noise)} nats, which could hide a small change."


def recording_caveats(run: Run) -> Iterator[str]:
    replies = [r.reply for suite in run.suites for r in suite.results if r.reply]
    if run.rules.mode == "same" and not any(reply.logprobs for reply in replies):
        yield (
            "The model gave no log-probabilities, so only text and token counts can be compared, "
            "which is a coarser test."
        )


def suite_line(suite: SuiteComparison) -> str:
    assert suite.drift
    row = suite.drift.overall
    words = f"{row.other_text:,} of {count(row.n, 'reply has', 'replies have')} other words"
    if row.nats is None:
        return f"In {suite.run.name}, {words}."
    noise = "" if row.noise is None else f", with a noise of {nats(row.noise)}"
    return f"{suite.run.name} drifts by {nats(row.nats)} nats{noise}; {words}."
