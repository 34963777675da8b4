"""Images as rows, with the answer in a file beside each or in its folder's name.

Each function raises ValueError.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

from pbench_fixtures.core.text import count
from pbench_fixtures.scoring.rubrics import LETTERS
from pbench_fixtures.suites.described.answers import METRIC_OF_SUFFIX, read_text
from pbench_fixtures.suites.described.description import Description
from pbench_fixtures.suites.described.layout import PLACEHOLDER
from pbench_fixtures.suites.described.listing import (
    Listing,
    as_record,
    default_question,
    with_labels,
)
from pbench_fixtures.suites.user.columns import IMAGE_NAME, VIDEO_NAME
from pbench_fixtures.tables.cells import as_label, quoted
from pbench_fixtures.tables.folders import TABLES
from pbench_fixtures.tables.records import Record, field_name
from pbench_fixtures.tables.values import Value, parse_json

_ENDINGS = (*METRIC_OF_SUFFIX, ".txt", ".gt.txt")
_RARER_IMAGES = (".jfif", ".jp2", ".pgm", ".ppm")
_SPLIT = re.compile(r"(?<![a-z])(train|test|val|dev|eval)(ing|id|idation)?(?![a-z])", re.IGNORECASE)
_QUESTIONS = {
    "markdown": "Convert this document to Markdown. Reply with the Markdown alone.",
    "cer": "Transcribe all the text in this document. Reply with the text alone.",
    "json": "Read this document. Reply with a JSON object that has these fields: {fields}.",
}


def is_media(file: PurePath) -> bool:
    suffix = file.suffix.lower()
    return bool(IMAGE_NAME.search(suffix) or VIDEO_NAME.search(suffix)) or suffix in _RARER_IMAGES


def list_media(folder: Path, files: list[Path], description: Description) -> Listing:
    folder, files = _of_split(folder, files, description.split)
    if description.answer_file:
        return _pairs(folder, files, description)
    beside = {end: sum(_beside(file, end).is_file() for file in files) for end in _ENDINGS}
    # A stray note beside one picture does not make a folder of classes one of pairs.
    has_classes = len({file.relative_to(folder).parts[:-1][:1] for file in files} - {()}) > 1
    endings = [end for end, found in beside.items() if found > len(files) / 2]
    if not endings and not has_classes:
        endings = [end for end, found in beside.items() if found]
    if not endings or "answer" in description.columns:
        return _classes(folder, files, description)
    fitting = [end for end in endings if METRIC_OF_SUFFIX.get(end, "cer") == description.metric]
    if len(fitting or endings) > 1:
        raise ValueError(
            f"the images in {folder} have {' and '.join(endings)} files beside them. "
            f'Choose one kind, as in columns: {{answer: "*{endings[0]}"}}'
        )
    return _pairs(folder, files, replace(description, answer_file=f"*{(fitting or endings)[0]}"))


def _of_split(folder: Path, files: list[Path], split: str) -> tuple[Path, list[Path]]:
    """Splits would otherwise be taken for classes."""
    tops = {file.relative_to(folder).parts[0] for file in files if file.parent != folder}
    kinds = {name: found[1].lower() for name in tops if (found := _SPLIT.search(name))}
    splits = sorted(kinds)
    # "train" may be a class beside "bus", and "valid" beside "invalid".
    are_splits = len(splits) * 2 > len(tops) and (len(tops) == 1 or len(set(kinds.values())) > 1)
    if not split and not are_splits:
        return folder, files
    if not split and len(splits) > 1:
        raise ValueError(f'{folder} has the splits {", ".join(splits)}. Choose one with "split"')
    if split and split not in tops:
        raise ValueError(f'{folder} has no folder for the split {quoted(split)}. Correct "split"')
    chosen = folder / (split or splits[0])
    return chosen, [file for file in files if file.is_relative_to(chosen)]


def _beside(file: Path, ending: str) -> Path:
    return file.with_name(file.stem + ending)


def _pairs(folder: Path, files: list[Path], description: Description) -> Listing:
    metric, suffix = description.metric, PurePath(description.answer_file).suffix.lower()
    if not metric:
        # With a prompt of its own, a text file is as likely to hold a short answer.
        metric = METRIC_OF_SUFFIX.get(suffix, "" if description.prompt else "cer")
    question = default_question(description, _QUESTIONS.get(metric, ""))
    if question and metric == "json":
        fields = _json_fields(files, description.answer_file)
        question = question.format(fields=", ".join(fields)) if fields else None
    if not (question or description.prompt):
        raise ValueError(f'the files in {folder} do not say what to ask. Give a "prompt"')
    names = [file.relative_to(folder) for file in files]
    stems = Counter(name.with_suffix("") for name in names)

    def records() -> Iterator[Record]:
        for name in names:
            stem = name.with_suffix("")
            yield as_record(
                name.as_posix(),
                id=(stem if stems[stem] == 1 else name).as_posix(),
                file_name=[name.as_posix()],
                category=name.parts[0] if len(name.parts) > 1 else None,
                question=question or None,
            )

    note = f"Each reply is scored by {metric} against the file {description.answer_file}."
    notes = (note,) if metric != description.metric else ()
    return Listing(folder, folder, records, replace(description, metric=metric), notes)


def _json_fields(files: Sequence[Path], pattern: str) -> list[str]:
    """Those of all answers, so that the question does not tell which ones a document has."""
    fields: set[str] = set()
    for file in files:
        with suppress(ValueError):  # The row reports it.
            name = pattern.replace("*", file.stem).replace("{stem}", file.stem)
            for answer in parse_json(read_text(file.parent / name)):
                fields.update(_paths(answer) if isinstance(answer, dict) else ())
    return sorted(fields)


def _paths(value: Value, path: str = "") -> set[str]:
    """Such as "shop.name" and "items[].price"."""
    if isinstance(value, dict) and value:
        inner = (_paths(each, f"{path}.{key}" if path else key) for key, each in value.items())
    elif isinstance(value, list) and value:
        inner = (_paths(each, f"{path}[]") for each in value)
    else:
        return {path} - {""}
    return set().union(*inner)


def _classes(folder: Path, files: list[Path], description: Description) -> Listing:
    names = [file.relative_to(folder) for file in files if file.parent != folder]
    classes = sorted({as_label(name.parts[0], "a class") for name in names})
    if len(classes) < 2 or "images" in classes:
        raise ValueError(
            f"{folder} holds no {', '.join(TABLES)} file, and its images have no answers. "
            "Give it such a table, a folder for each of two or more classes, or a file such as "
            "page1.md beside each page1.pdf"
        )
    for name in map(field_name, PLACEHOLDER.findall(description.prompt)):
        if name in ("id", "file_name", "category", "must_right"):
            raise ValueError(f'"{{{name}}}" would put the class into the prompt. Reword it')
    # The letter of an option could be taken for a class that is itself a letter.
    has_choices = (
        len(classes) <= len(LETTERS)
        and not any(len(each) == 1 and each.isalpha() for each in classes)
        and not description.metric
        and description.columns.get("choices") != ()
    )
    asked = "Which class does this image belong to?"
    question = asked if has_choices else f"{asked} The classes are: {', '.join(classes)}."
    answers = {
        each: f"{LETTERS[n]}. {each}" if has_choices else each for n, each in enumerate(classes)
    }
    longer = {} if has_choices or description.metric else _longer_names(classes)

    def records() -> Iterator[Record]:
        for name in names:
            label = as_label(name.parts[0], "a class")
            yield as_record(
                name.as_posix(),
                id=name.as_posix(),
                file_name=[name.as_posix()],
                category=label,
                question=default_question(description, question),
                choices=list(classes) if has_choices else None,
                answer=answers[label],
                must_right=[{"never_says": longer[label]}] if longer.get(label) else None,
            )

    loose = len(files) - len(names)
    notes = (f"Left out {count(loose, 'image')} outside the folders of the classes.",)
    return Listing(folder, folder, records, with_labels(description, classes), notes * bool(loose))


def _longer_names(classes: Sequence[str]) -> dict[str, list[Value]]:
    """For each class, those whose names hold its own. "Hot dog" must not pass for "dog"."""
    words = {each: " {} ".format(re.sub(r"[\W_]+", " ", each.casefold())) for each in classes}
    return {
        each: [other for other in classes if words[each] in words[other] != words[each]]
        for each in classes
    }
