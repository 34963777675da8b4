"""Gives a baseline's entry the score that today's rubrics would give it. No test is run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pbench_fixtures.core.items import PYTHON_SUITE, Item, Key, Rubric
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Case, Check, Judge, Result, SuiteRun, Turn
from pbench_fixtures.core.tool_calls import ToolCall
from pbench_fixtures.scoring.marking import checked, with_checks
from pbench_fixtures.scoring.metrics.boxes import has_box
from pbench_fixtures.scoring.metrics.units import as_recorded
from pbench_fixtures.scoring.repeats import combined


class _Said(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...]


def asked_alike(old: Result, new: Result) -> bool:
    """Whether the two models were asked the same, so that their scores can be compared."""
    if new.application:
        return True
    if not (old.asked and new.asked):  # The fingerprint covers the question, and the rubrics too.
        return old.fingerprint == new.fingerprint
    before = turns(old)
    questions = {turn.asked for turn in before}
    for place, turn in enumerate(turns(new)):
        if turn.asked not in questions:
            return old.missed and place >= len(before)  # The old test ended before it got here.
        if turn not in before:
            return True  # Later questions may depend on this reply.
    return new.asked in questions


def rescored(
    old: Result,
    new: Result,
    recorded_with: Mapping[str, str],
    score: Callable[[Result, Result], Result | None],
    known: Result | None = None,
) -> Result | None:
    """One repeat of the baseline, scored as `new` was. None if the two cannot be compared.

    `recorded_with` has the baseline's settings. `score` applies today's rubrics to `old`, unless
    the outcome is `known`. Where the user's code took part in the score, pbench cannot know what
    that code saw. The result then keeps its stored score too, and the gate tests both.
    """
    if not asked_alike(old, new):
        return None
    old = as_recorded(old, new, recorded_with)
    is_changed = not _is_unchanged(old, new)
    today = known or (score(old, new) if is_changed else new)
    if today is None:
        return None
    is_in_doubt = is_changed and _rests_on_code(old, new)
    return replace(
        old,
        fingerprint=new.fingerprint,
        score=today.score,
        must_right=today.must_right,
        easy_wrong=today.easy_wrong,
        recorded=old.score if old.recorded is None else old.recorded,
        # An application's code may run inside its scorer.
        stored=old.score if is_in_doubt or new.application else None,
        unchecked=_unchecked(old, new) if is_in_doubt else 0,
    )


def by_rubrics(old: Result, new: Result, judge: Judge, item: Item | None = None) -> Result | None:
    """`old` under the rubrics of `new`, or under its task's metric. A `score` for `rescored`."""
    if not _rests_on_code(old, new):
        return _on_the_reply(old, new, judge, item) if new.checks else _measured(old, new, item)
    if not new.checks:
        return _measured(old, new, item) or old
    if _took_another_way(old, new):
        return _on_its_own_steps(old, new, judge)
    return _on_stored_texts(old, new, judge)


def partners(entry: Result, repeats: int) -> list[int]:
    """For each repeat of a baseline's entry, the number of the run's repeat that scores it."""
    return [number % repeats for number in range(len(entry.each_repeat))]


def paired_entry(repeats: Sequence[Result | None], new: Result) -> Result | None:
    """The entry that pairs with `new`, if every one of its repeats was scored again."""
    found = [each for each in repeats if each]
    if len(found) < len(repeats):
        return None
    return replace(combined(found), fingerprint=new.fingerprint)


def _rests_on_code(old: Result, new: Result) -> bool:
    """False where a suite's own rubrics, all of them data, were applied to the reply as it came."""
    return (
        new.suite == PYTHON_SUITE
        or new.own_checks
        or new.application
        or any(check.rubric and check.rubric.is_code for check in new.checks)
        or any(check.text is not None for check in old.checks + new.checks)
        or (old.measured, new.measured) != (None, None)
    )


