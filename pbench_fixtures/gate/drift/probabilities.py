"""The drift between two replies' next-token probabilities, and the token at which they part."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean
from typing import TypeAlias

from pbench_fixtures.core.drift import Parting
from pbench_fixtures.core.logprobs import Token, opening

_Shares: TypeAlias = Mapping[str, float]

END = ""
"""The name of whichever token ends a reply."""

_LEAST_SHARE = 1e-4
"""Stored log-probabilities are rounded, so a smaller share cannot be told from this."""
_ENDS_A_REPLY = re.compile(r"<(?:/s|[\W_]*(?:\w+_)?(?:eo[smt]|end|return)[^<>]*)>", re.IGNORECASE)
_PART_OF_A_CHARACTER = re.compile(r"^bytes:|\ufffd|^<0x[0-9A-F]{2}>$|\\x[0-9a-f]{2}")
_SPACES = str.maketrans("▁ĠĊ", "  \n")


def drift(old: Sequence[Token], new: Sequence[Token]) -> float | None:
    """The mean divergence, in nats, over the positions with the same text before them."""
    found = _divergences(opening(old), opening(new))
    return fmean(found.values()) if found else None


def parts_at(old: Sequence[Token], new: Sequence[Token]) -> int | None:
    """The first position with two different tokens."""
    for place, (one, other) in enumerate(zip(old, new, strict=False)):
        if one.text != other.text and one.text.translate(_SPACES) != other.text.translate(_SPACES):
            return place
    return None


def parting(old: Sequence[Token], new: Sequence[Token]) -> Parting | None:
    old, new = opening(old), opening(new)
    if not (found := _divergences(old, new)):
        return None
    place = parts_at(old, new)
    if place is None:
        place = max(found, key=found.__getitem__)
    before, after = old[place], new[place]
    return Parting(
        shared="".join(token.text for token in old[:place]),
        tokens=(before.text, after.text),
        chances=(chance(before.text, before), chance(before.text, after)),
    )


def chance(text: str, token: Token) -> float | None:
    """That of `text` in the token's place. None if it is not listed."""
    return _shares(token).get(_name(text))


def divergence(old: Token, new: Token) -> float:
    """KL from `old` to `new`, over the tokens that either lists and the rest as one."""
    if old.top == new.top:
        return 0.0
    one, other = _shares(old), _shares(new)
    names = list({**one, **other})
    p, q = _completed(one, other, names), _completed(other, one, names)
    return max(sum(a * math.log(a / b) for a, b in zip(p, q, strict=True)), 0.0)


def _divergences(old: Sequence[Token], new: Sequence[Token]) -> dict[int, float]:
    last = parts_at(old, new)
    shared = list(zip(old, new, strict=False))[: None if last is None else last + 1]
    return {at: divergence(a, b) for at, (a, b) in enumerate(shared) if a.top and b.top}


def _completed(own: _Shares, other: _Shares, names: Sequence[str]) -> list[float]:
    """One side's share of each name, and then that of the rest.

    A token that only the other side lists is given as much of that side's share as it can have
    had here. So the end of a list is not taken for a change, and a vanished favourite is.
    """
    unlisted = max(1 - sum(own.values()), 0.0)
    most = min(own.values()) if len(own) > 1 else unlisted
    guessed = {name: min(share, most) for name, share in other.items() if name not in own}
    scale = min(unlisted / sum(guessed.values()), 1.0) if any(guessed.values()) else 0.0
    shares = [own[name] if name in own else guessed[name] * scale for name in names]
    shares = [max(share, _LEAST_SHARE) for share in (*shares, 1 - sum(shares))]
    total = sum(shares)
    return [share / total for share in shares]


def _shares(token: Token) -> dict[str, float]:
    shares: defaultdict[str, float] = defaultdict(float)
    for text, logprob in token.top.items():
        shares[_name(text)] += math.exp(logprob)
    return dict(shares)


@lru_cache(maxsize=4096)
def _name(text: str) -> str:
    """Servers differ in how they spell spaces, bytes, and the token that ends a reply."""
    if _ENDS_A_REPLY.fullmatch(text):
        return END
    return "\ufffd" if _PART_OF_A_CHARACTER.search(text) else text.translate(_SPACES).strip()
