"""The workflows that gate a model: the two to copy, and those that `pbench init` writes."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from tests.support.drift import position
from tests.support.endpoint import completion

ROOT = Path(__file__).parents[1]
ACTION = ".github/actions/pbench/action.yml"
TEMPLATE = "pbench_fixtures/scaffold/templates/workflow.yml"
PULL_REQUEST = "pbench_fixtures/scaffold/templates/pull-request.yml"
PRODUCTION = "pbench_fixtures/scaffold/templates/production.yml"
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


@pytest.mark.parametrize(("path", "job"), [(TEMPLATE, "gate"), (PRODUCTION, "check")])
@pytest.mark.parametrize(("verdict", "code"), [("passed", 0), ("not gated", 1)])
def test_a_generated_workflow_needs_a_pass(tmp_path, path, job, verdict, code):
    (tmp_path / ".pbench/ci").mkdir(parents=True)
    (tmp_path / ".pbench/ci/report.json").write_text(json.dumps({"verdict": verdict}))
    steps = load(path)["jobs"][job]["steps"]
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


def test_a_run_that_crashed_still_replaces_the_artifact_of_an_earlier_attempt(tmp_path):
    steps = load(TEMPLATE)["jobs"]["gate"]["steps"]
    (upload,) = (step for step in steps if "upload-artifact" in step.get("uses", ""))
    before = steps[steps.index(upload) - 1]
    run_step(steps, before["name"], tmp_path, GITHUB_RUN_ATTEMPT="2")
    assert before["if"] == upload["if"]
    assert list((tmp_path / upload["with"]["path"]).iterdir())


@pytest.mark.parametrize(
    ("path", "writer", "scope"),
    [(PULL_REQUEST, "comment", "pull-requests"), (PRODUCTION, "alert", "issues")],
)
def test_the_only_job_that_may_write_has_no_code_and_no_key(path, writer, scope):
    workflow = load(path)
    job = workflow["jobs"].pop(writer)
    assert (workflow["permissions"], job["permissions"]) == ({}, {scope: "write"})
    assert [other["permissions"] for other in workflow["jobs"].values()] == [{"contents": "read"}]
    assert not re.search(r"secrets|checkout|\./", json.dumps([job, workflow.get("env")]))


@pytest.mark.parametrize("path", [TEMPLATE, PULL_REQUEST, PRODUCTION])
def test_no_expression_is_pasted_into_a_script(path):
    steps = [step for job in load(path)["jobs"].values() for step in job.get("steps", [])]
    assert not [step for step in steps if "${{" in step.get("run", "")]


def test_nothing_in_the_comments_job_can_fail_the_build():
    job = load(PULL_REQUEST)["jobs"]["comment"]
    assert {each["continue-on-error"] for each in (job, *job["steps"])} == {"true"}


BOT = {"login": "github-actions[bot]"}
GREEN, RED = ("passed", "## PASSED"), ("regressed", "## REGRESSED")


class GitHubHandler(BaseHTTPRequestHandler):
    """GitHub's API, for the comments on pull request 7 of team/app."""

    def do_GET(self):
        url = urlsplit(self.path)
        query = {name: int(value) for name, value in parse_qsl(url.query)}
        size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
        resources = {
            "/repos/team/app/pulls/7": {"head": {"sha": self.server.head}},
            "/repos/team/app/issues/7/comments": self.server.comments[(page - 1) * size :][:size],
        }
        self.reply(200, resources[url.path])

    def do_POST(self):
        assert self.path == "/repos/team/app/issues/7/comments"
        self.write(len(self.server.comments) + 1)

    def do_PATCH(self):
        self.write(int(self.path.removeprefix("/repos/team/app/issues/comments/")))

    def write(self, number):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.headers["Authorization"] != "Bearer may-write":
            self.reply(403, {"message": "Resource not accessible by integration"})
        elif len(body) > 65_536:
            self.reply(422, {"message": "Body is too long"})
        else:
            self.server.comments[number - 1 : number] = [{"id": number, "user": BOT, "body": body}]
            self.reply(200, {"id": number})

    def reply(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), GitHubHandler) as server:
        server.comments, server.head = [], "commit1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def post(github, tmp_path_factory):
    """Runs the step that comments, for run N of commitN, and returns its output."""

    def post(run, result, artifact=None, token="may-write"):
        steps = load(PULL_REQUEST)["jobs"]["comment"]["steps"]
        workspace = tmp_path_factory.mktemp("workspace")
        if artifact:
            verdict, summary = artifact
            folder = workspace / steps[0]["with"]["path"]
            folder.mkdir()
            (folder / "report.json").write_text(json.dumps({"verdict": verdict}))
            (folder / "summary.md").write_text(summary, "utf-8")
        declared = {
            "GITHUB_TOKEN": token,
            "PULL_REQUEST": "7",
            "COMMIT": f"commit{run}",
            "RESULT": result,
        }
        assert declared.keys() == steps[1]["env"].keys()
        done = run_step(
            steps,
            "Post the summary",
            workspace,
            GITHUB_API_URL=f"http://127.0.0.1:{github.server_port}",
            GITHUB_SERVER_URL="https://github.example",
            GITHUB_REPOSITORY="team/app",
            GITHUB_RUN_ID=str(run),
            no_proxy="127.0.0.1",
            **declared,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return post


def test_one_comment_holds_the_latest_summary_as_text_with_its_commit_and_run(github, post):
    reply = "## REGRESSED\n$(touch x) `id` ${{ github.token }} \"'\\n %s {0} é ❌\n::error::no\n"
    post(1, "success", GREEN)
    assert post(2, "failure", ("regressed", reply)) == ""

    (comment,) = github.comments
    assert comment["body"].endswith(f"\n\n{reply}")
    assert "commit2" in comment["body"]
    assert "(https://github.example/team/app/actions/runs/2)" in comment["body"]


def test_the_comment_is_found_by_its_marker_and_author_on_any_page(github, post):
    post(1, "success", GREEN)
    (own,) = github.comments
    others = [
        {"user": {"login": "someone"}, "body": own["body"]},
        {"user": None, "body": own["body"]},
        {"user": BOT, "body": f"Another workflow, which quotes it: {own['body']}"},
    ] * 70
    before = [each | {"id": number} for number, each in enumerate([*others, own], 1)]
    github.comments = before.copy()

    post(2, "failure", RED)

    assert github.comments[:-1] == before[:-1]
    assert github.comments[-1]["body"].endswith("## REGRESSED")


@pytest.mark.parametrize(
    ("result", "artifact", "said"),
    [
        ("failure", None, "NO VERDICT: the run failed and left no summary"),
        ("failure", GREEN, "FAILED: another test or step"),
        ("cancelled", GREEN, "NO VERDICT: the run was cancelled, or ran out of time"),
        ("success", None, "its summary could not be downloaded"),
        pytest.param("failure", ("regressed", "REGRESSED " * 7000), "REGRESSED", id="too long"),
    ],
)
def test_a_green_comment_does_not_outlive_the_next_run(github, post, result, artifact, said):
    post(1, "success", GREEN)
    github.head = "commit2"
    post(2, result, artifact)

    (comment,) = github.comments
    assert said in comment["body"]
    assert "PASSED" not in comment["body"]


def test_an_older_run_leaves_a_newer_comment_but_a_rerun_replaces_its_own(github, post):
    post(10, "failure", RED)
    post(9, "success", GREEN)
    assert [comment["body"].splitlines()[-1] for comment in github.comments] == ["## REGRESSED"]
    post(10, "success", GREEN)
    assert [comment["body"].splitlines()[-1] for comment in github.comments] == ["## PASSED"]


def test_a_run_that_a_push_cancelled_writes_nothing(github, post):
    github.head = "commit2"
    post(1, "cancelled")
    assert github.comments == []


def test_a_read_only_token_gives_only_a_warning(github, post):
    said = post(1, "success", GREEN, token="read-only")
    assert said.startswith("::warning::The comment was not updated (HTTP Error 403")
    assert github.comments == []


def says_yes(chance):
    response = completion("Yes")
    token = position({"Yes": chance, "No": 1 - chance})
    response.body["choices"][0]["logprobs"] = {"content": [token]}
    return lambda call: response


def test_the_scheduled_command_catches_a_silent_change_whatever_the_project_holds(project):
    assert project.pbench("init", "--schedule").ret == 0
    Path("pytest.ini").write_text("[pytest]\npb_suite = absent.csv\npb_baseline = production\n")
    for name in ("conftest.py", "test_theirs.py"):
        Path(name).write_text("import not_installed\n")
    endpoint = project.serve(says_yes(0.9))
    project.setenv(PB_PER_CATEGORY=1)
    steps = load(PRODUCTION)["jobs"]["check"]["steps"]
    path = path_with_echo(project.path, "pytest")
    echoed = run_step(steps, "Compare production with its baseline", project.path, PATH=path)

    def scheduled_run():
        code = project.run_bare(*echoed.stdout.decode().splitlines()).ret
        return code, json.loads(Path(".pbench/ci/report.json").read_text())["verdict"]

    project.record("-c", "pbench-production.ini")
    assert [folder.name for folder in Path("baselines").iterdir()] == ["production-probes"]
    assert scheduled_run() == (0, "passed")
    endpoint.respond = says_yes(0.6)
    assert scheduled_run() == (1, "changed")


@pytest.mark.parametrize("empty", ["BASE", "MODEL"])
def test_the_scheduled_run_names_a_missing_variable_and_asks_nothing(tmp_path, empty):
    variables = {"PB_API_BASE": "url", "PB_API_MODEL": "model", f"PB_API_{empty}": ""}
    steps = load(PRODUCTION)["jobs"]["check"]["steps"]
    path = path_with_echo(tmp_path, "pytest")
    done = run_step(steps, "Compare production with its baseline", tmp_path, PATH=path, **variables)
    assert (done.returncode != 0, done.stdout) == (True, b"")
    assert f"variable PB_PRODUCTION_{empty}" in done.stderr.decode()


def test_a_failed_scheduled_run_opens_one_issue(tmp_path):
    """This gh lists the titles in a file, or adds a new issue's fields to it."""
    (tmp_path / "issues").write_text("Another issue\n")
    (tmp_path / "gh").write_text(
        '#!/bin/sh\ncase "$*" in\n*state=open*) cat issues ;;\n'
        '*) printf "%s\\n" "$@" | sed -n "s/^title=//p; /^body=/p" >> issues ;;\nesac\n'
    )
    (tmp_path / "gh").chmod(0o755)
    (step,) = load(PRODUCTION)["jobs"]["alert"]["steps"]
    variables = step["env"] | {
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_SERVER_URL": "https://github.example",
        "GITHUB_REPOSITORY": "team/app",
    }
    for run in ("1", "2"):
        done = run_step([step], step["name"], tmp_path, GITHUB_RUN_ID=run, **variables)
        assert done.returncode == 0, done.stderr

    _, title, body = (tmp_path / "issues").read_text().splitlines()
    assert title == step["env"]["TITLE"]
    assert "(https://github.example/team/app/actions/runs/1)" in body
