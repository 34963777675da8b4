"""What the user gave to `Settings`: defaults, and the combinations that make no sense."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from pbench_fixtures.backends.provider import Provider, provider_class
from pbench_fixtures.config.endpoints import judge_from, model_endpoint
from pbench_fixtures.config.rules import gate_rules
from pbench_fixtures.config.values import OptionValue, OptionValues, filled, model_options
from pbench_fixtures.core import registry
from pbench_fixtures.core.errors import OverwriteError, UsageError
from pbench_fixtures.core.imports import IMPORT_NAME
from pbench_fixtures.core.perturbations import Perturbation
from pbench_fixtures.core.requests import Units
from pbench_fixtures.core.results import GateRules, JudgeMode
from pbench_fixtures.core.settings import Sampling, Settings

_DEFAULT_SUITES = ("synthetic-qa", "synthetic-captions")
_PUBLISHED = {"per_category": "all", "max_image_side": "0", "max_tokens": "65536", "judge": "llm"}
"""The defaults under --pb-protocol=published."""


def configure(
    options: OptionValues,
    root: Path,
    ini: OptionValues | None = None,
    *,
    workers: int = 0,
    runxfail: bool = False,
) -> Settings:
    """`ini` has the ini file's values, also where `options` has others in their place."""
    options = _with_protocol(options)
    backend = _backend(options)
    provider = provider_class(backend)
    model = _model(options.get("model"), provider) or backend
    baseline = options.get("baseline") or OptionValue((slug(model),), "", root)
    rules = gate_rules(ini or {}, GateRules(every_miss_fails=runxfail))
    defaults = Settings(
        root=root,
        cache=root / ".pbench" / "cache",
        baseline=baseline.text(),
        baseline_folder=baseline_folder(baseline.text(), root, baseline.base),
        backend=backend,
        model=model,
        model_options=model_options(options.get("model_option")),
        endpoint=model_endpoint(options, model) if provider.runs_on == "server" else None,
        suites=tuple(dict.fromkeys(_suites(options.get("suite")))),
        sampling=filled(Sampling(_per_category(options.get("per_category"))), options),
        judge=judge_from(options, _judge_mode(options.get("judge"))),
        rules=gate_rules(options, rules),
        perturbations=options["perturb"].each(Perturbation.parse) if "perturb" in options else (),
        coordinates=_coordinates(options.get("coordinates"), provider),
        concurrency=max(Settings.concurrency, workers),
        prices=_prices(options.get("prices")),
        shard=_shard(options.get("shard")),
    )
    settings = filled(defaults, options)
    if settings.prompt is not None and "{question}" not in settings.prompt:
        raise options["prompt"].invalid("a prompt: it has no {question} in it")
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


def _with_protocol(options: OptionValues) -> OptionValues:
    protocol = options.get("protocol")
    if protocol is None or protocol.choice(("quick", "published")) == "quick":
        return options
    published = {name: replace(protocol, texts=(text,)) for name, text in _PUBLISHED.items()}
    return {**published, **options}


def _backend(options: OptionValues) -> str:
    backend = options["backend"].text() if "backend" in options else Settings.backend
    if backend not in registry.BACKENDS and ":" not in backend:
        known = ", ".join(registry.BACKENDS)
        raise UsageError(f'Unknown backend "{backend}". Use {known} or package.module:factory.')
    if provider_class(backend).reads_predictions != ("predictions" in options):
        raise UsageError("--backend=replay and --pb-predictions=FILE go together. Give both.")
    return backend


def _model(given: OptionValue | None, provider: type[Provider]) -> str | None:
    """None if the model is named after its backend."""
    if provider.is_guess:
        # Or a forgotten --backend would be gated, and recorded, under the model's name.
        if given and given.place in ("--pb-model", "model"):
            raise UsageError(
                f'--pb-model names "{given.text()}", but the blind backend asks no model. '
                "Add --backend=api or --backend=local."
            )
        return None
    variable = os.environ.get("PB_API_MODEL") if provider.runs_on == "server" else None
    # As for any option, the environment beats the ini file.
    if variable and (given is None or given.place.startswith("pb_model in ")):
        return variable
    return given.text() if given else provider.default_model


def _suites(given: OptionValue | None) -> Iterator[str]:
    if given is None:
        yield from _DEFAULT_SUITES
        return
    for spec in given.texts:
        name, _, location = spec.partition(":")
        if name in registry.SUITES:
            yield f"{name}:{_short(given.resolve(location))}" if location else name
        elif IMPORT_NAME.fullmatch(spec) and not given.resolve(spec).exists():
            yield spec
        else:
            yield _short(given.resolve(spec))


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _per_category(given: OptionValue | None) -> int | Literal["all"] | None:
    if given is None:
        return None
    if given.text() == "all":
        return "all"
    if not (given.text().isdecimal() and int(given.text()) > 0):
        raise given.invalid('a number of items, or "all"')
    return int(given.text())


def _judge_mode(given: OptionValue | None) -> JudgeMode:
    mode: JudgeMode = given.choice(get_args(JudgeMode)) if given else "rule"
    return mode


def _coordinates(given: OptionValue | None, provider: type[Provider]) -> Units | None:
    units: Units | None = given.choice(get_args(Units)) if given else None
    # Guesses are in pixels, whatever the project's model writes.
    return None if provider.is_guess else units


def _prices(given: OptionValue | None) -> tuple[float, float] | None:
    if given is None:
        return None
    match = re.fullmatch(r"(\d*\.?\d+), *(\d*\.?\d+)", given.text())
    if not match:
        raise given.invalid("two prices per million tokens, such as 0.15,0.60")
    return float(match[1]), float(match[2])


def _shard(given: OptionValue | None) -> tuple[int, int] | None:
    if given is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", given.text())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise given.invalid("a shard from 1/N to N/N, such as 2/3")
    return int(match[1]), int(match[2])
