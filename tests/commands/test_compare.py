import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands.runs import files, report, rewrite, store


def statistics(folder):
    found = report(folder)
    return found["passed"], found["suites"], [(g["name"], g["passed"]) for g in found["gates"]]


@pytest.mark.parametrize("old", ["model", "baselines/model", "good"])
@pytest.mark.parametrize(
    ("new", "code"),
    [("noisy", 0), ("bad", 1), ("tolerant", 0), ("partial", 0), ("errors", 1), ("stopped", 1)],
)
def test_it_gives_the_gates_statistics_and_exit_code(runs, pbench, old, new, code):
    assert runs(new) == code
    said = pbench("compare", old, new, "--out=out")

    assert said.code == code, said.text
    assert statistics("out") == statistics(new)


def test_two_baselines_give_the_gates_changes(runs, pbench):
    runs("bad", "bad-recorded")
    said = pbench("compare", "model", "bad-model", "--out=out")

    assert said.code == 1
    assert "counting fell 83 points" in said.text
    offline, live = (report(folder)["suites"]["mine"] for folder in ("out", "bad"))
    assert offline["overall"]["change"] == live["overall"]["change"]
    for name, row in live["categories"].items():
        assert offline["categories"][name]["change"] == row["change"]


def test_a_run_that_gave_no_verdict_gets_one(runs, pbench):
    runs("bad", "bad-recorded")
    rewrite("bad/run.json", '"mode": "regression"', '"mode": "off"')
    for new in ("bad", "bad-recorded"):
        assert pbench("report", new).code == 0
        assert pbench("compare", "model", new).code == 1


def test_flags_beat_variables_which_beat_a_runs_own_rules(runs, pbench, monkeypatch):
    runs("tolerant")
    assert pbench("compare", "model", "tolerant", "--pb-gate=items").code == 1
    monkeypatch.setenv("PB_TOLERANCE", "1")
    assert pbench("compare", "model", "tolerant").code == 1
    assert pbench("compare", "model", "tolerant", "--pb-tolerance=95").code == 0


def test_baselines_are_gated_by_the_projects_rules(runs, pbench):
    store("a", {"ocr": [1] * 12})
    store("b", {"ocr": [1] * 12})
    assert pbench("compare", "a", "b").code == 0

    Path("pytest.ini").write_text("[pytest]\npb_gate = certify\npb_tolerance = 2\n")
    said = pbench("compare", "a", "b")
    assert said.code == 1
    assert "ocr is not certified" in said.text
    assert pbench("compare", "a", "b", "--pb-tolerance=40").code == 0


def test_several_candidates_give_a_table_and_fail_if_one_does(runs, pbench):
    runs("noisy", "bad")
    said = pbench("compare", "model", "noisy", "bad", "--out=out")

    assert said.code == 1
    rows = [line.split() for line in said.text.splitlines()]
    assert ["category", "noisy", "bad"] in rows
    counting = next(row for row in rows if row[0] == "counting")
    assert counting[1:3] + counting[5:7] == ["91.7", "-8.3", "16.7", "-83.3"]
    assert counting.index("REGRESSED") == len(counting) - 1
    assert statistics("out/1-noisy") == statistics("noisy")
    assert statistics("out/2-bad") == statistics("bad")
    assert pbench("compare", "model", "noisy", "good").code == 0


def test_old_replies_are_judged_again_by_todays_rules(runs, pbench):
    runs("llm-recorded", "rules-after-llm", "bad")
    # "bad" has the same replies, and never met this baseline.
    rewrite("bad/run.json", '"baselines": [\n    "mine",\n    "python"\n  ]', '"baselines": []')
    said = pbench("compare", "llm-model", "bad", "--out=out")

    assert "That moved 4 of 24 scores." in said.text
    assert statistics("out") == statistics("rules-after-llm")


def test_a_run_under_a_new_llm_judge_brings_its_judged_baseline(runs, pbench):
    code = runs("llm")
    assert pbench("compare", "model", "llm", "--out=out").code == code == 1
    assert statistics("out") == statistics("llm")


