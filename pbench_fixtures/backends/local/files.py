"""What a checkpoint's folder holds, and the faults in it that transformers passes over."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import Role

CONFIG = "config.json"
ADAPTER_CONFIG = "adapter_config.json"
GENERATION_CONFIG = "generation_config.json"
PROCESSOR_CONFIGS = ("processor_config.json", "preprocessor_config.json")
VOCABULARIES = ("tokenizer.*", "tekken.json", "*vocab*", "*.model", "*.spm", "*.tiktoken")

# Each in the order that transformers prefers them.
FULL_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")

_READ_BY_TRANSFORMERS = (
    *("config*.json", "*_config.json", "*.safetensors", "*.index.json", "*model*.bin"),
    *("*.jinja", "chat_template.json", "added_tokens.json", "special_tokens_map.json"),
    *("merges.txt", "bpe.codes", "dict.txt", "normalizer.json", "emoji.json", *VOCABULARIES),
)
_SUBFOLDERS = ("additional_chat_templates", "*tokenizer", "*processor")
_TRAINING_RECORDS = (
    *("*.log", "*.out", "*.md", "*log.txt", "*log.jsonl", "*results.json", "*.tfevents.*"),
    *("trainer_state.json", "checkpoint-*/*", "logs/*", "runs/*", "wandb/*"),
)


class Stamp(NamedTuple):
    name: str
    size: int
    modified: int
    changed: int
    """`cp -p` and `tar` keep a file's size and mtime, but nothing can keep its ctime."""


def stamps(folder: Path) -> tuple[Stamp, ...]:
    found = []
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        # .git, .cache and the like change while the model does not.
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            stat = path.stat()
            found.append(Stamp(name.as_posix(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return tuple(sorted(found))


def is_part_of_model(name: str, *, code: bool) -> bool:
    """With `code`, the model runs Python of its own, which may read any file."""
    if code:
        return not matching([name], _TRAINING_RECORDS)
    subfolder, _, file = name.rpartition("/")
    if subfolder and ("/" in subfolder or not matching([subfolder], _SUBFOLDERS)):
        return False
    return bool(matching([file], _READ_BY_TRANSFORMERS))


def matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]


def preferred(names: Sequence[str], formats: Sequence[str]) -> list[str]:
    """The files of the first format that is there."""
    return next((found for kind in formats if (found := matching(names, [kind]))), [])


def has(folder: Path, patterns: Sequence[str]) -> bool:
    return any(path.is_file() for pattern in patterns for path in folder.glob(pattern))


def has_full_weights(folder: Path) -> bool:
    return has(folder, [CONFIG]) and has(folder, FULL_WEIGHTS)


def settings(file: Path) -> dict[str, Any]:
    """A JSON file's content, or nothing if there is no such file."""
    if not (file.exists() or file.is_symlink()):
        return {}
    try:
        # As transformers reads it, so that what passes here also takes effect there.
        content = json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{file} cannot be read as JSON ({error}). Mend or restore it.") from None
    if not isinstance(content, dict):
        raise UsageError(f"{file} does not hold a JSON object. Mend or restore it.")
    return content


def check(model: str, folder: Path, role: Role) -> None:
    """Refuses a folder that is not exactly one model or adapter."""
    is_adapter = has(folder, [ADAPTER_CONFIG, *ADAPTER_WEIGHTS])
    config, weights = (ADAPTER_CONFIG, ADAPTER_WEIGHTS) if is_adapter else (CONFIG, FULL_WEIGHTS)
    needed = {config: [config], "adapter weights" if is_adapter else "weights": weights}
    if has(folder, FULL_WEIGHTS):
        needed[CONFIG] = [CONFIG]
    for what, patterns in needed.items():
        if not has(folder, patterns):
            raise UsageError(
                f'Model "{model}" has no {what} in {folder}. '
                f"Give {role.model_flag} a model or an adapter as save_pretrained writes it."
            )
    # transformers takes a broken generation_config.json for a missing one.
    for name in (CONFIG, ADAPTER_CONFIG, GENERATION_CONFIG):
        settings(folder / name)
    for whole in (folder / "model.safetensors", folder / "pytorch_model.bin"):
        # An index alone is harmless: saving one file over shards deletes them and leaves it.
        if whole.is_file() and has(folder, [f"{whole.stem}*-of-*{whole.suffix}"]):
            raise UsageError(
                f'Model "{model}" has two sets of weights in {folder}: {whole.name}, which '
                "transformers would load, and shards. Saving shards leaves an older "
                f"{whole.name} in place. Delete the set that you do not mean to test."
            )
