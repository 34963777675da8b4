"""What the probabilities say of the place at which two replies part."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from rapidfuzz.distance import Prefix

from pbench_fixtures.core.logprobs import Token, opening
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.gate.drift.probabilities import END, chance, divergence, parts_at

Departure: TypeAlias = Literal["tie", "turn", "break", "unknown"]
"""Any small change can tip a tie. A turn takes a larger one, and a break overrules a sure token."""

_TIE_RATIO = 1 / 5
_TURN_NATS, _BREAK_NATS = 0.25, 1.0


def departure(old: Reply, new: Reply) -> Departure:
    """For two replies that differ, and that both have log-probabilities."""
    before, after = opening(old.logprobs), opening(new.logprobs)
    if (place := parts_at(before, after)) is not None:
        return _at_a_token(before[place], after[place], is_steered=_is_steered(before))
    # Not every server gives a position for the token that ends a reply.
    for reply, ended, other in ((old, before, after), (new, after, before)):
        if reply.finish == "stop" and len(ended) < len(other) and _is_close(END, other[len(ended)]):
            return "tie"
    is_past_the_opening = len(after) < len(new.logprobs) and not _is_steered(after)
    return _later(old.text, new) if is_past_the_opening else "unknown"


def _at_a_token(old: Token, new: Token, *, is_steered: bool) -> Departure:
    if not (old.top and new.top):
        return "unknown"
    nats = divergence(old, new)
    if nats >= _TURN_NATS:
        return "break" if nats >= _BREAK_NATS else "turn"
    is_tie = _is_close(old.text, new) and _is_close(new.text, old)
    return "tie" if is_tie or is_steered else "turn"


def _later(old_text: str, new: Reply) -> Departure:
    """Past the opening, only the run has probabilities, and only those of its close calls."""
    spelled = "".join(token.text for token in new.logprobs)
    lead = spelled[: len(spelled) - len(spelled.lstrip())]
    old_text, new_text = lead + old_text.lstrip(), lead + new.text.lstrip()
    shared = Prefix.similarity(old_text, new_text)
    # The tokens may spell thinking that the text lacks, or end before the texts part.
    if Prefix.similarity(spelled, new_text) <= shared or shared == len(old_text):
        return "unknown"
    start = 0
    for token in new.logprobs:
        if start > shared:
            break
        rivals = (text for text in token.top if text != token.text and start + len(text) >= shared)
        if any(old_text.startswith(text, start) for text in rivals):
            return "tie"
        start += len(token.text)
    return "break"


def _is_close(text: str, token: Token) -> bool:
    """Whether `text` could well have been chosen in the token's place."""
    return (chance(text, token) or 0) >= _TIE_RATIO * (chance(token.text, token) or 1)


def _is_steered(tokens: Sequence[Token]) -> bool:
    """Whether a sampler or a penalty chose. Ties are then not where the probabilities show them."""
    listed = (token for token in tokens if token.top)
    return any(token.top.get(token.text, -100) < max(token.top.values()) - 0.1 for token in listed)
