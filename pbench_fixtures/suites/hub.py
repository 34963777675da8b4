"""The files of a data set on the Hugging Face Hub, in the cache that the Hub's own clients use."""

from __future__ import annotations

import fnmatch
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import one_line
from pbench_fixtures.suites.user.columns import IMAGE_NAME, VIDEO_NAME
from pbench_fixtures.tables.folders import TABLES, in_order

_COMMIT = re.compile(r"[0-9a-f]{7,40}")


class HubSource(msgspec.Struct, frozen=True):
    repository: str
    configs: tuple[str, ...] = ()
    """Names, in which * stands for any text."""
    split: str = ""
    revision: str = ""
    files: str = ""
    """A path or glob in the repository, in place of its configs and splits."""


class Table(msgspec.Struct, frozen=True):
    path: str
    features: dict[str, Any] = {}
    """The types that the data set's card gives the columns."""


class HubCopy(msgspec.Struct, frozen=True):
    repository: str
    commit: str
    folder: str
    """Where the repository's files are, or will be once they are downloaded."""
    tables: tuple[Table, ...]
    media: frozenset[str]
    """The repository's images and videos. None is downloaded until it is needed."""

    def download(self, names: Iterable[str]) -> None:
        missing = {name for name in names if not Path(self.folder, name).is_file()}
        if missing:
            with _from_the_hub(self.repository):
                _download(self.repository, self.commit, sorted(missing))


def fetch(source: HubSource, cache: Path) -> tuple[HubCopy, str]:
    """The copy, and a note on its revision. Only a branch or a tag is looked up a second time."""
    record = cache / "hub" / f"{digest(msgspec.to_builtins(source))}.json"
    copy = _recorded(record)
    moves = bool(source.revision) and not _COMMIT.fullmatch(source.revision)
    if copy is None or moves:
        with _from_the_hub(source.repository):
            from huggingface_hub import HfApi

            info = HfApi().dataset_info(source.repository, revision=source.revision or None)
            if copy is None or copy.commit != info.sha:
                print(f"Fetching {source.repository} from the Hugging Face Hub", file=sys.stderr)
                copy = _copy(source, info)
        with suppress(OSError):  # It only saves time.
            write_atomically({record: msgspec.json.encode(copy)}, durable=False)
    which = "" if source.revision else ", the newest when it was first fetched here"
    return copy, f"From {source.repository} on the Hub, at revision {copy.commit[:7]}{which}."


def cause(error: BaseException) -> str:
    """Why a fetch failed, in one line for reports. URLs are left out: they may be signed."""
    while isinstance(error.__cause__, Exception) and not hasattr(error, "response"):
        error = error.__cause__
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"HTTP {status}"
    words = ["<url>" if "://" in word else word for word in str(error).split()]
    return one_line(" ".join(words), 200).rstrip(".") or type(error).__name__


def _recorded(record: Path) -> HubCopy | None:
    with suppress(OSError, ValueError):
        copy = msgspec.json.decode(record.read_bytes(), type=HubCopy)
        if all(Path(table.path).is_file() for table in copy.tables):
            return copy
    return None


@contextmanager
def _from_the_hub(repository: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except Exception as error:  # `datasets` and its clients share no base class.
        raise UsageError(
            f"{repository} could not be loaded from the Hugging Face Hub: {cause(error)}. "
            "Check its name and revision, the network, HF_ENDPOINT, HF_TOKEN and the disk space."
        ) from None


def _copy(source: HubSource, info: Any) -> HubCopy:
    # A data set that was renamed answers under its new name.
    repository, commit = info.id, info.sha
    names = [file.rfilename for file in info.siblings]
    listed: dict[str, dict[str, Any]] = {}
    converted: list[Table] = []
    if source.files:
        listed = {name: {} for name in _chosen(repository, "file", [source.files], names)}
    for builder in () if source.files else _builders(repository, commit, source.configs):
        split = _split(repository, source.split, list(map(str, builder.config.data_files)))
        files = [url.partition(f"@{commit}/")[2] for url in builder.config.data_files[split]]
        tables = [name for name in files if not _is_media(name)]
        if tables and all(name.lower().endswith((*TABLES, ".json")) for name in tables):
            features = builder.info.features
            listed |= dict.fromkeys(tables, features.to_dict() if features else {})
        else:
            converted += _converted(builder, split)
    ordered = [path.as_posix() for path in in_order(map(Path, listed))]
    paths = _download(repository, commit, ordered)
    folder = paths[0].parents[ordered[0].count("/")] if paths else Path()
    read = [Table(str(path), listed[name]) for name, path in zip(ordered, paths, strict=True)]
    media = frozenset(filter(_is_media, names))
    return HubCopy(repository, commit, str(folder), (*read, *converted), media)


def _converted(builder: Any, split: str) -> list[Table]:
    """Tables made of another layout, such as an archive or a folder of images for each class."""
    from datasets.table import embed_table_storage

    builder.download_and_prepare()
    rows = builder.as_dataset(split).with_format("arrow")
    # Until its image is inside it, a row may point into an archive.
    whole = rows.map(embed_table_storage, batched=True, batch_size=16, writer_batch_size=16)
    return [Table(each["filename"]) for each in whole.cache_files]


def _builders(repository: str, commit: str, configs: Sequence[str]) -> Iterator[Any]:
    import datasets

    present = datasets.get_dataset_config_names(repository, revision=commit)
    if not configs and len(present) > 1 and "default" not in present:
        raise UsageError(f'{repository} has the configs {_list(present)}. Choose with "config".')
    wanted = configs or ["default" if len(present) > 1 else "*"]
    for name in _chosen(repository, "config", wanted, present):
        yield datasets.load_dataset_builder(repository, name, revision=commit)


def _split(repository: str, split: str, present: Sequence[str]) -> str:
    if not split and len(present) > 1:
        raise UsageError(f'{repository} has the splits {_list(present)}. Choose one with "split".')
    return _chosen(repository, "split", [split or "*"], present)[0]


def _chosen(repository: str, kind: str, wanted: Sequence[str], present: Sequence[str]) -> list[str]:
    for pattern in wanted:
        if not fnmatch.filter(present, pattern):
            raise UsageError(f'{repository} has no {kind} "{pattern}". It has {_list(present)}.')
    return [name for name in present if any(fnmatch.fnmatch(name, each) for each in wanted)]


def _list(names: Sequence[str]) -> str:
    return one_line(", ".join(names), 600)


def _is_media(name: str) -> bool:
    return bool(IMAGE_NAME.search(name) or VIDEO_NAME.search(name))


def _download(repository: str, commit: str, names: Sequence[str]) -> list[Path]:
    from huggingface_hub import hf_hub_download

    def download(name: str) -> Path:
        return Path(hf_hub_download(repository, name, repo_type="dataset", revision=commit))

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(download, names))
