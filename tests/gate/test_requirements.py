from dataclasses import replace

import pytest

from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.requirements import Requirement
from pbench_fixtures.core.results import GateRules, Run
from pbench_fixtures.gate.compare import compare
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.messages import gate_message
from tests.support.results import suite_of

SCORES = {"ocr": [1] * 7 + [0] * 3, "depth": [1] * 10}


def replied(tokens, seconds=None):
    """85 points. One reply is a refusal in plain text, and one is cut off."""
    suite = suite_of(SCORES)
    texts = {"ocr8.0": ("I can't help with that.", "stop"), "ocr9.0": ("It is", "truncated")}
    results = (
        replace(r, reply=Reply(*texts.get(r.id, ("yes", "stop")), tokens and 100, tokens, seconds))
        for r in suite.results
    )
    return replace(suite, results=tuple(results))


def gate(rule, after, before=None, prices=(1000, 2000)):
    run = Run("model", (after,), GateRules(require=(rule,)), "old", prices=prices)
    comparison = compare(run, {"s": before} if before else {})
    found = next(each for each in comparison.gates if each.name == rule)
    return found, gate_message(run, found).summary


@pytest.mark.parametrize(
    ("rule", "met", "measured"),
    [
        ("score>=90", False, 85),
        ("score >= 85", True, 85),
        ("score>85", False, 85),
        ("s.score>=80%", True, 85),
        ("s/ocr.score>=80", False, 70),
        ("score>=1x", True, 1),
        ("refused<=2%", False, 5),
        ("s/depth.refused<=0", True, 0),
        ("truncated<=1", True, 1),
        ("output_tokens<=25", False, 30),
        ("output_tokens<=1.5x", False, 3),
        ("input_tokens<=1.5x", True, 1),
        ("cost<=3", False, 3.2),
        ("cost<=1.5x", True, 0.16 / 0.12),
        ("seconds_p95<=4", True, 2),
    ],
)
def test_a_rule_is_a_gate_with_its_measured_value(rule, met, measured):
    found, _ = gate(rule, replied(30, seconds=2), replied(10))
    assert found.verdict == ("passed" if met else "regressed")
    assert found.measured == pytest.approx(measured)


@pytest.mark.parametrize(
    ("rule", "after", "before", "cause"),
    [
        ("output_tokens<=99", replied(None), None, "this run have no token counts"),
        ("output_tokens<=99", replied(0), None, "this run have no token counts"),
        ("cost<=99", replied(None), None, "this run have no token counts"),
        ("output_tokens<=2x", replied(10), replied(None), "the baseline have no token counts"),
        ("seconds_p50<=2x", replied(10, 1), replied(10), "the baseline have no timings"),
        ("score>=0.5x", replied(10), None, "no item has a baseline"),
        ("s/orc.score>=5", replied(10), None, "s/depth, s/ocr"),
        ("score>=5", suite_of({"a": [1, None, None]}), None, "only 1 of 3 items"),
    ],
)
def test_a_rule_with_nothing_to_measure_never_passes(rule, after, before, cause):
    found, said = gate(rule, after, before)
    assert found.verdict == "no verdict"
    assert cause in said


def test_cost_needs_prices():
    _, said = gate("cost<=9", replied(10), prices=None)
    assert "--pb-prices" in said


def test_every_suite_must_reach_a_floor_by_itself():
    suites = suite_of({"a": [1] * 90}), replace(suite_of({"a": [1, 0]}), name="t")
    comparison = compare(Run("m", suites, GateRules("off", require=("score>=60",)), "old"), {})
    assert headline(comparison) == "REGRESSED: The rule score>=60 is broken: t has 50 points."


@pytest.mark.parametrize(
    "text", ["score", "score=60", "speed<=3", "score>=0.9", "refused<=0.02", "cost<=5%"]
)
def test_a_rule_that_could_be_misread_is_refused(text):
    with pytest.raises(ValueError, match=r"\w"):
        Requirement.parse(text)
