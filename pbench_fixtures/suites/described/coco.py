"""A COCO file as rows, one for each image. Each function raises ValueError."""

from __future__ import annotations

import codecs
import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from pbench_fixtures.core.requests import Units
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.suites.described.description import Description
from pbench_fixtures.suites.described.listing import (
    Listing,
    as_record,
    default_question,
    with_labels,
)
from pbench_fixtures.tables.cells import as_label, quoted
from pbench_fixtures.tables.records import Record
from pbench_fixtures.tables.values import from_python

_LARGEST = 1024**3
_SPLIT = re.compile(r"(?<![a-z])(train|validation|valid|val|test)(\d{4})?(?![a-z])", re.IGNORECASE)
_USUAL_FOLDERS = ("", "images", "data", "imgs", "img", "JPEGImages", "images/default")
_BOX_IN: dict[Units, str] = {
    "pixels": "[x1, y1, x2, y2], in pixels",
    "qwen2.5": "[x1, y1, x2, y2], in pixels",
    "0-1": "[x1, y1, x2, y2], scaled from 0 to 1",
    "0-100": "[x1, y1, x2, y2], scaled from 0 to 100",
    "0-1000": "[x1, y1, x2, y2], scaled from 0 to 1000",
    "0-1000-yx": "[y1, x1, y2, x2], scaled from 0 to 1000",
}


class _Outline(msgspec.Struct):
    images: msgspec.Raw
    categories: msgspec.Raw


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: float | str | None = None
    height: float | str | None = None


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    iscrowd: int | bool | None = None


class _Category(msgspec.Struct):
    id: int | str
    name: str | int
    supercategory: str | None = None


class _Coco(msgspec.Struct):
    """Segmentations, which are most of a file, are skipped as it is parsed."""

    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def is_coco(path: Path) -> bool:
    if path.suffix.lower() != ".json" or path.stat().st_size > _LARGEST:
        return False
    try:
        msgspec.json.decode(_content(path), type=_Outline)
    except (ValueError, msgspec.MsgspecError, RecursionError):
        return False
    return True


def list_coco(path: Path, description: Description, images: Path | None, units: Units) -> Listing:
    try:
        coco = msgspec.json.decode(_content(path), type=_Coco, strict=False)
    except msgspec.MsgspecError as error:
        raise ValueError(
            f"{path} is not a COCO file of boxes ({one_line(str(error))}). "
            "Correct that entry, or export the data set for object detection"
        ) from None
    labels = _labels(coco, path)
    objects, empty = _objects(coco, labels, path)
    if all(each.get("crowd") for found in objects.values() for each in found):
        cause = (
            "has only crowds and boxes with no area" if coco.annotations else "has no annotations"
        )
        raise ValueError(
            f"{path} {cause}, so a model that finds nothing would score 100. "
            "Give the file of a split that is labelled with boxes"
        )
    folder = images or _image_folder(path, description.path.parent, coco.images)
    names = list(dict.fromkeys(labels.values()))
    question = default_question(
        description,
        f"Find every object in the image that has one of these labels: {', '.join(names)}. "
        'Reply with a JSON list that has {"label": ..., "box": [...]} for each object, '
        "or with [] if there is none.",
    )

    def records() -> Iterator[Record]:
        for image in coco.images:
            yield as_record(
                f"image {one_line(str(image.id))}",
                id=str(image.id),
                image=[_name_in(folder, image.file_name)],
                question=question,
                answer=json.dumps(objects[str(image.id)]),
                objects=from_python(sorted({each["label"] for each in objects[str(image.id)]})),
            )

    completed = replace(
        description,
        metric=description.metric or "detections",
        # The boxes are corners by now, whatever the description says of the file.
        metric_options={k: v for k, v in description.metric_options.items() if k != "box_format"},
        # Not in the question, so that models with different units are asked the same items.
        prompt=description.prompt or f"{{question}} Write each box as {_BOX_IN[units]}.",
    )
    notes = (f"{path.name}: left out {count(empty, 'annotation')} whose box has no area.",)
    sizes = _sizes(coco.images, folder)
    return Listing(
        path, folder, records, with_labels(completed, names), notes if empty else (), sizes
    )


