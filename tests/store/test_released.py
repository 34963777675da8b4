"""Files that released versions wrote. Never edit them: a new format gets a new folder."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pbench_fixtures.core.requests import Answer
from pbench_fixtures.core.results import Verdict
from pbench_fixtures.store import baselines, journal, runs
from tests.support.conversations import calling
from tests.support.drift import Scripted
from tests.support.endpoint import completion
from tests.support.judge import judge_environment, judging

RELEASED = Path(__file__).with_name("released")
REPLIES = {
    "What is the total?": "Answer: 007",
    "Which colour is it?": "Answer: A",
    "Describe it.": "A red square on a table.",
    "Is it round?": "No.",
}
SAMPLED = (
    "--pb-repeats=2",
    "--pb-perturb=darken",
    "--pb-gate-by=camera",
    "--pb-require=output_tokens<=1x",
)


def model(call):
    return next(reply for question, reply in REPLIES.items() if question in call.text)


@pytest.fixture(params=sorted(folder.name for folder in RELEASED.iterdir()))
def stored(request, project):
    shutil.copytree(RELEASED / request.param, project.path, dirs_exist_ok=True)
    (project.path / "python_test.txt").rename(project.path / "test_shop.py")
    return project


def test_the_formats_of_today_have_a_folder():
    assert (RELEASED / str(max(baselines.FORMAT, runs.FORMAT, journal.FORMAT))).is_dir()


def test_suites_and_python_tests_still_pair_with_their_baselines(stored, serve):
    stored.serve(model)
    stored.setenv(**judge_environment(serve(judging())))

    run = stored.run("--pb-suite=shop.jsonl", "--pb-judge=hybrid", "--pb-gate=items")

    assert run.code == 0, run.text
    suites = run.report["suites"]
    assert {name: suite["compared"] for name, suite in suites.items()} == {"shop": 3, "python": 1}
    assert {suite["overall"]["change"]["delta"] for suite in suites.values()} == {0}


def test_a_run_renders_again_with_the_same_figures(stored):
    report = stored.path / "run" / "report.json"
    before = json.loads(report.read_text())
    report.unlink()

    assert stored.pbench("report", "run").ret == 0

    after = json.loads(report.read_text())
    assert after["passed"] is before["passed"] is True
    for name, suite in before["suites"].items():
        assert after["suites"][name]["compared"] == suite["compared"]
        for key in ("n", "score", "low", "high"):
            expected = pytest.approx(suite["overall"][key], abs=0.03 * (key in ("low", "high")))
            assert after["suites"][name]["overall"][key] == expected


def test_a_journal_gives_back_every_reply_and_verdict(stored):
    with closing(sqlite3.connect(stored.path / "cache" / "journal.sqlite")) as db:
        rows = db.execute("SELECT scope, key, value FROM entries").fetchall()

    with closing(journal.Journal(stored.path / "cache")) as opened:
        kept = [
            opened.get(scope, key, Answer if "reply" in json.loads(value) else Verdict)
            for scope, key, value in rows
        ]

    assert {each.reply.text for each in kept if isinstance(each, Answer)} == set(REPLIES.values())
    assert [each.passed for each in kept if isinstance(each, Verdict)] == [True]


def test_repeats_slices_and_perturbations_of_version_2_still_pair(project, serve):
    shutil.copytree(RELEASED / "2", project.path, dirs_exist_ok=True)
    project.serve(model)
    project.setenv(**judge_environment(serve(judging())))

    run = project.run("--pb-suite=shop.jsonl", "--pb-baseline=sampled", *SAMPLED)

    assert run.code == 0, run.text
    compared = {name: suite["compared"] for name, suite in run.report["suites"].items()}
    assert compared == {"shop": 3, "shop+darken": 3}
    assert "different numbers of repeats" not in run.text
    assert project.pbench("report", "run-sampled").ret == 0
    again = json.loads((project.path / "run-sampled" / "report.json").read_text())
    assert again["gates"] == run.report["gates"]


def test_the_calls_of_version_4_still_pair(project):
    shutil.copytree(RELEASED / "4", project.path, dirs_exist_ok=True)
    (project.path / "agent_test.txt").rename(project.path / "test_shop.py")
    project.serve(lambda call: completion(None, **calling(x=len(call.body["messages"]), y=4)))

    run = project.run("--pb-suite=agent.jsonl", "--pb-baseline=agent", "--pb-gate=items")

    assert run.code == 0, run.text
    assert [(s["compared"], s["overall"]["score"]) for s in run.report["suites"].values()] == [
        (1, 1)
    ] * 2
    assert project.pbench("compare", "agent", "run-agent").ret == 0


def test_the_probabilities_and_noise_of_version_5_still_show_drift(project):
    shutil.copytree(RELEASED / "5", project.path, dirs_exist_ok=True)
    project.serve(Scripted().served)

    run = project.run("--pb-suite=traffic.jsonl", "--pb-baseline=traffic", "--pb-gate=same")

    assert run.code == 0, run.text
    overall = run.report["suites"]["traffic"]["drift"]["overall"]
    assert (overall["measured"], overall["nats"], overall["noise"]) == (4, 0, 0)
    project.pbench("report", "run-traffic").stdout.fnmatch_lines(["CHANGED: *0.092 nats*"])


def test_an_application_and_what_was_asked_again_in_version_3_still_open(project):
    shutil.copytree(RELEASED / "3", project.path, dirs_exist_ok=True)
    (project.path / "application_test.txt").rename(project.path / "test_shop.py")
    project.serve()
    assert project.run("--pb-baseline=application").report["suites"]["python"]["compared"] == 9

    assert project.pbench("report", "run-reasked").ret == 1

    report = json.loads((project.path / "run-reasked" / "report.json").read_text())
    assert (report["verdict"], report["usage"]["extra_calls"]) == ("regressed", 45)
