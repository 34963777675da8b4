"""What the user gave to `Settings`: defaults, and the combinations that make no sense."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar, get_args

from pbench_fixtures.config.endpoints import judge_from, model_endpoint
from pbench_fixtures.config.rules import gate_rules
from pbench_fixtures.config.values import OptionValues, json_or_text
from pbench_fixtures.core.errors import OverwriteError, UsageError
from pbench_fixtures.core.imports import IMPORT_NAME
from pbench_fixtures.core.perturbations import Perturbation
from pbench_fixtures.core.requests import Units
from pbench_fixtures.core.results import GateRules, JudgeMode
from pbench_fixtures.core.settings import Sampling, Settings
from pbench_fixtures.suites import BUILTIN

DEFAULT_SUITES = ("synthetic-qa", "synthetic-captions")
_BACKENDS = ("blind", "api", "local", "replay")
_LOCAL_MODEL = "HuggingFaceTB/SmolVLM2-2.2B-Instruct"
_PUBLISHED_MAX_TOKENS = 65_536

T = TypeVar("T")


def configure(
    options: OptionValues,
    root: Path,
    ini: OptionValues | None = None,
    *,
    workers: int = 0,
    runxfail: bool = False,
) -> Settings:
    """`ini` has the ini file's values, also where `options` has others in their place."""
    backend = options.text("backend") or "blind"
    if backend not in _BACKENDS and ":" not in backend:
        raise UsageError(
            f'Unknown backend "{backend}". Use {", ".join(_BACKENDS)} or package.module:factory.'
        )
    if (backend == "replay") != ("predictions" in options):
        raise UsageError("--backend=replay and --pb-predictions=FILE go together. Give both.")
    model = _model(options, backend)
    published = options.choice("protocol", ("quick", "published")) == "published"
    judge = options.choice("judge", get_args(JudgeMode))
    if published and "judge" not in options:
        judge = "llm"
    baseline = options.text("baseline") or slug(model)
    base = options.resolve("baseline", ".") if "baseline" in options else root
    rules = GateRules(stop_early=options.switch("stop_early"), every_miss_fails=runxfail)
    settings = Settings(
        root=root,
        cache=options.path("cache") or root / ".pbench" / "cache",
        baseline=baseline,
        baseline_folder=baseline_folder(baseline, root, base),
        backend=backend,
        model=model,
        model_options={k: json_or_text(v) for k, v in options.pairs("model_option", "=").items()},
        endpoint=model_endpoint(options, model) if backend == "api" else None,
        predictions=options.path("predictions"),
        suites=tuple(dict.fromkeys(_suites(options))) or DEFAULT_SUITES,
        sampling=Sampling(_per_category(options, published), options.whole("seed", 0)),
        judge=judge_from(options, judge),
        rules=gate_rules(options, gate_rules(ini, rules) if ini else rules),
        repeats=options.whole("repeats", 1, 100) or 1,
        perturbations=options.each("perturb", Perturbation.parse),
        max_image_side=_or(options.whole("max_image_side", 0), 0 if published else None),
        coordinates=_coordinates(options, backend),
        jpeg_quality=_or(options.whole("jpeg_quality", 1, 100), 90),
        frames=_or(options.whole("frames", 1, 1024), 8),
        audio=options.switch("audio"),
        no_media=options.switch("no_media"),
        max_tokens=_or(
            options.whole("max_tokens", 1), _PUBLISHED_MAX_TOKENS if published else None
        ),
        temperature=_or(options.number("temperature", 0), 0.0),
        system_prompt=options.text("system_prompt"),
        prompt=options.file_text("prompt"),
        concurrency=_or(options.whole("concurrency", 1, 1000), max(4, workers)),
        requests_per_minute=options.number("rpm", 0.001),
        prices=_prices(options),
        revision=options.text("revision"),
        resume=options.switch("resume"),
        shard=_shard(options),
        out=options.path("out"),
    )
    if settings.prompt is not None and "{question}" not in settings.prompt:
        raise options.invalid("prompt", "a prompt: it has no {question} in it")
    if settings.shard and settings.rules.stop_early:
        raise UsageError("--pb-stop-early needs the whole sample, so it cannot go with --pb-shard.")
    _refuse_overwriting(settings)
    return settings


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-.") or "model"


def baseline_folder(baseline: str, root: Path, base: Path) -> Path:
    """A name lives in the project's baselines/. Anything that looks like a path is a folder."""
    if Path(baseline).name != baseline or baseline == "..":
        return base / Path(baseline).expanduser()
    return root / "baselines" / baseline


def _refuse_overwriting(settings: Settings) -> None:
    if settings.out is None:
        return
    written = {(settings.out / name).resolve() for name in ("results.jsonl", "baseline")}
    inputs = (settings.predictions, settings.baseline_folder, *map(Path, settings.suites))
    for path in filter(None, inputs):
        if path.resolve() in written:
            raise OverwriteError(
                f"--pb-out={settings.out} would overwrite {path}, which this run reads. "
                "Name another folder for --pb-out."
            )


def _or(value: T | None, default: T) -> T:
    return default if value is None else value


def _model(options: OptionValues, backend: str) -> str:
    model = options.text("model")
    if backend == "blind":
        # Or a forgotten --backend would be gated, and recorded, under the model's name.
        if model and options.place("model") in ("--pb-model", "model"):
            raise UsageError(
                f'--pb-model names "{model}", but the blind backend asks no model. '
                "Add --backend=api or --backend=local."
            )
        return "blind"
    if backend == "api":
        # As for any option, the environment beats the ini file.
        is_in_ini = model and options.place("model").startswith("pb_model in ")
        variable = os.environ.get("PB_API_MODEL")
        if variable and (is_in_ini or not model):
            return variable
        return model or "gpt-4o-mini"
    return model or (_LOCAL_MODEL if backend == "local" else backend)


def _suites(options: OptionValues) -> Iterator[str]:
    for spec in options.texts("suite"):
        name, _, location = spec.partition(":")
        if name in BUILTIN:
            yield f"{name}:{_short(options.resolve('suite', location))}" if location else name
        elif IMPORT_NAME.fullmatch(spec) and not options.resolve("suite", spec).exists():
            yield spec
        else:
            yield _short(options.resolve("suite", spec))


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _per_category(options: OptionValues, published: bool) -> int | Literal["all"] | None:
    text = options.text("per_category")
    if text == "all" or (text is None and published):
        return "all"
    if text is not None and not (text.isdecimal() and int(text) > 0):
        raise options.invalid("per_category", 'a number of items, or "all"')
    return int(text) if text else None


def _coordinates(options: OptionValues, backend: str) -> Units | None:
    units: Units = options.choice("coordinates", get_args(Units))
    # The blind backend's guesses are in pixels, whatever the project's model writes.
    return units if "coordinates" in options and backend != "blind" else None


def _prices(options: OptionValues) -> tuple[float, float] | None:
    if (text := options.text("prices")) is None:
        return None
    if not (match := re.fullmatch(r"(\d*\.?\d+), *(\d*\.?\d+)", text)):
        raise options.invalid("prices", "two prices per million tokens, such as 0.15,0.60")
    return float(match[1]), float(match[2])


def _shard(options: OptionValues) -> tuple[int, int] | None:
    if (text := options.text("shard")) is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise options.invalid("shard", "a shard from 1/N to N/N, such as 2/3")
    return int(match[1]), int(match[2])