def _is_unchanged(old: Result, new: Result) -> bool:
    """Whether the replies and the checked texts of `new` are those of `old`."""
    # The same numbers in other units are another place.
    moved = any(has_box(check.rubric) for check in new.checks) and any(
        then.coordinates != now.coordinates
        for then, now in zip(turns(old), turns(new), strict=False)
    )
    if moved or new.reply is None or old.measured != new.measured:
        return False
    # A stricter rubric may have ended the new test early.
    return same_replies(old, new, ended_early=new.missed) and _same_texts(old, new)


def same_replies(old: Result, new: Result, *, ended_early: bool = False) -> bool:
    """Whether `new` has the replies of `old`, to the same questions as far as those are known."""
    if not (old.asked and new.asked):
        old, new = replace(old, asked=""), replace(new, asked="")
    before, now = turns(old), turns(new)
    return (before[: len(now)] if ended_early else before) == now


def turns(result: Result) -> tuple[Turn, ...]:
    """Every reply of a result."""
    if (reply := result.reply) is None:
        return ()
    first = Turn(result.asked, reply.text, reply.finish, reply.coordinates, reply.tool_calls)
    return first, *result.later


def cases(result: Result, new: Result) -> list[Case | None]:
    """What each check of `result` judged. A stored baseline leaves that to its partner, `new`."""
    rubrics = {check.key: check.rubric for check in new.checks}
    found: list[Case | None] = []
    for check in result.checks:
        rubric = check.rubric or rubrics.get(check.key)
        twin = next((each for each in new.checks if each.key == check.key), check)
        question, choices = check.asked or twin.asked or (new.question, new.choices)
        text, calls = _judged(check, result)
        case = Case(question, choices, text, (rubric,), tool_calls=calls) if rubric else None
        found.append(case if text or calls else None)
    return found


def with_rescored(baseline: SuiteRun, entries: Mapping[Key, Result], suite: SuiteRun) -> SuiteRun:
    """The baseline as `suite` is compared with it. Only an entry that was scored again pairs."""
    results = (
        entries.get((suite.name, old.id)) or replace(old, fingerprint="")
        for old in baseline.results
    )
    return replace(baseline, results=tuple(results), judge=suite.judge)


def _unchecked(old: Result, new: Result) -> int:
    """How many fewer checks the same code made, as when it passes over a reply that looks odd."""
    if old.fingerprint != new.fingerprint or old.missed or new.missed:
        return 0
    if _took_another_way(old, new):  # A loop makes the same checks at each step.
        return len({check.key for check in old.checks}) - len({check.key for check in new.checks})
    return len(old.checks) - len(new.checks)


def _took_another_way(old: Result, new: Result) -> bool:
    """Whether the same test of an agent had another number of turns, and not because of a miss."""
    if not new.conversation or not (new.application or old.fingerprint == new.fingerprint):
        return False
    shorter = min(old, new, key=lambda result: len(result.later))
    return len(old.later) != len(new.later) and not shorter.missed


def _judged(check: Check, result: Result) -> _Said:
    if check.text is not None:
        return _Said(check.text, check.tool_calls)
    return _said(result.reply or Reply(""))


def _said(reply: Reply | Turn) -> _Said:
    return _Said(reply.text, reply.tool_calls)


def texts(checks: Sequence[Check]) -> list[tuple[str | None, tuple[ToolCall, ...]]]:
    """What each check judged. The text is None if that was the first reply."""
    return [(check.text, check.tool_calls) for check in checks]


def _same_texts(old: Result, new: Result) -> bool:
    if len(set(texts(old.checks + new.checks))) <= 1:
        return True  # All are of one text, however many rubrics there are now.
    for earlier, checks in ((old.must_right, new.must_right), (old.easy_wrong, new.easy_wrong)):
        reached = earlier[: len(checks)] if new.missed else earlier
        if texts(reached) != texts(checks):
            return False
    return True


def _measured(old: Result, new: Result, item: Item | None) -> Result | None:
    """A task's prediction, scored by its metric."""
    if item is None or item.task is None or (old.measured is None) != (new.measured is None):
        return old if old.fingerprint == new.fingerprint else None
    prediction = old.prediction if old.measured is None else old.measured
    return replace(old, score=item.task.metric.score(item.task, prediction or "")[0])


