"""One set of stored scores gated against another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import GateRules, Run, SuiteRun
from pbench_fixtures.core.text import one_line
from pbench_fixtures.gate.drift.distance import distance
from pbench_fixtures.gate.pairing import pair_suite, refuse_unknown_fields
from pbench_fixtures.gate.soundness import incomplete, unsound
from pbench_fixtures.offline.logs.faults import judged_unequally, scored_more_kindly, too_short
from pbench_fixtures.offline.logs.joining import joined, named_alike
from pbench_fixtures.offline.rescoring import REPLAY, scored_alike
from pbench_fixtures.offline.sources import Source
from pbench_fixtures.reports.messages import message
from pbench_fixtures.store.runs import read_run_baselines

_RUN_HARNESS = "run the harness on the same items for both models."


def against(old: Source, new: Source, rules: GateRules) -> tuple[Run, dict[str, SuiteRun]]:
    """`new` as if it had been run with `old` for its baseline: the arguments of `compare`."""
    for source in (old, new):
        if shard := source.run.shard:
            raise UsageError(
                f"{source.label} is shard {shard.index}/{shard.count}, which gives no verdict. "
                "Join the shards with pbench merge, and give its folder."
            )
    has_log = old.is_log or new.is_log
    labels = f"{old.label} and {new.label}"
    if has_log:
        old, new = _named_alike(old, new, labels)
    old_is_logged = any(suite.is_logged for suite in old.run.suites)
    problems = incomplete(old.run, may_be_unlabelled=True)
    if problems and (old.is_run or not old_is_logged):
        problem = message(old.run, problems[0]).text
        raise UsageError(f"{old.label} cannot serve as a baseline. {problem}")

    fields = {name for suite in new.run.suites for each in suite.results for name in each.slices}
    refuse_unknown_fields(rules.gate_by, fields)
    stored = {suite.name: suite for suite in old.run.suites}
    met = read_run_baselines(new.path) if new.is_run else {}
    suites, baselines = list(new.run.suites), {}
    faults, proofs, remarks = list(new.run.faults), new.run.proofs, []
    if old_is_logged:
        faults += _faults_of_log(old, new, rules)
    for place, suite in enumerate(new.run.suites):
        if suite.name not in stored:
            continue
        is_unlabelled = stored[suite.name].is_unlabelled and suite.is_unlabelled
        if is_unlabelled and rules.mode != "same" and not has_log:
            raise UsageError(
                f"{suite.name} has no references, so it has no scores to compare. To compare its "
                "replies, add --pb-gate=same."
            )
        if has_log:
            baselines[suite.name], suites[place] = joined(
                stored[suite.name], suite, labels, rules.gate_by
            )
            faults += judged_unequally(stored[suite.name], suite, (old.label, new.label))
            faults += scored_more_kindly(baselines[suite.name], suites[place], rules)
            continue
        baselines[suite.name], scorers = scored_alike(
            stored[suite.name], suite, met.get(suite.name)
        )
        if scorers:
            faults.append(
                f"{suite.name}: the replies of {old.label} would have to be scored by the "
                f"{one_line(', '.join(scorers), 200)}, and only pytest can run that: {REPLAY}"
            )
    if old.is_same_as(new):
        remarks.append(f"WARNING: {new.label} was compared with itself.")
    lacking = sorted(stored.keys() - baselines.keys())
    # A run or a file chose its suites, as under the gate. A folder may have lost one.
    if lacking and not (new.is_run or new.path.is_file()):
        faults.append(
            f"{old.label} has {', '.join(lacking)}, and {new.label} does not. To compare only "
            "some suites, name them with --suite."
        )
    if suites:
        suites[-1] = replace(suites[-1], notes=(*suites[-1].notes, *remarks))
    if proofs and not _proofs_hold(new, baselines, rules):
        proofs = ()
        faults.append(
            f"{new.label} stopped early, against another baseline or under other "
            "rules, so its items are no fair sample. Run it again without --pb-stop-early."
        )
    run = replace(
        new.run,
        suites=tuple(suites),
        rules=rules,
        baseline=old.label,
        record_command=_RUN_HARNESS if old.is_log else new.run.record_command,
        recording=False,
        faults=tuple(faults),
        proofs=proofs,
        not_run=tuple(lacking),
    )
    return run, baselines


def _named_alike(old: Source, new: Source, labels: str) -> tuple[Source, Source]:
    before, after = old.run.suites, new.run.suites
    if len(before) == len(after) == 1:
        one, two = named_alike(before[0], after[0], labels)
        return old.with_suites([one]), new.with_suites([two])
    names = [[suite.name for suite in side] for side in (before, after)]
    if set(names[0]).isdisjoint(names[1]):
        raise UsageError(
            f"{old.label} has {', '.join(names[0]) or 'no such suite'}, and {new.label} has "
            f"{', '.join(names[1])}. Give logs of one task, or choose one suite with --suite."
        )
    return old, new


def _faults_of_log(old: Source, new: Source, rules: GateRules) -> Iterator[str]:
    """A baseline is checked when it is recorded. Nothing has checked a log on the old side."""
    if not old.is_same_as(new):
        run = replace(old.run, rules=rules)
        yield from (f"In {old.label}, {message(run, fault).text}" for fault in unsound(run))
    stored = {suite.name: suite for suite in old.run.suites}
    for suite in new.run.suites:
        if old.is_log and new.is_log and suite.name in stored:
            yield from too_short(stored[suite.name], suite, old.label)


def _proofs_hold(new: Source, baselines: Mapping[str, SuiteRun], rules: GateRules) -> bool:
    """A proof is about the differences that the run saw, under the rules that it had."""

    def differences(stored: Mapping[str, SuiteRun]) -> list[tuple[Key, object]]:
        found: list[tuple[Key, object]] = []
        for suite in (suite for suite in new.run.suites if suite.name in stored):
            if new.run.stopped_as == "changed":
                pairs = pair_suite(stored[suite.name], suite, by_reply=True).pairs
                found += [(pair.after.key, distance(pair.before, pair.after)) for pair in pairs]
            else:
                pairs = pair_suite(stored[suite.name], suite).pairs
                found += [(pair.after.key, pair.difference) for pair in pairs]
            if new.run.stopped_as == "certified":  # That speaks for the unasked items too.
                found += [(old.key, old.score) for old in stored[suite.name].results]
        return found

    return (
        rules == new.run.rules
        and {proof.suite for proof in new.run.proofs} <= baselines.keys()
        and differences(baselines) == differences(read_run_baselines(new.path))
    )
