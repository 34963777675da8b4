"""PerceptionBench from the Hugging Face Hub, by the first of three ways that works."""

from __future__ import annotations

import io
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import msgspec

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.suites.hub import cause
from pbench_fixtures.suites.perceptionbench.schema import PERCEPTIONBENCH
from pbench_fixtures.suites.published.loading import Reading, RowCache, read_in_place
from pbench_fixtures.suites.published.scanning import Lines, file_lines

REPOSITORY = "moonshotai/PerceptionBench"
REVISION = "6ba8c3135c7675ad6a5c141536a86b9460c70960"
FILE = "PerceptionBench.jsonl"


def read_hub(limit: int | None, cache: Path) -> Reading:
    """The first `limit` items of each category. Rows that are already kept need no network."""
    row_cache = RowCache(PERCEPTIONBENCH, cache / PERCEPTIONBENCH.name / REVISION, REVISION)
    notes = [f"Read from the rows of revision {REVISION[:7]} that an earlier run kept."]
    with row_cache.locked():
        copy = row_cache.find(limit)
        if copy is None:
            copy, notes = _fetch(row_cache, limit)
        return replace(read_in_place(PERCEPTIONBENCH, [copy], limit), notes=tuple(notes))


def _fetch(row_cache: RowCache, limit: int | None) -> tuple[Path, list[str]]:
    download = row_cache.folder / "download"
    stages = (
        ("streaming the converted Parquet", _stream_parquet(), limit),
        ("streaming the original file", _stream_original(), limit),
        # All of it is here by then, so all of it is kept.
        ("downloading the original file", _download(download), None),
    )
    failures: list[str] = []
    for number, (stage, lines, keep) in enumerate(stages, 1):
        print(f"perceptionbench: {stage} from {REPOSITORY}", file=sys.stderr)
        try:
            copy = row_cache.fill({Path(FILE): lines}, keep)
        except Exception as error:  # The HTTP, file system and Arrow clients share no base class.
            failures.append(f"Stage {number}, {stage}, failed: {cause(error)}.")
            print(f"perceptionbench: {failures[-1]}", file=sys.stderr)
        else:
            done = f"Loaded revision {REVISION[:7]} from the Hub at stage {number}, by {stage}."
            return copy, [*failures, done]
        finally:
            shutil.rmtree(download, ignore_errors=True)
    raise UsageError(
        "\n".join(
            [
                f"perceptionbench could not be loaded from {REPOSITORY} on the Hugging Face Hub.",
                *failures,
                "Check the network, HF_ENDPOINT, HF_TOKEN and the space under --pb-cache, "
                f"or use a local copy: --pb-suite=perceptionbench:PATH/{FILE}",
            ]
        )
    )


def _stream_parquet() -> Lines:
    from huggingface_hub import HfFileSystem

    from pbench_fixtures.tables.arrow import parquet_rows

    hub = HfFileSystem(skip_instance_cache=True)
    # A conversion that the Hub cut short is in "partial-train", which this does not match.
    shards = sorted(hub.glob(f"datasets/{REPOSITORY}@refs/convert/parquet/*/train/*.parquet"))
    if not shards:
        raise ValueError("the Hub has no complete conversion")
    _require_pinned_head()
    rows = 0
    for shard in shards:
        with hub.open(shard, cache_type="none") as file:
            for row in parquet_rows(file):
                rows += 1
                yield msgspec.json.encode(row)
    # Reached only if the sample needed every row. What is missing may be in the original.
    if rows != PERCEPTIONBENCH.rows:
        raise ValueError(f"it has {rows:,} rows, not {PERCEPTIONBENCH.rows:,}")


def _require_pinned_head() -> None:
    """The Hub converts only its newest revision, so that must still hold the pinned file."""
    from huggingface_hub import HfApi

    api = HfApi()
    head = api.dataset_info(REPOSITORY).sha
    if head == REVISION:
        return
    pinned, newest = (
        [
            getattr(file, "blob_id", None)
            for file in api.get_paths_info(REPOSITORY, FILE, repo_type="dataset", revision=revision)
        ]
        for revision in (REVISION, head)
    )
    if pinned != newest:
        raise ValueError(f"it was made from a newer {FILE} than the pinned one")


def _stream_original() -> Lines:
    from huggingface_hub import HfFileSystem

    hub = HfFileSystem(skip_instance_cache=True)
    path = f"datasets/{REPOSITORY}@{REVISION}/{FILE}"
    size = hub.size(path)
    received = 0
    # Not through `datasets`, whose JSON reader fails on rows of several megabytes.
    with hub.open(path, block_size=0) as stream:
        for line in io.BufferedReader(stream, 1 << 20):
            received += len(line)
            if line.endswith(b"\n") or received == size:
                yield line
    # Without a stated length, a cut connection looks like the end of the file.
    if received != size:
        raise OSError(f"the connection ended after {received:,} of {size:,} bytes")


def _download(folder: Path) -> Lines:
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(
        REPOSITORY, FILE, repo_type="dataset", revision=REVISION, local_dir=folder
    )
    yield from file_lines(Path(path))
