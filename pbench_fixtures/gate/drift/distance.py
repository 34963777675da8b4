"""How far apart two replies to one request are, by each measure that they allow."""

from __future__ import annotations

import re
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from pbench_fixtures.core.logprobs import is_full
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Distance, Result
from pbench_fixtures.gate.drift.probabilities import drift, is_likeliest, parts_at

_SHORT_WORDS = 5
_MOST_WORDS = 2000
# A word, a number with its sign, or one character of a script without spaces or of a symbol.
_WORD = re.compile(r"[\u3040-\u9fff]|[-+]?\d+(?:[.,:]\d+)*|[^\W\d_]+|[^\w\s.,:;!?*`\"'()\[\]{}-]")


def distance(old: Result, new: Result) -> Distance:
    """Between the first replies of two results. Both must have one."""
    before, after = old.each_repeat[0], new.each_repeat[0]
    assert before.reply
    assert after.reply
    found = between(before.reply, after.reply)
    if not (before.later or after.later):
        return found
    # A Python test's tokens are summed over its turns, and later turns keep only their text.
    found = replace(found, prompt_tokens=None)
    if before.reply.whole == after.reply.whole:
        for one, other in zip(before.later, after.later, strict=False):
            replies = (Reply(t.text, t.finish, tool_calls=t.tool_calls) for t in (one, other))
            if text := between(*replies).text:
                return replace(found, text=text)
    return found


def between(old: Reply, new: Reply) -> Distance:
    nats = drift(old.logprobs, new.logprobs)
    # A server that does not count may send zeros.
    is_counted = old.input_tokens and new.input_tokens
    return Distance(
        nats=nats,
        text=_text(old, new, has_drift=nats is not None),
        prompt_tokens=float(old.input_tokens != new.input_tokens) if is_counted else None,
    )


def later_distances(old: Result, new: Result) -> list[Distance]:
    """From the first reply of `old` to each reply that `new` got after its first."""
    first = old.each_repeat[0].reply
    assert first
    replies = [each.reply for each in new.repeats[1:]]
    replies += [each.reply for each in new.reasks if each.error is None]
    found = [between(first, reply) for reply in replies if reply]
    return [replace(each, prompt_tokens=None) for each in found] if new.later else found


def with_noise(result: Result) -> Result:
    """Adds the distance from its first reply to its second, if it has two."""
    if not (result.is_answered and result.reply and (result.repeats or result.reasks)):
        return result
    found = next(iter(later_distances(result, result)), None)
    if found is None:
        return result
    nats = found.nats and float(f"{found.nats:.2g}")
    return replace(result, noise=replace(found, nats=nats, text=round(found.text, 2)))


def is_short(reply: Reply) -> bool:
    """Whether it is an answer, and no prose that a harmless change might word otherwise."""
    return reply.finish != "truncated" and (
        bool(reply.tool_calls) or len(_words(reply)) <= _SHORT_WORDS
    )


def has_other_words(old: Reply, new: Reply) -> bool:
    return bool(_text(old, new, has_drift=False))


def _text(old: Reply, new: Reply, *, has_drift: bool) -> float:
    if (old.text, old.tool_calls, old.finish) == (new.text, new.tool_calls, new.finish):
        return 0.0
    if has_drift and _part_at_a_tie(old, new):
        return 0.0
    if _calls(old) != _calls(new) or (old.finish == "refused") != (new.finish == "refused"):
        return 1.0
    one, other = _comparable_words(old, new)
    if one == other:
        return 0.0
    if is_short(old) or is_short(new):
        return 1.0
    share = Levenshtein.normalized_distance(one, other)
    # Past the positions that were kept, a tie cannot be seen, so only the change's size counts.
    is_past_the_kept = has_drift and is_full(old.logprobs)
    return (
        share
        if is_past_the_kept and parts_at(old.logprobs, new.logprobs) is None
        else (1 + share) / 2
    )


def _part_at_a_tie(old: Reply, new: Reply) -> bool:
    """Whether each took its likeliest token where they part. Drift then has the whole change."""
    place = parts_at(old.logprobs, new.logprobs)
    return place is not None and all(is_likeliest(each.logprobs[place]) for each in (old, new))


def _calls(reply: Reply) -> list[tuple[str, object]]:
    return [(call.name, call.arguments) for call in reply.tool_calls]


def _comparable_words(old: Reply, new: Reply) -> tuple[list[str], list[str]]:
    """A reply that was cut off says nothing of what follows, and its last word may be a part."""
    one, other = _words(old), _words(new)
    for reply, words, longer in ((old, one, other), (new, other, one)):
        if reply.finish == "truncated" and 1 < len(words) <= len(longer):
            return one[: len(words) - 1], other[: len(words) - 1]
    return one, other


def _words(reply: Reply) -> list[str]:
    words: list[str] = _WORD.findall(reply.text[: 20 * _MOST_WORDS].casefold())
    return words[:_MOST_WORDS]