def _on_the_reply(old: Result, new: Result, judge: Judge, item: Item | None) -> Result:
    """The item's rubrics applied to the old reply, also those that the new test did not reach."""
    hard, soft = _rubrics(new.must_right), _rubrics(new.easy_wrong)
    if item and new.missed:
        hard = item.must_right
        soft = item.easy_wrong if soft or old.easy_wrong or old.missed else ()
    case = Case(new.question, new.choices, old.prediction or "", hard + soft)
    checks = checked(case, old.reply, judge)
    return with_checks(old, checks[: len(hard)], checks[len(hard) :])


def _rubrics(checks: Sequence[Check]) -> tuple[Rubric, ...]:
    return tuple(check.rubric for check in checks if check.rubric)


def _on_stored_texts(old: Result, new: Result, judge: Judge) -> Result:
    """Each of today's rubrics applied to the text that its check had in the baseline."""
    hard = _matched(old.must_right, new.must_right)
    soft = _matched(old.easy_wrong, new.easy_wrong)
    # For a check that the baseline lacks: which old text stands for the one that it has now.
    old_texts = {_said(now): _said(then) for then, now in zip(turns(old), turns(new), strict=False)}
    old_texts |= {_judged(check, new): _judged(then, old) for then, check in hard + soft if then}

    def judged(earlier: Check | None, check: Check) -> Check:
        said = _judged(earlier, old) if earlier else old_texts.get(_judged(check, new))
        if said is None:
            return check  # Nothing is known of the old model here, so this shows no change.
        return _judged_again(check, said, old, new, judge)

    must_right = [judged(*each) for each in hard]
    easy_wrong = [judged(*each) for each in soft]
    if new.missed:
        # The new test ended before these checks, so they keep their stored verdicts.
        must_right += old.must_right[len(must_right) :]
        easy_wrong += old.easy_wrong[len(easy_wrong) :]
    return with_checks(old, must_right, easy_wrong)


def _on_its_own_steps(old: Result, new: Result, judge: Judge) -> Result:
    """Each of the baseline's checks, judged again if the run has its rubric. No steps pair up."""
    today = {check.key: check for check in new.checks}

    def judged(check: Check) -> Check:
        if check.key not in today:
            return check
        return _judged_again(today[check.key], _judged(check, old), old, new, judge)

    return with_checks(old, list(map(judged, old.must_right)), list(map(judged, old.easy_wrong)))


def _judged_again(check: Check, said: _Said, old: Result, new: Result, judge: Judge) -> Check:
    """A check of the run's, made on what the baseline said."""
    if check.rubric is None:
        return check
    question, choices = check.asked or (new.question, new.choices)
    case = Case(question, choices, said.text, (check.rubric,), tool_calls=said.calls)
    case = replace(case, in_conversation=bool(new.conversation))
    (again,) = checked(case, _reply_with(said, old), judge, _rubrics(new.checks))
    if old.reply and said == _said(old.reply):
        return again
    return replace(again, text=said.text, tool_calls=said.calls)


def _matched(earlier: Sequence[Check], checks: Sequence[Check]) -> list[tuple[Check | None, Check]]:
    """Each check with the baseline's in its place, or with its rubric if some were added."""
    if len(earlier) == len(checks):
        return list(zip(earlier, checks, strict=True))
    unused = dict(enumerate(earlier))
    found: dict[int, Check] = {}
    for place, check in enumerate(checks):
        same = next((at for at, each in unused.items() if each.key == check.key), None)
        if same is not None:
            found[place] = unused.pop(same)
    return [(found.get(place) or unused.get(place), check) for place, check in enumerate(checks)]


def _reply_with(said: _Said, old: Result) -> Reply | None:
    """The reply that a text came from: one that equals it, or else the first."""
    for turn in turns(old):
        if _said(turn) == said:
            return Reply(turn.text, turn.finish, coordinates=turn.coordinates)
    return old.reply
