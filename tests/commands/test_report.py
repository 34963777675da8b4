import shutil
from pathlib import Path

import pytest

from tests.commands.runs import files, rewrite


@pytest.mark.parametrize("run", ["good", "noisy", "bad", "errors", "stopped", "shard1", "llm"])
def test_it_renders_the_same_files_from_the_runs_folder_alone(runs, pbench, run):
    code = runs(run) if run != "good" else 0
    shutil.rmtree("baselines")
    before = files(run)
    for name in ("report.html", "report.json", "summary.md", "categories.csv"):
        Path(run, name).unlink()

    assert pbench("report", run).code == code
    assert files(run) == before


def test_a_run_from_a_later_release_is_refused(runs, pbench):
    rewrite("good/run.json", '"format": 5', '"format": 6')
    before = files("good")
    said = pbench("report", "good")
    assert said.code == 4
    assert "Upgrade pbench" in said.text
    assert files("good") == before


def test_a_run_that_lost_its_baseline_is_refused(runs, pbench):
    runs("bad")
    shutil.rmtree("bad/baseline")
    said = pbench("report", "bad")
    assert said.code == 4
    assert "cannot read the baseline" in said.text
