"""A pass must have been able to fail."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Check, GateRules, Run, Verdict
from pbench_fixtures.gate.soundness import unrecordable
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.messages import gate_message, message
from pbench_fixtures.reports.terminal import summary
from tests.support.results import compared, gated, suite_of

RIGHT = {"a": [1] * 20, "b": [1] * 40}
ACCIDENTS = {
    "changed": {"fingerprint": "another"},
    "error": {"score": None, "error": "timed out"},
    "unread": {"score": 0, "must_right": (Check(Verdict(False, decided=False)),)},
    "refused": {"score": 0, "reply": Reply("", "refused")},
    "new id": None,
    "skipped": None,
    "removed": None,
    "deselected": None,
}


def befallen(suite, accidents, **fields):
    """`suite` after an accident to each of its first items."""
    results, gone = [], {"skipped": [], "removed": [], "deselected": [], "new id": []}
    padded = [*accidents, *[None] * len(suite.results)]
    for result, accident in zip(suite.results, padded, strict=False):
        if accident in gone:
            gone[accident].append(result.id)
            results += [replace(result, id=f"new {result.id}")] * (accident == "new id")
        else:
            results.append(replace(result, **ACCIDENTS.get(accident, {})))
    return replace(
        suite,
        results=tuple(results),
        planned=suite.planned - len(gone["removed"]),
        skipped=tuple(gone["skipped"]),
        removed=(*gone["removed"], *gone["new id"]),
        **fields,
    )


def verdicts(comparison):
    return {gate.name: gate.verdict for gate in comparison.gates if not gate.passed}


@pytest.mark.parametrize("accident", ["changed", "skipped", "removed", "new id"])
@pytest.mark.parametrize(("hit", "verdict"), [(4, "passed"), (5, "no verdict"), (20, "no verdict")])
def test_four_fifths_of_each_category_must_be_compared(accident, hit, verdict):
    suite = suite_of(RIGHT)
    found = gated(suite, befallen(suite, [accident] * hit), max_error_rate=0.4)
    assert found.verdict == verdict
    assert "Left out: " in headline(found)
    if verdict == "no verdict":
        assert f"In s/a, only {20 - hit} of the baseline's 20 items" in headline(found)
        assert "regress" not in headline(found).lower()


def test_what_the_user_narrowed_or_added_stays_green():
    suite = suite_of(RIGHT)
    assert gated(suite, befallen(suite, ["deselected"] * 50)).verdict == "passed"
    half = suite_of({"a": [1] * 10, "b": [1] * 20})
    assert headline(gated(suite, half)).endswith("Left out: 30 unselected items.")
    assert gated(suite, half).verdict == gated(half, suite).verdict == "passed"
    # Two removed items of 20 do not weigh more because only two others were selected.
    assert gated(suite, befallen(suite, ["removed"] * 2 + ["deselected"] * 16)).passed


def test_a_sample_that_lacks_a_category_or_is_the_whole_source_has_lost_its_items():
    suite = suite_of(RIGHT)
    assert verdicts(gated(suite, suite_of({"b": [1] * 40})))["s/a"] == "no verdict"
    shrunken = replace(suite_of({"a": [1] * 3, "b": [1] * 40}), whole=True)
    assert verdicts(gated(suite, shrunken))["s/a"] == "no verdict"


@pytest.mark.parametrize("accident", ["error", "skipped"])
def test_a_critical_item_needs_a_score(accident):
    suite = suite_of(RIGHT)
    suite = replace(suite, results=(replace(suite.results[0], critical=True), *suite.results[1:]))
    found = gated(suite, befallen(suite, [accident]), max_error_rate=0.05)
    assert found.verdict == "no verdict"
    assert "critical item" in headline(found)


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        ([0, 0, 0, 0], "no verdict"),
        ([1, 0, 0, 0], "no verdict"),
        ([0, 0], "no verdict"),
        ([1, 1, 1, 0], "passed"),
        ([1, 0], "passed"),
    ],
)
def test_a_small_category_may_flip_an_item_but_not_collapse(after, verdict):
    found = compared({"tiny": [1] * len(after), "big": [1] * 40}, {"tiny": after, "big": [1] * 40})
    assert found.verdict == verdict
    assert ("too few to tell" in headline(found)) == (verdict == "no verdict")


def test_a_collapse_is_seen_beside_noise_and_on_few_pictures():
    noisy = [0, 0, 0, 1, 1, 1] + [1] * 34, [1, 1, 1, 0, 0, 0] + [1] * 34
    found = compared({"tiny": [1] * 4, "big": noisy[0]}, {"tiny": [0] * 4, "big": noisy[1]})
    assert verdicts(found) == {"s/tiny": "no verdict"}
    found = compared({"a": [1] * 4}, {"a": [0] * 4}, copies=20)
    assert "s/a fell 100 points, but 80 items in 4 groups are too few to tell" in headline(found)


def test_no_alpha_and_no_number_of_categories_makes_failing_impossible():
    rng = np.random.default_rng(0)
    before = {f"c{n}-": rng.uniform(0.2, 1, 30).tolist() for n in range(40)}
    after = {name: rng.uniform(0.2, 1, 30).tolist() for name in before} | {"c7-": [0] * 30}
    assert verdicts(compared(before, after, alpha=0.0001)) == {"s/c7-": "regressed"}


def test_a_regression_stands_when_another_row_has_no_verdict():
    after = befallen(suite_of({"a": [1] * 20, "b": [0] * 40}), ["changed"] * 19)
    found = gated(suite_of(RIGHT), after)
    assert found.verdict == "regressed"
    assert headline(found).startswith("REGRESSED: s/b fell 100 points")
    assert verdicts(found)["s/a"] == "no verdict"


def test_a_drop_that_rests_on_unread_replies_is_no_regression_and_no_pass():
    suite = suite_of(RIGHT)
    found = gated(suite, befallen(suite, ["unread"] * 8))
    assert found.verdict == "no verdict"
    assert "8 replies that the judge could not read" in headline(found)
    assert not found.suites[0].categories[0].change.regressed
    worse = befallen(suite_of({"a": [0] * 20, "b": [1] * 40}), ["unread"] * 8)
    assert gated(suite, worse).verdict == "regressed"


@pytest.mark.parametrize("side", ["before", "after"])
def test_gains_that_unread_replies_may_hide_count_for_the_model(side):
    before = suite_of({"a": [0] * 8 + [1] * 12, "b": [1] * 40})
    after = suite_of({"a": [side == "before"] * 8 + [0] * 12, "b": [1] * 40})
    if side == "before":
        before = befallen(before, ["unread"] * 8)
    else:
        after = befallen(after, ["unread"] * 8)
    assert gated(before, after).verdict == "no verdict"


def test_unread_replies_of_the_baseline_cannot_hide_a_drop():
    before = befallen(suite_of(RIGHT), ["unread"] * 10)
    found = gated(before, suite_of({"a": [1] * 10 + [0] * 10, "b": [1] * 40}))
    assert found.verdict == "no verdict"


@pytest.mark.parametrize(
    "reply", [Reply("", "truncated"), Reply("no", "refused"), Reply(" "), Reply("I can't help.")]
)
def test_replies_without_answers_are_not_recorded_and_gate_nothing(reply):
    good, bad = suite_of(RIGHT), suite_of({"a": [1] * 20, "b": [0] * 40})
    bad = replace(
        bad, results=tuple(r if r.score else replace(r, reply=reply) for r in bad.results)
    )
    run = Run("m", (bad,), GateRules(), "m")
    assert "40 of 60 replies gave no answer" in message(run, unrecordable(run)[0]).summary
    assert verdicts(gated(bad, good)) == {"s/overall": "no verdict"}


def test_a_baseline_that_scores_nothing_or_was_guessed_gates_no_model():
    zero, good = suite_of({"a": [0] * 20}), suite_of({"a": [1] * 20})
    assert unrecordable(Run("m", (zero,), GateRules(), "m"))
    assert gated(zero, good).verdict == "no verdict"
    guessed = replace(good, settings={"backend": "blind"})
    assert "blind backend's guesses" in headline(gated(guessed, good))
    assert gated(guessed, guessed).verdict == "passed"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    before=st.dictionaries(
        st.sampled_from("abcd"),
        st.lists(st.sampled_from([0, 0.3, 1]), min_size=1, max_size=8),
        min_size=1,
    ),
    copies=st.integers(1, 3),
    accidents=st.lists(st.sampled_from([None, *ACCIDENTS]), max_size=40),
    mode=st.sampled_from(["regression", "certify", "items"]),
    alpha=st.sampled_from([0.02, 0.5]),
    errors=st.sampled_from([0, 0.5, 1]),
    whole=st.booleans(),
)
def test_a_model_that_is_wrong_on_everything_never_passes(
    before, copies, accidents, mode, alpha, errors, whole
):
    wrong = suite_of({name: [0] * len(scores) for name, scores in before.items()}, copies)
    after = befallen(wrong, accidents, whole=whole)
    found = gated(suite_of(before, copies), after, mode=mode, alpha=alpha, max_error_rate=errors)
    assert found.passed is False


def test_a_lost_item_shows_where_its_replies_differ():
    def saying(word, score):
        suite = suite_of({"a": [score] * 8})
        reply = Reply(f"The biggest word written in white on the sign is {word}.")
        return replace(suite, results=tuple(replace(r, reply=reply) for r in suite.results))

    found = gated(saying("EXIT", 1), saying("EDIT", 0))
    assert '1 "... is EXIT." -> 0 "... is EDIT."' in gate_message(found.run, found.gates[0]).text


def test_a_line_break_in_a_category_does_not_cut_the_headline_short():
    found = gated(suite_of({"a\nb": [1] * 8}), suite_of({"a\nb": [0] * 8}))
    assert headline(found).startswith("REGRESSED: s/a b fell 100 points")


def test_a_change_on_fewer_items_than_the_score_says_so():
    found = gated(suite_of({"a": [1] * 3}), suite_of({"a": [1] * 3 + [0] * 7}))
    (line,) = (text for text, _ in summary(found) if text.startswith("s scores 30.0"))
    assert "on 10 items, a change of +0.0" in line
    assert line.endswith("on the 3 compared.")


def test_gated_slices_leave_part_of_alpha_for_false_collapses():
    def sliced(score):
        suite = suite_of({"a": [score] * 8})
        return replace(
            suite, results=tuple(replace(r, slices={"k": ("v",)}) for r in suite.results)
        )

    plain, by_slice = (
        gated(sliced(1), sliced(0), gate_by=fields).suites[0].overall.change.p
        for fields in ((), ("k",))
    )
    assert plain == pytest.approx(0.85 * by_slice)


def test_one_regression_among_22_categories_takes_few_lines():
    before = {f"c{n}": [1] * 12 for n in range(22)}
    found = gated(suite_of(before), suite_of(before | {"c3": [0] * 12}))
    lines = [text for text, _ in summary(found)]
    assert lines[0].startswith("REGRESSED: s/c3 fell 100 points")
    assert len(lines) <= 25
