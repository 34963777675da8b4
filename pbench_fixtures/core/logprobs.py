"""The next-token probabilities that come with a reply, cut down to what a baseline can keep."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, repeat, takewhile
from typing import Any, NamedTuple

from pbench_fixtures.core.text import well_formed

TOP_TOKENS = 5
"""How many pbench asks for at each position. Some providers allow no more."""
MOST_LISTED = 160
"""A reply's positions are kept until they list this many tokens in all. They are its opening."""
MOST_POSITIONS = 2000
"""Up to here, a run also keeps the close calls after the opening. A baseline does not."""

_LEAST_KEPT = math.log(0.001)
_CLOSE_CALL = math.log(0.1)
_IMPOSSIBLE = -1000
"""Servers write minus infinity as -9999."""
_DECIMALS = 4


class Token(NamedTuple):
    """One token of a reply."""

    text: str
    top: dict[str, float]
    """The likeliest tokens in its place, with their log-probabilities. Empty if not measured."""


def read_logprobs(given: object) -> tuple[Token, ...]:
    """From a choice's `logprobs` or its positions, or from `Token`s, also as JSON has them.

    The result is empty if no position was measured. Raises ValueError for anything else.
    """
    try:
        positions = positions_in(given)[:MOST_POSITIONS]
        tokens = [_kept(each) if isinstance(each, Sequence) else _token(each) for each in positions]
    except (OverflowError, TypeError, ValueError):
        raise ValueError(
            'logprobs must list {"token", "logprob", "top_logprobs"} for each token'
        ) from None
    first = opening(tokens)
    if not any(token.top for token in first):
        return ()
    rest = tokens[len(first) :]
    is_cut_down = isinstance(positions[0], Sequence)
    return *first, *(rest if is_cut_down else _close_calls(rest))


def positions_in(given: Any) -> Sequence[Any]:
    """Those of a choice's `logprobs`. What is a list of positions already stays as it is.

    Raises TypeError for anything else.
    """
    if not _has(given, "content", "tokens"):
        return () if given is None else list(given)
    if content := _field(given, "content"):
        return list(content)
    # The form of the older Completions API, which some gateways use for chat too.
    tokens, values = _field(given, "tokens") or (), _field(given, "token_logprobs") or ()
    tops = chain(_field(given, "top_logprobs") or (), repeat(None))
    return [
        {"token": token, "logprob": value, "top_logprobs": top}
        for token, value, top in zip(tokens, values, tops, strict=False)
    ]


def logprobs_if_any(given: object) -> tuple[Token, ...]:
    """As `read_logprobs`, where a reply counts though they cannot be read."""
    try:
        return read_logprobs(given)
    except ValueError:
        return ()


def opening(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """The first tokens, over which drift is measured."""
    listed = 0
    for place, token in enumerate(tokens):
        if listed >= MOST_LISTED:
            return tuple(tokens[:place])
        listed += len(token.top) or 1
    return tuple(tokens)


def _close_calls(tokens: Iterable[Token]) -> Iterator[Token]:
    """The measured tokens with their close rivals. Those that had none are joined into one."""

    def with_rivals(token: Token) -> Token:
        least = max(token.top.values()) + _CLOSE_CALL
        top = {text: value for text, value in token.top.items() if value >= least}
        return Token(token.text, top if top.keys() - {token.text} else {})

    measured = map(with_rivals, takewhile(lambda token: token.top, tokens))
    for has_rivals, group in groupby(measured, key=lambda token: bool(token.top)):
        run = list(group)
        yield from run if has_rivals else [Token("".join(token.text for token in run), {})]


def _kept(pair: Sequence[Any]) -> Token:
    """A `Token` that was cut down before, so that a lone zero in it was measured."""
    text, top = pair
    if not (isinstance(text, str) and isinstance(top, Mapping)):
        raise TypeError("not a token")
    values = {well_formed(str(each)): float(value) for each, value in top.items()}
    if not all(_IMPOSSIBLE < value <= 0 for value in values.values()):
        raise ValueError("not log-probabilities")
    return Token(well_formed(text), values)


def _token(position: object) -> Token:
    listed = _field(position, "top_logprobs") or [position]
    if isinstance(listed, Mapping):
        listed = [{"token": text, "logprob": value} for text, value in listed.items()]
    values = [(_text(each), _logprob(each)) for each in listed]
    # Zeros, or a zero beside minus infinity, are what a server writes when it has not measured.
    if not any(_IMPOSSIBLE < value < 0 for _, value in values):
        return Token(_text(position), {})
    # Tokens that are parts of a character can be spelled alike.
    shares: defaultdict[str, float] = defaultdict(float)
    for text, value in values:
        shares[text] += math.exp(min(value, 0)) if value > _IMPOSSIBLE else 0
    ranked = sorted(filter(shares.get, shares), key=lambda text: -shares[text])[:TOP_TOKENS]
    top = {text: round(math.log(min(shares[text], 1)), _DECIMALS) or 0.0 for text in ranked}
    likely = {text: value for text, value in top.items() if value > _LEAST_KEPT}
    return Token(_text(position), likely)


def _field(record: object, name: str) -> Any:
    """Clients such as the `openai` package give objects."""
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


def _has(record: object, *names: str) -> bool:
    if isinstance(record, Mapping):
        return any(name in record for name in names)
    return any(hasattr(record, name) for name in names)


def _text(record: object) -> str:
    token = _field(record, "token")
    if token is None:
        raise TypeError("no token")
    return well_formed(str(token))


def _logprob(record: object) -> float:
    value = _field(record, "logprob")
    return -math.inf if value is None else float(value)
