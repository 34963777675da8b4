"""A project that release 4beda98 recorded and ran. Never edit its files."""

import json
import shutil
from pathlib import Path

import pytest

WORDY = "--pb-model-option=wordy=true"
WORSE = "--pb-model-option=worse=true"
# A journal's replies are reused only with the versions that prepared their pictures.
SAME_VERSIONS = """
from pbench_fixtures.engine import model
model.version, model.__version__ = lambda name: "13.0.0", "0.1.0"
"""


@pytest.fixture
def shelf(project):
    shutil.copytree(Path(__file__).with_name("4beda98"), project.path, dirs_exist_ok=True)
    return project


def compared(report):
    return {name: suite["compared"] for name, suite in report["suites"].items()}


@pytest.mark.parametrize("n", [["-n0"], ["-n2", "--dist=worksteal"]])
def test_it_passes_a_wordier_model_and_fails_a_worse_one(shelf, n):
    run = shelf.run(*n, WORDY)

    assert (run.code, compared(run.report)) == (0, {"shelf": 14, "python": 14})
    assert {suite["overall"]["change"]["delta"] for suite in run.report["suites"].values()} == {0}
    assert {"metric", "source"} <= run.report["suites"]["shelf"]["slices"].keys()
    calls = (shelf.path / "calls.log").read_text().splitlines()
    assert len(calls) == len(set(calls)) == 14 + 12 + 6 + 1

    run = shelf.run(*n, WORSE)

    assert (run.code, compared(run.report)) == (1, {"shelf": 14, "python": 14})
    assert len(run.report["suites"]["python"]["overall"]["change"]["lost"]) == 13


@pytest.mark.parametrize("args", [["--pb-revision=v1"], ["--pb-resume", WORDY]])
def test_its_journal_saves_every_call(shelf, args):
    shelf.pytester.makeconftest(SAME_VERSIONS)

    assert shelf.run(*args).code == 0
    assert not (shelf.path / "calls.log").exists()


def test_its_run_can_be_reported_compared_and_accepted(shelf):
    assert shelf.pbench("report", "run").ret == 0
    assert shelf.pbench("compare", "shelf", "run", "--out=compared").ret == 0
    report = json.loads((shelf.path / "compared/report.json").read_text())
    assert compared(report) == {"shelf": 14, "python": 14}

    assert shelf.pbench("accept", "run").ret == 0

    assert "I looked" in shelf.baseline("shelf", "shelf").read_text()
    assert compared(shelf.run().report) == {"shelf": 14, "python": 14}
    assert shelf.run(WORSE).failed_gates >= {"shelf/overall", "python/overall"}


def test_a_runs_copy_of_its_baseline_outlives_corrected_references(shelf):
    shutil.copy(shelf.run(WORSE).folder / "baseline/shelf.jsonl", shelf.baseline("shelf", "shelf"))
    suite = shelf.path / "shelf.csv"
    suite.write_text(suite.read_text().replace("shelf.png,", "shelf.png,9", 7))

    run = shelf.run()

    assert (run.code, compared(run.report)["shelf"]) == (0, 14)


def test_its_run_can_be_replayed(shelf):
    replay = ("--pb-backend=replay", "--pb-predictions=run/results.jsonl")

    run = shelf.run(*replay, "-k", "not test_two_questions")

    assert (run.code, compared(run.report)) == (0, {"shelf": 14, "python": 8})
