"""Which failed gates are one problem, and which are not."""

import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import PERTURBATION, Check, GateRules, Result, Run, Verdict
from pbench_fixtures.gate.compare import compare
from pbench_fixtures.reports.data import report_json
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.problems import told
from pbench_fixtures.reports.terminal import summary
from pbench_fixtures.scoring.marking import with_checks
from tests.reports.samples import answer, answers, compared, failure, suite

FIELDS = ("date", "total", "shop", "tax")
CUSTOMERS = ("acme", "globex", "initech", "umbrella")
BY_CUSTOMER = {"gate_by": ("customer",)}


def question(n, right, category, name):
    """Each wrong answer is another, so that the replies share nothing."""
    reply = Reply(f"Answer: {n if right else 1000 + n}")
    return answer(n, right, category, name, reply=reply, slices={"customer": (CUSTOMERS[n % 4],)})


def receipt(n, wrong_field, category, name):
    checks = [
        Check(Verdict(field != wrong_field), Rubric("scorer", ("json", "{}", "{}", field)))
        for field in FIELDS
    ]
    blank = replace(question(n, True, category, name), reply=Reply(f"{n} {wrong_field}"))
    return with_checks(blank, checks, [])


def questions(wrong, categories=1, each=40, name="s"):
    """Item N is in the category N // `each`. `wrong` is a function of N."""
    return [question(n, not wrong(n), f"c{n // each}", name) for n in range(categories * each)]


def receipts(wrong_field, categories=1, each=40, name="s"):
    return [receipt(n, wrong_field(n), f"c{n // each}", name) for n in range(categories * each)]


def gated(*suites, **rules):
    """Against a baseline that has everything right."""

    def as_suite(results: list[Result]):
        perturbation = results[0].suite.rpartition("+")[2] if "+" in results[0].suite else ""
        return suite(results, settings={PERTURBATION: perturbation} if perturbation else {})

    def right(result):
        checks = [replace(check, verdict=Verdict(True)) for check in result.must_right]
        return with_checks(replace(result, reply=Reply(f"Answer: {result.id}")), checks, [])

    run = Run("new", tuple(map(as_suite, suites)), GateRules(**rules), "old")
    return compare(run, {each[0].suite: as_suite(list(map(right, each))) for each in suites})


def leads(comparison):
    return [list(problem.loss.rows) for problem in comparison.problems]


def texts(comparison):
    return [told(comparison, problem).text for problem in comparison.problems]


def causes(comparison):
    return [told(comparison, problem).causes for problem in comparison.problems]


def test_a_category_and_the_slices_that_cut_across_it_are_one_problem():
    found = gated(questions(lambda n: n < 32), **BY_CUSTOMER)
    assert leads(found) == [["s/c0"]]
    assert len(found.problems[0].gates) == 6


def test_categories_that_lose_different_items_are_different_problems_the_worst_first():
    found = gated(questions(lambda n: n < 16 or 40 <= n < 72, categories=5), **BY_CUSTOMER)
    assert leads(found) == [["s/c1"], ["s/c0"]]
    assert headline(found).startswith("REGRESSED: s/c1 fell 80 points")
    assert headline(found).endswith("The run has 1 more problem.")


def test_one_customer_who_drags_every_category_down_is_one_problem():
    found = gated(questions(lambda n: n % 4 == 0, categories=2), **BY_CUSTOMER)
    assert leads(found) == [["s/customer=acme"]]
    assert {"s/c0", "s/c1", "s/overall"} < {gate.name for gate in found.problems[0].gates}


def test_that_customer_is_the_cause_if_customers_are_not_gated():
    found = gated(questions(lambda n: n % 4 == 0, categories=2))
    assert causes(found) == [("All 20 lost items have customer = acme (25% of all items).",)]


def test_one_cause_in_several_categories_and_suites_is_one_problem():
    def date(n):
        return "date" if n % 40 < 20 and n < 80 else None

    found = gated(receipts(date, categories=5), receipts(date, name="t"))
    assert texts(found) == [
        'In s/c0, s/c1 and t/c0, 60 of 120 items now get the field "date" wrong, which costs 50 '
        "points."
    ]


@pytest.mark.parametrize("rules", [{}, BY_CUSTOMER])
def test_two_causes_in_one_category_are_two_problems_that_share_no_item(rules):
    found = gated(receipts(lambda n: ("date", "date", "total")[n % 3], each=60), **rules)
    assert texts(found) == [
        'In s/c0, 40 of 60 items now get the field "date" wrong, which costs 67 points.',
        'In s/c0, 20 of 60 items now get the field "total" wrong, which costs 33 points.',
    ]


def test_clicks_and_a_field_in_one_category_are_two_problems():
    def click(n):
        check = Check(Verdict(n < 60), Rubric("scorer", ("point", "[0, 0, 1, 1]", "{}")))
        return with_checks(question(n, n < 60, "c0", "s"), [check], [])

    found = gated([*receipts(lambda n: "date" if n < 16 else None), *map(click, range(40, 80))])
    assert texts(found) == [
        "In s/c0, 20 of 80 items now get the click wrong, which costs 25 points.",
        'In s/c0, 16 of 80 items now get the field "date" wrong, which costs 20 points.',
    ]


def test_a_category_and_a_customer_that_overlap_count_no_item_twice():
    found = gated(questions(lambda n: n < 40 or n % 4 == 0, categories=4), **BY_CUSTOMER)
    assert leads(found) == [["s/c0"], ["s/customer=acme"]]
    assert texts(found)[1].startswith(
        "Apart from the other problems, s/customer=acme lost 30 of 40 items, which costs 75 points."
    )


