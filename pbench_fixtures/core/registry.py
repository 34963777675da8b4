"""Every backend, suite and side product, by name. Each is imported only when it is used.

The core reaches them through this table and imports none of them.
"""

from __future__ import annotations

import pkgutil
from pathlib import Path
from typing import Any

BACKENDS = {
    "blind": "backends.blind:BlindProvider",
    "api": "backends.endpoint:EndpointProvider",
    "local": "backends.local:LocalProvider",
    "replay": "backends.replay:ReplayProvider",
}
"""Subclasses of `Provider`."""
OWN_BACKEND = "backends.own:OwnProvider"
"""The provider of any other name."""

_VIDEO_TASKS = (
    *("", "-object-tracking", "-point-tracking"),
    *("-action-localisation", "-sound-localisation", "-grounded-question"),
)
_DATA_SETS = sorted(Path(__file__).parent.parent.glob("suites/datasets/*.yaml"))
SUITES = {
    "synthetic-qa": "suites.synthetic.qa",
    "synthetic-captions": "suites.synthetic.captions",
    "synthetic-extraction": "suites.synthetic.extraction",
    "synthetic-pages": "suites.synthetic.pages",
    "synthetic-grounding": "suites.synthetic.grounding",
    "synthetic-detection": "suites.synthetic.detection",
    **{f"synthetic-video{task}": "suites.synthetic_video" for task in _VIDEO_TASKS},
    "probes": "suites.probes",
    "perceptionbench": "suites.perceptionbench",
    "perceptionrubrics": "suites.perceptionrubrics",
    **{f"perception-test{task}": "suites.perception_test" for task in _VIDEO_TASKS},
    **{file.stem: "suites.datasets" for file in _DATA_SETS},
}
"""Modules with `load(name, path, settings)`, which gives a `Suite`.

One may also have `official_figures(suite_run)` and `standing(suite_run)`, for the reports.
"""

REPLY_FILES = ("suites.perception_test.submitted:read_submission",)
"""Readers of the files that `replay` takes beside predictions. Each gives None for another kind."""

READER = "scoring.reader:load_reader"
"""Loads the model that reads replies under --pb-judge=reader."""

LOG_RULES = "offline.logs.results:under_log_rules"
"""Applies today's reading of other harnesses' logs to one that an earlier release kept."""


def load(name: str) -> Any:
    """The module or the object that an entry above names."""
    return pkgutil.resolve_name(f"{__name__.partition('.')[0]}.{name}")


def suite_hook(suite: str, name: str) -> Any:
    """A function of a built-in suite's module. None if there is no such suite or function."""
    return getattr(load(SUITES[suite]), name, None) if suite in SUITES else None
