"""Replies are reused under a model's identity, so it must change whenever the model does."""

import os
import subprocess
import sys
import time
from importlib import metadata

import pytest

from pbench_fixtures.backends.local import resolve
from pbench_fixtures.core.errors import UsageError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_text("good")
    return tmp_path


def identity(folder, **options):
    return resolve(str(folder), options).identity


def test_identity_is_stable(folder, monkeypatch):
    before = identity(folder)
    (folder / ".git").mkdir()
    (folder / ".git" / "FETCH_HEAD").touch()
    monkeypatch.chdir(folder)
    assert identity(".", batch_size=8) == before


RECORDS = [
    *("train.log", "log.txt", "README.md", "trainer_state.json", "eval_results.json"),
    *("runs/events.out.tfevents.1", "checkpoint-500/config.json", "wandb/run/config.yaml"),
]


def add(folder, name):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("{}")


@pytest.mark.parametrize("trusted", [False, True])
def test_identity_ignores_records_of_training(folder, trusted):
    weights = resolve(str(folder), {"trust_remote_code": trusted})
    for name in RECORDS:
        add(folder, name)
    assert identity(folder, trust_remote_code=trusted) == weights.identity
    weights.check_unchanged()


def test_identity_sees_each_file_that_shapes_a_reply(folder):
    seen = [identity(folder)]
    for name in [
        *("generation_config.json", "tokenizer_config.json", "preprocessor_config.json"),
        *("tokenizer.model", "spiece.model", "vocab.json", "merges.txt", "added_tokens.json"),
        *("special_tokens_map.json", "chat_template.jinja", "chat_template.json", "tekken.json"),
        *("additional_chat_templates/default.jinja", "qformer_tokenizer/vocab.txt"),
    ]:
        add(folder, name)
        seen.append(identity(folder))
    seen.append(identity(folder, trust_remote_code=True))
    for name in ("own.py", "heads/projector.pt"):
        add(folder, name)
        seen.append(identity(folder, trust_remote_code=True))
    assert len(set(seen)) == len(seen)


@pytest.mark.parametrize("name", ["generation_config.json", "config.json"])
@pytest.mark.parametrize("text", ['{"eos_token_id": [1, 2],}', "\ufeff{}", "", "[]"])
def test_settings_that_transformers_could_not_read(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=rf"/{name} .*JSON.*Mend or restore it"):
        identity(folder)


def test_identity_sees_new_weights_with_the_old_size_and_mtime(folder):
    before, file = identity(folder), folder / "model.safetensors"
    stat = file.stat()
    time.sleep(0.02)  # File times move in ticks.
    file.write_text("evil")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert identity(folder) != before


def test_identity_sees_through_a_link(folder, tmp_path_factory):
    target = tmp_path_factory.mktemp("elsewhere") / "blob"
    target.write_text("one")
    (folder / "tokenizer.json").symlink_to(target)
    before = identity(folder)
    target.write_text("another")
    assert identity(folder) != before


def test_identity_sees_options_and_library_versions(folder, monkeypatch):
    options = [{}, {"dtype": "bfloat16"}, {"device": "cpu"}, {"processor.a": 1}, {"processor.a": 2}]
    seen = [identity(folder, **each) for each in options]
    for library in ("torch", "transformers"):
        monkeypatch.setattr(metadata, "version", lambda name, new=library: str(name == new))
        seen.append(identity(folder))
    assert len(set(seen)) == len(seen)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"batchsize": 4}, 'no option "batchsize". Use device, dtype, batch_size'),
        ({"processor.": 4}, "no option"),
        ({"batch_size": 0}, "batch_size=0: use a whole number"),
        ({"batch_size": True}, "whole number"),
        ({"batch_size": "many"}, "whole number"),
        ({"device": "gpu"}, "use auto, cpu"),
        ({"device": 0}, "use auto, cpu"),
        ({"dtype": ["int8"]}, "use auto, float32"),
        ({"revision": 1.1}, "in double quotes"),
        ({"revision": "main"}, "is a folder"),
        ({"trust_remote_code": "no"}, "true or false"),
    ],
)
def test_bad_option(folder, option, message):
    with pytest.raises(UsageError, match=message):
        resolve(str(folder), option)


def test_what_is_not_a_model(folder):
    with pytest.raises(UsageError, match="is a file"):
        identity(folder / "config.json")
    with pytest.raises(UsageError, match="neither a folder nor a model"):
        identity(folder / "no" / "such")
    (folder / "model.safetensors").rename(folder / "adapter_model.safetensors")
    with pytest.raises(UsageError, match=r"has no adapter_config\.json"):
        identity(folder)
    (folder / "adapter_model.safetensors").unlink()
    with pytest.raises(UsageError, match="has no weights"):
        identity(folder)
    (folder / "config.json").unlink()
    with pytest.raises(UsageError, match=r"has no config\.json"):
        identity(folder)
    (folder / "adapter_config.json").touch()
    with pytest.raises(UsageError, match="has no adapter weights"):
        identity(folder)


def test_missing_extra(folder, monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", absent)
    with pytest.raises(UsageError, match=r'pip install "\.\[local\]"'):
        identity(folder)


def test_controller_and_idle_workers_never_import_torch(folder):
    script = (
        "import sys\n"
        "from pbench_fixtures.backends.local import devices, open_local, resolve\n"
        "devices.has_gpu_driver = lambda: False\n"
        f"print(open_local(resolve({str(folder)!r}, {{}}), rank=1, workers=4))\n"
        "print({'torch', 'transformers'} & set(sys.modules))\n"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "None\nset()\n"