def test_unread_replies_do_not_swell_a_proven_regression():
    def unread(result):
        check = replace(result.must_right[0], verdict=Verdict(False, decided=False))
        return replace(result, score=0.0, must_right=(check,))

    now = questions(lambda n: n < 20, categories=3)
    found = gated([*now[:40], *map(unread, now[40:])])
    assert [problem.verdict for problem in found.problems] == ["regressed", "no verdict"]
    assert texts(found)[0].startswith("s/c0 fell 50 points")


def test_misses_that_fail_the_run_alone_lead_to_one_that_no_other_problem_has():
    found = gated(questions(lambda n: n < 20 or n == 50, categories=2), mode="items")
    assert texts(found)[0].endswith("The other problems leave out 1 of them.")
    assert told(found, found.problems[0]).example.startswith("s/c1/q50")


def test_rules_alone_do_not_make_a_run_pass_whose_gate_is_off():
    found = gated(questions(lambda n: n < 30), mode="off", require=("refused<=2%",))
    assert (found.verdict, found.passed) == ("not gated", True)


def test_a_fall_across_the_board_is_one_problem_and_a_collapse_within_it_another():
    found = gated(questions(lambda n: n % 40 < 12, categories=8))
    assert leads(found) == [["s/overall"]]
    found = gated(questions(lambda n: n % 40 < 12 or n < 40, categories=8))
    assert leads(found) == [["s/c0"], ["s/overall"]]


@pytest.mark.parametrize("own", ["s", "c++"])
def test_a_loss_that_is_no_greater_in_the_dark_is_not_put_down_to_darkening(own):
    found = gated(*(questions(lambda n: n < 16, name=name) for name in (own, f"{own}+darken")))
    assert leads(found) == [[f"{own}/c0"]]
    assert f"{own}+darken/c0" in told(found, found.problems[0]).rows


def test_each_harmful_perturbation_is_one_problem_whatever_the_suite():
    found = gated(
        *(questions(lambda n: False, name=name) for name in ("s", "t", "t+blur")),
        *(questions(lambda n: n < 20, name=name) for name in ("s+darken", "t+darken")),
        questions(lambda n: n < 30, name="s+blur"),
    )
    assert leads(found) == [["s+blur/c0"], ["s+darken/c0", "t+darken/c0"]]
    assert told(found, found.problems[1]).summary == (
        "Under the perturbation darken, the score fell 50 points, 40 items lost and 0 gained of "
        "80. Without it, the same items did not fall."
    )


def test_a_perturbation_is_blamed_only_for_the_category_that_it_harms():
    found = gated(
        questions(lambda n: n < 20, categories=4),
        questions(lambda n: n < 20 or 40 <= n < 70, categories=4, name="s+darken"),
    )
    assert leads(found) == [["s/c0"], ["s+darken/c1"]]
    assert "s+darken/c0" in [gate.name for gate in found.problems[0].gates]


def test_rows_that_mix_a_perturbations_losses_with_others_do_not_tell_them_again():
    def side(name, in_c1):
        return receipts(
            lambda n: "date" if n < 24 else in_c1 if 40 <= n < 60 else None, 2, name=name
        )

    found = gated(side("s", None), side("s+darken", "total"), **BY_CUSTOMER)
    assert leads(found) == [["s/c0"], ["s+darken/c1"]]


def test_a_broken_rule_is_listed_however_many_problems_come_before_it():
    suites = (questions(lambda n: n < 20, name=f"s{number}") for number in range(10))
    lines = [text for text, _ in summary(gated(*suites, require=("score>=90",)))]
    assert any("The rule score>=90 is broken" in line for line in lines)
    assert "  2 more problems are in report.html." in lines


def test_errors_and_the_rows_that_they_leave_short_are_one_problem():
    found = compared([failure(n) if n % 2 else answer(n) for n in range(24)], answers())
    assert len(found.problems) == 1 < len(found.problems[0].gates)
    assert "12 of 24 items ended in an error" in headline(found)


@pytest.mark.parametrize(
    ("rules", "words"), [({}, "may be chance"), ({"tolerance": 10}, "is within the tolerance")]
)
def test_a_row_that_fell_without_proof_is_never_said_to_have_no_drop(rules, words):
    found = gated(questions(lambda n: n < 2, categories=3), **rules)
    lines = [text for text, _ in summary(found, verbose=True)]
    assert lines[1].startswith(
        f"2 categories show no drop. 1 category fell 5.0 points, which {words}."
    )
    assert [line.split()[0] for line in lines[2:] if "no drop" in line] == ["c1", "c2"]


def test_an_unproven_drop_is_told_once():
    lines = [text for text, _ in summary(gated(questions(lambda n: n == 0, each=2)))]
    assert [line for line in lines if "too few" in line] == [
        "  s/c0 fell 50 points, but 2 items are too few to tell."
    ]


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_every_failed_gate_is_in_a_problem(seed):
    chance = random.Random(seed)

    def random_suite(name):
        rates = [chance.choice((0, 0, 0.3, 0.9)) for _ in range(7)]
        return receipts(
            lambda n: (
                FIELDS[n % 3] if chance.random() < rates[n // 12] + rates[3 + n % 4] else None
            ),
            categories=3,
            each=12,
            name=name,
        )

    found = gated(*map(random_suite, ("s", "s+darken", "t")), require=("score>=70",), **BY_CUSTOMER)
    report = json.loads(report_json(found))
    in_problems = [name for problem in report["problems"] for name in problem["gates"]]
    assert set(in_problems) == {gate.name for gate in found.gates if not gate.passed}
    assert [problem.verdict for problem in found.problems[:1]] in ([found.verdict], [])
    assert all(problem.loss.lost for problem in found.problems if problem.loss)
