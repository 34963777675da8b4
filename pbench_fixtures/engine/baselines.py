"""The baselines that a run is compared with."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item, Key
from pbench_fixtures.core.results import SuiteRun
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.scoring.llm import verdict_key
from pbench_fixtures.store.baselines import baseline_path, read_baseline
from pbench_fixtures.store.migrations import completed


def path_of(suite: str, settings: Settings) -> Path:
    return baseline_path(settings.baseline_folder, suite, sighted=not settings.no_media)


def stored_suites(settings: Settings) -> set[str]:
    """The names of the baseline's suites."""
    names = (
        file.stem.removesuffix(".no-media") for file in settings.baseline_folder.glob("*.jsonl")
    )
    return {name for name in names if path_of(name, settings).exists()}


def with_baselines_items(settings: Settings) -> Settings:
    """Settings under which a sample keeps the baseline's items, however its source has grown."""
    if settings.sampling.seed is not None and settings.rules.mode == "off":
        return settings  # The user wants another sample, and nothing is compared.

    def ids(suite: str) -> set[str]:
        path = path_of(suite, settings)
        return {result.id for result in read_baseline(path).results} if path.exists() else set()

    return replace(settings, sampling=replace(settings.sampling, kept=ids))


def read_baselines(
    suites: Iterable[str], items: Mapping[Key, Item], settings: Settings, *, recording: bool
) -> dict[str, SuiteRun]:
    found = {}
    for name in suites:
        try:
            if path_of(name, settings).exists():
                stored = read_baseline(path_of(name, settings))
                found[name] = completed(stored.named(name), items, verdict_key)
        except UsageError:
            if not recording:  # Recording is the remedy for a damaged file.
                raise
    return found


def kept_verdicts(baselines: Iterable[SuiteRun]) -> dict[str, bool]:
    results = (each for s in baselines for result in s.results for each in result.each_repeat)
    checks = (check for result in results for check in result.checks)
    return {check.verdict.key: check.verdict.passed for check in checks if check.verdict.key}
