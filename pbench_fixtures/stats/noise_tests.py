"""Whether distances are larger than those that an endpoint's own noise gave."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pbench_fixtures.stats.tails import binomial


def sign_test(distances: Sequence[float], noise: Sequence[float]) -> float:
    """The chance that so many exceed their partners, if either is as likely to be the larger."""
    differences = np.subtract(distances, noise)
    return binomial(int((differences > 0).sum()), int((differences != 0).sum()), 0.5)


def chance_of_mean(mean: float, draws: int, noise: Sequence[float]) -> float:
    """At least the chance that this many draws from `noise` reach the mean: Chernoff's bound."""
    if mean > max(noise):
        return 0.0
    exponents = np.outer(np.geomspace(0.01, 100, 40), np.divide(noise, mean) - 1)
    logs = np.logaddexp.reduce(exponents, axis=1) - np.log(len(noise))
    return float(np.exp(draws * min(logs.min(), 0)))
