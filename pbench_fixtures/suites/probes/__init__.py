"""probes: short requests with no references, under the conditions in which servers break.

The requests and their pictures are files, which `generate.py` wrote. Drawn at each run, their
bytes would depend on the versions of Pillow, zlib and FreeType.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.suites.user.loading import load_file

FILE = Path(__file__).with_name("probes.jsonl")
MAX_TOKENS = 8

CONDITIONS: Mapping[str, tuple[str, str]] = {
    "text-only": (
        "requests without a picture",
        "Check the weights, their quantisation, the tokenizer and the chat template.",
    ),
    "ordinary": (
        "ordinary pictures",
        "Check the vision tower, and how the server resizes and normalises a picture.",
    ),
    "colours": (
        "questions about colours",
        "Check the order of the channels, and the mean and deviation used in normalising.",
    ),
    "tiny": (
        "tiny pictures",
        "Check the smallest size allowed, enlarging, and how position embeddings are resized.",
    ),
    "large": (
        "large pictures",
        "Check the limits on pixels and tiles, and how the server shrinks a picture.",
    ),
    "wide": (
        "wide pictures",
        "Check whether the server stretches, crops, pads or tiles a picture that is not square.",
    ),
    "tall": (
        "tall pictures",
        "Check whether the server stretches, crops, pads or tiles a picture that is not square.",
    ),
    "fine-print": (
        "pictures of fine print",
        "Check the resolution that reaches the model, and the resampling filter.",
    ),
    "fine-patterns": (
        "pictures of fine patterns",
        "Check the resampling filter, its antialiasing, and whether pictures are encoded again.",
    ),
    "edges": (
        "pictures with content at their edges",
        "Check whether the server crops a picture, as to a multiple of the patch size.",
    ),
    "exif-orientation": (
        "pictures with an EXIF orientation",
        "Check whether the server turns and mirrors a JPEG as its EXIF tag says.",
    ),
    "transparency": ("transparent pictures", "Check how the server flattens an alpha channel."),
    "greyscale": ("greyscale pictures", "Check how the server turns one channel into three."),
    "palette": ("palette pictures", "Check that the server applies a palette before it resizes."),
    "cmyk": ("CMYK pictures", "Check how the server converts CMYK, which a JPEG stores inverted."),
    "encodings": (
        "pictures in other encodings",
        "Check the decoder: progressive JPEG, chroma subsampling, 16 bits and colour profiles.",
    ),
    "several-pictures": (
        "requests with several pictures",
        "Check that every picture reaches the model, separately and in order.",
    ),
    "interleaved": (
        "requests with text before or between pictures",
        "Check that the chat template keeps each picture in its place in the text.",
    ),
    "several-turns": (
        "conversations of several turns",
        "Check that earlier turns keep their text and their pictures.",
    ),
    "system-prompt": (
        "requests with a system prompt",
        "Check what the chat template does with the system turn.",
    ),
    "long-text": (
        "requests with a long text",
        "Check truncation, chunked prefill and the precision of the KV cache.",
    ),
    "repeated-text": (
        "requests that differ only in their picture",
        "Check that the keys of the prefix and image caches cover the whole picture.",
    ),
    "concurrent": (
        "requests that could be confused with one another",
        "Check that the requests of a batch cannot see each other. Try --pb-concurrency=1.",
    ),
}
"""For each category, what its requests are and where to look if they changed."""


def load(name: str, path: Path | None, settings: Settings) -> Suite:
    if path is not None:
        raise UsageError(
            f'--pb-suite={name}:{path}: "{name}" comes with pbench and takes no path. '
            f"Use --pb-suite={name}, or --pb-suite={path} for requests of your own."
        )
    suite = load_file(FILE, settings)
    # Probes that share a picture test different conditions, so each is an observation.
    items = tuple(replace(item, group=item.id, full_size=True) for item in suite.items)
    # The loader's notes are advice to the author of a file.
    return replace(suite, items=items, builtin=True, max_tokens=MAX_TOKENS, notes=())
