"""What a run does, row by row, serial and under xdist."""

import time

import pytest

from tests.support.endpoint import Raw, completion
from tests.support.project import knows, number


@pytest.fixture(params=["-n0", "-n2"])
def n(request):
    return request.param


def name(category, question):
    return f"test_item[mine/{category}/q{question}]"


def test_passes_and_misses_leave_an_unchanged_model_green(project, n):
    project.write_suite()
    endpoint = project.serve(knows(wrong={1}))
    project.record()
    endpoint.respond = knows(wrong={1, 2})

    run = project.run(n, "-v", "-rx")

    assert run.code == 0
    assert run.counts == {"passed": 14 + 3, "xfailed": 2}
    assert "PASSED (score 1)" in run.text
    run.result.stdout.fnmatch_lines(['XFAIL*q1] - known: Must-Right missed: answers "1"*9999*'])
    run.result.stdout.fnmatch_lines(['XFAIL*q2] - NEW: Must-Right missed: answers "2"*9999*'])
    assert (run.rows["q2"]["score"], run.rows["q2"]["must_right"]) == (0, [False])
    assert run.junit["gate[mine/overall]"] is None
    assert run.report["passed"] is True


def test_misses_that_fail_at_once(project, n):
    project.write_suite(critical=lambda question: question == 3)
    endpoint = project.serve(knows(wrong={1}))
    project.record()

    def failures(wrong, *args):
        endpoint.respond = knows(wrong)
        run = project.run(n, *args)
        assert (run.code, run.report["passed"]) == (1, False)
        return {
            test for test, kind in run.junit.items() if kind == "failure" and "gate" not in test
        }

    assert failures({1, 3}) == {name("counting", 3)}
    assert failures({1, 2}, "--pb-gate=items") == {name("counting", 2)}
    assert failures({1}, "--runxfail") == {name("counting", 1)}


def test_an_easy_wrong_miss_passes_and_counts_in_the_gate(project, n):
    details = [{"says": ["red"]}, {"never_says": ["dog"]}]
    project.write_suite(answer=None, must_right=[{"says": ["cat"]}], easy_wrong=details)
    endpoint = project.serve(lambda call: "A red cat, and no dog.")
    project.record()
    endpoint.respond = lambda call: "A cow, red." if number(call) == 0 else "A blue cat."

    run = project.run(n)

    assert run.junit[name("counting", 1)] is None
    assert (run.rows["q1"]["score"], run.rows["q1"]["easy_wrong"]) == (0.5, [False, True])
    assert (run.rows["q0"]["score"], run.rows["q0"]["easy_wrong"]) == (0, [True, True])
    assert run.code == 1
    overall = run.report["suites"]["mine"]["overall"]
    assert overall["change"]["regressed"]
    assert overall["gate_pass_rate"] == 15 / 16
    assert overall["reliability_gap"] == pytest.approx(32 / 48 - 15 / 16)


def test_an_error_is_never_a_score(project, n):
    project.write_suite()
    endpoint = project.serve()
    project.record()
    recorded = project.baseline().read_bytes()
    endpoint.respond = lambda call: Raw(400, "no") if number(call) == 1 else knows()(call)

    run = project.run(n, "--snapshot-update")
    assert (run.code, run.report["passed"]) == (1, False)
    assert run.junit[name("counting", 1)] == "error"
    assert run.rows["q1"]["score"] is None
    assert "HTTP 400" in run.rows["q1"]["error"]
    assert run.report["suites"]["mine"]["overall"]["score"] == 1
    assert project.baseline().read_bytes() == recorded

    (project.path / "9.png").write_bytes(b"not a picture")
    assert project.run(n, "--pb-max-error-rate=0.1", "--pb-gate=off").code == 1
    tolerated = project.run(n, "--pb-max-error-rate=0.125")
    assert (tolerated.code, tolerated.counts["errors"]) == (0, 2)
    assert "9.png" in tolerated.rows["q9"]["error"]


