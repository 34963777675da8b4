"""What sets a regression's lost items apart, where chance does not explain it.

A lead is something that the lost items may share. Each is tested against what losses at random
would give, with a Bonferroni correction for all the leads that were tried.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from pbench_fixtures.core.changes import Cause, ReplyKind, Trait
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Check, Result
from pbench_fixtures.core.text import one_line
from pbench_fixtures.gate.pairing import Pair
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.stats import tails

# The chance of naming a cause for random losses is at most their sum.
_ITEM_ALPHA, _REPLY_ALPHA = 0.04, 0.01
_ENOUGH_KEPT = 10
LONGER_TIMES, _LONGER_CHARACTERS = 3, 50
_SHORT_ANSWER = 3
_LEAD_IN = re.compile(r"^\W*(?:the )?(?:final )?answer(?: is:?|:)[\s*]*(?=\S)", re.IGNORECASE)
_OPTION = re.compile(r"\(?([A-J])(?:[.):]\s|[.)]?$)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class _Lead:
    trait: Trait
    hits: int
    expected: float
    """The share of lost items that chance would give it."""
    p: float


def causes(pairs: Sequence[Pair], regressions: int = 1) -> tuple[Cause, ...]:
    """At most one cause in the lost items, and one in their new replies.

    `pairs` are those of one row, and `regressions` is how many rows share the chance of an error.
    """
    lost = [pair for pair in pairs if pair.difference < 0]
    if not lost:
        return ()
    # An item that had no points could not have been lost, so it says nothing about the losses.
    kept = [pair for pair in pairs if pair.difference >= 0 and pair.before.score]
    of_items = sorted(_item_leads(lost, kept, pairs), key=lambda lead: lead.p)
    # In this order, because a reply that was cut off is also longer, and fails its rubrics.
    of_replies = [*_reply_leads(lost, kept), *_answer_leads(lost, pairs), *_rubric_leads(lost)]
    found = (
        _first_shown(of_items, len(lost), _ITEM_ALPHA / regressions),
        _first_shown(of_replies, len(lost), _REPLY_ALPHA / regressions),
    )
    return tuple(Cause(lead.trait, lead.hits) for lead in found if lead)


def has_trait(pair: Pair, trait: Trait) -> bool:
    if trait.is_of_items:
        return any(_is_within(value, trait) for value in _fields(pair.after).get(trait.subject, ()))
    if trait.kind == "answer":
        return _answer(pair.after) == trait.subject
    for kind, has in _REPLY_KINDS.items():
        if kind == trait.kind:
            return has(pair.after, pair.before)
    if trait.kind == "metric":
        return any(rubric.metric == trait.subject for rubric in broken_rubrics(pair))
    return any(trait in _rubric_traits(rubric) for rubric in broken_rubrics(pair))


def broken_rubrics(pair: Pair) -> list[Rubric]:
    """Those on which the item does worse than it did."""
    return [
        new.rubric
        for old, new in _old_and_new_checks(pair)
        if new.rubric and new.verdict.credit < old.verdict.credit
    ]


def _old_and_new_checks(pair: Pair) -> Iterator[tuple[Check, Check]]:
    yield from zip(pair.before.must_right, pair.after.must_right, strict=False)
    yield from zip(pair.before.easy_wrong, pair.after.easy_wrong, strict=False)


def _fields(result: Result) -> dict[str, tuple[str, ...]]:
    return {**result.slices, "category": (result.category,)}


def _is_within(value: str, trait: Trait) -> bool:
    if trait.kind == "one of":
        return value in trait.values
    if not _NUMBER.fullmatch(value):
        return False
    return (float(value) < float(trait.values[0])) == (trait.kind == "below")


def _first_shown(leads: Sequence[_Lead], lost: int, alpha: float) -> _Lead | None:
    """Among thousands of items, a lead can be beyond chance and still explain few losses."""
    for lead in leads:
        share = lead.hits / lost
        explains = share >= max(0.5, lead.expected + (1 - lead.expected) / 3)
        if explains and lead.p * len(leads) <= alpha:
            return lead
    return None


def _item_leads(
    lost: Sequence[Pair], kept: Sequence[Pair], pairs: Sequence[Pair]
) -> Iterator[_Lead]:
    fields: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for result in (pair.after for pair in pairs):
        for field, values in _fields(result).items():
            for value in values:
                fields[field][value].add(result.id)
    could_lose = [*lost, *kept]
    their_ids = {pair.after.id for pair in could_lose}
    for field, members in sorted(fields.items()):
        for trait, ids in _value_sets(field, members):
            # Any other could not be named, so it need not make the correction stricter.
            if len(lost) / 2 <= len(ids & their_ids) < len(their_ids):
                flags = [pair.after.id in ids for pair in could_lose]
                sized = replace(trait, share=len(ids) / len(pairs))
                yield _enriched(sized, could_lose, flags, len(lost))


def _value_sets(field: str, members: dict[str, set[str]]) -> Iterator[tuple[Trait, set[str]]]:
    """Each value's items and, where the values have an order, those on each side of a quartile."""
    yield from ((Trait("one of", field, (value,)), ids) for value, ids in sorted(members.items()))
    is_numeric = all(map(_NUMBER.fullmatch, members))
    is_size = field == "resolution" and all(map(_NUMBER.search, members))
    if len(members) < 3 or not (is_numeric or is_size):
        return
    order = sorted(members, key=lambda value: float(_NUMBER.findall(value.replace(",", ""))[0]))
    places = [place for place, value in enumerate(order) for _ in members[value]]
    cuts = {places[len(places) * quarter // 4] for quarter in (1, 2, 3)}
    for cut in sorted(cuts - {0}) if is_numeric else range(1, len(order)):
        for bound, values in (
            (Trait("below", field, (order[cut],)), order[:cut]),
            (Trait("at least", field, (order[cut],)), order[cut:]),
        ):
            if len(values) > 1:
                ids = {id for value in values for id in members[value]}
                yield bound if is_numeric else Trait("one of", field, tuple(values)), ids


def _reply_leads(lost: Sequence[Pair], kept: Sequence[Pair]) -> Iterator[_Lead]:
    """Each must be rarer among the baseline's replies, and among those that kept their score."""
    both = [*lost, *kept]
    for kind, has in _REPLY_KINDS.items():
        now = [has(pair.after, pair.before) for pair in both]
        before = [has(pair.before, pair.after) for pair in both]
        if sum(now) + sum(before) < len(lost) / 2:
            continue
        leads = [_enriched(Trait(kind), [*lost, *both], now[: len(lost)] + before, len(lost))]
        if len(kept) >= _ENOUGH_KEPT or any(now[len(lost) :]):
            leads.append(_enriched(Trait(kind), both, now, len(lost)))
        yield max(leads, key=lambda lead: lead.p)


def _finish(result: Result) -> str | None:
    return result.reply.finish if result.reply else None


def _lacks_json(one: Result, other: Result) -> bool:
    rubrics = (
        (check, check.rubric or same.rubric)
        for check, same in zip(one.must_right, other.must_right, strict=False)
    )
    return any(
        rubric and rubric.metric == "json" and rubric.field is None and not check.verdict.passed
        for check, rubric in rubrics
    )


def _is_much_longer(one: Result, other: Result) -> bool:
    long, short = len(one.whole_reply), len(other.whole_reply)
    return short > 0 and long >= max(LONGER_TIMES * short, short + _LONGER_CHARACTERS)


# Whether the first of two results has a reply of each kind.
_REPLY_KINDS: dict[ReplyKind, Callable[[Result, Result], bool]] = {
    "truncated": lambda one, _: _finish(one) == "truncated",
    "refused": lambda one, _: _finish(one) == "refused",
    "empty": lambda one, _: bool(one.reply) and not _answer(one),
    "no json": _lacks_json,
    "longer": _is_much_longer,
}


def _answer_leads(lost: Sequence[Pair], pairs: Sequence[Pair]) -> Iterator[_Lead]:
    """A random loss would give an answer that is right for another such question.

    So "no" is no news where the only other answer is "yes".
    """
    answer, hits = Counter(_answer(pair.after) for pair in lost).most_common(1)[0]
    if not answer or hits < len(lost) / 2:
        return
    given: defaultdict[object, Counter[str]] = defaultdict(Counter)
    short: defaultdict[object, set[str]] = defaultdict(set)
    for pair in pairs:
        old, new = _right_answer(pair), _answer(pair.after)
        given[_kind(pair)][old] += 1
        short[_kind(pair)] |= {each for each in (old, new) if 0 < len(each) <= _SHORT_ANSWER}

    def chance(pair: Pair) -> float:
        answers, own = given[_kind(pair)], _right_answer(pair)
        others = answers.total() - answers[own]
        # A baseline that answers in sentences hides that there are only a few options.
        choices = set(map(_plain, pair.after.choices))
        options = choices if answer in choices else short[_kind(pair)]
        least = 1 / max(len(options), 2) if answer in options else 0.0
        return 0.0 if own == answer else max((answers[answer] + 1) / (others + 1), least)

    wrong = [_answer(pair.before) == answer for pair in pairs if pair.before.score == 0]
    could_lose = [pair for pair in pairs if pair.before.score]
    expected = max(fmean(map(chance, could_lose)), 1 / len(pairs))
    if tails.binomial(sum(wrong), len(wrong), expected) < 0.05:
        expected = fmean(wrong)  # It is what the baseline said, too, when it was wrong.
    flags = [_answer(pair.after) == answer for pair in lost]
    lead = _frequent(Trait("answer", answer), lost, flags, expected)
    # It was chosen from up to 1 / expected answers that are as likely.
    yield replace(lead, p=lead.p / expected)


def _kind(pair: Pair) -> object:
    return pair.after.category, pair.after.slices.get("answer type"), len(pair.after.choices)


def _right_answer(pair: Pair) -> str:
    """The reference or, where none was kept, what the baseline said."""
    rubrics = (check.rubric for check in pair.after.must_right)
    reference = next((r.values[0] for r in rubrics if r and r.kind == "answer" and r.values), None)
    return _plain(reference) if reference else _answer(pair.before)


def _answer(result: Result) -> str:
    return _plain(_LEAD_IN.sub("", without_reasoning(result.whole_reply)))


def _plain(text: str) -> str:
    option = _OPTION.match(text)
    return option[1] if option else " ".join(text.lower().split()).strip(".!*") or text


def _rubric_leads(lost: Sequence[Pair]) -> list[_Lead]:
    """A random loss would break any of the checks that the item used to pass."""
    broken: list[set[Trait]] = []
    chances: list[dict[Trait, float]] = []
    for pair in lost:
        passed = [
            (_rubric_traits(new.rubric), new.verdict.passed)
            for old, new in _old_and_new_checks(pair)
            if old.verdict.passed and new.rubric
        ]
        failed = [traits for traits, still in passed if not still]
        broken.append({trait for traits in failed for trait in traits})
        uses = Counter(trait for traits, _ in passed for trait in traits)
        ways = math.comb(len(passed), len(failed))
        chances.append(
            {trait: 1 - math.comb(len(passed) - n, len(failed)) / ways for trait, n in uses.items()}
        )
    present = Counter(trait for each in chances for trait in each)
    leads = (
        _frequent(
            trait,
            lost,
            [trait in each for each in broken],
            fmean(each.get(trait, 0.0) for each in chances),
        )
        for trait, items in present.items()
        if items >= len(lost) / 2
    )
    return sorted((lead for lead in leads if lead.expected < 1), key=lambda lead: lead.p)


def _rubric_traits(rubric: Rubric) -> list[Trait]:
    """The rubric itself, and then its kind, for suites in which each item has its own."""
    if rubric.field is not None:
        return [Trait("field", one_line(rubric.field, 60))]
    traits = [Trait("rubric", one_line(str(rubric), 100).removesuffix("."))]
    match rubric.kind:
        case "says" | "never_says":
            traits.append(Trait(rubric.kind))
    return traits


def _enriched(trait: Trait, pairs: Sequence[Pair], flags: Sequence[bool], lost: int) -> _Lead:
    """Whether the first `lost` of the pairs have more flags than as many drawn at random."""
    draws = _group_means(pairs[:lost], flags[:lost])
    # Losses may strike items or whole groups, and a lead must be rare under both.
    expected = max(fmean(flags), fmean(_group_means(pairs, flags)))
    marked = math.ceil(expected * len(pairs) - 1e-9)
    p = tails.hypergeometric(_whole(draws), len(draws), marked, len(pairs))
    return _Lead(trait, sum(flags[:lost]), expected, p)


def _frequent(trait: Trait, lost: Sequence[Pair], flags: Sequence[bool], expected: float) -> _Lead:
    draws = _group_means(lost, flags)
    return _Lead(trait, sum(flags), expected, tails.binomial(_whole(draws), len(draws), expected))


def _group_means(pairs: Iterable[Pair], flags: Iterable[bool]) -> list[float]:
    """Questions on one picture are lost together, so each group is one draw."""
    groups: defaultdict[str, list[bool]] = defaultdict(list)
    for pair, flag in zip(pairs, flags, strict=True):
        groups[pair.after.group].append(flag)
    return [sum(members) / len(members) for members in groups.values()]


def _whole(draws: Sequence[float]) -> int:
    return math.floor(sum(draws) + 1e-9)
