"""A finished run made the baseline."""

from __future__ import annotations

import shlex
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeAlias

from pbench_fixtures.core.errors import PbenchError, UsageError
from pbench_fixtures.core.results import Result, Run, SuiteRun
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.soundness import all_zero, unrecordable, unsound, unusable
from pbench_fixtures.offline import lowered_scores
from pbench_fixtures.offline.sources import is_name, named_folder, open_run
from pbench_fixtures.reports.messages import defect, message
from pbench_fixtures.reports.phrases import points
from pbench_fixtures.scoring.rescoring import same_replies
from pbench_fixtures.store.baselines import (
    baseline_path,
    read_baseline,
    refuse_blind,
    write_baselines,
)
from pbench_fixtures.store.runs import read_run_baselines

Mode: TypeAlias = Literal["replace", "shrink", "new-only", "scores-only"]


def accept(folder: Path, baseline: str | None, mode: Mode = "replace") -> list[str]:
    """Write a run, or the part of it that `mode` names, to a baseline, and say what changed."""
    run = open_run(folder)
    if shard := run.shard:
        raise UsageError(
            f"{folder} is shard {shard.index}/{shard.count}, and a baseline needs the whole "
            "sample. Join the shards with pbench merge, and accept its folder."
        )
    check = unrecordable if mode in ("replace", "shrink") else unsound
    problems = [message(run, finding).text for finding in check(run)]
    if not problems and not run.suites:
        problems = ["It has no suites."]
    if problems:
        if run.proofs:
            problems.append("Run it again without --pb-stop-early.")
        raise PbenchError("\n".join([f"{folder} cannot become a baseline.", *problems]))
    # A run's folder may come from anywhere, so it does not get to choose a path.
    if not baseline and not is_name(run.baseline):
        raise UsageError(
            f"{folder} was compared with a folder, not with a name in baselines/. If that is the "
            f"place to write, say so: --pb-baseline={shlex.quote(one_line(run.baseline, 300))}"
        )
    target = named_folder(baseline or run.baseline)
    if mode == "scores-only":
        return _take_scores(folder, run, target)
    if any(suite.is_blind for suite in run.suites):
        refuse_blind(target)
    if mode == "new-only":
        return _add_new(run, target)
    return _replace(folder, run, target, may_shrink=mode == "shrink")


def _replace(folder: Path, run: Run, target: Path, *, may_shrink: bool) -> list[str]:
    lines = []
    for suite in run.suites:
        path = baseline_path(target, suite.name, sighted=suite.sighted)
        wrote = f"Wrote {_shown(path)}: {_described(suite)}"
        try:
            old = read_baseline(path)
        except UsageError:  # There is none, or this replaces a damaged one.
            lines.append(f"{wrote}.")
            continue
        stored = {result.id for result in old.results}
        lacking = stored - {each.id for each in suite.results if each.is_answered}
        if lacking and not may_shrink:
            raise PbenchError(
                f"{folder} lacks {len(lacking):,} of the {count(len(stored), 'item')} in "
                f"{_shown(path)}, such as {one_line(min(lacking))}, so it would shrink the "
                "baseline. Accept a run of the whole sample, or add --shrink to drop them."
            )
        lines.append(f"{wrote}, in place of {_described(old)}.")
    write_baselines(target, run.suites)
    return lines


def _take_scores(folder: Path, run: Run, target: Path) -> list[str]:
    """The baseline keeps its replies, and takes the scores that the run's rubrics gave them."""
    copies = read_run_baselines(folder)
    if not copies:
        raise PbenchError(f"{folder} met no baseline, so it has no scores to give. Gate a run.")
    lines, updated = [], []
    for suite in (suite for suite in run.suites if suite.name in copies):
        path = baseline_path(target, suite.name, sighted=suite.sighted)
        old, copy = read_baseline(path), copies[suite.name]
        today = {each.id: each for each in copy.results}
        if not _has_same_replies(old, copy):
            raise PbenchError(
                f"{_shown(path)} does not have the replies that {folder} was compared with. "
                "Run the gate against it again, and accept that run's scores."
            )
        doubtful = lowered_scores.doubtful_entries(old, copy, suite)
        lowered_scores.refuse_new_texts(folder, doubtful)
        # An entry that the run did not score again has no fingerprint in its copy.
        results = [_as_stored(today[e.id]) if today[e.id].fingerprint else e for e in old.results]
        is_all = all(each.fingerprint for each in copy.results)
        judge = copy.judge if is_all or old.judge == copy.judge else "several judges"
        updated.append(replace(old, results=tuple(results), judge=judge))
        moved = sum(a.score != b.score for a, b in zip(old.results, results, strict=True))
        lines.append(
            f"Changed {count(moved, 'score')} in {_shown(path)}: now {_described(updated[-1])}, "
            f"in place of {_described(old)}."
        )
        lines += lowered_scores.warnings(doubtful)
    write_baselines(target, updated)
    return lines


def _has_same_replies(old: SuiteRun, copy: SuiteRun) -> bool:
    before, after = ([each for r in s.results for each in r.each_repeat] for s in (old, copy))
    same_ids = [each.id for each in before] == [each.id for each in after]
    return same_ids and all(map(same_replies, before, after))


def _as_stored(result: Result) -> Result:
    repeats = tuple(map(_as_stored, result.repeats))
    return replace(result, recorded=None, stored=None, unchecked=0, repeats=repeats)


def _add_new(run: Run, target: Path) -> list[str]:
    lines, grown = [], []
    for suite in run.suites:
        path = baseline_path(target, suite.name, sighted=suite.sighted)
        old = read_baseline(path) if path.exists() else replace(suite, results=())
        known = {result.id for result in old.results}
        new = tuple(r for r in suite.results if r.is_answered and r.id not in known)
        if not new:
            lines.append(f"{_shown(path)} lacks none of this run's items.")
            continue
        together = replace(suite, results=old.results + new)
        if cause := unusable(replace(suite, results=new)) or all_zero(together):
            raise PbenchError(f"The new items of {suite.name} could gate nothing: {defect(cause)}")
        # Offline commands trust stored scores only if one judge made them all.
        judge = old.judge if old.judge == suite.judge else "several judges"
        whole = old.whole and suite.whole and not suite.partial
        grown.append(replace(old, results=old.results + new, judge=judge, whole=whole))
        lines.append(f"Added to {_shown(path)}: {_described(replace(suite, results=new))}.")
    write_baselines(target, grown)
    return lines


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _described(suite: SuiteRun) -> str:
    scores = [result.score for result in suite.results if result.score is not None]
    model = one_line(suite.settings.get("model", "a model"))
    if suite.is_unlabelled:
        return f"{model} on {count(sum(r.is_answered for r in suite.results), 'request')}"
    return f"{model} at {points(fmean(scores or [0]))} on {count(len(scores), 'item')}"
