import os
import shutil
import sys
from dataclasses import dataclass

import pytest

from pbench_fixtures.cli import main
from tests.commands.runs import write_suite
from tests.support.endpoint import DROP, Endpoint
from tests.support.interpreter import run_module
from tests.support.judge import judge_environment, judging
from tests.support.project import PLUGINS, knows, number


@dataclass
class Said:
    code: int
    text: str


@pytest.fixture
def pbench(capfd, monkeypatch):
    """The command, in this process. It may import a project's conftest and change the path."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(PLUGINS))

    def run(*args):
        capfd.readouterr()
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as end:
            code = end.code
        return Said(code, "".join(capfd.readouterr()))

    return run


def _lenient(rubric):
    """Unlike the rules, it passes the 9999 that the baseline said for the last four questions."""
    return rubric.answers[0] in rubric.reply or int(rubric.answers[0]) >= 20


@pytest.fixture(scope="session")
def _recorded(tmp_path_factory):
    """Real pytest runs, each made when a test first wants it."""
    root = tmp_path_factory.mktemp("recorded")
    write_suite(root)
    model, judge = Endpoint(knows()), Endpoint(judging(_lenient))
    good, bad = knows(wrong=range(20, 24)), knows(wrong=[*range(10), 21])
    llm = judge_environment(judge) | {"PB_JUDGE": "llm"}
    recipes = {
        "good": (good, ["--snapshot-update"], {}),
        "noisy": (knows(wrong=[3, 20, 21, 22]), [], {}),
        "bad": (bad, [], {}),
        "bad-recorded": (bad, ["--snapshot-update", "--pb-baseline=bad-model"], {}),
        "tolerant": (bad, ["--pb-tolerance=90"], {}),
        "partial": (good, ["-k", "counting"], {}),
        "errors": (lambda call: DROP if number(call) == 5 else good(call), ["--pb-retries=0"], {}),
        "stopped": (knows(wrong=range(24)), ["--pb-stop-early", "--pb-concurrency=1"], {}),
        "llm": (bad, [], llm),
        "llm-recorded": (good, ["--snapshot-update", "--pb-baseline=llm-model"], llm),
        "rules-after-llm": (bad, ["--pb-baseline=llm-model"], {}),
        **{f"shard{i}": (bad, [f"--pb-shard={i}/3"], {}) for i in (1, 2, 3)},
        **{f"llm-shard{i}": (bad, [f"--pb-shard={i}/3"], llm) for i in (1, 2, 3)},
        "other-sample": (bad, ["--pb-shard=3/3", "--pb-per-category=9"], {}),
        "partial-shard": (bad, ["--pb-shard=3/3", "-k", "counting"], {}),
    }
    codes = {}

    def make(name):
        if name not in codes:
            model.respond, args, variables = recipes[name]
            inherited = {
                key: value
                for key, value in os.environ.items()
                if not key.startswith(("PB_", "OPENAI_", "PYTEST_", "GITHUB_"))
            }
            ours = {"PB_BACKEND": "api", "PB_API_BASE": model.url, "PB_API_MODEL": "model"}
            env = inherited | ours | variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
            codes[name] = run_module("pytest", [*PLUGINS, f"--pb-out={name}", *args], root, env).ret
            assert (root / name / "report.json").exists()
        return codes[name]

    yield root, make
    model.close()
    judge.close()


@pytest.fixture
def runs(_recorded, tmp_path, monkeypatch):
    """`runs("bad")` copies that run to the current folder, and gives pytest's exit code for it.

    The folder starts as a project with the run "good" and its baseline, "model".
    """
    root, make = _recorded
    baselines = {"good": "model", "bad-recorded": "bad-model", "llm-recorded": "llm-model"}
    monkeypatch.chdir(tmp_path)
    shutil.copy(root / "pytest.ini", tmp_path)

    def fetch(*names):
        for name in names:
            code = make(name)
            shutil.copytree(root / name, name)
            if name in baselines:
                place = f"baselines/{baselines[name]}"
                shutil.copytree(root / place, place)
        return code

    fetch("good")
    return fetch
