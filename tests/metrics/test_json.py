import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbench_fixtures import verify
from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.rubrics import parse_rubrics

TEA, BUN, JAM = ({"name": n, "price": p} for n, p in [("Tea", 2.5), ("Bun", 4), ("Jam", 6)])
RECEIPT = {"total": "12.50", "shop": {"name": "Oak Deli"}, "items": [TEA, BUN, JAM]}
TEXT = json.dumps(RECEIPT)


def score(reply, answer=RECEIPT, **options):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return verify(text, easy_wrong={"metric": "json", "answer": answer, **options}).score


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{json.dumps(RECEIPT, indent=2)}\n```",
        f"Here is the {{receipt}}: {TEXT}. Anything else?",
        f'In the form {{"total": "..."}}, it is {TEXT}',
        f'Not {{"note": "{"long " * 50}"}} but\n```\n{TEXT}\n```',
        f'<think>{{"total": "{"9" * 300}"}}</think>{TEXT}',
        {"items": [JAM, TEA, BUN], "shop": {"name": "OAK  DELI", "more": "}"}, "total": 12.5},
    ],
)
def test_the_same_object_in_any_dress(reply):
    assert score(reply) == 1


@pytest.mark.parametrize(
    "reply", ['{"a": {"total": 1}, "b": ', '{"a": {"total": 1},}', "{'total': 1}", "total: 1"]
)
def test_it_must_parse(reply):
    found = verify(reply, easy_wrong={"metric": "json", "answer": {"total": 1, "tip": None}})
    assert (found.score, found.must_right) == (0, [False])


@pytest.mark.parametrize(
    ("expected", "found", "same"),
    [
        ("12.50", 12.5, True),
        (1200, "1200.00", True),
        (104.99, 104.95, False),
        ("007", 7, False),
        ("12e3", "12000", False),
        ("12345678901234567890", "12345678901234567891", False),
        (True, 1, False),
        (None, "", True),
        (None, 0, False),
        (0, None, False),
        ([], ["x"], False),
        ("x", ["x"], False),
        (["x"], "x", False),
    ],
)
def test_values(expected, found, same):
    assert score({"a": found}, {"a": expected}) == same


def test_a_missing_or_invented_line_costs_only_its_share():
    assert score({"items": [BUN, JAM]}, {"items": [TEA, BUN, JAM]}) == pytest.approx(2 / 3)
    assert score({"items": [TEA, TEA, BUN]}, {"items": [TEA, BUN]}) == pytest.approx(2 / 3)
    assert score({"items": []}, {"items": [{"name": "Tea", "note": None}]}) == 0


def test_the_named_paths_are_hard_and_the_rest_soft():
    wrong_shop = RECEIPT | {"shop": {"name": "Elm"}}
    assert score(wrong_shop) == 3 / 4
    assert score(wrong_shop, must_right=["total"]) == pytest.approx(2 / 3)
    assert score(wrong_shop, must_right="shop") == 0
    assert score(RECEIPT | {"items": [TEA]}, must_right=["items[].price"]) == 0
    assert score({"items": [TEA], "a": 1}, {"items": [], "a": 1}, must_right="items.price") == 0

    rubric = {"metric": "json", "answer": RECEIPT}
    assert verify(json.dumps(wrong_shop), must_right=rubric).score == 0
    assert verify(json.dumps(wrong_shop), rubric | {"must_right": "total"}).score > 0


def test_each_field_is_a_check_that_says_what_differs():
    _, soft = parse_rubrics(easy_wrong={"metric": "json", "answer": TEXT})
    reply = json.dumps(RECEIPT | {"total": 13, "items": [TEA, BUN | {"price": 5}, JAM]})
    verdicts = JudgeRouter().judge(Case("", (), reply, soft))
    assert {str(r): v.reason for r, v in zip(soft, verdicts, strict=True) if not v.passed} == {
        'field "total"': 'expected "12.50", got 13',
        'field "items.price"': "1 of 3 wrong: expected 4, got 5",
    }


def test_a_wrong_reference_or_path_is_refused():
    with pytest.raises(ValueError, match=r'"totl".*items.name, items.price, shop.name, total'):
        score(TEXT, must_right=["totl"])
    with pytest.raises(ValueError, match="not a JSON object"):
        score(TEXT, '{"total": ')


_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('aB1. {}"\\'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from("abc"), _values, min_size=1), _values)
def test_a_reference_matches_itself_and_no_reply_is_an_error(reference, other):
    assert score(reference, reference) == 1
    assert 0 <= score({"a": other, "b": [other]}, reference) <= 1


@pytest.mark.parametrize(
    ("reply", "value", "expected"),
    [
        ('{"a": 5, "b": 1, "a": 5}', 5, 1),
        ('{"a": 4, "a": 5}', 5, 0),
        ('[{"a": 5}]', 5, 1),
        ('[{"a": 5}', 5, 0),
        ('[{"a": 4}, {"a": 5}]', 5, 0),
        ('```json\n[\n {"a": 5},\n {"a": 6},\n {"a"', 5, 0),
        ('{"a": "2³"}', 23, 0),
        ('{"a": "2³"}', "2^3", 1),
        ('{"a": "11₂"}', 112, 0),
        ('{"a": "m²"}', "m2", 1),
        ('{"a": 5}' + " ." * 500_000, 5, 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_repeats_lists_and_small_digits(reply, value, expected):
    assert score(reply, {"a": value}) == expected


def test_a_long_list_pairs_in_any_order():
    items = [{"name": f"item {n}", "price": n % 7} for n in range(500)]
    wrong = [{**item, "price": -1} if n % 5 == 0 else item for n, item in enumerate(items)]
    assert score({"items": wrong[::-1]}, {"items": items}) == pytest.approx(0.9)