def test_a_regressed_category_is_a_failed_test_that_lists_the_items(project, n):
    project.write_suite()
    endpoint = project.serve()
    project.record()
    # The same URL and name, and another checkpoint behind them.
    endpoint.respond = knows(wrong=range(8, 15))

    run = project.run(n)

    assert (run.code, run.report["passed"]) == (1, False)
    assert run.junit["gate[mine/ocr]"] == "failure"
    assert run.junit["gate[mine/counting]"] is None
    assert 'q14: 1 "Answer: 14" -> 0 "Answer: 9999"' in run.text
    run.result.stdout.fnmatch_lines(["REGRESSED: mine/ocr fell 88 points*", "*2 failed*"])
    change = run.report["suites"]["mine"]["categories"]["ocr"]["change"]
    assert change["low"] < change["delta"] == -7 / 8 < change["high"]
    assert "mine,ocr,8,0.125," in (run.folder / "categories.csv").read_text()


def test_nothing_to_compare_with_fails_and_names_the_command(project, n):
    project.write_suite()
    project.serve()

    run = project.run(n, "--pb-baseline=prod")
    assert (run.code, run.junit["gate[mine/overall]"]) == (1, "error")
    assert "Record one: pytest --pb-baseline=prod --snapshot-update" in run.text
    assert project.run(n, "--pb-gate=off").code == 0

    project.record()
    project.write_suite(question=lambda q: f"Question {q}{'!' if q >= 7 else '?'}")
    run = project.run(n)
    assert (run.code, run.failed_gates) == (1, {"mine/ocr", "mine/overall"})
    assert "Left out: 9 changed items." in run.text
    assert "pytest --snapshot-update" in run.text


def test_the_advice_to_record_keeps_the_configuration_that_names_the_baseline(project):
    project.write_suite()
    project.serve()
    (project.path / "other.ini").write_text("[pytest]\npb_suite = mine.jsonl\n")
    run = project.run("-c", "other.ini", "-o", "pb_baseline=nightly", "-o", "pb_gate=items")
    assert "Record one: pytest -c other.ini -o pb_baseline=nightly --snapshot-update" in run.text


def test_a_partial_run_says_so_and_neither_certifies_nor_records(project, n):
    project.write_suite()
    endpoint = project.serve()
    project.record()
    recorded = project.baseline().read_bytes()
    endpoint.calls.clear()

    run = project.run(n, "-k", "ocr")
    assert run.code == 0
    assert "the gate covered only 8 of 16 items of mine" in run.text
    assert sorted(map(number, endpoint.calls)) == list(range(8, 16))

    run = project.run(n, "-k", "ocr", "--pb-gate=certify", "--pb-tolerance=100")
    assert (run.code, run.failed_gates) == (1, {"run"})
    endpoint.respond = knows(wrong={9})
    assert project.run(n, "-k", "ocr", "--snapshot-update").code == 1
    assert project.baseline().read_bytes() == recorded


def test_exit_first_ends_the_calls_too(project, n):
    project.write_suite({"counting": 400}, pictures=False, critical=True)
    endpoint = project.serve(lambda call: time.sleep(0.05) or "Answer: 9999")

    run = project.run(n, "-x", "--pb-gate=off")

    assert run.code != 0
    assert len(endpoint.calls) < 300
    assert run.report["partial"]


def test_certify_needs_evidence_and_says_how_much(project):
    project.write_suite()
    project.serve()
    project.record()

    run = project.run("--pb-gate=certify", "--pb-tolerance=10")
    assert run.code == 1
    run.result.stdout.re_match_lines([r".*it would take about 3\d items, not 8"])
    assert project.run("--pb-gate=certify", "--pb-tolerance=40").code == 0


def test_truncations_and_refusals_are_misses_and_counted_apart(project):
    project.write_suite()
    special = {
        0: completion(None, "length", reasoning="Answer: 0"),
        1: completion(None, refusal="I will not say 1"),
        2: completion("", "content_filter"),
    }
    endpoint = project.serve(lambda call: special.get(number(call)) or knows()(call))

    run = project.run("--pb-gate=off", "--pb-prices=2,10")

    assert run.code == 0
    assert [run.rows[f"q{n}"]["score"] for n in range(4)] == [0, 0, 0, 1]
    assert len(endpoint.calls) == 16
    assert "0 errors, 1 truncated, 2 refused; 1,600 tokens in, 80 out; latency p50" in run.text
    assert "--pb-max-tokens" in run.text
    assert run.report["usage"]["cost"] == pytest.approx((1600 * 2 + 80 * 10) / 1e6)
