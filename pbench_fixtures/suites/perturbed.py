"""A suite asked again under a perturbation. It is a suite of its own, with its own baseline."""

from __future__ import annotations

import inspect
import re
import string
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.imports import import_callable
from pbench_fixtures.core.items import Item, Media, Rubric, Suite
from pbench_fixtures.core.perturbations import SHUFFLE, Perturbation
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.core.text import count
from pbench_fixtures.media.perturbed import PerturbedSource, moved_box, new_size
from pbench_fixtures.media.prepare import image_size
from pbench_fixtures.scoring.metrics.boxes import has_box, read_boxes, replace_boxes

_ABOUT_OTHER_OPTIONS = re.compile(
    r"(?i:\b(?:the above|the (?:other|previous) (?:options|choices))\b)"
    r"|\b[A-H]\)? (?:and|n?or|&) \(?[A-H]\b"
)


def perturbed(
    suite: Suite, perturbation: Perturbation, root: Path, pdf_dpi: int | None = None
) -> Suite:
    """It has only the items that the perturbation can change, which may be none."""
    if perturbation.name == SHUFFLE:
        changed, needs = [_shuffled(item) for item in suite.items], "options that can change places"
    else:
        identity, needs = _identity(perturbation, root), "still picture"
        dpi = pdf_dpi or MediaSettings.pdf_dpi
        changed = [_with_pictures(item, perturbation, identity, root, dpi) for item in suite.items]
    name = perturbation.suite_name(suite.name)
    # A critical item is a promise about the clean picture.
    items = tuple(replace(item, suite=name, critical=False) for item in changed if item)
    left_out = len(suite.items) - len(items)
    notes = (f"{name} leaves out {count(left_out, 'item')} with no {needs}.",) if left_out else ()
    return replace(
        suite, name=name, items=items, guesses=None, notes=notes, perturbation=str(perturbation)
    )


def _identity(perturbation: Perturbation, root: Path) -> str:
    """An edit to the user's function makes other pictures, and so other items."""
    code = ""
    if perturbation.is_users:
        function = import_callable(perturbation.name, root, "--pb-perturb")
        with suppress(OSError, TypeError):
            code = inspect.getsource(function)
    return digest(str(perturbation), code)


def _with_pictures(
    item: Item, how: Perturbation, identity: str, root: Path, pdf_dpi: int
) -> Item | None:
    if item.task or not item.media or any(media.kind != "image" for media in item.media):
        return None
    boxed = any(map(has_box, item.rubrics))

    def changed(media: Media) -> Media:
        seed = int(digest(media.published_as or media.digest, identity)[:8], 16)
        return replace(
            media,
            digest=digest(media.digest, identity),
            published_as=media.published_as and digest(media.published_as, identity),
            source=PerturbedSource(
                media.source, how, seed, root, keeps_size=boxed, pages=media.pages, pdf_dpi=pdf_dpi
            ),
            header="",
            pages=(),
            size=media.size and new_size(how, media.size),
        )

    # A picture that cannot be read is an error of its item, once that is asked.
    with suppress(ItemError):
        if boxed:
            *others, last = item.media
            size = last.size or image_size(last)
            item = replace_boxes(
                item, [moved_box(how, size, box) for box in read_boxes(item, size)]
            )
            item = replace(item, media=(*others, replace(last, size=size)))
    return replace(item, media=tuple(map(changed, item.media)))


def _shuffled(item: Item) -> Item | None:
    """Each option takes the place of another, so the right letter always changes."""
    # Only an answer's letter can be carried along: other rubrics may name one too.
    only_answers = all(rubric.kind == "answer" for rubric in item.rubrics)
    if (
        len(item.choices) < 2
        or item.conversation  # Its options are in the user's own words.
        or not only_answers
        or any(map(_ABOUT_OTHER_OPTIONS.search, item.choices))
    ):
        return None
    cycle = sorted(range(len(item.choices)), key=lambda place: digest(item.id, place))
    places = dict(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
    letters = {
        ord(string.ascii_uppercase[old]): string.ascii_uppercase[new] for old, new in places.items()
    }

    def moved(rubrics: tuple[Rubric, ...]) -> tuple[Rubric, ...]:
        return tuple(
            Rubric("answer", tuple(value.translate(letters) for value in rubric.values))
            for rubric in rubrics
        )

    return replace(
        item,
        choices=tuple(item.choices[old] for old in sorted(places, key=places.__getitem__)),
        must_right=moved(item.must_right),
        easy_wrong=moved(item.easy_wrong),
    )
