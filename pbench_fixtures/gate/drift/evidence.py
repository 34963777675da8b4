"""The requests that a run shares with its baseline, each with its distances and its noise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pbench_fixtures.core.results import Distance, Result
from pbench_fixtures.gate.drift.distance import distance, later_distances
from pbench_fixtures.gate.drift.words import short_answer
from pbench_fixtures.gate.pairing import Pair, row_names


@dataclass(frozen=True)
class Compared:
    """One request."""

    before: Result
    after: Result
    distance: Distance
    again: Sequence[Distance]
    """From the baseline's reply to the run's later ones."""
    noise: Distance | None
    is_prose: bool
    """Whether a harmless change could reword it, with no probabilities to show that."""

    @property
    def has_logprobs(self) -> tuple[bool, bool]:
        """In the baseline, and in the run."""
        old, new = (each.each_repeat[0].reply for each in (self.before, self.after))
        return bool(old and old.logprobs), bool(new and new.logprobs)

    @property
    def shows_media(self) -> bool:
        parts = (part for message in self.after.conversation for part in message.parts)
        return bool(self.after.media) or "[image_url]" in parts


def _compared(pair: Pair, *, noise_of_run: bool, same_cap: bool) -> Compared:
    before, after = pair.before, pair.after
    reply = before.each_repeat[0].reply
    assert reply
    noise = after.noise if noise_of_run else before.noise
    found = distance(before, after, same_cap=same_cap)
    again = later_distances(before, after, same_cap=same_cap)
    is_prose = found.nats is None and short_answer(reply) is None
    return Compared(before, after, found, again, noise, is_prose)


def compared_with_noise(pairs: Sequence[Pair], *, same_cap: bool) -> list[Compared]:
    """The noise is the baseline's if that has any, or a run that is flaky would excuse itself."""
    noise_of_run = not any(pair.before.noise for pair in pairs)
    return [_compared(pair, noise_of_run=noise_of_run, same_cap=same_cap) for pair in pairs]


def by_row(requests: Sequence[Compared], fields: Sequence[str]) -> dict[str, list[Compared]]:
    rows: defaultdict[str, list[Compared]] = defaultdict(list)
    for request in requests:
        for name in row_names(request.after, fields):
            rows[name].append(request)
    return dict(sorted(rows.items()))