@pytest.mark.parametrize(("old", "new"), [("bad", "llm-recorded"), ("llm-model", "bad-model")])
def test_different_judges_that_cannot_be_reconciled_are_refused(runs, pbench, old, new):
    runs("bad", "bad-recorded", "llm-recorded")
    said = pbench("compare", old, new)
    assert said.code == 4
    assert "--backend=replay" in said.text


@pytest.mark.parametrize(
    ("scores", "fields", "message"),
    [
        ({"depth": [1] * 8}, {}, "no item to compare with those of s/depth"),
        ({"ocr": [1] * 8, "depth": [1]}, {}, "no item to compare with those of s/depth"),
        ({"ocr": [1] * 8}, {"name": "t"}, "a has s, and b does not"),
    ],
)
def test_nothing_comparable_is_not_green(runs, pbench, scores, fields, message):
    store("a", {"ocr": [1] * 8})
    store("b", scores, **fields)
    said = pbench("compare", "a", "b")
    assert said.code == 1
    assert message in said.text


def test_a_suite_without_a_baseline_is_not_green(runs, pbench):
    Path("baselines/model/python.jsonl").unlink()
    said = pbench("compare", "model", "good")
    assert said.code == 1
    assert 'No baseline "model" for python' in said.text


def test_changed_items_are_not_green(runs, pbench):
    runs("noisy")
    rewrite("baselines/model/mine.jsonl", '"asked":"', '"asked":"0')
    said = pbench("compare", "model", "noisy")
    assert said.code == 1
    assert "Left out: 24 changed items" in said.text


def test_a_run_need_not_have_every_suite_but_a_baselines_folder_must(runs, pbench):
    runs("noisy", "bad-recorded")
    store("model", {"ocr": [1]})
    said = pbench("compare", "model", "noisy")
    assert said.code == 0
    assert "Left out: the baseline's suite s." in said.text

    said = pbench("compare", "model", "bad-model", "--pb-tolerance=90")
    assert said.code == 1
    assert "model has s, and bad-model does not" in said.text
    assert pbench("compare", "model", "bad-model", "--pb-tolerance=90", "--suite=mine").code == 0


def test_a_run_that_stopped_early_is_no_sample_for_another_baseline(runs, pbench):
    runs("stopped", "bad-recorded")
    said = pbench("compare", "bad-model", "stopped", "--pb-tolerance=99")
    assert said.code == 1
    assert "Run it again without --pb-stop-early" in said.text


def test_comparing_with_itself_says_so(runs, pbench):
    said = pbench("compare", "model", "baselines/model")
    assert said.code == 0
    assert "was compared with itself" in said.text


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["model", "nowhere"], "nowhere: no run or baseline is there"),
        (["model", "shard1"], "shard1 is shard 1/3"),
        (["partial", "good"], "partial cannot serve as a baseline"),
        (["errors", "good"], "errors cannot serve as a baseline"),
        (["model", "good", "--suite=yours"], "good has only mine, python"),
        (["model", "good", "--pb-alpha=2"], '--pb-alpha: "2" is not a number from'),
        (["model", "good", "--out=good"], "one of the inputs"),
        (["model", "good", "--out=baselines/model"], "one of the inputs"),
        (["model", "good", "--out=pytest.ini"], "is a file"),
        (["model"], "required: NEW"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(runs, pbench, args, message):
    runs("shard1", "partial", "errors")
    before = files(".")
    said = pbench("compare", *args)
    assert said.code == 4
    assert message in said.text
    assert files(".") == before


def test_names_and_replies_stay_text_on_any_terminal(runs):
    store("a", {"\x1b[2J文字": [1] * 8})
    store("b", {"\x1b[2J文字": [0] * 8})
    done = subprocess.run(
        [sys.executable, "-m", "pbench_fixtures.cli", "compare", "a", "b"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (1, b"")
    assert rb"\x1b[2J\u6587\u5b57 fell" in done.stdout
    assert b"\x1b" not in done.stdout
