"""--pb-gate=certify with --pb-stop-early."""

import json
import random

import pytest

from pbench_fixtures import evaluate
from pbench_fixtures.stats.certification import Certification
from tests.support.project import knows

EARLY = {"suite": "mine.jsonl", "baseline": "model", "gate": "certify", "stop_early": True}


class Model:
    def __init__(self, wrong=()):
        self.wrong, self.asked = wrong, set()

    def __call__(self, request):
        n = int(request.id[1:])
        self.asked.add(n)
        return f"Answer: {9999 if n in self.wrong else n}"


def record(project, categories, **fields):
    project.write_suite(categories, pictures=False, **fields)
    assert evaluate(Model(), record=True, suite="mine.jsonl", baseline="model").passed


def test_an_unchanged_model_is_certified_early_and_a_worse_one_is_not(project):
    record(project, {"ocr": 1000})
    same, worse = Model(), Model(range(930, 1000))

    report = evaluate(same, tolerance=5, **EARLY)

    assert report.verdict == "passed"
    assert report.headline.startswith("PASSED: certified within 5 points")
    assert 70 < len(same.asked) <= 250
    assert not evaluate(worse, tolerance=5, **EARLY).passed
    assert project.pbench("report", report.folder).ret == 0
    assert project.pbench("compare", "model", report.folder).ret == 0
    assert project.pbench("compare", "model", report.folder, "--pb-tolerance=1").ret == 1
    project.pbench("accept", report.folder).stderr.fnmatch_lines(["*without --pb-stop-early*"])


def test_it_stops_under_workers_and_waits_for_python_tests(project):
    record(project, {"ocr": 200})
    endpoint = project.serve(knows())
    options = ("--pb-gate=certify", "--pb-tolerance=20", "--pb-stop-early")

    run = project.run(*options, "-n2")

    assert (run.code, run.report["stopped_early"]) == (0, True), run.text
    assert len(endpoint.calls) < 100
    project.pytester.makepyfile(test_shop="def test_it(model, checks):\n    assert 0")
    assert project.run(*options).code == 1


@pytest.mark.parametrize(
    "options",
    [
        {"critical": lambda n: n == 199},
        {"customer": lambda n: "ab"[n > 195], "gate_by": "customer"},
        {"customer": lambda n: "ab"[n > 195], "require": "mine/customer=b.score>=90"},
        {"require": "score>=99.9"},
    ],
)
def test_what_a_sample_cannot_stand_for_is_settled_first(project, options):
    fields = {name: value for name, value in options.items() if callable(value)}
    record(project, {"ocr": 200}, **fields)
    model = Model(wrong=[199])

    rules = {name: value for name, value in options.items() if name not in fields}
    report = evaluate(model, tolerance=20, **EARLY, **rules)

    assert not report.passed
    assert 199 in model.asked


def test_critical_items_do_not_cost_the_saving(project):
    record(project, {"ocr": 200}, critical=lambda n: n >= 195)
    model = Model()
    assert evaluate(model, tolerance=20, **EARLY).passed
    assert set(range(195, 200)) < model.asked
    assert len(model.asked) < 60


@pytest.mark.parametrize(
    "kept", [lambda row: row["category"] == "ocr", lambda row: row["answer"] % 3]
)
def test_what_was_removed_is_not_certified(project, kept):
    record(project, {"ocr": 100, "counting": 100})
    suite = project.path / "mine.jsonl"
    lines = suite.read_text().splitlines(True)
    suite.write_text("".join(line for line in lines if kept(json.loads(line))))

    assert evaluate(Model(), tolerance=20, **EARLY).verdict == "no verdict"


@pytest.mark.parametrize("sizes", [[1], [1, 1, 1, 1, 30]])
def test_a_drop_of_the_tolerance_is_seldom_certified(sizes):
    """Only items that stand alone are lost, so the large groups, which come early, look well."""
    rng, certified = random.Random(0), 0
    groups = [[0.0] * size for _ in range(600 // sum(sizes)) for size in sizes]
    items = sum(map(len, groups))
    for group in [each for each in groups if len(each) == 1][: round(items / 10)]:
        group[0] = -1.0
    for _ in range(300):
        test = Certification(items, tolerance=10, alpha=0.05)
        for group in sorted(groups, key=lambda group: rng.expovariate(len(group))):
            test.add(group)
            if test.is_certified:
                certified += 1
                break
    assert certified <= 0.025 * 300 + 4
