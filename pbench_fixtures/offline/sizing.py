"""What drop a baseline's sample can detect, and what a wanted drop would cost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import fmean

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import GateRules, Result, SuiteRun, by_category
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.findings import findings
from pbench_fixtures.gate.pairing import Pair, pair_suite
from pbench_fixtures.gate.power import POWER, Simulation, noise
from pbench_fixtures.gate.soundness import incomplete
from pbench_fixtures.offline.pairing import against
from pbench_fixtures.offline.sources import Source
from pbench_fixtures.reports.messages import message
from pbench_fixtures.reports.phrases import points
from pbench_fixtures.reports.terminal import Line, table

ASSUMED_NOISE = 0.05
ASSUMED_INPUT_TOKENS = 1000
CHARACTERS_PER_TOKEN = 4


def plan(
    first: Source, second: Source | None, rules: GateRules, drop: float | None
) -> Iterator[Line]:
    """`drop` is in points."""
    for source in filter(None, (first, second)):
        if problems := incomplete(source.run, may_be_unlabelled=True):
            problem = message(source.run, problems[0]).text
            raise UsageError(f"{source.label} is no basis for a plan. {problem}")
    suites = tuple(suite for suite in first.run.suites if not suite.is_unlabelled)
    if not suites:
        raise UsageError(f"{first.label} has no scores, and a plan is for the gate on scores.")
    pairs = _pairs(first, second, rules) if second else {}
    noises = {s.name: noise(pairs[s.name]) if s.name in pairs else ASSUMED_NOISE for s in suites}
    simulation = Simulation(suites, noises, rules)
    for suite in suites:
        own_pairs = pairs.get(suite.name, ())
        both = [*suite.results, *(pair.after for pair in own_pairs)]
        counted = [result for result in both if result.reply and result.reply.input_tokens]
        yield suite.name, "bold"
        yield from ((line, "") for line in _needs(suite, simulation, counted, drop))
        yield from _noise(noises[suite.name], own_pairs)
        if drop and not counted:
            yield (
                f"Tokens are estimated: {ASSUMED_INPUT_TOKENS:,} in for each item, and the "
                "stored replies' length out. Give a run that counted them to do better.",
                "yellow",
            )
        yield "", ""
    yield (
        f"A drop, in points, is detectable if it fails its gate in {POWER:.0%} of runs, at alpha "
        f"{rules.alpha:g} and tolerance {rules.tolerance:g}.",
        "",
    )


def _needs(
    suite: SuiteRun, simulation: Simulation, counted: Sequence[Result], drop: float | None
) -> Iterator[str]:
    """A row for each category, and the advice. `counted` are the results with token counts."""
    scored = [result for result in suite.results if result.score is not None]
    categories = by_category(scored)
    wanted = [f"items for {drop:g}", "tokens"] if drop else []
    cells = [["category", "n", "score", "detectable drop", *wanted]]
    items, tokens_per_item = {}, {}
    for name, results in {**categories, OVERALL: scored}.items():
        score = points(fmean(result.score or 0.0 for result in results))
        least = simulation.detectable((suite.name, name))
        row = [one_line(name, 40), f"{len(results):,}", score, points(least) if least else "none"]
        if drop:
            own = [result for result in counted if name in (OVERALL, result.category)]
            tokens = tokens_per_item[name] = fmean(map(_tokens, own or counted or results))
            number = items[name] = simulation.items_needed((suite.name, name), drop / 100)
            row += [f"{number:,}", _rounded(tokens * number)] if number else ["-", "-"]
        cells.append(row)
    yield from table(cells)
    if not drop:
        return
    if needed := [number for name in categories if (number := items[name])]:
        tokens = sum(tokens_per_item[name] for name in categories) * max(needed)
        yield (
            f"To detect {drop:g} points in any one category: --pb-per-category={max(needed)}, "
            f"{count(max(needed) * len(categories), 'item')} and about "
            f"{_rounded(tokens)} tokens a run, if the suite has that many."
        )
    if overall := items[OVERALL]:
        yield f"To detect it overall: {count(overall, 'item')} in all."
    if len(needed) < len(categories):
        yield f'"-": the score is under {drop:g}, or the drop is too near the tolerance.'


def _noise(share: float, pairs: Sequence[Pair]) -> Iterator[Line]:
    if not pairs:
        assumed = f"Noise is assumed: two runs of one model disagree on {share:.0%} of items."
        yield f"{assumed} Give a second run to measure it.", "yellow"
        return
    yield f"Noise: {share:.1%}, measured on {count(len(pairs), 'item')}.", ""
    if not share:
        yield "No score differs. If one was recorded from the other, run it again.", "yellow"
    if _differ(pairs):
        yield "The two differ by more than chance, so that is not all noise.", "yellow"


def _pairs(first: Source, second: Source, rules: GateRules) -> dict[str, Sequence[Pair]]:
    if first.path.resolve() == second.path.resolve():
        raise UsageError(f"{first.label} and {second.label} are the same. Noise takes two runs.")
    run, baselines = against(first, second, rules)
    found: dict[str, Sequence[Pair]] = {
        suite.name: pairs
        for suite in run.suites
        if suite.name in baselines and (pairs := pair_suite(baselines[suite.name], suite).pairs)
    }
    if not found:
        raise UsageError(
            f"{second.label} shares no item with {first.label}, so it cannot measure the noise. "
            "Give a second run of the same model on the same sample."
        )
    return found


def _differ(pairs: Sequence[Pair]) -> bool:
    backwards = [Pair(pair.after, pair.before, -pair.difference) for pair in pairs]
    return any(
        found.regressed
        for each in (pairs, backwards)
        for found in findings(each, GateRules(alpha=0.025)).values()
    )


def _tokens(result: Result) -> float:
    reply = result.reply
    if reply and reply.input_tokens:
        return reply.input_tokens + (reply.output_tokens or 0)
    return ASSUMED_INPUT_TOKENS + len(result.prediction or "") / CHARACTERS_PER_TOKEN


def _rounded(tokens: float) -> str:
    return f"{float(f'{tokens:.2g}'):,.0f}"
