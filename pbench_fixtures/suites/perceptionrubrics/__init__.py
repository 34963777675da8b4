"""PerceptionRubrics (arXiv 2606.28322): 1,038 images to describe, each with its rubrics."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec

from pbench_fixtures.backends.provider import sends_media
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item, Rubric, Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.suites import hub
from pbench_fixtures.suites.published import leaderboard
from pbench_fixtures.suites.published.benchmark import Benchmark, shortfalls
from pbench_fixtures.suites.published.images import MissingSource
from pbench_fixtures.suites.published.leaderboard import Leaderboard
from pbench_fixtures.suites.published.loading import Reading, read_files, read_local
from pbench_fixtures.suites.sampling import per_category, sample
from pbench_fixtures.tables.folders import ARROW

REPOSITORY = "M1chaelPeng/PerceptionRubrics"
LICENCE = (
    "PerceptionRubrics is by Wei et al. Its repository is under Apache 2.0; "
    f"for the images, see the data set card of {REPOSITORY}."
)
PROMPT = "Describe the image in detail."
# Reference captions average 770 words, and a model may reason before it writes one.
MAX_TOKENS = 16_384

_Text = Annotated[str, msgspec.Meta(pattern=r"\S")]


class _Typed(msgspec.Struct):
    rubric: _Text


class _Rubrics(msgspec.Struct, kw_only=True):
    must_right: list[_Text | _Typed] | None = None
    easy_wrong: list[_Text | _Typed] | None = None


class _Fields(_Rubrics):
    id: int | _Text
    category: _Text = "unknown"
    rubrics: _Rubrics | None = None


def _to_item(row: Mapping[str, Any]) -> Item:
    fields = msgspec.convert(row, _Fields)
    rubrics = fields.rubrics or fields
    if not rubrics.must_right:
        raise ValueError("it has no `must_right` rubrics")
    return Item(
        suite="perceptionrubrics",
        id=str(fields.id),
        category=fields.category,
        question=PROMPT,
        must_right=_statements(rubrics.must_right),
        easy_wrong=_statements(rubrics.easy_wrong or []),
    )


def _statements(rubrics: list[str | _Typed]) -> tuple[Rubric, ...]:
    texts = (rubric if isinstance(rubric, str) else rubric.rubric for rubric in rubrics)
    return tuple(Rubric("statement", (text.strip(),)) for text in texts)


LEADERBOARD = Leaderboard(
    table=Path(__file__).with_name("leaderboard.csv"),
    source="arXiv 2606.28322, Table 2",
    sizes={
        "Creative/Cultural": 148,
        "Digital UI/UX": 248,
        "Document/OCR": 139,
        "Logic/Puzzle": 103,
        "Natural Scene": 131,
        "STEM/Expert": 97,
        "Structured Data": 172,
    },
    max_tokens=32_768,
    temperature="1",
)

PERCEPTIONRUBRICS = Benchmark(
    name="perceptionrubrics",
    categories=tuple(LEADERBOARD.sizes),
    rows=1038,
    to_item=_to_item,
)
standing = partial(leaderboard.standing, board=LEADERBOARD)


def load(name: str, path: Path | None, settings: Settings) -> Suite:
    if settings.judge.model is None:
        raise UsageError(
            "perceptionrubrics needs an LLM judge, because its rubrics are sentences. "
            "Set PB_JUDGE_MODEL, PB_JUDGE_BASE and PB_JUDGE_KEY, and pass --pb-judge=llm."
        )
    if path:
        reading = read_local(PERCEPTIONRUBRICS, path, None, settings.cache)
    else:
        reading = _read_hub(settings.cache)
    items = sample(name, reading.items, settings.sampling)

    # The official judge reads a file of rubrics alone, which is enough to replay predictions.
    if all(isinstance(item.media[0].source, MissingSource) for item in reading.items):
        if sends_media(settings):
            raise UsageError(
                f"{path or REPOSITORY}: no row has an image that can be read. Use a copy with its "
                "images, or judge existing captions with --backend=replay --pb-predictions=FILE."
            )
        items = tuple(replace(item, media=()) for item in items)

    short = shortfalls(PERCEPTIONRUBRICS, items, per_category(settings.sampling), reading.scanned)
    notes = (LICENCE, *reading.notes, *short)
    return Suite(name, items, max_tokens=MAX_TOKENS, max_image_side=0, notes=notes)


def _read_hub(cache: Path) -> Reading:
    """Every row: the sample's order is a hash of the ids, so any of them may be in it."""
    try:
        copy, revision = hub.fetch(hub.HubSource(REPOSITORY, split="test"), cache)
        files = [Path(table.path) for table in copy.tables]
        if files[0].suffix not in ARROW:
            copy.download(copy.media)
        reading = read_files(PERCEPTIONRUBRICS, files, None, cache)
    except UsageError as error:
        raise UsageError(
            f"{error} Or use a local copy: --pb-suite=perceptionrubrics:PATH"
        ) from None
    return replace(reading, notes=(revision,))
