import os
import pickle
from dataclasses import replace

import pytest

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import JudgeSettings, ModelSpec, Sampling
from pbench_fixtures.suites import load_suite
from tests.hub.standin import Hub
from tests.support.interpreter import run_module

# The Hub's clients read HF_ENDPOINT when they are imported, so each load gets its own process.
_LOAD = """
import pickle
from pathlib import Path
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.suites import load_suite
try:
    outcome = load_suite(*pickle.loads(Path("given").read_bytes()))
except UsageError as error:
    outcome = error
Path("outcome").write_bytes(pickle.dumps(outcome))
"""


@pytest.fixture
def start_hub(monkeypatch, tmp_path):
    """Starts a stand-in, and points every process that the test starts at it."""
    started = []

    def start(*arguments):
        started.append(Hub(*arguments))
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", started[-1].url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
        # Otherwise `datasets` reports each load to a host of its own.
        monkeypatch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        return started[-1]

    yield start
    for hub in started:
        hub.close()


@pytest.fixture
def load(run_settings, tmp_path_factory):
    """`load("perceptionbench:PATH", 3)`. Without a path, it needs `start_hub` first."""
    judge = JudgeSettings("llm", ModelSpec("api", "never called"))

    def run(spec, per_category=None, seed=None, **changes):
        settings = replace(run_settings, sampling=Sampling(per_category, seed), judge=judge)
        settings = replace(settings, **changes)
        if ":" in spec:
            return load_suite(spec, settings)
        assert os.environ["HF_ENDPOINT"].startswith("http://127.0.0.1:")
        folder = tmp_path_factory.mktemp("load")
        (folder / "load.py").write_text(_LOAD)
        (folder / "given").write_bytes(pickle.dumps((spec, settings)))
        assert run_module("load", [], folder).ret == 0
        outcome = pickle.loads((folder / "outcome").read_bytes())
        if isinstance(outcome, UsageError):
            raise outcome
        return outcome

    return run


@pytest.fixture
def write(tmp_path):
    def save(name, data):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return save
