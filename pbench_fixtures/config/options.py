"""Every option, once.

A row gives a flag (--pb-seed), a variable (PB_SEED), an ini key (pb_seed), a keyword of `evaluate`
(seed) and a line of the manual. With a `read`, it also fills the field of its name in `Settings`,
`GateRules` or `Endpoint`. The others depend on each other, and `configure` reads them.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import methodcaller
from typing import Any, Literal, TypeAlias

Reader: TypeAlias = Callable[[Any], object]
"""Turns the `OptionValue` that the user gave into the setting."""


class Option:
    def __init__(
        self,
        name: str,
        metavar: str,
        meaning: str,
        *,
        default: str = "",
        read: Reader | None = None,
        form: Literal["value", "list", "switch"] = "value",
        see: str = "",
    ) -> None:
        """`default` is in words, and `see` is a page of the manual."""
        self.name, self.metavar, self.meaning, self.default = name, metavar, meaning, default
        self.read, self.form, self.see = read, form, see
        self.key = f"pb_{name}"
        self.flag = "--" + self.key.replace("_", "-")
        self.variable = self.key.upper()

    @property
    def help(self) -> str:
        default = f" (default: {self.default})" if self.default else ""
        return (self.meaning + default).replace("`", "")


def _whole(*bounds: int) -> Reader:
    return methodcaller("whole", *bounds)


def _number(*bounds: float) -> Reader:
    return methodcaller("number", *bounds)


def _switch(name: str, meaning: str, see: str = "") -> Option:
    return Option(name, "", meaning, read=methodcaller("switch"), form="switch", see=see)


_TEXT, _PATH = methodcaller("text"), methodcaller("path")

_THE_MODEL = (
    Option(
        "backend",
        "NAME",
        "`blind`, `api`, `local`, `replay` or `package.module:factory`",
        default="`blind`",
        see="backends.md",
    ),
    Option(
        "model",
        "NAME",
        "The model's name, Hub id or folder",
        default="api: `PB_API_MODEL` or `gpt-4o-mini`. local: "
        "`HuggingFaceTB/SmolVLM2-2.2B-Instruct`",
    ),
    Option(
        "model_option",
        "KEY=VALUE",
        "An option of `local`, `blind` or your own backend. A value that is JSON is read as JSON",
        form="list",
    ),
    Option("predictions", "FILE", "The replies for `replay`", read=_PATH),
    Option(
        "predictions_column",
        "ROLE=NAME",
        "The column of that file with the `id` or the `reply`, as in `reply=text`",
        default="found by its name",
        read=methodcaller("roles", ("id", "reply")),
        form="list",
        see="backends.md#which-columns-are-read",
    ),
    Option(
        "max_tokens",
        "N",
        "The cap on a reply",
        default="api 512, local 128, or what the suite needs",
        read=_whole(1),
    ),
    Option("temperature", "T", "The sampling temperature", default="0", read=_number(0)),
    Option(
        "system_prompt", "TEXT", "A system prompt. It replaces a conversation's own", read=_TEXT
    ),
    Option(
        "prompt",
        "FILE",
        "Replaces pbench's wording. `{question}` stands for the question with its options",
        read=methodcaller("file_text"),
    ),
    Option(
        "api",
        "API",
        "How `api` calls the model: `chat` for Chat Completions, or `responses`",
        default="`chat`",
        see="backends.md#the-responses-api",
    ),
    Option("extra_body", "JSON", 'More fields for each request, such as `{"seed": 1}`'),
    Option("header", "NAME:VALUE", "A header for each request, kept secret", form="list"),
)
_WHAT_IS_ASKED = (
    Option(
        "suite",
        "SUITE",
        "A built-in suite's `NAME` or `NAME:PATH`, a file, or `package.module:factory`",
        default="`synthetic-qa`, `synthetic-captions`",
        form="list",
        see="suites.md",
    ),
    Option(
        "per_category",
        "N",
        "The first N of each category in a stable order, or `all`. A larger sample holds a smaller",
        default="12; `all` for your own suite",
    ),
    Option("seed", "N", "Another order, and so another sample", read=_whole(0)),
    Option(
        "repeats",
        "N",
        "Ask each item N times, and take the mean",
        default="1",
        read=_whole(1, 100),
        see="beyond-averages.md#repeats",
    ),
    Option(
        "perturb",
        "NAME[:LEVEL]",
        "Also ask each item under `blur`, `darken` or another perturbation",
        form="list",
        see="beyond-averages.md#perturbations",
    ),
    Option(
        "protocol",
        "NAME",
        "`published` changes four defaults: all items, full images, 65,536 tokens, the LLM judge",
        default="`quick`",
    ),
    Option(
        "max_image_side",
        "PIXELS",
        "Larger images are shrunk. 0 keeps the size",
        default="1024; a conversation's keep their size",
        read=_whole(0),
    ),
    Option(
        "coordinates",
        "UNITS",
        "How the model writes a place: `pixels`, `0-1`, `0-100`, `0-1000`, `0-1000-yx`, `qwen2.5`",
        default="`pixels`",
        see="metrics.md#units",
    ),
    Option(
        "jpeg_quality", "N", "For images that are encoded again", default="90", read=_whole(1, 100)
    ),
    Option(
        "pdf_dpi",
        "N",
        "The resolution at which a PDF's pages are drawn",
        default="150, up to 2,048 pixels a side",
        read=_whole(1, 1200),
        see="suites.md#pdfs",
    ),
    Option(
        "image_detail",
        "LEVEL",
        "The `detail` of the pictures that pbench puts into a request: `low`, `high`, `auto` or "
        "`original`",
        read=methodcaller("choice", ("low", "high", "auto", "original")),
    ),
    _switch(
        "fetch_urls",
        "Download the pictures that conversations give by URL, for a backend that needs the bytes",
        see="conversations.md#pictures",
    ),
    Option("frames", "N", "From each video", default="8", read=_whole(1, 1024), see="video.md"),
    _switch("audio", "Also send each video's sound", see="video.md"),
    _switch("no_media", "Ask without images or video. Such a run has baseline files of its own"),
)
_THE_VERDICT = (
    Option(
        "judge",
        "NAME",
        "Who judges short answers: `rule`, `reader`, `llm` or `hybrid`",
        default="`rule`",
        see="judges.md",
    ),
    Option("judge_prompt", "FILE", "Your own instructions to the LLM judge"),
    Option(
        "judge_max_tokens",
        "N",
        "The cap on the LLM judge's response",
        default="4096, and 8192 if that cuts it off",
    ),
    Option("judge_header", "NAME:VALUE", "A header for each request to the judge", form="list"),
    Option("judge_extra_body", "JSON", "More fields for each request to the LLM judge"),
    Option("judge_model_option", "KEY=VALUE", "An option of a local LLM judge", form="list"),
    Option("verdicts", "FILE", "Your own verdicts on replies, which win over any judge's"),
    Option(
        "baseline",
        "NAME",
        "What to compare with or record: `baselines/NAME`, or a folder if it has a slash in it",
        default="the model's name as a slug",
    ),
    Option(
        "gate",
        "MODE",
        "`regression`, `certify`, `items`, `same` or `off`",
        default="`regression`",
        see="gate.md#modes",
    ),
    Option(
        "gate_by",
        "FIELD",
        "Also gate each slice of this field",
        read=lambda value: value.texts,
        form="list",
        see="beyond-averages.md#slices",
    ),
    Option(
        "require",
        "RULE",
        "A floor or a budget, such as `score>=60` or `output_tokens<=1.5x`",
        read=lambda value: value.texts,
        form="list",
        see="beyond-averages.md#floors-and-budgets",
    ),
    Option("alpha", "P", "The run's false-alarm rate", default="0.05", read=_number(0.0001, 0.5)),
    Option("tolerance", "POINTS", "The drop to accept", default="0", read=_number(0, 100)),
    Option(
        "max_drift",
        "NATS",
        "The drift to accept under `same`",
        default="0.0125",
        read=_number(0.00001, 10),
        see="drift.md",
    ),
    Option(
        "max_error_rate",
        "SHARE",
        "The share of the run's items that may end in an error",
        default="0",
        read=_number(0, 1),
    ),
    _switch(
        "stop_early",
        "Stop as soon as a regression or a change is proven, or every row is certified. No effect "
        "when recording",
    ),
)
_RUNNING = (
    Option(
        "concurrency",
        "N",
        "Requests in flight for the whole run, whatever `-n` is. The judge may have as many again",
        default="4, or the number of workers if larger",
        read=_whole(1, 1000),
    ),
    Option(
        "rpm",
        "N",
        "A cap on the model's requests per minute for the whole run, retries included",
        read=_number(0.001),
    ),
    Option(
        "timeout",
        "SECONDS",
        "For the whole of one attempt",
        default="300, plus 1 for each 10 tokens of the cap",
        read=_number(0.001),
    ),
    Option("retries", "N", "Further attempts after a request fails", default="4", read=_whole(0)),
    Option("prices", "IN,OUT", "Per million input and output tokens, to report the cost"),
    Option(
        "revision",
        "LABEL",
        "Names the checkpoint, so that its replies can be reused",
        read=_TEXT,
        see="backends.md#reusing-replies",
    ),
    _switch("resume", "Reuse the replies of the last attempt", see="backends.md#reusing-replies"),
    Option(
        "shard", "I/N", "One part of the sample, for `pbench merge`", see="../guide/ci.md#shards"
    ),
    Option(
        "out",
        "FOLDER",
        "Where the run's artifacts go",
        default="a new folder in `.pbench/runs/`",
        read=_PATH,
        see="formats.md#a-runs-folder",
    ),
    Option(
        "cache",
        "FOLDER",
        "The journal, prepared media and downloads. Deleting it loses nothing but time and calls",
        default="`.pbench/cache`",
        read=_PATH,
    ),
)

SECTIONS = {
    "The model": _THE_MODEL,
    "What is asked": _WHAT_IS_ASKED,
    "The verdict": _THE_VERDICT,
    "Running": _RUNNING,
}
OPTIONS = tuple(option for section in SECTIONS.values() for option in section)
BY_NAME = {option.name: option for option in OPTIONS}
JUDGE_OPTIONS = tuple(option for option in OPTIONS if option.name.startswith("judge_"))
