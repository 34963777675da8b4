"""The files of a table that is kept in a folder. Each function raises ValueError."""

from __future__ import annotations

import fnmatch
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ARROW = (".parquet", ".arrow")
TABLES = (*ARROW, ".jsonl", ".ndjson", ".csv", ".tsv")
"""A folder that has several of these kinds is read in the first."""

_SPLITS = ("train", "validation", "valid", "val", "dev", "test")
_LITTER = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or is one that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name in _LITTER


def files_in(folder: Path) -> list[Path]:
    """All but litter, in subfolders too. A subfolder may be a link, as long as it leads away."""
    files: list[Path] = []
    for parent, inner, names in os.walk(folder, followlinks=True):
        above = {each.resolve() for each in (Path(parent), *Path(parent).parents)}
        inner[:] = [
            name
            for name in inner
            if not is_litter(name) and Path(parent, name).resolve() not in above
        ]
        files += [Path(parent, name) for name in names if not is_litter(name)]
    return in_order(files)


def tables_in(folder: Path, suffixes: Sequence[str] = TABLES) -> list[Path]:
    """The shards that `save_to_disk` wrote there, or else all its files of one kind."""
    files = [
        file
        for file in folder.rglob("*")
        if (file.suffix.lower() in suffixes or file.name == "state.json")
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and not file.is_dir()
    ]
    # Such a folder may also hold the results of `map`, which are Arrow files too.
    if saved := [shard for file in files if file.name == "state.json" for shard in _saved(file)]:
        return in_order(saved)
    for suffix in suffixes:
        if found := [file for file in files if file.suffix.lower() == suffix]:
            return in_order(found)
    raise ValueError(f"{folder} holds no {', '.join(suffixes[:-1])} or {suffixes[-1]} file")


def in_order(files: Iterable[Path]) -> list[Path]:
    """Puts part-2 before part-10."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(12), file.as_posix()))


def of_configs(files: list[Path], folder: Path, patterns: Sequence[str]) -> list[Path]:
    """The files in a subfolder that is named for one of the configs, if there is such a one."""
    if "default" in patterns:
        patterns = [*patterns, "data"]  # Where the Hub keeps that config.
    return [
        file
        for file in files
        if any(fnmatch.filter(file.relative_to(folder).parts[:-1], each) for each in patterns)
    ] or files


def of_split(files: list[Path], folder: Path, split: str) -> list[Path]:
    """The files that are named for the split. All of them, if they are not named for splits."""

    def named(name: str) -> list[Path]:
        word = re.compile(rf"(?<![a-z]){re.escape(name)}(?![a-z])", re.IGNORECASE)
        return [file for file in files if word.search(file.relative_to(folder).as_posix())]

    if split and (chosen := named(split)):
        return chosen
    present = list(filter(named, _SPLITS))
    if (folder / "dataset_dict.json").is_file():
        present = sorted({file.parent.name for file in files})
    if split and present:
        raise ValueError(f'{folder} has no split "{split}". It has {", ".join(present)}')
    if len(present) > 1:
        raise ValueError(f'{folder} has the splits {", ".join(present)}. Choose one with "split"')
    return files


def _saved(state: Path) -> list[Path]:
    try:
        listed = json.loads(state.read_bytes())["_data_files"]
        return [state.parent / each["filename"] for each in listed]
    except (ValueError, KeyError, TypeError):
        return []  # Another program's file of that name.
