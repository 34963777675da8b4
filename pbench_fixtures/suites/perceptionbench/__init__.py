"""PerceptionBench (Moonshot AI, arXiv 2607.24957): 3,000 short-answer questions."""

from functools import partial
from pathlib import Path

from pbench_fixtures.core.items import Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.suites.perceptionbench.hub import read_hub
from pbench_fixtures.suites.perceptionbench.schema import LEADERBOARD, PERCEPTIONBENCH
from pbench_fixtures.suites.published import leaderboard
from pbench_fixtures.suites.published.benchmark import shortfalls
from pbench_fixtures.suites.published.loading import read_local
from pbench_fixtures.suites.sampling import per_category, sample

__all__ = ["load", "standing"]

standing = partial(leaderboard.standing, board=LEADERBOARD)

LICENCE = "PerceptionBench is by Moonshot AI, under CC BY-NC 4.0: for non-commercial use only."

# The tutorial protocol gives up after this many rows, with whatever it has by then.
QUICK_SCAN = 1200


def load(name: str, path: Path | None, settings: Settings) -> Suite:
    wanted = per_category(settings.sampling)
    # File order lets a read stop early. In a seeded order, the last row may come first.
    seeded = settings.sampling.seed is not None
    limit = None if seeded else wanted
    if path:
        reading = read_local(PERCEPTIONBENCH, path, limit, settings.cache)
    else:
        reading = read_hub(limit, settings.cache)
    items = sample(name, reading.items, settings.sampling) if seeded else reading.items

    notes = [LICENCE, *reading.notes]
    if limit and reading.scanned > QUICK_SCAN:
        notes.append(
            f"The first {QUICK_SCAN:,} rows did not fill every category, "
            "so the scan went on through the file."
        )
    notes += shortfalls(PERCEPTIONBENCH, items, wanted, None if limit else reading.scanned)
    return Suite(name, items, media_last=True, notes=tuple(notes))
