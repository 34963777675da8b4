"""Category names that differ only by a slip, folded as they are in a suite."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pbench_fixtures.core.results import Result
from pbench_fixtures.suites.user.loading import usual_spellings


def folded(results: Sequence[Result], like: Sequence[Result] = ()) -> tuple[Result, ...]:
    """Each category under its usual spelling, which is that in `like` where it has one."""
    uses = Counter(each.category for each in results)
    uses.update({each.category: len(results) + 1 for each in like})
    usual = usual_spellings(uses)
    return tuple(replace(each, category=usual[each.category]) for each in results)
