"""pbench compare on promptfoo's results."""

import json
from pathlib import Path

import pytest

from pbench_fixtures.core.errors import UsageError
from tests.commands.test_logs import results, verdict


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade(passed, reason="", kind="equals", **more):
    return {
        "pass": passed,
        "score": int(passed),
        "reason": reason,
        "assertion": {"type": kind},
    } | more


def row(n, passed=True, run=0, component=None, expected="yes", **more):
    variables = {"question": f"Is {n} shown?", "image": f"file://{n}.png", "category": "signs"}
    reason = "All assertions passed" if passed else 'Expected output "no" to equal "yes"'
    components = [component or grade(passed, reason)]
    return {
        "testIdx": n,
        "promptIdx": run,
        "provider": {"id": f"openai:model-{run}", "label": ""},
        "prompt": {"raw": variables["question"], "label": "{{question}}"},
        "vars": variables | {"__evalId": f"eval-{run}"},
        "testCase": {"vars": variables, "assert": [{"type": "equals", "value": expected}]},
        "response": {"output": "yes" if passed else "no"},
        "success": passed,
        "score": int(passed),
        "error": None if passed else reason,
        "failureReason": int(not passed),
        "gradingResult": {"pass": passed, "reason": reason, "componentResults": components},
    } | more


def write(name, rows):
    document = {"evalId": "e", "results": {"version": 3, "results": list(rows)}}
    lines = document["results"]["results"] if name.endswith(".jsonl") else [document]
    Path(name).write_text("\n".join(map(json.dumps, lines)))
    return name


def scores(log, **choices):
    found = sorted(results(log, **choices).values(), key=lambda each: each.question)
    return [each.score for each in found]


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_tests_are_joined_by_their_variables_and_not_their_places(suffix):
    old = write(f"old{suffix}", (row(n, n < 20) for n in range(30)))
    moved = (row(n, n < 20, testIdx=29 - n) for n in reversed(range(30)))
    assert results(old) == results(write(f"same{suffix}", moved))
    assert verdict(old, f"same{suffix}") == "passed"
    assert verdict(old, write(f"new{suffix}", (row(n, n < 5) for n in range(30)))) == "regressed"


def test_the_runs_of_one_file_are_never_mixed(pbench):
    write("r.json", (row(n, n < 15 or not run, run) for n in range(30) for run in (0, 1)))
    with pytest.raises(UsageError, match=r"(?s)several runs.*#0  openai:model-0.*#1  openai:"):
        results("r.json")
    for part, found in (("2", 0), ("{{question}}", 2)):
        with pytest.raises(UsageError, match=f"names {found} of its runs"):
            results(f"r.json#{part}")
    said = pbench("compare", "r.json#0", "r.json#openai:model-1", "--out=out")
    assert said.code == 1
    assert "log/signs fell 50 points" in said.text
    assert "with itself" not in said.text
    assert "with itself" in pbench("compare", "r.json#0", "r.json#openai:model-0").text


def test_two_providers_under_one_number_are_two_runs():
    write("r.json", [row(0), row(0, False, run=1, promptIdx=0)])
    with pytest.raises(UsageError, match="names 2 of its runs"):
        results("r.json#0")
    assert scores("r.json#openai:model-1") == [0]


def test_only_promptfoos_results_have_runs_to_pick():
    with pytest.raises(UsageError, match="another kind of file"):
        results(write("table.jsonl", [{"id": 1, "score": 1}]) + "#0")
    assert scores(write("table.jsonl#0.json", [row(0)])) == [1]


DEAD = grade(False, "Oops", "llm-rubric", metadata={"graderError": True})


@pytest.mark.parametrize(
    "failed",
    [
        row(1, False, failureReason=2, error="API error: 500"),
        row(1, False, failureReason=0, error="No output", gradingResult=None),
        row(1, False, response={"error": "Timed out"}),
        row(1, False, component=DEAD),
        row(1, True, component=grade(True, componentResults=[grade(True), DEAD])),
        row(1, False, component=grade(False, "API error: 429 Too Many Requests", "factuality")),
        row(1, True, component=grade(True, "No output", "not-model-graded-closedqa")),
        row(1, False, component=grade(False, "Could not extract JSON from llm-rubric response")),
        row(1, True, gradingResult={"pass": True, "score": 1, "reason": "No assertions"}),
    ],
)
def test_a_failed_call_or_grader_is_an_error_and_a_failed_assertion_is_not(failed):
    own_code = row(2, False, component=grade(False, "No output", "javascript"))
    assert scores(write("r.json", [row(0, False), failed, own_code])) == [0, None, 0]


def test_errors_on_the_old_side_of_one_file_give_no_verdict():
    old = (row(n, n > 0, failureReason=2 * (n == 0)) for n in range(30))
    write("r.json", [*old, *(row(n, run=1) for n in range(30))])
    assert verdict("r.json#0", "r.json#1") == "no verdict"


def test_repeats_are_averaged_and_tests_that_check_other_things_are_not():
    assert scores(write("r.json", [row(0), row(0, False)])) == [0.5]
    assert sorted(scores(write("r.json", [row(0), row(0, False, expected="ja")]))) == [0, 1]


def test_changed_assertions_are_another_task():
    old = write("old.json", (row(n) for n in range(30)))
    with pytest.raises(UsageError, match="another question or reference"):
        verdict(old, write("new.json", (row(n, expected="y") for n in range(30))))


def test_the_score_can_be_chosen_and_must_be_if_it_hides_a_failure():
    log = write("r.json", [row(0, False, score=0.75, namedScores={"Accuracy": 0.5})])
    assert [scores(log, score=name) for name in (None, "success", "accuracy")] == [
        [0.75],
        [0],
        [0.5],
    ]
    with pytest.raises(UsageError, match="--score: score, success"):
        scores(write("r.json", [row(0, False, score=1)]))


@pytest.mark.parametrize("rows", [[], [3], [{"vars": {}}], [row(0, testCase="x")]])
def test_a_damaged_file_is_a_usage_error(rows):
    with pytest.raises(UsageError, match=r"r\.json: "):
        results(write("r.json", rows))
