"""The next-token probabilities that come with a reply, cut down to what a baseline can keep."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pbench_fixtures.core.text import well_formed

TOP_TOKENS = 5
"""How many pbench asks for at each position. Some providers allow no more."""
MOST_LISTED = 160
"""A reply's positions are kept until they list this many tokens in all."""

_LEAST_KEPT = math.log(0.001)
_IMPOSSIBLE = -1000
"""Servers write minus infinity as -9999."""
_DECIMALS = 4


class Token(NamedTuple):
    """One token of a reply."""

    text: str
    top: dict[str, float]
    """The likeliest tokens in its place, with their log-probabilities. Empty if not measured."""


def read_logprobs(positions: Iterable[Any] | None) -> tuple[Token, ...]:
    """Each position is a `Token`, or as Chat Completions gives it. Raises ValueError otherwise.

    The result is empty if no position was measured.
    """
    tokens: list[Token] = []
    try:
        for position in positions or ():
            if is_full(tokens):
                break
            tokens.append(position if isinstance(position, Token) else _token(position))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ValueError(
            'logprobs must list {"token", "logprob", "top_logprobs"} for each token'
        ) from None
    return tuple(tokens) if any(token.top for token in tokens) else ()


def is_full(tokens: Iterable[Token]) -> bool:
    """Whether the reply may go on after these."""
    return sum(len(token.top) or 1 for token in tokens) >= MOST_LISTED


def _token(position: Any) -> Token:
    fields = _fields(position)
    listed = [_fields(each) for each in fields.get("top_logprobs") or [position]]
    values = [(_text(each), _logprob(each)) for each in listed]
    # Zeros, or a zero beside minus infinity, are what a server writes when it has not measured.
    if not any(_IMPOSSIBLE < value < 0 for _, value in values):
        return Token(_text(fields), {})
    # Tokens that are parts of a character can be spelled alike.
    shares: defaultdict[str, float] = defaultdict(float)
    for text, value in values:
        shares[text] += math.exp(min(value, 0)) if value > _IMPOSSIBLE else 0
    ranked = sorted(filter(shares.get, shares), key=lambda text: -shares[text])[:TOP_TOKENS]
    top = {text: round(math.log(min(shares[text], 1)), _DECIMALS) or 0.0 for text in ranked}
    return Token(_text(fields), {text: value for text, value in top.items() if value > _LEAST_KEPT})


def _fields(position: Any) -> Mapping[str, Any]:
    """The `openai` package gives objects."""
    return position if isinstance(position, Mapping) else vars(position)


def _text(fields: Mapping[str, Any]) -> str:
    return well_formed(str(fields["token"]))


def _logprob(fields: Mapping[str, Any]) -> float:
    return -math.inf if fields.get("logprob") is None else float(fields["logprob"])
