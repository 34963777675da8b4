"""A run's settings after the command line, the environment and the ini file are combined."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class JudgeSettings:
    mode: JudgeMode = "rule"
    endpoint: Endpoint | None = None
    """None when no LLM judge is configured. The URL "local" means a transformers model."""
    prompt: str | None = None
    """The user's own instructions to the LLM judge."""
    max_tokens: int | None = None
    model_options: Mapping[str, Any] = field(default_factory=dict, repr=False)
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
    frames: int = 8
    audio: bool = False
    no_media: bool = False
    max_tokens: int | None = None
    """None leaves it to the suite, and then to the backend."""
    temperature: float = 0.0
    system_prompt: str | None = None
    prompt: str | None = None
    """The user's own template, with `{question}` in it."""
    concurrency: int = 4
    requests_per_minute: float | None = None
    prices: tuple[float, float] | None = None
    revision: str | None = None
    resume: bool = False
    shard: tuple[int, int] | None = None
    out: Path | None = None

    @property
    def needs_media(self) -> bool:
        return not self.no_media and self.backend not in ("blind", "replay")
