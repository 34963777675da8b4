"""The workflows that gate a model: the two to copy, and the one that `pbench init` writes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

ROOT = Path(__file__).parents[1]
ACTION = ".github/actions/pbench/action.yml"
TEMPLATE = "pbench_fixtures/scaffold/templates/workflow.yml"
WORKFLOWS = (".github/workflows/release-gate.yml", ".github/workflows/sharded-gate.yml", TEMPLATE)


def load(path):
    text = (ROOT / path).read_text().replace("@SOURCE@", "source")
    return yaml.load(text, yaml.BaseLoader)  # The others read the key "on" as True.


def run_step(steps, name, folder, **variables):
    (step,) = (each for each in steps if name in (each.get("name"), each.get("id")))
    shell = [sys.executable] if step.get("shell") == "python" else ["bash", "-e"]
    command = [*shell, "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True)


def path_with_echo(folder, command):
    """A PATH on which `command` only prints its arguments."""
    (folder / command).write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (folder / command).chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.mark.parametrize("path", WORKFLOWS)
def test_the_job_that_calls_the_model_has_a_judge_pictures_and_video(path):
    workflow = load(path)
    checkout, *steps = next(iter(workflow["jobs"].values()))["steps"]
    (env,) = (step["env"] for step in steps if "PB_API_KEY" in step.get("env", {}))

    for secret in ("PB_JUDGE_KEY", "HF_TOKEN"):
        assert secret in workflow["on"]["workflow_call"]["secrets"]
        assert env[secret] == f"${{{{ secrets.{secret} }}}}"
    assert {"PB_JUDGE_BASE", "PB_JUDGE_MODEL"} < env.keys()
    assert checkout["with"]["lfs"] == "true"
    assert any(
        step.get("with", {}).get("extras") == "video" or "[video]" in step.get("run", "")
        for step in steps
    )


@pytest.mark.parametrize(("verdict", "code"), [("passed", 0), ("not gated", 1)])
def test_the_generated_workflow_needs_a_pass(tmp_path, verdict, code):
    (tmp_path / ".pbench/ci").mkdir(parents=True)
    (tmp_path / ".pbench/ci/report.json").write_text(json.dumps({"verdict": verdict}))
    steps = load(TEMPLATE)["jobs"]["gate"]["steps"]
    assert run_step(steps, "Require a gated run", tmp_path).returncode == code


@pytest.mark.parametrize(("report", "verdict"), [("red", "regressed"), ("absent", "no verdict")])
def test_the_action_passes_the_verdict_on(tmp_path, report, verdict):
    (tmp_path / "red").write_text(json.dumps({"verdict": "regressed"}))
    steps = load(ACTION)["runs"]["steps"]
    run_step(steps, "verdict", tmp_path, REPORT=report, GITHUB_OUTPUT="outputs")
    assert (tmp_path / "outputs").read_text() == f"verdict={verdict}\n"


@pytest.mark.parametrize("path", [ACTION, TEMPLATE])
def test_the_hub_is_cached_but_not_its_token_or_the_replies(path):
    loaded = load(path)
    steps = (loaded.get("runs") or loaded["jobs"]["gate"])["steps"]
    caching = [step for step in steps if step.get("uses", "").startswith("actions/cache")]
    paths = [".pbench/cache/*", "!.pbench/cache/journal.*", "~/.cache/huggingface/hub"]
    assert [step["with"]["path"].split() for step in caching] == [paths, paths]


@pytest.mark.parametrize("folders", [["shards"], ["shards/one/", "shards/two/"]])
def test_the_action_merges_one_artifact_or_several(tmp_path, folders):
    for folder in folders:
        (tmp_path / folder / "baseline").mkdir(parents=True)
        (tmp_path / folder / "report.json").touch()
    path = path_with_echo(tmp_path, "pbench")
    steps = load(ACTION)["runs"]["steps"]
    done = run_step(steps, "Merge the shards", tmp_path, PATH=path, SHARDS="shards", OUT="out")
    assert done.stdout.decode().split() == ["merge", *folders, "--out=out"]


def arguments(path, **given):
    """What a manual run passes to pytest. These expressions mean the same in Python."""
    workflow = load(path)
    inputs = {
        name: given.get(name) or each.get("default") or each.get("options", [""])[0]
        for name, each in workflow["on"]["workflow_dispatch"]["inputs"].items()
    }
    names = {"inputs": SimpleNamespace(**inputs), "format": str.format}
    step = next(iter(workflow["jobs"].values()))["steps"][1]
    assert all(name.startswith(("PB_API_", "PB_JUDGE_", "HF_TOKEN")) for name in step["env"])
    text = step["with"]["args"].replace("&&", "and").replace("||", "or")
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: eval(found[1], names), text).split()


@pytest.mark.parametrize("path", WORKFLOWS[:2])
def test_a_manual_run_sets_only_what_was_given(path):
    assert arguments(path, model="v2") == ["--pb-model=v2"]
    assert arguments(path, model="v2", baseline="v1") == ["--pb-model=v2", "--pb-baseline=v1"]


def test_a_manual_run_can_choose_the_gate():
    found = arguments(WORKFLOWS[0], model="v2", gate="certify", tolerance="5")
    assert found == ["--pb-model=v2", "--pb-gate=certify", "--pb-tolerance=5"]


@pytest.mark.parametrize(
    ("ini", "variables", "outputs"),
    [
        ("", {}, "backend=api\n"),
        ("pb_backend = app:load", {"PB_API_BASE": ""}, "backend=app:load\n"),
        ("addopts = --backend=local", {}, "backend=local\n"),
        ("pb_backend = replay", {"PB_API_BASE": ""}, ""),
    ],
)
def test_the_action_keeps_the_projects_backend(tmp_path, ini, variables, outputs):
    action = load(ACTION)
    assert action["inputs"]["backend"]["default"] == action["inputs"]["workers"]["default"] == ""
    (tmp_path / "pytest.ini").write_text(f"[pytest]\n{ini}\n")
    (tmp_path / "outputs").touch()
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "MORE": "-p\npbench_fixtures.plugin\n"}
    steps = action["runs"]["steps"]

    done = run_step(steps, "configured", tmp_path, GITHUB_OUTPUT="outputs", **alone, **variables)

    assert ((tmp_path / "outputs").read_text(), done.returncode) == (outputs, 0 if outputs else 1)


def test_the_generated_workflow_gates_the_model_in_its_variable(tmp_path):
    steps = load(TEMPLATE)["jobs"]["gate"]["steps"]
    path = path_with_echo(tmp_path, "pytest")
    done = run_step(steps, "Gate the model", tmp_path, PATH=path, PB_API_MODEL="new model")
    assert b"--pb-model=new model" in done.stdout.splitlines()
