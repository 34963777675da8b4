"""Runs and baselines that can support no verdict, whatever the statistics say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import GateRules, Result, Run, SuiteRun
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.pairing import Pair
from pbench_fixtures.scoring.gibberish import is_gibberish
from pbench_fixtures.scoring.refusals import is_empty, is_refusal


def refuse_hopeless(rules: GateRules) -> None:
    """Raise if a run would pay for every call, and could not pass."""
    if rules.mode == "certify" and not rules.tolerance:
        raise UsageError(
            "--pb-gate=certify needs a tolerance: no number of items can show that an unchanged "
            "model lost exactly nothing. Add the drop that you accept, such as --pb-tolerance=5."
        )


def unsound(run: Run) -> list[str]:
    """Why a run's scores cannot be relied on, whatever they are."""
    if run.faults:
        return list(run.faults)
    results = [result for suite in run.suites for result in suite.results]
    errors = [result for result in results if result.error is not None]
    remedy = f"Mend the cause, and {run.retry}."
    if errors and len(errors) / len(results) > run.rules.max_error_rate:
        return [
            f"{len(errors):,} of {count(len(results), 'item')} ended in an error, and "
            f"--pb-max-error-rate is {run.rules.max_error_rate:g}. {remedy}{_causes(errors)}"
        ]
    if critical := [result for result in errors if result.critical]:
        return [
            f"{count(len(critical), 'critical item')} ended in an error, such as "
            f"{one_line('/'.join(critical[0].key))}. {remedy}{_causes(critical)}"
        ]
    return []


def incomplete(run: Run) -> list[str]:
    """Why a run's scores are not those of its whole sample."""
    if problems := unsound(run):
        return problems
    if run.shard or any(suite.partial for suite in run.suites):
        problem = f"The run is partial ({covered(run)}), and a baseline needs the whole sample."
        if skipped := [name for suite in run.suites for name in suite.skipped]:
            problem += f" Run or delete the skipped tests, such as {one_line(skipped[0])}."
        return [problem]
    return [
        f"No item of {suite.name} has a score, so there is nothing to record."
        for suite in run.suites
        if all(result.score is None for result in suite.results)
    ]


def unrecordable(run: Run) -> list[str]:
    """Why a run may not become a baseline."""
    return incomplete(run) or [
        f"A baseline of {suite.name} could gate nothing: {cause}"
        for suite in run.suites
        if (cause := unusable(suite) or all_zero(suite))
    ]


def cannot_gate(run: Run, suite: SuiteRun, baseline: SuiteRun) -> str | None:
    """Such baselines are refused when they are recorded, but an earlier release wrote them."""
    cause = unusable(baseline) or all_zero(baseline)
    is_a_model = provider_class(suite.settings.get("backend", "")).is_called
    if baseline.is_blind and is_a_model and "blind" not in run.baseline:
        cause = "it holds the blind backend's guesses, not a model's replies."
    return cause and (
        f'Baseline "{run.baseline}" cannot gate {suite.name}: {cause} '
        f"Record its model again: {run.record_command}"
    )


def nothing_right(run: Run, pairs: Sequence[Pair]) -> Iterator[str]:
    """A pass needs a score that could have fallen, and one that did not."""
    if not pairs:
        return
    compared = count(len(pairs), "compared item")
    if not any(pair.before.score for pair in pairs):
        yield (
            f"The baseline scores 0 on its {compared}, so no score could have fallen. Select "
            f"more items, or record a working model: {run.record_command}"
        )
    elif not any(pair.after.score for pair in pairs):
        yield (
            f"The model scores 0 on its {compared}. Read its replies in report.html, or run "
            "more items with --pb-per-category."
        )


def covered(run: Run) -> str:
    return ", ".join(
        f"{len(suite.results):,} of {count(suite.planned, 'item')} of {suite.name}"
        for suite in run.suites
        if suite.partial
    )


def all_zero(suite: SuiteRun) -> str | None:
    # Guesses only try the set-up, and may well score 0.
    if suite.is_guessed or any(result.score or result.stored for result in suite.results):
        return None
    return (
        "Every item scored 0, so no model could do worse. Check the replies and the references "
        "in report.html."
    )


def _causes(errors: Sequence[Result]) -> str:
    causes = Counter(result.error or "" for result in errors).most_common(3)
    return "".join(f"\n  {number} x {one_line(cause, 300)}" for cause, number in causes)


def unusable(suite: SuiteRun) -> str | None:
    scored = [result for result in suite.results if result.score is not None]
    if suite.is_logged and not any(result.prediction for result in scored):
        return None  # The log had scores alone.
    kinds = Counter(filter(None, map(_failure, scored)))
    if suite.is_guessed or kinds.total() <= len(scored) / 2:
        return None
    listed = ", ".join(f"{number:,} {kind}" for kind, number in kinds.most_common())
    remedy = "Check the model and the prompt."
    if kinds["cut off"]:
        remedy = "Raise --pb-max-tokens."
    elif kinds["unread"]:
        remedy = "Read them with --pb-judge=reader or --pb-judge=hybrid, or ask for a short answer."
    return f"{kinds.total():,} of {len(scored):,} replies gave no answer ({listed}). {remedy}"


def _failure(result: Result) -> str | None:
    reply = result.reply
    if reply is None or result.score or not (result.checks or reply.text or reply.finish != "stop"):
        return None
    if reply.finish == "truncated":
        return "cut off"
    if is_refusal(reply):
        return "refused"
    if is_empty(reply.text):
        return "empty"
    if is_gibberish(reply.text):
        return "gibberish"
    return "unread" if result.unread else None
