"""A whole run in the caller's process, for a notebook or a training loop."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path

from pbench_fixtures.config.configure import configure
from pbench_fixtures.config.values import from_keywords
from pbench_fixtures.core.comparison import Comparison
from pbench_fixtures.core.items import Key
from pbench_fixtures.core.text import printable
from pbench_fixtures.engine.checks import Checks, Model, check_item
from pbench_fixtures.engine.conclusion import RunFolder
from pbench_fixtures.engine.evaluation import Evaluation
from pbench_fixtures.engine.reasking import Reasker
from pbench_fixtures.engine.recorder import Recorder
from pbench_fixtures.engine.runner import Runner
from pbench_fixtures.engine.scoreboard import Scored
from pbench_fixtures.engine.selection import SERIAL, Selection
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.messages import gate_message
from pbench_fixtures.reports.terminal import summary
from pbench_fixtures.scoring.marking import blank_result

_BATCH = "items"


@dataclass(frozen=True)
class Report:
    """What `evaluate` found. Printed, it is the summary that pytest -v would show."""

    passed: bool
    """Whether pytest would exit 0."""
    headline: str
    metrics: dict[str, float]
    folder: Path
    """Holds the run's artifacts."""
    _summary: str = field(repr=False)
    verdict: str
    """One of "passed", "regressed", "no verdict" and "not gated"."""

    def __str__(self) -> str:
        return self._summary

    def __bool__(self) -> bool:
        """Or `assert evaluate(...)` could never fail."""
        return self.passed


def evaluate(backend: object, /, *, record: bool = False, **options: object) -> Report:
    """Run the suites on a model and gate it, or with `record` make it the baseline.

    `backend` is a backend's name, or a function from a `Request` to the reply. Each option is a
    keyword: --pb-per-category is `per_category`.
    """
    function = None if isinstance(backend, str) else backend
    if function is not None:
        backend = f"python:{getattr(function, '__name__', type(function).__name__)}"
    settings = configure(from_keywords({**options, "backend": backend}), Path.cwd())
    settings = replace(settings, function=function)
    folder = RunFolder(settings)
    with closing(Evaluation(settings, recording=record)) as evaluation:
        try:
            _run_items(evaluation)
        finally:
            # The caller's model is not called once it has control again.
            evaluation.stop(wait=True)
        faults = (evaluation.queue.fault,) if evaluation.queue.fault else ()
        comparison = folder.conclude(evaluation, faults, "evaluate(..., record=True)")
    lines = [text for text, _ in summary(comparison, verbose=True)]
    failures = [gate_message(comparison.run, gate) for gate in comparison.gates if not gate.passed]
    lines += [failure.text for failure in failures if failure.details]
    metrics = dict(_metrics(comparison))
    passed = comparison.passed is True
    return Report(
        passed,
        headline(comparison),
        metrics,
        folder.path,
        printable("\n".join(lines)),
        comparison.verdict,
    )


def _run_items(evaluation: Evaluation) -> None:
    keys = tuple(evaluation.items)
    selection = Selection(keys, {_BATCH: keys})
    runner = Runner(evaluation, evaluation.queue, evaluation.settings, SERIAL, selection)

    def run(key: Key, repeat: int) -> Scored:
        item = evaluation.items[key]
        source = partial(runner.answer, batch=_BATCH, repeat=repeat)
        recorder = Recorder(blank_result(item), item, runner.judge, source)
        with recorder.recording():
            check_item(item, Model(recorder), Checks(recorder))
        return runner.score(recorder, repeat)

    for key, repeat in product(keys, range(evaluation.settings.repeats)):
        scored = run(key, repeat)
        if runner.has_ended:
            return
        evaluation.report(key, repeat, scored)
    reasker = Reasker(evaluation)
    while tries := reasker.next_tries():
        reasker.record({each: run(*each).result for each in tries})


def _metrics(comparison: Comparison) -> Iterator[tuple[str, float]]:
    for suite in comparison.suites:
        for row in (suite.overall, *suite.categories):
            name = f"{suite.run.name}/{row.name}"
            if found := row.estimate:
                yield from ((f"{name}/{key}", value) for key, value in asdict(found).items())
            if row.change and row.change.p is not None:
                yield from ((f"{name}/delta", row.change.delta), (f"{name}/p", row.change.p))
    for key in ("errors", "truncated", "refused", "input_tokens", "output_tokens"):
        yield key, getattr(comparison.usage, key)
