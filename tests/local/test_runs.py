"""A local model in whole runs."""

import json

import pytest

from pbench_fixtures import evaluate
from pbench_fixtures.backends import local
from tests.local.edits import edit

WATCH = """
import sys
from pbench_fixtures.backends.local import LocalBackend

def note(event):
    with open("events", "a") as file:
        print(event, file=file)

construct = LocalBackend.__init__
LocalBackend.__init__ = lambda *args: note("model") or construct(*args)

def pytest_unconfigure():
    if "torch" in sys.modules:
        note("torch")
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a model in this process. Returns the report, and whether replies were reused."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("question,answer\nOne?,1\nTwo?,2\n")

    def ask(model):
        report = evaluate("local", model=str(model), suite=["mine.csv"], max_tokens=4, gate="off")
        lines = (report.folder / "results.jsonl").read_text().splitlines()
        assert len(lines) == 2
        return report, {json.loads(line)["reused"] for line in lines}

    return ask


# `folder` comes first: pytester unloads what is imported after it, which breaks transformers.
def test_two_workers_load_one_model(folder, project):
    project.write_suite({"colour": 4})
    project.pytester.makeconftest(WATCH)
    outcome = project.run(
        *("--backend=local", f"--pb-model={folder}", "--pb-gate=off", "--pb-max-tokens=4"),
        *("--pb-model-option=device=cpu", "-n", "2"),
    )
    assert outcome.code == 0, outcome.text
    assert [bool(row["prediction"]) for row in outcome.rows.values()] == [True] * 4
    assert (project.path / "events").read_text().split() == ["model", "torch"]


def test_replies_are_reused_until_the_model_changes(run, folder):
    assert run(folder)[1] == {False}
    (folder / "train.log").write_text("step 1")
    assert run(folder)[1] == {True}
    edit(folder / "generation_config.json", repetition_penalty=1.1)
    assert run(folder)[1] == {False}


def test_report_names_the_hub_commit(run, folder, tmp_path, monkeypatch):
    snapshot = folder.rename(tmp_path / ("a" * 40))
    monkeypatch.setattr(local.hub, "fetch", lambda *_, **options: snapshot)
    report, _ = run("team/model")
    for name in ("report.json", "report.html"):
        assert "a" * 40 in (report.folder / name).read_text()
