"""Baselines and earlier runs survive the commands that did not mean to replace them."""

import subprocess

import pytest

from pbench_fixtures import evaluate
from pbench_fixtures.config.endpoints import endpoint_from
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.redaction import public_url
from pbench_fixtures.store.baselines import read_baseline
from tests.commands.runs import files
from tests.support.interpreter import run_module
from tests.support.project import knows

MINE = {"suite": "mine.jsonl"}


def test_a_command_without_perception_tests_leaves_the_run_in_pb_out(project):
    project.write_suite()
    project.pytester.makeini("[pytest]\npb_suite = mine.jsonl\npb_out = out\n")
    project.pytester.makepyfile(test_unit="def test_sum(): assert 1 + 1 == 3")
    project.serve()

    def code(*args):
        return run_module("pytest", args, project.path).ret

    assert code("--snapshot-update", "-k", "not test_sum") == 0
    run = files("out")
    for args, expected in [
        (["--collect-only", "--backend=api"], 0),
        (["-k", "nothing"], 5),
        (["-k", "nothing", "--backend=api", "--pb-out=out"], 1),
        (["-k", "test_sum", "-n2"], 1),
        (["test_unit.py"], 1),
        (["--backend=replay", "--pb-predictions=out/results.jsonl", "--pb-out=out"], 4),
    ]:
        assert (code(*args), files("out")) == (expected, run), args

    assert code("--backend=api", "--pb-suite=missing.jsonl") == 4
    assert not (project.path / "out/report.json").exists()


@pytest.mark.parametrize("options", [{"require": "score>=95"}, {}], ids=["rule", "critical"])
def test_a_recording_that_is_red_replaces_nothing(project, options):
    project.write_suite(critical=lambda n: n == 0 and not options)
    endpoint = project.serve()
    assert evaluate("api", record=True, **MINE)
    recorded = project.baseline().read_bytes()
    endpoint.respond = knows(wrong={0})

    run = evaluate("api", record=True, **MINE, **options)

    assert (run.passed, project.baseline().read_bytes()) == (False, recorded)
    assert "The baseline was not updated." in run.headline


def test_one_suite_that_scores_nothing_stops_the_recording(project):
    project.write_suite(name="hard", answer="never")
    project.write_suite()
    project.serve(lambda call: knows()(call).replace("Answer:", "It is a cat, number"))
    run = evaluate("api", record=True, suite=["mine.jsonl", "hard.jsonl"])
    assert "A baseline of hard could gate nothing" in run.headline
    assert not project.baseline().exists()


def test_a_providers_error_that_a_backend_returns_as_its_reply_is_not_recorded(project):
    project.write_suite()
    failure = '{"error": {"message": "Rate limit reached", "type": "rate_limit_error"}}'
    run = evaluate(lambda request: failure if request.id == "q1" else "0", record=True, **MINE)
    assert (run.verdict, run.metrics["errors"]) == ("no verdict", 1)


def test_the_model_in_the_environment_beats_that_in_the_ini_file(project):
    project.write_suite()
    project.pytester.makeini("[pytest]\npb_suite = mine.jsonl\npb_model = old\n")
    endpoint = project.serve()
    project.record()
    assert {call.body["model"] for call in endpoint.calls} == {"model"}


def test_a_key_goes_to_no_default_url_and_a_token_in_a_path_to_no_message(monkeypatch):
    monkeypatch.setenv("PB_API_KEY", "sk-ant-of-another-provider")
    with pytest.raises(UsageError, match="PB_API_BASE is not set"):
        endpoint_from("PB_API", "model")
    shown = public_url("https://gateway.test/4f9a8b7c6d5e4f3a2b1c0d9e/gpt-4o-mini-2024-07-18/v1")
    assert shown == "https://gateway.test/[secret]/gpt-4o-mini-2024-07-18/v1"


def test_accept_shrinks_a_baseline_only_when_asked_to(project):
    project.write_suite({"counting": 20}, pictures=False)
    project.serve()
    evaluate("api", record=True, **MINE)
    small = evaluate("api", per_category=3, **MINE)

    refused = project.pbench("accept", small.folder)

    assert (refused.ret, len(read_baseline(project.baseline()).results)) == (1, 20)
    refused.stderr.fnmatch_lines(["*lacks 17 of the 20 items*--shrink*"])
    assert project.pbench("accept", small.folder, "--shrink").ret == 0
    assert len(read_baseline(project.baseline()).results) == 3


@pytest.mark.parametrize("version", [2, 3])
def test_two_recordings_that_git_merges_are_refused(project, version):
    project.write_suite({"counting": 20}, pictures=False)
    endpoint = project.serve()
    for name, wrong in {"base": (), "ours": {2}, "theirs": {7}}.items():
        endpoint.respond = knows(wrong)
        evaluate("api", record=True, **MINE)
        header, rest = project.baseline().read_text().split("\n", 1)
        if version == 2:
            header = header.replace('"format":3', '"format":2').partition(',"digest"')[0] + "}"
        (project.path / name).write_text(f"{header}\n{rest}")

    for resolution in ([], ["--ours"]):
        command = ["git", "merge-file", "-p", *resolution, "ours", "base", "theirs"]
        merged = subprocess.run(command, capture_output=True)
        assert merged.returncode == (version == 3 and not resolution)
        project.baseline().write_bytes(merged.stdout)
        with pytest.raises(UsageError, match="Take one side whole with git checkout"):
            evaluate("api", **MINE)


def test_certify_without_a_tolerance_is_refused_before_any_call(project):
    project.write_suite()
    endpoint = project.serve()
    with pytest.raises(UsageError, match="--pb-tolerance=5"):
        evaluate("api", gate="certify", **MINE)
    assert endpoint.calls == []


def test_a_key_that_the_users_code_repeats_reaches_no_file(project):
    key = "sk-live-4f9a8b7c6d5e4f3a2b1c0d9e"
    project.pytester.makepyfile("""
        import os

        KEY = os.environ["PB_API_KEY"]

        def test_it(model, checks):
            reply = model.ask(f"Question 1? See https://files.test/?key={KEY}")
            checks.easy_wrong(reply, lambda _: (0.5, f"graded with {KEY}"))
            checks.easy_wrong(reply, lambda _: (0.5, "x" * 275 + KEY))
            checks.easy_wrong(f"{reply} via {KEY}", {"never_says": KEY})

        def test_elsewhere(checks):
            checks.must_right(f"Bearer {KEY}", lambda _: (False, KEY))
    """)
    project.serve()
    project.setenv(PB_API_KEY=key)

    run = project.record()

    written = b"".join([*files(run.folder).values(), *files("baselines").values()])
    assert b"graded with [secret]" in written
    assert key[:12].encode() not in written + run.text.encode()
