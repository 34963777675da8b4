"""A run's settings after the command line, the environment and the ini file are combined."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pbench_fixtures.core.perturbations import Perturbation
from pbench_fixtures.core.requests import Units
from pbench_fixtures.core.results import Example, GateRules, JudgeMode

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. Fields that may hold secrets stay out of its repr."""

    model: str
    url: str = field(default=OPENAI_URL, repr=False)
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    extra_body: Mapping[str, Any] = field(default_factory=dict, repr=False)
    timeout: float | None = None
    """Seconds. None allows more for longer replies."""
    retries: int = 4
    variables: str = "PB_API"
    """The prefix of the environment variables that set it, for error messages."""
    api: Literal["chat", "responses"] = "chat"


@dataclass(frozen=True)
class Role:
    """What a model is for. A backend's errors take their remedies from it."""

    model_flag: str
    option_flag: str
    body_flag: str
    cap_flag: str
    fewer_calls: str
    smaller_request: str


UNDER_TEST = Role(
    model_flag="--pb-model",
    option_flag="--pb-model-option",
    body_flag="--pb-extra-body",
    cap_flag="--pb-max-tokens",
    fewer_calls="Lower --pb-concurrency, or set --pb-rpm.",
    smaller_request="Send less: lower --pb-max-image-side or --pb-frames.",
)
JUDGE = Role(
    model_flag="PB_JUDGE_MODEL",
    option_flag="--pb-judge-model-option",
    body_flag="--pb-judge-extra-body",
    cap_flag="--pb-judge-max-tokens",
    fewer_calls="Lower --pb-concurrency, or raise --pb-retries.",
    smaller_request="Use a judge that takes longer texts.",
)


@dataclass(frozen=True)
class ModelSpec:
    """A model as the user named it: the one under test, a judge, or an author of rubrics."""

    backend: str
    name: str
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    endpoint: Endpoint | None = None
    function: Any = field(default=None, repr=False)
    predictions: Path | None = None
    predictions_column: Mapping[str, str] = field(default_factory=dict)
    root: Path = Path()
    """Where a user's own backend is imported from."""
    role: Role = UNDER_TEST


@dataclass(frozen=True)
class Sampling:
    per_category: int | Literal["all"] | None = None
    """None leaves it to the suite."""
    seed: int | None = None
    kept: Callable[[str], Collection[str]] | None = None
    """Gives the ids that a suite's sample takes before any other, by the suite's name."""


@dataclass(frozen=True)
class MediaSettings:
    max_side: int = 1024
    """0 keeps the size."""
    jpeg_quality: int = 90
    frames: int = 8
    audio: bool = False
    pdf_dpi: int = 150
    pdf_max_side: int | None = None
    """Takes the place of `max_side` for the pages of a PDF."""

    def for_pdf(self) -> MediaSettings:
        return self if self.pdf_max_side is None else replace(self, max_side=self.pdf_max_side)


@dataclass(frozen=True)
class JudgeSettings:
    mode: JudgeMode = "rule"
    model: ModelSpec | None = None
    """None when no LLM judge is configured."""
    prompt: str | None = None
    """The user's own instructions to the LLM judge."""
    max_tokens: int | None = None
    corrections: tuple[Example, ...] = field(default=(), repr=False)
    """People's verdicts, from --pb-verdicts."""


@dataclass(frozen=True)
class Settings:
    root: Path
    cache: Path
    """Holds the journal, prepared media, indexes and downloads."""
    baseline_folder: Path
    baseline: str = "blind"
    backend: str = "blind"
    model: str = "blind"
    model_options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    endpoint: Endpoint | None = None
    function: Any = field(default=None, repr=False)
    """The model that `evaluate` was given."""
    predictions: Path | None = None
    predictions_column: Mapping[str, str] = field(default_factory=dict)
    """The columns of that file which the user named, by "id" and "reply"."""
    suites: tuple[str, ...] = ()
    sampling: Sampling = Sampling()
    judge: JudgeSettings = JudgeSettings()
    rules: GateRules = field(default_factory=GateRules)
    repeats: int = 1
    perturbations: tuple[Perturbation, ...] = ()
    max_image_side: int | None = None
    """None leaves it to the suite, and then to the default."""
    coordinates: Units | None = None
    """None means pixels, unless a replayed reply says otherwise."""
    jpeg_quality: int = 90
    pdf_dpi: int | None = None
    frames: int = 8
    audio: bool = False
    no_media: bool = False
    image_detail: str | None = None
    fetch_urls: bool = False
    max_tokens: int | None = None
    """None leaves it to the suite, and then to the backend."""
    temperature: float | None = None
    """None leaves it to a conversation, and then makes it 0."""
    system_prompt: str | None = None
    prompt: str | None = None
    """The user's own template, with `{question}` in it."""
    concurrency: int = 4
    rpm: float | None = None
    """Requests per minute."""
    prices: tuple[float, float] | None = None
    revision: str | None = None
    resume: bool = False
    shard: tuple[int, int] | None = None
    out: Path | None = None

    @property
    def model_spec(self) -> ModelSpec:
        return ModelSpec(
            backend=self.backend,
            name=self.model,
            options=self.model_options,
            endpoint=self.endpoint,
            function=self.function,
            predictions=self.predictions,
            predictions_column=self.predictions_column,
            root=self.root,
        )
