"""Pinning and downloading, against a stand-in for the Hub on loopback."""

import hashlib
import json
import pickle
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants

from pbench_fixtures.backends.local import resolve
from pbench_fixtures.core.errors import UsageError

NAME = "team/model"
FILES = dict.fromkeys(
    [
        *("config.json", "tokenizer.json", "model.safetensors"),
        *("README.md", "own.py", "pytorch_model.bin", "onnx/model.onnx", "onnx/config.json"),
    ],
    "first",
) | {"config.json": "{}"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        commits = self.server.commits
        path = path.replace("/v1", "/" + "a" * 40)
        commit = next((commit for commit in commits if commit in path), list(commits)[-1])
        if "/revision/v" in path:
            return self.answer(404, "{}", commit, "RevisionNotFound")
        files = commits[commit]
        if NAME not in path or self.server.status != 200:
            return self.answer(self.server.status if NAME in path else 404, "{}", commit)
        if "/resolve/" in path:
            body = files[path.split("/", 5)[-1]]
        elif "/tree/" in path:
            entries = [
                {"type": "file", "path": name, "size": len(text), "oid": etag(text)}
                for name, text in files.items()
            ]
            body = json.dumps(entries)
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": NAME, "sha": commit, "siblings": siblings})
        return self.answer(200, body, commit)

    do_HEAD = do_GET

    def answer(self, status, body, commit, error=""):
        self.send_response(status)
        self.send_header("X-Error-Code", error)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", etag(body))
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def etag(text):
    return hashlib.sha1(text.encode()).hexdigest()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.commits, server.status = {"a" * 40: FILES}, 200
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        file_url = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", file_url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def names(weights):
    return sorted(path.name for path in weights.locate().rglob("*"))


def test_downloads_only_what_is_needed_and_only_once(hub, capfd):
    weights = resolve(NAME, {})
    assert weights.commit == "a" * 40
    assert names(weights) == ["config.json", "model.safetensors", "tokenizer.json"]

    capfd.readouterr()
    assert resolve(NAME, {}) == weights
    assert capfd.readouterr() == ("", "")
    assert "own.py" in names(resolve(NAME, {"trust_remote_code": True}))


def test_new_commit_is_a_new_identity_and_other_machines_keep_the_old(hub, monkeypatch, tmp_path):
    old = resolve(NAME, {})
    hub.commits["b" * 40] = FILES | {"model.safetensors": "second"}
    new = resolve(NAME, {})
    assert new.identity != old.identity
    assert (new.locate() / "model.safetensors").read_text() == "second"

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "worker"))
    folder = pickle.loads(pickle.dumps(replace(old, host="the-controller"))).locate()
    assert folder.is_relative_to(tmp_path / "worker")
    assert (folder / "model.safetensors").read_text() == "first"


def test_revision_chooses_a_commit_also_offline(hub, monkeypatch):
    old = resolve(NAME, {})
    hub.commits["b" * 40] = FILES
    assert resolve(NAME, {}).described == {"commit": "b" * 40}
    with pytest.raises(UsageError, match='no branch, tag or commit "v2"'):
        resolve(NAME, {"revision": "v2"})

    for offline in (False, True):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        for revision in ("v1", "a" * 40):
            chosen = resolve(NAME, {"revision": revision})
            assert (chosen.described, chosen.identity) == ({"commit": "a" * 40}, old.identity)


def test_adapter_is_pinned_with_the_commit_of_its_base(hub):
    config = json.dumps({"base_model_name_or_path": NAME, "revision": "v1"})
    unused = {"adapter_model.bin": "", "checkpoint-5/adapter_config.json": ""}
    hub.commits["b" * 40] = {
        "adapter_config.json": config,
        "adapter_model.safetensors": "w",
    } | unused
    weights = resolve(NAME, {})
    assert weights.described == {"commit": "b" * 40, "adapter_on": f"{NAME}@{'a' * 40}"}
    assert names(weights) == ["adapter_config.json", "adapter_model.safetensors"]


def test_an_outage_uses_the_cache_only_for_a_named_commit(hub):
    weights = resolve(NAME, {})
    hub.status = 503
    with pytest.raises(UsageError, match="may not be the newest"):
        resolve(NAME, {})
    assert resolve(NAME, {"revision": "a" * 40}).identity == weights.identity


def test_offline(hub, monkeypatch, capsys):
    weights = resolve(NAME, {})
    capsys.readouterr()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert resolve(NAME, {}) == weights
    assert capsys.readouterr().err == ""
    with pytest.raises(UsageError, match="not in the Hugging Face cache"):
        resolve("team/other", {})


def test_unknown_model(hub):
    with pytest.raises(UsageError, match='"team/typo" is neither a folder nor a model'):
        resolve("team/typo", {})


def test_lost_access_does_not_fall_back_on_an_old_checkpoint(hub):
    resolve(NAME, {})
    hub.status = 401
    with pytest.raises(UsageError, match="HF_TOKEN"):
        resolve(NAME, {})
