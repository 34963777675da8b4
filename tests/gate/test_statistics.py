import itertools
import random
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from pbench_fixtures.core.items import Item
from pbench_fixtures.core.results import GateRules, gated_score
from pbench_fixtures.stats.intervals import estimate, weighted_estimate
from pbench_fixtures.stats.sequential import SequentialTest
from pbench_fixtures.stats.signflip import adjusted_p_values
from tests.support.results import compared, suite_of

scores = st.lists(st.sampled_from([0.0, 0.25, 1 / 3, 1.0]), min_size=1, max_size=30)
verdicts = st.lists(st.booleans(), max_size=8)


@given(verdicts, verdicts, st.randoms())
def test_the_scoring_formula(hard, soft, rng):
    score = gated_score(hard, soft)
    assert 0 <= score <= 1
    assert gated_score([*hard, False], soft) == 0
    assert gated_score(rng.sample(hard, len(hard)), rng.sample(soft, len(soft))) == score
    for place in range(len(hard)):
        assert gated_score([*hard[:place], True, *hard[place + 1 :]], soft) >= score
    for place in range(len(soft)):
        assert gated_score(hard, [*soft[:place], True, *soft[place + 1 :]]) >= score


@pytest.mark.parametrize(("right", "n"), [(0, 12), (3, 12), (12, 12), (150, 300)])
def test_the_interval_of_binary_scores_is_clopper_pearsons(right, n):
    found = estimate(suite_of({"a": [1] * right + [0] * (n - right)}).results)
    low = beta.ppf(0.025, right, n - right + 1) if right else 0
    high = beta.ppf(0.975, right + 1, n - right) if right < n else 1
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.015)


@given(scores, st.randoms())
def test_an_interval_has_width_and_ignores_order_and_copies(values, rng):
    results = suite_of({"a": values}).results
    found = estimate(results)
    assert 0 <= found.low <= found.score <= found.high <= 1
    assert found.high - found.low > 0.05
    for same in (rng.sample(results, len(results)), suite_of({"a": values}, copies=5).results):
        assert astuple(estimate(same))[1:] == pytest.approx(astuple(found)[1:])


def test_a_weighted_estimate_follows_the_weights():
    strata = [(3, suite_of({"a": [1] * 20}).results), (1, suite_of({"b": [0] * 80}).results)]
    found = weighted_estimate(strata)
    assert found.low < found.score == 0.75 < found.high


def test_adjusted_p_values_match_an_exact_enumeration():
    changes = np.array([-1, -1, -0.5, -1, -1, 1, -1, -0.25, 0.5, -1])
    first = np.arange(10) < 5
    differences = np.stack([changes * first, changes * ~first, changes], axis=1)
    sums = np.array(list(itertools.product([1, -1], repeat=10))) @ differences
    raw = (sums[:, None, :] >= sums[None, :, :]).mean(axis=1)
    remaining, exact, floor = [0, 1, 2], {}, 0
    for column in np.argsort(raw[0]):
        floor = exact[column] = max(floor, (raw[:, remaining].min(axis=1) <= raw[0, column]).mean())
        remaining.remove(column)

    found = adjusted_p_values(differences, 0.05)

    assert found == pytest.approx([exact[column] for column in range(3)], abs=0.012)


@settings(max_examples=20)
@given(scores, scores)
def test_a_run_that_lost_nothing_passes(before, more):
    after = [max(pair) for pair in zip(before, itertools.cycle(more), strict=False)]
    comparison = compared({"a": before}, {"a": after})
    assert comparison.verdict == ("passed" if any(before) else "no verdict")
    assert comparison.suites[0].overall.change.low < comparison.suites[0].overall.change.delta


def test_copies_within_a_group_are_no_evidence():
    before, after = {"a": [1] * 12}, {"a": [0] * 4 + [1] * 8}
    assert compared(before, after, copies=5).verdict == "no verdict"
    assert compared(before, {"a": [0] * 5 + [1] * 7}).verdict == "regressed"


def test_a_gain_elsewhere_does_not_hide_a_loss():
    comparison = compared({"a": [1] * 12, "b": [0] * 12}, {"a": [0] * 12, "b": [1] * 12})
    assert [gate.name for gate in comparison.gates if not gate.passed] == ["s/a"]


def test_a_drop_must_be_larger_than_the_tolerance():
    before, after = {"a": [1] * 100}, {"a": [0] * 10 + [1] * 90}
    assert compared(before, after, tolerance=10).passed
    assert not compared(before, after, tolerance=9.9).passed


def test_certify_passes_with_about_the_items_that_it_asked_for():
    def certified(n):
        return compared({"a": [1] * n}, {"a": [1] * n}, mode="certify", tolerance=5)

    needed = certified(20).gates[0].findings[0].items_needed
    assert certified(needed).passed
    assert not certified(int(needed * 0.85)).passed


def sequence(differences, order=None, **rules):
    """After how many results the sequential test had a proof, and the proof."""
    items = [Item("s", str(n), "ab"[n % 2], "", group=str(n)) for n in range(len(differences))]
    test = SequentialTest(items, GateRules(**rules))
    for seen, n in enumerate(order or range(len(items)), 1):
        if proofs := test.add("s", str(n), differences[n]):
            return seen, proofs
    return None, ()


def test_the_early_test_is_not_fooled_by_losses_that_arrive_first():
    balanced = [-1, -1, 1, 1] * 100
    assert sequence(balanced, sorted(range(400), key=balanced.__getitem__)) == (None, ())


def test_the_early_test_proves_the_same_in_any_order_of_arrival():
    differences = [-0.5, 0, None, 0] * 100
    seen, proofs = sequence(differences)
    assert seen < 120
    assert [proof.category for proof in proofs] == ["overall", "a"]
    assert sequence(differences, random.Random(0).sample(range(400), 400))[1] == proofs


def test_the_early_test_honours_the_tolerance():
    differences = ([-1, -1] + [0] * 18) * 100
    assert sequence(differences, tolerance=3)[0]
    assert sequence(differences, tolerance=12) == (None, ())
