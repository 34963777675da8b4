import json
import shutil
from pathlib import Path

import pytest
import yaml

from pbench_fixtures.plugin.project import find_layout
from pbench_fixtures.scaffold import workflows
from pbench_fixtures.scaffold.origin import remote_source
from tests.commands.runs import files

SUITE = "perception_tests/example.yaml"


def test_right_after_it_recording_and_then_the_gate_pass(project, pbench):
    assert pbench("init").code == 0
    recorded, gated = project.record(), project.run()

    assert (recorded.code, gated.code) == (0, 0), gated.text
    assert {name: s["compared"] for name, s in gated.report["suites"].items()} == {
        "example": 20,
        "python": 1,
    }
    assert Path(".gitignore").read_text().splitlines()[-1] == ".pbench/"


def test_the_example_catches_a_regression_inside_an_existing_project(project, pbench):
    Path("pyproject.toml").write_text('[tool.pytest.ini_options]\ntestpaths = ["checks"]\n')
    Path("checks").mkdir()
    Path("checks/test_own.py").write_text("def test_own():\n    assert 1 + 1 == 2\n")
    assert pbench("init").code == 0
    folder = Path("checks/perception_tests")
    rows = yaml.safe_load((folder / "example.yaml").read_text())
    answers = {(folder / row["image"]).read_bytes(): row["answer"] for row in rows}
    endpoint = project.serve(lambda call: answers.get(call.files[0], "A red stop sign."))

    recorded = project.record()
    assert {row["score"] for row in recorded.rows.values()} == {1}
    assert recorded.counts["passed"] == 22

    sees = endpoint.respond
    endpoint.respond = lambda call: "fog" if "What word" in call.text else sees(call)
    assert project.run().failed_gates == {"example/reading", "example/overall"}


def test_it_overwrites_nothing(project, pbench):
    theirs = (SUITE, "perception_tests/test_perception_example.py", ".github/workflows/pbench.yml")
    for path in map(Path, theirs):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("# Mine.\n")
    Path("pytest.ini").write_text("[pytest]\npb_suite = mine.csv\n")
    Path(".gitignore").write_text("/.pbench\n")
    before = files(".")

    said = pbench("init")
    assert said.code == 0
    assert files(".") == before
    assert "has a pb_suite already" in said.text


def test_a_second_time_changes_nothing(project, pbench):
    pbench("init")
    before = files(".")
    assert "created" not in pbench("init").text
    assert files(".") == before


@pytest.mark.parametrize(
    ("option", "added"),
    [
        ("--pull-requests", {".github/workflows/pbench-pull-request.yml"}),
        ("--schedule", {".github/workflows/pbench-production.yml", "pbench-production.ini"}),
    ],
)
def test_an_option_later_adds_only_its_own_files_and_keeps_edits(project, pbench, option, added):
    pbench("init")
    shutil.rmtree("perception_tests")
    Path("pytest.ini").write_text("[pytest]\npb_suite = mine.csv\n")
    before = files(".")

    assert "lacks" not in pbench("init", option).text
    assert files(".").keys() - before.keys() == added

    for path in added:
        Path(path).write_text("# Mine.\n")
    assert "TO DO" not in pbench("init", option).text
    assert files(".") == before | dict.fromkeys(added, b"# Mine.\n")


def test_it_says_if_the_kept_workflow_cannot_be_called_for_pull_requests(project, pbench):
    pbench("init")
    gate = Path(".github/workflows/pbench.yml")
    gate.write_text(gate.read_text().replace("HF_TOKEN", "OTHER"))
    assert "calls pbench.yml, which lacks HF_TOKEN" in pbench("init", "--pull-requests").text


def test_a_picture_in_the_way_stops_it_before_it_writes(project, pbench):
    Path("perception_tests/pictures").mkdir(parents=True)
    Path("perception_tests/pictures/03.png").write_bytes(b"mine")
    said = pbench("init")
    assert said.code == 4
    assert "03.png is in the way" in said.text
    assert files(".") == {"perception_tests/pictures/03.png": b"mine"}


