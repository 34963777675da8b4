"""Which requests a run under `same` should ask again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import GateRules, SuiteRun
from pbench_fixtures.gate.drift.judging import CONFIRMATIONS
from pbench_fixtures.gate.drift.suite import DriftTest
from pbench_fixtures.gate.pairing import pair_suite

NOISE_SAMPLE = 256
"""How many of a suite's requests are asked twice where the noise is not known yet."""
SMALL_NOISE_SAMPLE = 16
"""How many otherwise, so that any run can be the old side of a comparison."""


def reasks_for_drift(
    suite: SuiteRun, baseline: SuiteRun | None, order: Iterable[str], rules: GateRules
) -> Iterator[tuple[Key, int]]:
    """Requests, each with how often it should have been asked after the first time.

    `baseline` is None unless the run is gated against it. `order` has the ids as they were run.
    """
    answered = {result.id for result in suite.results if result.is_answered and result.reply}
    known = baseline and any(old.noise for old in baseline.results)
    sample = [item_id for item_id in order if item_id in answered]
    for item_id in sample[: SMALL_NOISE_SAMPLE if known else NOISE_SAMPLE]:
        yield (suite.name, item_id), 1
    pairs = pair_suite(baseline, suite, by_reply=True).pairs if baseline else ()
    if baseline and pairs:
        for key in DriftTest(baseline, suite, pairs, rules).unconfirmed:
            yield key, CONFIRMATIONS
