"""A project that release fe4e12c recorded and ran. Never edit its files."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.test_4beda98 import SAME_VERSIONS, WORDY, WORSE, compared

ALL = {"till": 14, "python": 13}


@pytest.fixture
def till(project):
    shutil.copytree(Path(__file__).with_name("fe4e12c"), project.path, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize("args", [[], ["-n2", "--pb-baseline=twice", "--pb-repeats=2"]])
def test_it_passes_a_wordier_model_and_fails_a_worse_one(till, args):
    run = till.run(*args, WORDY)
    assert (run.code, compared(run.report)) == (0, ALL)
    assert {suite["overall"]["change"]["delta"] for suite in run.report["suites"].values()} == {0}

    run = till.run(*args, WORSE)
    assert (run.report["verdict"], compared(run.report)) == ("regressed", ALL)
    assert run.failed_gates >= {"till/overall", "python/overall"}


@pytest.mark.parametrize(
    "args", [["--pb-revision=v1", "--pb-repeats=2"], ["--pb-resume", WORDY]], ids=["v1", "resume"]
)
def test_its_journal_saves_every_call(till, args):
    till.pytester.makeconftest(SAME_VERSIONS)

    assert till.run(*args).code == 0
    assert not (till.path / "calls.log").exists()


def test_its_run_can_be_reported_compared_replayed_and_accepted(till):
    assert till.pbench("report", "run").ret == 0
    assert till.pbench("compare", "till", "run", "--out=compared").ret == 0
    assert compared(json.loads((till.path / "compared/report.json").read_text())) == ALL
    replayed = till.run("--pb-backend=replay", "--pb-predictions=run/results.jsonl")
    assert (replayed.code, compared(replayed.report)) == (0, ALL)

    assert till.pbench("accept", "run", "--scores-only").ret == 0
    assert till.pbench("accept", "run").ret == 0

    assert "I looked" in till.baseline("till", "till").read_text()
    assert compared(till.run().report) == ALL