PYTEST_9 = pytest.mark.skipif(pytest.version_tuple < (9,), reason="only pytest 9 reads it")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", ""),
        ("pytest.ini", "[pytest]\r\naddopts = --their-plugins-flag\r\n"),
        pytest.param("pytest.toml", "[pytest]\nxfail_strict = true", marks=PYTEST_9),
        pytest.param("pyproject.toml", '[project]\nname = "theirs"', marks=PYTEST_9),
        pytest.param(
            "pyproject.toml",
            "[tool.pytest]  # Theirs.\nxfail_strict = true\n[tool.ruff]\n",
            marks=PYTEST_9,
        ),
        ("pyproject.toml", '[tool.pytest.ini_options]\nrequired_plugins = ["absent"]\n'),
        ("pyproject.toml", '[tool]\npytest.ini_options.minversion = "8"\n'),
        ("tox.ini", "[tox]\nenvlist = py\n[pytest]\nxfail_strict = true\n"),
        ("setup.cfg", "[tool:pytest]"),
    ],
)
def test_it_adds_the_suite_to_the_configuration_that_pytest_reads(project, pbench, name, text):
    Path(name).write_bytes(text.encode())
    Path(".gitignore").write_bytes(b"dist")
    assert f"added    pb_suite to {name}" in pbench("init").text

    layout = find_layout()
    assert (layout.configuration.name, layout.suites) == (name, (SUITE,))
    lines = iter(Path(name).read_text().splitlines())
    assert all(line in lines for line in text.splitlines())
    assert Path(".gitignore").read_text().splitlines()[::2] == ["dist", ".pbench/"]


def test_a_configuration_that_it_cannot_extend_is_left_as_it_was(project, pbench):
    name, text = "pytest.ini", "[pytest]\npb_suite =\n"
    Path(name).write_text(text)
    assert f"TO DO    Set pb_suite to {SUITE} among" in pbench("init").text
    assert Path(name).read_text() == text


def test_it_refuses_a_folder_below_the_projects_root(project, pbench, monkeypatch):
    Path("pytest.ini").write_text("[pytest]\n")
    Path("src").mkdir()
    monkeypatch.chdir("src")
    said = pbench("init")
    assert said.code == 4
    assert "Run pbench init there" in said.text
    assert files("..") == {"pytest.ini": b"[pytest]\n"}


def test_it_says_that_github_reads_workflows_only_at_the_top(project, pbench, monkeypatch):
    for folder in (".git", "vision"):
        Path(folder).mkdir()
    monkeypatch.chdir("vision")
    assert "GitHub reads workflows only" in pbench("init").text


@pytest.mark.parametrize("source", [None, "git+https://git.example/team/pbench@0123abc"])
def test_the_workflow_installs_pbench_from_where_this_one_came(
    project, pbench, monkeypatch, source
):
    monkeypatch.setattr(workflows, "install_source", lambda: source)
    said = pbench("init", "--schedule")
    for name in ("pbench.yml", "pbench-production.yml"):
        workflow = yaml.safe_load(Path(".github/workflows", name).read_text())
        assert workflow["env"]["PBENCH_SOURCE"] == (source or "${{ vars.PBENCH_SOURCE }}")
    assert ("set the repository variable PBENCH_SOURCE" in said.text) == (source is None)


@pytest.mark.parametrize(
    ("url", "usable"),
    [
        ("https://git.example/team/pbench.git", True),
        ("ssh://git@git.example/team/pbench", True),
        ("https://token@git.example/team/pbench", False),
        ("https://git.example/team/$(pbench)", False),
        ("file:///home/me/pbench", False),
    ],
)
def test_only_a_remote_source_without_credentials_goes_into_the_workflow(url, usable):
    record = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "0123abc"}})
    assert remote_source(record) == (f"git+{url}@0123abc" if usable else None)