def _sizes(images: Sequence[_Image], folder: Path) -> dict[Path, tuple[int, int]]:
    """The sizes that the file states. A tool that does not know one writes 0 or nothing."""
    sizes = {}
    for image in images:
        with suppress(ValueError, OverflowError, OSError):
            size = round(float(image.width or 0)), round(float(image.height or 0))
            if min(size) > 0:
                sizes[(folder / _name_in(folder, image.file_name)).resolve()] = size
    return sizes


def _content(path: Path) -> bytes:
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


def _labels(coco: _Coco, path: Path) -> dict[str, str]:
    """By id, without the unused parent of all classes that Roboflow lists among them."""
    for kind, entries in (("images", coco.images), ("categories", coco.categories)):
        for id, uses in Counter(str(each.id) for each in entries).most_common(1):
            if uses > 1:
                raise ValueError(f"{path} gives {uses} {kind} the id {quoted(id)}. Change one")
    used = {str(each.category_id) for each in coco.annotations}
    parents = {each.supercategory for each in coco.categories if each.supercategory != each.name}
    return {
        str(each.id): as_label(each.name, "a category's name")
        for each in coco.categories
        if str(each.id) in used or each.name not in parents
    }


def _objects(
    coco: _Coco, labels: dict[str, str], path: Path
) -> tuple[dict[str, list[dict[str, object]]], int]:
    """The reference of each image by its id, and how many boxes have no area."""
    objects: dict[str, list[dict[str, object]]] = defaultdict(list)
    image_ids, empty = {str(image.id) for image in coco.images}, 0
    for number, each in enumerate(coco.annotations, 1):
        image, category = str(each.image_id), str(each.category_id)
        if image not in image_ids or category not in labels:
            kind, id = ("category", category) if image in image_ids else ("image", image)
            raise ValueError(
                f"annotation {number} of {path} has the {kind}_id {quoted(id)}, which no {kind} "
                "has. Correct or remove it"
            )
        x, y, width, height = each.bbox
        box = [round(value, 4) for value in (x, y, x + width, y + height)]
        if box[0] >= box[2] or box[1] >= box[3]:
            empty += 1
            continue
        crowd = {"crowd": True} if each.iscrowd else {}
        objects[image].append({"label": labels[category], "box": box, **crowd})
    return objects, empty


def _image_folder(path: Path, base: Path, images: Sequence[_Image]) -> Path:
    """One folder for all images, since the splits of a data set often reuse their names."""
    roots = dict.fromkeys([path.parent, path.absolute().parent.parent, base])
    split = _SPLIT.search(path.stem)

    def holding(names: Sequence[str]) -> list[Path]:
        folders = (root / name for root in roots for name in names)
        return [
            folder
            for folder in folders
            if any((folder / _name_in(folder, each.file_name)).is_file() for each in images[:20])
        ]

    own = [form.format(split[0]) for form in ("{}", "images/{}", "{}/images")] if split else []
    if found := holding(own) or holding(_USUAL_FOLDERS):
        return found[0]
    splits = (
        [] if split else [f"{s}{y}" for s in ("train", "val", "test") for y in (2017, 2014, "")]
    )
    if len(others := {folder.resolve() for folder in holding(splits)}) == 1 or not images:
        return next(iter(others), path.parent)
    where = "in several folders" if others else "neither beside it nor in a usual folder"
    raise ValueError(
        f"the images of {path}, such as {quoted(images[0].file_name)}, are {where}. "
        'Name their folder with "images"'
    )


def _name_in(folder: Path, typed: str) -> str:
    """Labelling tools often write the path that the image had on another machine."""
    name = typed.replace("\\", "/")
    is_foreign = re.match(r"/|\.\./|[A-Za-z]:/", name) and not (folder / name).is_file()
    return posixpath.basename(name) if is_foreign else name
