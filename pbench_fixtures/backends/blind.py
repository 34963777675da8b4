"""What can be scored without looking: the most common answer to other questions of the kind."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pbench_fixtures.backends.provider import LookUp, Provider
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import Item, Suite
from pbench_fixtures.core.requests import Reply, first_repeat

CAPTION = "A picture with several things in it."

# The kind of a question is read from its wording, because its answer may not be looked at.
_FORMS = {
    "letter": re.compile(r"(?:^|\s)\(?A[.):].*\s\(?B[.):]", re.DOTALL),
    "number": re.compile(r"\bhow (?:many|much)\b|\bnumber of\b|\bcount\b", re.IGNORECASE),
    "yes/no": re.compile(r"\byes\W+(?:or )?no\b|^\W*(?:is|are|does|do|can|has|was)\b", re.I),
}
_Kind = tuple[str, ...]
_GIVES_AWAY = 2 / 3
"""A category in which one answer has more than this share is that answer by another name."""


class _Pool:
    """The answers to one kind of question, from which an item's own is left out."""

    def __init__(self, answers: Iterable[str]) -> None:
        counts = Counter(answers)
        self._others = counts.total() - 1
        by_count: defaultdict[int, list[str]] = defaultdict(list)
        for answer in sorted(counts, key=digest):
            by_count[counts[answer]].append(answer)
        # Leaving one item out cannot bring any other answer to the front.
        leading = sorted(by_count, reverse=True)[:3]
        self._leaders = {answer: n for n in leading for answer in by_count[n][:2]}

    def guess(self, own: str) -> str | None:
        counts = self._without(own)
        most = max(counts.values())
        # Among classes of equal size an item's own is always one short, and would never be chosen.
        least = most - 1 if most >= 3 else max(most, 1)
        return min((each for each, n in counts.items() if n >= least), key=digest, default=None)

    def has_one_answer(self, own: str) -> bool:
        return max(self._without(own).values()) > _GIVES_AWAY * self._others

    def _without(self, own: str) -> dict[str, int]:
        return {answer: n - (answer == own) for answer, n in self._leaders.items()}


class BlindProvider(Provider):
    is_called = False
    is_guess = True
    is_chat = False

    def look_up(self, guesses: Mapping[str, Mapping[str, str]]) -> LookUp:
        return lambda suite, item: Reply(guesses.get(suite, {}).get(first_repeat(item), CAPTION))


def guesses(suite: Suite) -> Mapping[str, str]:
    """The prior's reply by item id, wherever there is a prior."""
    if suite.guesses is not None:
        return suite.guesses
    answered = [(item, _kinds(item)) for item in suite.items if item.answers]
    answers: defaultdict[_Kind, list[str]] = defaultdict(list)
    categories: defaultdict[_Kind, set[str]] = defaultdict(set)
    for item, kinds in answered:
        for kind in kinds:
            answers[kind].append(item.answers[0])
            categories[kind].add(item.category)
    pools = {kind: _Pool(each) for kind, each in answers.items()}
    found = {}
    for item, (category, wording, form) in answered:
        # A model is not told the category. It stands in for the wording, unless it says more.
        says_more = len(categories[wording]) > 1 or pools[category].has_one_answer(item.answers[0])
        found[item.id] = _guess(item, [pools[wording if says_more else category], pools[form]])
    return found


def _guess(item: Item, pools: Sequence[_Pool]) -> str:
    for pool in pools:
        if (answer := pool.guess(item.answers[0])) is not None:
            return answer
    return "A" if item.choices else "I cannot tell."


def _kinds(item: Item) -> tuple[_Kind, _Kind, _Kind]:
    """Its form with its category, with its wording, and alone."""
    opening = item.question[:2000]
    if item.choices:
        form = f"one of {len(item.choices)}"
    else:
        form = next((name for name, words in _FORMS.items() if words.search(opening)), "other")
    wording = re.sub(r"\d+", "", opening.casefold())
    return (form, "category", item.category), (form, "wording", wording), (form,)
