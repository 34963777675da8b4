"""--pb-verdicts on a stored run: people's verdicts take the place of the judge's, on both sides."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import PYTHON_SUITE
from pbench_fixtures.core.results import Result, Run, SuiteRun
from pbench_fixtures.scoring.corrections import Corrections
from pbench_fixtures.scoring.marking import with_checks
from pbench_fixtures.scoring.repeats import combined
from pbench_fixtures.scoring.rescoring import cases
from pbench_fixtures.scoring.verdict_files import read_corrections


def corrected(
    run: Run, baselines: Mapping[str, SuiteRun], path: Path | None
) -> tuple[Run, Mapping[str, SuiteRun]]:
    """The arguments of the gate, with the verdicts in `path`."""
    if path is None:
        return run, baselines
    corrections = Corrections(read_corrections(path))
    latest = {result.key: result for suite in run.suites for result in suite.results}
    if not any(check.rubric for result in latest.values() for check in result.checks):
        raise UsageError(
            "--pb-verdicts needs questions and rubrics, which only a run of pbench keeps. "
            "Give a run's folder."
        )

    def correct(suite: SuiteRun) -> SuiteRun:
        results = tuple(
            _corrected(each, latest.get((suite.name, each.id), each), corrections)
            for each in suite.results
        )
        if run.proofs and results != suite.results:
            raise _needs_pytest("The run stopped early on verdicts that these would change")
        return replace(suite, results=results, judge=corrections.added_to(suite.judge))

    return (
        replace(run, suites=tuple(map(correct, run.suites))),
        {name: correct(baseline) for name, baseline in baselines.items()},
    )


def _corrected(result: Result, new: Result, corrections: Corrections) -> Result:
    if result.fingerprint != new.fingerprint:
        return result
    if result.repeats:
        return combined([_corrected(each, new, corrections) for each in result.repeats])
    if result.reply and result.reply.finish == "refused":
        return result
    checks = []
    for check, case in zip(result.checks, cases(result, new), strict=True):
        verdict = case and corrections.verdicts(case).get(case.rubrics[0])
        checks.append(replace(check, verdict=verdict) if verdict else check)
    split = len(result.must_right)
    if [each.verdict.passed for each in checks] == [each.verdict.passed for each in result.checks]:
        return replace(result, must_right=tuple(checks[:split]), easy_wrong=tuple(checks[split:]))
    changed = with_checks(result, checks[:split], checks[split:])
    if result.missed and not changed.missed and (new.suite == PYTHON_SUITE or new.own_checks):
        raise _needs_pytest(f"The test {result.id} ended at a check that now passes")
    return changed


def _needs_pytest(cause: str) -> UsageError:
    return UsageError(f"--pb-verdicts: {cause}. Give the file to pytest, with --pb-resume.")
