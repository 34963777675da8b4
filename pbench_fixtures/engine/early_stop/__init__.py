"""--pb-stop-early: what may end a run before its last item. Each watches results as they come."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from pbench_fixtures.core.items import Item, Key
from pbench_fixtures.core.results import GateRules, Proof, SuiteRun
from pbench_fixtures.engine.early_stop.certified import CertifiedWatch, can_certify_early
from pbench_fixtures.engine.early_stop.changed import ChangedWatch
from pbench_fixtures.engine.early_stop.regressed import RegressedWatch
from pbench_fixtures.engine.scoreboard import Scoreboard
from pbench_fixtures.engine.selection import Selection


class Watch(Protocol):
    def add(self, key: Key) -> tuple[Proof, ...]:
        """The test of this key is settled. Returns what ends the run, if anything does."""


def watches(
    items: Mapping[Key, Item],
    selection: Selection,
    baselines: Mapping[str, SuiteRun],
    scoreboard: Scoreboard,
    rules: GateRules,
) -> Sequence[Watch]:
    """`items` are all that the run plans. The first watch with a proof decides."""
    found: list[Watch] = [
        RegressedWatch([items[key] for key in selection.items], scoreboard, rules)
    ]
    if rules.mode == "same":
        found.append(ChangedWatch(baselines, scoreboard, rules))
    if rules.mode == "certify" and can_certify_early(items, selection, baselines, rules):
        found.append(CertifiedWatch(list(items.values()), selection, baselines, scoreboard, rules))
    return found
