"""The fields of a suite file: their names and their likely misspellings."""

from __future__ import annotations

import difflib
import functools
import re
import unicodedata
from collections.abc import Iterator, Mapping

from pbench_fixtures.tables.cells import is_data_uri
from pbench_fixtures.tables.values import Value

QUESTION = ("question", "prompt", "problem")
MEDIA = ("image", "file_name", "video")
KNOWN = (
    *("id", "category", *QUESTION, *MEDIA, "choices", "answer"),
    *("must_right", "easy_wrong", "group", "critical"),
)
VIDEO_NAME = re.compile(r"\.(mp4|m4v|mov|mkv|webm|avi|mpe?g)$", re.IGNORECASE)

# Where the row has the field itself, "category2" or "filename" takes nothing away from it.
_HARMLESS_BESIDE = {"category": ("category",), "group": ("group",), "file_name": MEDIA}
IMAGE_NAME = re.compile(r"\.(jpe?g|png|webp|gif|bmp|tiff?|avif|heic|pdf)(\?|$)", re.IGNORECASE)
_PDF_NAME = re.compile(r"\.pdf(#page=|\?|$)", re.IGNORECASE)
# Under another name, such as "source", a PDF's name is likely to be meant as a slice.
_HOLDS_A_FILE = re.compile(r"(pdf|file|attachment)s?|(pdf|file|doc|document)_?(path|file)|path")
# How JPEG, PNG, GIF, WebP, BMP, TIFF, PDF, and AVIF or MP4 files start.
_BARE_BASE64 = re.compile(
    r"\s*(/9j/|iVBO|R0lG|UklG|Qk|SUkq|TU0A|JVBERi0|AAAA)[A-Za-z0-9+/\s]{40,}=*\s*"
)
_OPTIONS = re.compile(r"options|candidates|(option|choice)_?[a-z0-9]|[ab]")
_CHECKS = re.compile(r"says|never_says|rubrics?|(must_?right|easy_?wrong).*")
_NUMBERED = re.compile(r"(answer|image|video)[_.]?\d+")


def misnamed(fields: Mapping[str, Value]) -> Iterator[tuple[str, str, str]]:
    """Fields that would be kept as slices, with what the row means by each, and the remedy."""
    for name, value in fields.items():
        if name in KNOWN:
            continue
        meant = _resembled(name)
        if meant and not any(each in fields for each in _HARMLESS_BESIDE.get(meant, ())):
            remedy = f'Rename it to "{meant}" or, to keep it as a slice, to something less alike'
            yield name, meant, remedy
        elif _CHECKS.fullmatch(name):
            yield name, "must_right", 'List checks under "must_right" or "easy_wrong"'
        elif numbered := _NUMBERED.fullmatch(name):
            yield name, numbered[1], f'Give a list under "{numbered[1]}"'
        elif _OPTIONS.fullmatch(name) and "choices" not in fields and _lists_options(name, fields):
            yield name, "choices", 'List the options under "choices", or write a description'
        elif not any(each in fields for each in MEDIA) and _is_media(name, value):
            yield name, "image", 'Rename it to "image" or "video", or the model will not see it'
        elif callable(value):
            yield name, "must_right", 'List a scorer under "must_right" or "easy_wrong"'
        elif _holds_checks(value):
            yield name, "must_right", "Move the checks inside it to the row itself"


@functools.lru_cache(maxsize=1024)
def spelling(word: str) -> str:
    """Equal for names that differ only by a slip."""
    return unicodedata.normalize("NFKC", word).casefold().rstrip(".")


def is_content(text: str) -> bool:
    """Whether this is an image or video itself, as a data URI or as bare base64."""
    return is_data_uri(text[:1000].lstrip()) or bool(_BARE_BASE64.fullmatch(text[:1000]))


@functools.lru_cache(maxsize=1024)
def _resembled(name: str) -> str | None:
    bare = re.sub(r"[\W_]", "", name[:100])
    for known in KNOWN:
        target = known.replace("_", "")
        if bare == target or bare == target.replace("y", "ie") + "s":
            return known
        # One slip, or two in a long name. "question_id" and "answer_type" are slices.
        if len(target) > 4 and not re.fullmatch(rf"{known}_.+|.+_{known}", name):
            matcher = difflib.SequenceMatcher(None, bare, target)
            shared = sum(block.size for block in matcher.get_matching_blocks())
            if max(len(bare), len(target)) - shared <= (2 if len(target) > 8 else 1):
                return known
    return None


def _lists_options(name: str, fields: Mapping[str, Value]) -> bool:
    return len(name) > 1 or ("a" in fields and "b" in fields)


def _is_media(name: str, value: Value) -> bool:
    if isinstance(value, list | dict):
        inside = value.values() if isinstance(value, dict) else value
        return any(_is_media(name, each) for each in inside)
    if isinstance(value, str):
        end = value[-2000:].strip().rstrip("\"']")
        if _PDF_NAME.search(end):
            return bool(_HOLDS_A_FILE.fullmatch(name))
        return is_content(value) or bool(IMAGE_NAME.search(end) or VIDEO_NAME.search(end))
    return value is not None and not callable(value)  # Bytes, or a Pillow image.


def _holds_checks(value: Value) -> bool:
    if isinstance(value, list):
        return any(map(_holds_checks, value))
    return callable(value) or (isinstance(value, dict) and any(map(_CHECKS.fullmatch, value)))
