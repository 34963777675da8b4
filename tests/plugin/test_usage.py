"""Options, mistakes in them, and projects that have nothing to do with pbench."""

import pytest

from tests.support.interpreter import run_module
from tests.support.project import knows


def assert_refused(run, message):
    assert run.code == pytest.ExitCode.USAGE_ERROR, run.text
    assert run.text.count(message) == 1, run.text
    assert "Traceback" not in run.text


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--pb-suite=nope"], 'Unknown suite "nope"'),
        (["--pb-suite=nope", "-n2"], 'Unknown suite "nope"'),
        (["--backend", "nope"], 'Unknown backend "nope"'),
        (["--backend=no.such:factory"], "No module named 'no'"),
        (["--backend=api", "-n2"], "PB_API_KEY is not set"),
        (["--backend=replay"], "--pb-predictions"),
        (["--pb-model=gpt"], "Add --backend=api"),
        (["--pb-alpha=5"], '--pb-alpha: "5" is not a number from'),
        (["--pb-judge=llm"], "Set PB_JUDGE_MODEL"),
        (["--pb-shard=1/2", "--snapshot-update"], "A shard cannot update a baseline"),
    ],
)
def test_a_mistake_gets_one_message(project, args, message):
    assert_refused(project.run(*args), message)


def test_a_missing_extra_names_the_install_command(project):
    project.pytester.makeconftest(
        """
        import sys
        from importlib import metadata

        sys.modules["torch"] = sys.modules["av"] = None
        version = metadata.version
        metadata.version = lambda name: version("not-installed" if name == "torch" else name)
        """
    )
    assert_refused(project.run("--backend=local"), 'pip install ".[local]"')
    project.serve()
    assert_refused(project.run("--pb-suite=synthetic-video"), 'pip install ".[video]"')


def test_a_damaged_baseline_stops_the_run_before_any_call(project):
    project.write_suite()
    endpoint = project.serve()
    first = project.record()
    project.baseline().write_text("<<<<<<< HEAD\n" + project.baseline().read_text())
    endpoint.calls.clear()

    run = project.run("-n2", f"--pb-out={first.folder}")

    assert_refused(run, "mine.jsonl, line 1: the baseline is damaged")
    assert not endpoint.calls
    assert not (first.folder / "report.json").exists()
    project.record()


def test_the_command_line_beats_the_environment_which_beats_the_ini_file(project):
    project.write_suite({"counting": 1})
    endpoint = project.serve()
    (project.path / "tox.ini").unlink()
    project.pytester.makepyprojecttoml(
        """
        [tool.pytest]
        pb_suite = ["mine.jsonl"]
        pb_gate = "off"
        pb_max_tokens = 11
        pb_temperature = 0.5
        pb_system_prompt = "from the ini file"
        """.replace("pytest]", "pytest]" if pytest.version_tuple >= (9,) else "pytest.ini_options]")
    )
    (project.path / "prompt.txt").write_text("{think} {question} Be brief.")
    project.setenv(PB_MAX_TOKENS=22, PB_TEMPERATURE=0.25)

    run = project.run(
        "--pb-max-tokens=33",
        "--pb-prompt=prompt.txt",
        '--pb-extra-body={"seed": 7}',
        "--pb-header=X-Team: vision",
    )

    assert run.code == 0
    (call,) = endpoint.calls
    assert (call.body["max_tokens"], call.body["temperature"], call.body["seed"]) == (33, 0.25, 7)
    assert call.body["messages"][0] == {"role": "system", "content": "from the ini file"}
    assert (call.text, call.headers["x-team"]) == ("{think} Question 0? Be brief.", "vision")


