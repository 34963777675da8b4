"""What the lost items share."""

import math
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Check, GateRules, Result, Run, SuiteRun, Verdict
from pbench_fixtures.gate.causes import causes
from pbench_fixtures.gate.changes import change
from pbench_fixtures.gate.compare import compare
from pbench_fixtures.gate.findings import RowTest
from pbench_fixtures.gate.pairing import pair
from pbench_fixtures.reports import phrases
from pbench_fixtures.scoring.marking import with_checks
from pbench_fixtures.stats import tails

ITEMS = [Result("s", f"{n:03}", "c", str(n), "f", Reply(f"right {n}"), 1.0) for n in range(100)]


def lose(item, reply=None):
    return replace(item, score=0.0, reply=reply or Reply(f"wrong {item.id}"))


def named(before, after):
    pairs = [pair(old, new) for old, new in zip(before, after, strict=True)]
    return tuple(phrases.causes(causes(pairs), len(change(pairs, RowTest()).lost)))


def sliced(field, value_of):
    return [replace(item, slices={field: (value_of(n),)}) for n, item in enumerate(ITEMS)]


def losing(items, lost=range(12)):
    return [lose(item) if n in lost else item for n, item in enumerate(items)]


def test_only_a_regressed_row_has_causes():
    items = sliced("language", lambda n: "de" if 0 < n <= 18 else "en")

    def found(after, **rules):
        old, new = (SuiteRun("s", tuple(side), {}, "rule", 100) for side in (items, after))
        comparison = compare(Run("m", (new,), GateRules(**rules), "old"), {"s": old})
        found = comparison.suites[0].categories[0].change
        return tuple(phrases.causes(found.causes, len(found.lost)))

    assert found(losing(items)) == (
        "11 of the 12 lost items have language = de (18% of all items).",
    )
    assert found(losing(items), tolerance=50) == ()


@pytest.mark.parametrize(
    ("field", "value_of", "words"),
    [
        ("pages", lambda n: str(100 - n), "have pages of 76 or more (25% of all items)"),
        (
            "resolution",
            lambda n: "up to 800 px" if n > 19 else ("over 1,600 px", "801 to 1,600 px")[n % 2],
            "have resolution = 801 to 1,600 px or over 1,600 px (20% of all items)",
        ),
    ],
)
def test_a_range_of_ordered_values(field, value_of, words):
    items = sliced(field, value_of)
    assert named(items, losing(items)) == (f"All 12 lost items {words}.",)


def test_a_value_that_most_items_have_is_no_cause():
    items = sliced("language", lambda n: "en" if n < 85 else "de")
    assert named(items, losing(items)) == ()


def test_only_items_that_had_points_could_be_lost():
    items = losing(sliced("level", lambda n: "easy" if n < 25 else "hard"), range(25, 100))
    assert named(items, losing(items)) == ()


def test_questions_on_one_picture_count_once():
    items = sliced("shop", lambda n: "north" if n < 24 else "south")
    grouped = [replace(item, group=str(n // 12)) for n, item in enumerate(items)]
    assert named(items, losing(items))
    assert named(grouped, losing(grouped)) == ()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply("so " * 99, "truncated"), "were cut off at the token cap"),
        (Reply("No.", "refused"), "were refused"),
        (Reply("<think>hm"), "got an empty reply"),
        (Reply("so " * 99), "got a reply at least 3 times as long as before"),
        (Reply("Unknown."), 'now answer "unknown"'),
        (Reply("The answer is (B) a mug"), 'now answer "B"'),
    ],
)
@pytest.mark.parametrize("size", [12, 100])
def test_what_the_new_replies_share(reply, words, size):
    after = [lose(item, reply) for item in ITEMS[:12]] + ITEMS[12:size]
    assert named(ITEMS[:size], after) == (f"All 12 lost items {words}.",)


def test_a_model_that_is_wordy_everywhere_did_not_lose_by_it():
    wordy = [replace(item, reply=Reply(item.id * 40)) for item in losing(ITEMS)]
    assert named(ITEMS, wordy) == ()


def test_the_only_other_answer_is_no_cause():
    before = [replace(item, reply=Reply("no" if n < 90 else "yes")) for n, item in enumerate(ITEMS)]
    assert named(before, [lose(item, Reply("yes")) for item in before[:12]] + before[12:]) == ()


def test_one_of_two_options_is_no_cause_after_a_baseline_that_spoke_in_sentences():
    after = [replace(item, reply=Reply("AB"[n % 3 == 0])) for n, item in enumerate(losing(ITEMS))]
    assert named(ITEMS, after) == ()


def checked(item, rubrics, failing):
    checks = [Check(Verdict(place not in failing), each) for place, each in enumerate(rubrics)]
    return with_checks(item, checks[:1], checks[1:])


FIELDS = [("json", "{}", "{}"), *(("json", "1", "{}", name) for name in ("date", "total", "tax"))]


@pytest.mark.parametrize(
    ("failing", "expected"),
    [
        (lambda n: {2}, 'now get the field "total" wrong'),
        (lambda n: {0, 1, 2, 3}, "got a reply with no JSON object in it"),
        (lambda n: {1 + n % 3}, None),
        (lambda n: {1, 2, 3}, None),
    ],
)
def test_a_json_field(failing, expected):
    rubrics = [Rubric("scorer", values) for values in FIELDS]
    before = [checked(item, rubrics, ()) for item in ITEMS]
    after = [checked(item, rubrics, failing(n)) for n, item in enumerate(ITEMS[:12])] + before[12:]
    assert named(before, after) == ((f"All 12 lost items {expected}.",) if expected else ())


@pytest.mark.parametrize(
    ("phrase", "words"),
    [
        ("cat", 'now fail the rubric: never says "cat"'),
        ("cat {}", "now say something that they must never say"),
    ],
)
def test_a_rubric_or_its_kind(phrase, words):
    def side(lost):
        for n, item in enumerate(ITEMS):
            rubrics = [Rubric("says", (f"{word} {n}",)) for word in ("dog", "ball", "lawn")]
            rubrics.append(Rubric("never_says", (phrase.format(n),)))
            yield checked(item, rubrics, {3} if n < lost else ())

    assert named(side(0), side(12)) == (f"All 12 lost items {words}.",)


def test_random_losses_seldom_get_a_cause():
    rng = random.Random(0)
    items = [
        replace(item, slices={f"field {k}": (rng.choice("abcd"[:k]),) for k in range(2, 12)})
        for item in ITEMS[:50]
    ]
    runs = [named(items, losing(items, rng.sample(range(50), 12))) for _ in range(100)]
    assert sum(map(bool, runs)) <= 5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 300), st.data())
def test_the_tails_match_counting(size, data):
    draws, marked, hits = (data.draw(st.integers(0, size)) for _ in range(3))
    ways = [math.comb(marked, k) * math.comb(size - marked, draws - k) for k in range(draws + 1)]
    exact = sum(ways[hits:]) / sum(ways)
    assert tails.hypergeometric(hits, draws, marked, size) == pytest.approx(exact)

    hits = min(hits, draws)
    ways = [
        math.comb(draws, k) * marked**k * (size - marked) ** (draws - k) for k in range(draws + 1)
    ]
    exact = sum(ways[hits:]) / sum(ways)
    assert tails.binomial(hits, draws, marked / size) == pytest.approx(exact)
