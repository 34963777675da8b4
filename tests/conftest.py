import gc
import os
import ssl
from pathlib import Path

import httpcore2  # noqa: F401  # Before pytester can unload it: httpx2 keeps its error classes.
import pytest
from hypothesis import settings

from pbench_fixtures.core.settings import Settings
from tests.support.browser import browser, offline_window, page  # noqa: F401
from tests.support.endpoint import Endpoint
from tests.support.interpreter import start_forking
from tests.support.project import Project

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collecting imports torch, whose objects every search for garbage would visit again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def _forking():
    start_forking(Path(__file__).parent.parent)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    """A developer's real endpoint and key must never reach a test."""
    for name in list(os.environ):
        if name.startswith(("PB_", "OPENAI_")) or name == "GITHUB_STEP_SUMMARY":
            monkeypatch.delenv(name)
    # Hundreds of pytest processes would each compile the package again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("PBENCH_REAL_DATA")
    if not folder:
        pytest.skip("set PBENCH_REAL_DATA to a folder of real inputs to run this")
    return Path(folder).resolve()


@pytest.fixture
def run_settings(tmp_path):
    """Default settings in an empty project. Vary them with `dataclasses.replace`."""
    return Settings(root=tmp_path, cache=tmp_path / "cache", baseline_folder=tmp_path / "baseline")


@pytest.fixture
def serve(monkeypatch):
    """Starts loopback endpoints: `serve(lambda call: "Answer: 3")`."""
    started = []

    def start(respond):
        # Each client would parse the whole file of certificates. A folder is read only on demand.
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", ssl.get_default_verify_paths().openssl_capath)
        started.append(Endpoint(respond))
        return started[-1]

    yield start
    for endpoint in started:
        endpoint.close()


@pytest.fixture
def project(pytester, monkeypatch, serve):
    return Project(pytester, monkeypatch, serve)
