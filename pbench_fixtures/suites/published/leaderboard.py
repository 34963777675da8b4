"""A run's place among the published results of its benchmark."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.comparison import Standing
from pbench_fixtures.core.results import Result, SuiteRun
from pbench_fixtures.core.text import count
from pbench_fixtures.stats.intervals import weighted_estimate


@dataclass(frozen=True)
class Leaderboard:
    table: Path
    source: str
    sizes: Mapping[str, int]
    """Items in each category of the whole set, which weight the overall score."""
    max_tokens: int
    temperature: str | None = None
    """None where it is not known."""
    judge: str = "gpt-oss-120b"
    own_wording: bool = False
    """pbench words the prompt differently."""


def standing(suite: SuiteRun, board: Leaderboard) -> Standing | None:
    """None unless the run has a score in each of the benchmark's categories."""
    scored: dict[str, list[Result]] = {category: [] for category in board.sizes}
    for result in suite.results:
        if result.score is not None and result.category in scored:
            scored[result.category].append(result)
    if not all(scored.values()):
        return None

    total = sum(board.sizes.values())
    estimate = weighted_estimate([(board.sizes[name] / total, scored[name]) for name in scored])
    published = _published(board.table)

    def rank(score: float) -> int:
        return 1 + sum(other > score for _, other in published)

    return Standing(
        estimate=estimate,
        rank=rank(estimate.score),
        best_rank=rank(estimate.high),
        worst_rank=rank(estimate.low),
        published=published,
        source=board.source,
        caveat="This run differs from the published protocol: "
        + "; ".join(_differences(suite, board, sum(map(len, scored.values()))))
        + ".",
    )


def _published(table: Path) -> tuple[tuple[str, float], ...]:
    rows = csv.DictReader(table.read_text(encoding="utf-8").splitlines())
    scores = [(row["model"], float(row["overall"]) / 100) for row in rows]
    return tuple(sorted(scores, key=lambda entry: -entry[1]))


def _differences(suite: SuiteRun, board: Leaderboard, scored: int) -> Iterator[str]:
    total = sum(board.sizes.values())
    if scored != total:
        yield f"{count(scored, 'item')} scored, not {total:,}"
    if errors := sum(result.error is not None for result in suite.results):
        yield f"{count(errors, 'error')} left out, not counted as 0"

    backend = provider_class(suite.settings.get("backend", ""))
    if backend.is_guess:
        yield "the blind prior answered, not a model"
    elif backend.reads_predictions:
        yield "replies came from a file, so their prompt, image size and token cap are unknown"
    else:
        yield from _request_differences(suite, board)

    # pbench words its own instructions to the judge, so even the same model is not the same judge.
    yield f"judged by {suite.judge}, not by the official harness with {board.judge}"


def _request_differences(suite: SuiteRun, board: Leaderboard) -> Iterator[str]:
    side = suite.settings.get("max_image_side", "")
    if not suite.sighted:
        yield "no images were sent"
    elif side.isdecimal() and int(side):
        yield f"images scaled to fit {int(side):,} px, not at their original size"
    cap = suite.settings.get("max_tokens", "")
    if cap.isdecimal() and int(cap) != board.max_tokens:
        yield f"replies capped at {int(cap):,} tokens, not {board.max_tokens:,}"
    temperature = suite.settings.get("temperature")
    if temperature and board.temperature and temperature != board.temperature:
        yield f"temperature {temperature}, not {board.temperature}"
    if suite.settings.get("prompt", "").startswith("custom"):
        yield "a prompt from your own file"
    elif board.own_wording:
        yield "pbench's wording of the prompt"
