"""A suite's drift: its rows, the requests that moved, and which kinds of request those are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from pbench_fixtures.core.drift import DriftDoubt, Measure, Moved, RowDrift, Spread, SuiteDrift
from pbench_fixtures.core.items import OVERALL, Key
from pbench_fixtures.core.results import Distance, GateRules, SuiteRun
from pbench_fixtures.gate.coverage import LEAST_SHARE
from pbench_fixtures.gate.drift.evidence import Compared, by_row, compared_with_noise
from pbench_fixtures.gate.drift.judging import DriftJudge, Judgement
from pbench_fixtures.gate.drift.probabilities import parting
from pbench_fixtures.gate.drift.words import word_distance
from pbench_fixtures.gate.pairing import Pair

SHARE_OF_ALPHA = 0.2
"""The tests of scores, which run beside these, stay below alpha."""


class DriftTest:
    def __init__(
        self, baseline: SuiteRun, suite: SuiteRun | None, pairs: Sequence[Pair], rules: GateRules
    ) -> None:
        """`pairs` are by reply, and there must be one. `suite` is None while more are to come."""
        self._baseline, self._suite = baseline, suite
        caps = [each.settings.get("max_tokens") for each in (baseline, suite) if each]
        self._requests = compared_with_noise(pairs, same_cap=caps[:1] == caps[1:])
        self._rows = by_row(self._requests, rules.gate_by)
        # A run that is narrowed, or not yet over, still has all of the baseline's noise.
        noise = [old.noise for old in baseline.results if old.noise]
        noise = noise or [request.noise for request in self._requests if request.noise]
        alpha = SHARE_OF_ALPHA * rules.alpha / len(self._rows)
        self._judge = DriftJudge(noise, rules.max_drift, alpha, is_early=suite is None)
        self._judged = {name: self._judge.judge(row) for name, row in self._rows.items()}

    @property
    def changed_rows(self) -> list[str]:
        return [name for name, found in self._judged.items() if found.changed_in]

    @property
    def unconfirmed(self) -> set[Key]:
        return {key for found in self._judged.values() for key in found.unconfirmed}

    def summary(self) -> SuiteDrift:
        rows = {name: self._row(name, row, self._judged[name]) for name, row in self._rows.items()}
        if not self.changed_rows and (measures := self._erratic_in()):
            rows[OVERALL] = replace(rows[OVERALL], changed_in=measures, is_erratic=True, doubt=None)
        categories = {request.after.category for request in self._requests}
        is_known = not any(row.doubt for row in rows.values())
        moved = filter(None, map(_moved, self._requests))
        return SuiteDrift(
            overall=rows[OVERALL],
            categories=tuple(rows[name] for name in sorted(categories - {OVERALL})),
            slices=tuple(row for name, row in rows.items() if name not in {*categories, OVERALL}),
            moved=tuple(sorted(moved, key=lambda each: _size(each.distance), reverse=True)),
            has_noise=bool(self._judge.noise),
            spread=self._spread(categories - {OVERALL}) if is_known else None,
        )

    def _erratic_in(self) -> tuple[Measure, ...]:
        """A cache can give a right first reply and a wrong second, so those are judged too."""
        twice = [
            replace(request, distance=request.after.noise, again=())
            for request in self._requests
            if request.after.noise and request.before.noise
        ]
        return self._judge.judge(twice).changed_in

    def _has_all(self, categories: set[str]) -> bool:
        """Whether enough was compared to say which requests did not change."""
        is_whole = self._suite is not None and not self._suite.partial
        return is_whole and all(
            old.category in {*categories, OVERALL} for old in self._baseline.results
        )

    def _row(self, name: str, row: Sequence[Compared], found: Judgement) -> RowDrift:
        nats = [each.distance.nats for each in row if each.distance.nats is not None]
        noise = [each.noise.nats for each in row if each.noise and each.noise.nats is not None]
        sides = [each.has_logprobs for each in row]
        return RowDrift(
            name,
            n=len(row),
            measured=len(nats),
            nats=fmean(nats) if nats else None,
            largest=max(nats, default=None),
            noise=fmean(noise) if noise else None,
            other_text=sum(map(_has_other_words, row)),
            other_prompt_tokens=sum(bool(each.distance.prompt_tokens) for each in row),
            counted=sum(each.distance.prompt_tokens is not None for each in row),
            breaks=sum(bool(each.distance.breaks) for each in row),
            only_baseline=sides.count((True, False)),
            only_run=sides.count((False, True)),
            changed_in=found.changed_in,
            doubt=None if found.changed_in else self._doubt(name, row, found),
        )

    def _doubt(self, name: str, row: Sequence[Compared], found: Judgement) -> DriftDoubt | None:
        measured = sum(each.distance.nats is not None for each in row)
        if measured < LEAST_SHARE * sum(any(each.has_logprobs) for each in row):
            return "one-sided"
        if found.unconfirmed:
            return "unconfirmed"
        is_text_alone = name == OVERALL and not measured
        return "too noisy" if is_text_alone and self._judge.is_too_noisy(row) else None

    def _spread(self, categories: set[str]) -> Spread | None:
        changed = self.changed_rows
        if not changed:
            return None
        quiet = [name for name in categories if name not in changed]
        rest = [request for name in quiet for request in self._rows[name]]
        is_local = len(categories) / 2 <= len(quiet) < len(categories)
        if is_local and self._has_all(categories) and self._is_still(rest):
            return "only some"
        pictures = [each for each in self._requests if each.shows_media]
        text = [each for each in self._requests if not each.shows_media]
        # A few kinds of picture can lift the mean of them all.
        kinds = {each.after.category for each in pictures}
        is_broad = not 0 < len(kinds.intersection(changed)) <= len(kinds) / 2
        if not (text and is_broad and self._judge.judge(pictures).changed_in):
            return None
        if self._is_still(text):
            return "pictures"
        return "text too" if self._judge.judge(text).changed_in else None

    def _is_still(self, requests: Sequence[Compared]) -> bool:
        """To say that requests did not change, they must be well within the limit."""
        strict = replace(self._judge, max_drift=self._judge.max_drift / 2)
        return strict.judge(requests) == Judgement()


def _has_other_words(request: Compared) -> bool:
    old, new = (each.each_repeat[0].reply for each in (request.before, request.after))
    return bool(request.distance.text or (old and new and word_distance(old, new)))


def _moved(request: Compared) -> Moved | None:
    before, after = request.before.each_repeat[0], request.after.each_repeat[0]
    if not (any(_size(request.distance)) or _has_other_words(request)):
        return None
    assert before.reply
    assert after.reply
    where = parting(before.reply.logprobs, after.reply.logprobs)
    return Moved(before, after, request.distance, where)


def _size(distance: Distance) -> tuple[float, float]:
    """An unexplained change of words counts as one nat."""
    return (distance.nats or 0) + distance.text + distance.breaks, distance.prompt_tokens or 0
