"""`compare` doubts the same scores as the gate, though it runs none of the user's code."""

from dataclasses import replace

import pytest

from pbench_fixtures.core.requests import Coordinates, Reply
from pbench_fixtures.core.results import Check, Result, SuiteRun, Verdict
from pbench_fixtures.gate.pairing import pair_suite
from pbench_fixtures.offline.rescoring import scored_alike


def result(reply, score, checks=1, key="rubric", **fields):
    made = (Check(Verdict(bool(score)), rubric_key=key),) * checks
    blank = Result("python", "test", "general", "test", "code", asked="question")
    return replace(blank, reply=reply, score=score, easy_wrong=made, **fields)


def paired(old, new):
    before, after = (SuiteRun("python", (each,), {}, "rule", planned=1) for each in (old, new))
    (pair,) = pair_suite(scored_alike(before, after, None)[0], after).pairs
    return pair


@pytest.mark.parametrize("application", [False, True])
def test_the_same_reply_with_another_score_is_in_doubt_only_for_an_application(application):
    old, new = (
        result(Reply("3"), score, key="scorer mine", application=application) for score in (1, 0)
    )
    pair = paired(old, new)
    assert (pair.difference, pair.is_disputed) == (0, application)


def test_a_test_that_makes_fewer_checks_is_in_doubt():
    assert paired(result(Reply("3"), 1, checks=3), result(Reply("odd"), 1)).lacks_checks


def test_a_runs_copy_of_a_baseline_keeps_its_stored_score():
    assert paired(result(Reply("3"), 0, stored=1), result(Reply("4"), 0)).is_disputed


def test_the_same_numbers_in_other_units_keep_their_own_scores():
    old, new = (Reply("[5, 5]", coordinates=Coordinates(units)) for units in ("pixels", "0-100"))
    assert paired(result(old, 1), result(new, 0)).difference == -1
