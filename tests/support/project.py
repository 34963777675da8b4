"""A user's repository in a temporary folder, and a scripted model to gate in it."""

import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.support.interpreter import run_module

# Only the plugins that pbench needs, which makes each run start sooner.
PLUGINS = ("-p", "pbench_fixtures.plugin", "-p", "xdist.plugin", "-p", "syrupy")
if pytest.version_tuple < (9,):
    PLUGINS += ("-p", "pytest_subtests.plugin")

PYTHON_TEST = """
def test_it(model, checks):
    checks.must_right(model.ask("Question 500?"), {"answer": 500})
"""


def number(call):
    """Which of `Project.write_suite`'s questions a call asks."""
    return int(re.search(r"Question (\d+)", call.text)[1])


def knows(wrong=()):
    """A model that answers every question of `Project.write_suite` but those in `wrong`."""
    return lambda call: "Answer: 9999" if number(call) in wrong else f"Answer: {number(call)}"


@dataclass
class Outcome:
    result: pytest.RunResult
    folder: Path

    @property
    def code(self):
        return self.result.ret

    @property
    def text(self):
        return "\n".join(self.result.outlines + self.result.errlines)

    @property
    def counts(self):
        return self.result.parseoutcomes()

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def rows(self):
        lines = (self.folder / "results.jsonl").read_bytes().splitlines()
        return {row["id"]: row for row in map(json.loads, lines)}

    @property
    def junit(self):
        """Each test case's problem ("failure", "error", "skipped" or None) by its name."""
        kinds = ("failure", "error", "skipped")
        return {
            case.get("name"): next((kind for kind in kinds if case.find(kind) is not None), None)
            for case in ElementTree.parse(self.folder / "junit.xml").iter("testcase")
        }

    @property
    def failed_gates(self):
        return {gate["name"] for gate in self.report["gates"] if not gate["passed"]}


class Project:
    def __init__(self, pytester, monkeypatch, serve):
        self.pytester, self.path = pytester, pytester.path
        self._monkeypatch, self._serve = monkeypatch, serve
        self._runs = 0
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(PLUGINS))

    def write_suite(self, categories=None, name="mine", pictures=True, **fields):
        """Question N has id qN and the answer N. A field can be a function of N."""
        names = [c for c, n in (categories or {"counting": 8, "ocr": 8}).items() for _ in range(n)]
        rows = []
        for n, category in enumerate(names):
            row = {"id": f"q{n}", "category": category, "question": f"Question {n}?", "answer": n}
            if pictures:
                row["image"] = f"{n}.png"
                Image.new("RGB", (32, 32), (n % 256, n // 256, 0)).save(self.path / row["image"])
            row |= {key: value(n) if callable(value) else value for key, value in fields.items()}
            rows.append(row)
        (self.path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        self.pytester.makeini(f"[pytest]\npb_suite = {name}.jsonl\n")

    def serve(self, respond=None):
        """Start an endpoint, and make it the model of later runs, named "model"."""
        endpoint = self._serve(respond or knows())
        self.setenv(PB_BACKEND="api", PB_API_BASE=endpoint.url, PB_API_MODEL="model")
        return endpoint

    def setenv(self, **variables):
        for name, value in variables.items():
            self._monkeypatch.setenv(name, str(value))

    def run(self, *args):
        """pytest in a process of its own, with its artifacts and JUnit file in a new folder."""
        folder = self._new_folder()
        output = (f"--pb-out={folder}", f"--junitxml={folder}/junit.xml")
        if "PYTHONHASHSEED" in os.environ:
            return Outcome(self.pytester.runpytest_subprocess(*output, *args, timeout=300), folder)
        scratch = f"--basetemp={self.path}/scratch{self._runs}"
        return Outcome(run_module("pytest", (scratch, *output, *args), Path.cwd()), folder)

    def run_bare(self, *args):
        """pytest with no option of pbench's added."""
        return run_module("pytest", args, self.path)

    def record(self, *args):
        outcome = self.run("--snapshot-update", *args)
        assert outcome.code == 0, outcome.text
        return outcome

    def start(self, *args):
        """The same in the background, as a process group that a test can signal."""
        folder = self._new_folder()
        process = subprocess.Popen(
            [sys.executable, "-m", "pytest", f"--pb-out={folder}", *args],
            cwd=self.path,
            env=os.environ,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell ignores Ctrl-C in its background jobs, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        return process, folder

    def pbench(self, *args):
        return run_module("pbench_fixtures.cli", args, Path.cwd())

    def baseline(self, suite="mine", name="model"):
        return self.path / "baselines" / name / f"{suite}.jsonl"

    def _new_folder(self):
        self._runs += 1
        return self.path / f"run{self._runs}"
