import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbench_fixtures.backends.blind import guesses
from pbench_fixtures.core.items import Item, Rubric, Suite


def guessed(*questions):
    items = tuple(
        Item("s", str(n), "c", question, must_right=(Rubric("answer", (answer,)),))
        for n, (question, answer) in enumerate(questions)
    )
    return list(guesses(Suite("s", items)).values())


def test_it_gives_the_most_common_answer_to_other_questions_of_the_kind():
    counts = [("How many?", answer) for answer in "2223"]
    closed = [("Is it red?", answer) for answer in ("no", "no", "no", "yes")]
    assert guessed(*counts, *closed) == ["2"] * 4 + ["no"] * 4


@given(st.lists(st.sampled_from("abcd"), max_size=20), st.sampled_from("abcde"))
def test_an_items_own_answer_has_no_effect_on_its_guess(others, own):
    rest = [("What?", answer) for answer in others]
    assert guessed(("What?", own), *rest)[0] == guessed(("What?", "z"), *rest)[0]


def score(rows):
    """Each row is a category, a question and its answer."""
    items = tuple(
        Item("s", str(n), category, question, must_right=(Rubric("answer", (answer,)),))
        for n, (category, question, answer) in enumerate(rows)
    )
    found = guesses(Suite("s", items))
    return sum(found[item.id] == item.answers[0] for item in items) / len(items)


CLASSES = ("cat", "dog", "oak", "elm")
WORDS = [f"{first}{second}" for first in "bcdfgh" for second in "aeiouy"]


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(lambda k, n: (CLASSES[k], "What is it?"), id="the class"),
        pytest.param(lambda k, n: (f"folder {k}", "What is it?"), id="renamed"),
        pytest.param(lambda k, n: (f"kingdom {k // 2}", f"What is {k}{n}?"), id="coarser"),
        pytest.param(lambda k, n: (CLASSES[k], f"Name {WORDS[9 * k + n]}."), id="own wordings"),
        pytest.param(lambda k, n: (CLASSES[k - (not n)], f"Name {WORDS[9 * k + n]}."), id="mostly"),
    ],
)
def test_a_category_that_gives_the_answer_away_leaves_it_at_chance(row):
    assert score([(*row(k, n), CLASSES[k]) for k in range(4) for n in range(9)]) == 1 / 4


def test_it_still_learns_what_the_wording_tells():
    colours = [("colour", "What colour is it?", "red")] * 4
    shapes = [
        ("shape", f"Name {word}.", shape) for word, shape in zip(WORDS, "ooooooxyzw", strict=False)
    ]
    assert score(colours + shapes) == 10 / 14
