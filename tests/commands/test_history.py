import subprocess
from pathlib import Path

import pytest

from tests.commands.runs import store


def git(*args):
    return subprocess.run(["git", *args], check=True, capture_output=True, text=True).stdout.strip()


def commit(subject):
    git("add", "--all")
    git("commit", "--allow-empty-message", "-m", subject)
    return git("rev-parse", "--short", "HEAD")


def record(lost, name="model", **fields):
    scores = {"counting": [0] * lost + [1] * (20 - lost), "ocr": [1] * 20}
    store(name, scores, **fields)


def row(said, first):
    return next(words for line in said.text.splitlines() if (words := line.split())[:1] == [first])


@pytest.fixture(autouse=True)
def _repository(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    git("init", "--initial-branch=main")


def test_steps_that_each_pass_the_gate_add_up(pbench):
    commits = []
    for lost in range(0, 10, 3):
        record(max(0, lost - 3), "previous")
        record(lost, settings={"model": "vlm", "revision": f"step-{lost}"})
        assert pbench("compare", "previous", "model").code == 0
        commits.append(commit(f"Accept step {lost}"))

    said = pbench("history", "model")

    assert said.code == 0
    assert row(said, commits[1])[2:5] == ["vlm@step-3", "40", "92.5"]
    assert row(said, "category")[1:] == [*commits, "change"]
    assert row(said, "counting")[1:6] == ["100.0", "85.0", "70.0", "55.0", "-45.0"]
    assert "REGRESSED" in row(said, "counting")
    assert "REGRESSED" not in row(said, "ocr")
    assert f"The change is from {commits[0]} to {commits[-1]}, on the 40 items" in said.text
    assert "previous/s.jsonl" not in said.text
    assert "previous/s.jsonl: 3 versions" in pbench("history").text


def test_the_working_tree_is_the_latest_version(pbench):
    record(0)
    assert "1 version" in pbench("history").text
    first = commit("")
    record(2, judge="another")
    said = pbench("history", "./baselines/model")

    assert row(said, "category")[1:3] == [first, "uncommitted"]
    assert "The judge changed between them" in said.text


def test_a_merged_branch_counts_as_one_version(pbench):
    record(0)
    commit("Record")
    git("switch", "--create", "experiment")
    for lost in (15, 1):
        record(lost)
        commit("Try")
    git("switch", "main")
    git("merge", "--no-ff", "experiment", "-m", "Merge the experiment")

    said = pbench("history")
    assert row(said, "counting")[1:4] == ["100.0", "95.0", "-5.0"]
    assert "Merge the experiment" in said.text


def test_a_damaged_version_is_named_and_a_subject_stays_text(pbench):
    record(0)
    commit("Record \x1b[2J")
    Path("baselines/model/s.jsonl").write_text("<<<<<<< HEAD\n")
    damaged = commit("Merge badly")
    record(1)
    commit("Repair")

    said = pbench("history")
    assert "2 versions" in said.text
    assert f"Left out: s.jsonl in {damaged}" in said.text
    assert r"Record \x1b[2J" in said.text
    assert "\x1b" not in said.text


def test_a_file_that_was_deleted_and_recorded_again_keeps_its_history(pbench):
    record(0)
    commit("Record")
    Path("baselines/model/s.jsonl").unlink()
    commit("Delete")
    record(1)
    commit("Record again")
    assert row(pbench("history"), "counting")[1:3] == ["100.0", "95.0"]


def test_a_shallow_clone_says_that_versions_are_missing(pbench, monkeypatch):
    for lost in (0, 9):
        record(lost)
        commit("Record")
    git("clone", "--depth=1", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    assert "git fetch --unshallow" in pbench("history").text


def test_it_needs_a_baseline_and_a_repository(pbench):
    said = pbench("history")
    assert said.code == 4
    assert "no baseline is there" in said.text

    record(0)
    Path(".git").rename("not-git")
    said = pbench("history")
    assert said.code == 4
    assert "git cannot give its history" in said.text
