"""One reply against rubrics, for best-of-n sampling and rewards."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from pbench_fixtures.config.endpoints import judge_settings
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import Coordinates, Units
from pbench_fixtures.core.results import Case, JudgeMode, gated_score
from pbench_fixtures.core.settings import JudgeSettings
from pbench_fixtures.core.tool_calls import calls_of, read_calls
from pbench_fixtures.engine.checks import Rubrics
from pbench_fixtures.scoring.judge import JudgeRouter, Judges
from pbench_fixtures.scoring.rubrics import parse_choices, parse_rubrics
from pbench_fixtures.scoring.screening import Screening, UntrustedJudgeError
from pbench_fixtures.store.journal import Journal

# A loop of rewards should not pay for the known cases at each call, nor trust a name for hours.
_TRUSTED_SECONDS = 600


@dataclass
class _Loaded:
    settings: JudgeSettings
    judges: Judges
    screened: float
    """When their screening began."""


_loaded: dict[JudgeMode, _Loaded] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Verification:
    score: float
    """0 on a Must-Right miss, and otherwise the mean of the Easy-Wrong checks."""
    must_right: list[bool]
    easy_wrong: list[bool]


def verify(
    reply: str,
    must_right: Rubrics = (),
    easy_wrong: Rubrics = (),
    *,
    question: str = "",
    choices: Sequence[str] = (),
    coordinates: Units = "pixels",
    image_size: tuple[int, int] | None = None,
    judge: JudgeMode = "rule",
    tool_calls: object = (),
) -> Verification:
    """Score a reply as a test would. A scorer or judge that fails raises `ItemError`."""
    options = parse_choices(choices) if choices else ()
    hard, soft = parse_rubrics(must_right, easy_wrong, options)
    if not hard + soft:
        raise ValueError("verify() has nothing to check. Give it must_right or easy_wrong.")
    if coordinates not in get_args(Units):
        raise ValueError(f"coordinates must be one of {', '.join(get_args(Units))}.")
    if judge not in get_args(JudgeMode):
        raise ValueError(f"judge must be one of {', '.join(get_args(JudgeMode))}.")
    calls = read_calls(tool_calls) or calls_of(reply)
    written = Coordinates(coordinates, image_size)
    with ExitStack() as stack:
        router = JudgeRouter()
        if judge != "rule" or any(rubric.kind == "statement" for rubric in hard + soft):
            journal = stack.enter_context(closing(Journal(Path(".pbench/cache"))))
            router = _judges(judge).router(journal)
        try:
            verdicts = router.judge(
                Case(question, options, reply, hard + soft, written, tool_calls=calls)
            )
        except UntrustedJudgeError as error:
            raise ItemError(str(error)) from None
    passed, split = [verdict.passed for verdict in verdicts], len(hard)
    score = gated_score(passed[:split], [verdict.credit for verdict in verdicts[split:]])
    return Verification(score, passed[:split], passed[split:])


def _judges(mode: JudgeMode) -> Judges:
    """Those of an earlier call, if the settings are the same."""
    settings, now = judge_settings(mode), time.monotonic()
    with _lock:
        if mode not in _loaded or _loaded[mode].settings != settings:
            _loaded[mode] = _Loaded(settings, Judges(settings), now)
        loaded = _loaded[mode]
        if loaded.judges.screening.has_failed or now - loaded.screened > _TRUSTED_SECONDS:
            loaded.judges.screening, loaded.screened = Screening(), now
        return loaded.judges