@pytest.mark.parametrize("n", ["-n0", "-n2"])
def test_an_unrelated_project_is_left_alone(project, n):
    project.pytester.makeconftest(
        """
        import pytest

        def pytest_addoption(parser):
            parser.addoption("--backend")

        def pytest_generate_tests(metafunc):
            if "model" in metafunc.fixturenames:
                metafunc.parametrize("model", ["small"])

        @pytest.fixture
        def checks():
            return "ours"
        """
    )
    project.pytester.makepyfile(
        """
        import sys, pytest

        @pytest.mark.perception
        @pytest.mark.parametrize("item", [1, 2])
        def test_it(item, model, checks, request):
            assert (model, checks, request.config.option.backend) == ("small", "ours", "gpu")
            assert not {"numpy", "PIL", "openai", "msgspec"} & set(sys.modules)
        """
    )
    result = project.pytester.runpytest_subprocess("--backend=gpu", n)

    result.assert_outcomes(passed=2)
    result.stdout.no_fnmatch_line("*= pbench =*")
    assert not (project.path / ".pbench").exists()


def test_another_projects_backend_flag_is_not_taken_for_ours(project):
    project.write_suite()
    project.pytester.makeconftest("def pytest_addoption(parser): parser.addoption('--backend')")
    assert_refused(project.run("--backend=api"), "Use --pb-backend")


@pytest.mark.parametrize("args", [["."], ["tests"], ["data", "-n2"]])
def test_a_path_that_holds_a_suite_or_all_the_tests_runs_the_suites(project, args):
    project.write_suite(pictures=False)
    (project.path / "mine.jsonl").rename(project.pytester.mkdir("data") / "mine.jsonl")
    project.pytester.makeini("[pytest]\npb_suite = data/mine.jsonl\ntestpaths = tests")
    project.pytester.makepyfile(**{"tests/test_unit": "def test_unit(): assert 1 + 1 == 2"})
    assert run_module("pytest", ["."], project.path).parseoutcomes() == {"passed": 1}
    endpoint = project.serve()
    project.record()
    endpoint.respond = knows(wrong=range(16))

    run = run_module("pytest", args, project.path)

    assert run.ret == 1
    assert "mine/overall fell 100 points" in run.stdout.str()


def test_configured_suites_run_beside_other_tests_unless_a_path_is_given(project):
    project.write_suite()
    endpoint = project.serve(knows())
    project.pytester.makepyfile(test_unit="def test_unit(): assert 1 + 1 == 2")

    project.run_bare("test_unit.py").assert_outcomes(passed=1)
    project.run_bare("-m", "not perception").assert_outcomes(passed=1)
    assert project.run("--collect-only").code == 0
    assert not endpoint.calls
    assert project.run("-k", "unit").code == 1, "a command line about a model needs a verdict"
    assert project.run_bare().ret == 1, "there is no baseline"
    assert len(endpoint.calls) == 16


def test_a_backend_of_the_users_own(project):
    project.write_suite()
    project.pytester.makepyfile(
        backends="""
        import sys

        def make(offset, model=None):
            assert "torch" not in sys.modules and model == "mine-v2"
            def generate(request):
                if request.id == "q0":
                    raise KeyError("broken")
                assert request.pictures[0].width == 32
                return str(int(request.id[1:]) + offset)
            return generate
        """
    )
    args = ("--backend=backends:make", "--pb-model=mine-v2", "--pb-gate=off")

    run = project.run(*args, "--pb-model-option=offset=0", "-n2")
    assert run.report["suites"]["mine"]["overall"]["score"] == 1
    assert (run.code, run.rows["q0"]["error"]) == (1, "KeyError: 'broken'")
    assert "failed to start: TypeError" in project.run(*args).text


def test_a_mistake_is_shown_by_workers_that_have_other_tests(project):
    project.pytester.makepyfile(test_unit="def test_one(): pass\ndef test_two(): pass")
    assert_refused(project.run("-n2", "--pb-suite=nope"), 'Unknown suite "nope"')


def test_a_mistake_in_a_marker_is_shown_by_workers(project):
    project.pytester.makepyfile(
        "import pytest\n@pytest.mark.perception(colour=1)\ndef test_it(model, checks): pass"
    )
    assert_refused(project.run("-n2"), "the perception marker takes")
