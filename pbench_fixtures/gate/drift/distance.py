"""How far apart two replies to one request are, by each measure that they allow."""

from __future__ import annotations

from dataclasses import replace

from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Distance, Result
from pbench_fixtures.gate.drift import words
from pbench_fixtures.gate.drift.departure import departure
from pbench_fixtures.gate.drift.probabilities import drift


def distance(old: Result, new: Result, *, same_cap: bool = False) -> Distance:
    """Between the first replies of two results. Both must have one."""
    before, after = old.each_repeat[0], new.each_repeat[0]
    assert before.reply
    assert after.reply
    found = between(before.reply, after.reply, same_cap=same_cap)
    is_same_reply = before.reply.whole == after.reply.whole
    if not (before.later or after.later) or (is_same_reply and before.later == after.later):
        return found
    # A Python test's tokens are summed over its turns, and later turns keep only their text.
    found = replace(found, prompt_tokens=None)
    for one, other in zip(before.later, after.later, strict=False) if is_same_reply else ():
        later = between(*(Reply(t.text, t.finish, tool_calls=t.tool_calls) for t in (one, other)))
        if later.text:
            return replace(found, text=later.text, breaks=later.breaks)
    return found


def between(old: Reply, new: Reply, *, same_cap: bool = False) -> Distance:
    """Without `same_cap`, it may be by the user's wish that one reply is cut off sooner."""
    nats = drift(old.logprobs, new.logprobs)
    # A server that does not count may send zeros.
    is_counted = old.input_tokens and new.input_tokens
    prompt_tokens = float(old.input_tokens != new.input_tokens) if is_counted else None
    if (old.whole, old.finish) == (new.whole, new.finish):
        return Distance(nats, 0.0, prompt_tokens)
    if same_cap and (words.is_cut_far_short(old, new) or words.is_cut_far_short(new, old)):
        return Distance(nats, 1.0, prompt_tokens, breaks=1.0)
    text = words.word_distance(old, new)
    how = "unknown" if nats is None else departure(old, new)
    is_one_broken = words.defect(old) != words.defect(new)
    if how == "tie":  # The drift has the whole change, and the prose that follows is another.
        ends_otherwise = is_one_broken or words.has_other_conclusion(old, new)
        return Distance(nats, float(ends_otherwise), prompt_tokens)
    breaks = is_one_broken or (how == "break" and text > 0)
    if how != "unknown" and text:
        text = 1.0
    elif nats is not None and words.short_answer(old) is None:
        text /= 2  # It may have been a tie, so it gets the room that prose has without them.
    return Distance(nats, text, prompt_tokens, float(breaks))


def later_distances(old: Result, new: Result, *, same_cap: bool = False) -> list[Distance]:
    """From the first reply of `old` to each reply that `new` got after its first."""
    first = old.each_repeat[0].reply
    assert first
    replies = [each.reply for each in new.repeats[1:]]
    replies += [each.reply for each in new.reasks if each.error is None]
    found = [between(first, reply, same_cap=same_cap) for reply in replies if reply]
    return [replace(each, prompt_tokens=None) for each in found] if new.later else found


def with_noise(result: Result) -> Result:
    """Adds the distance from its first reply to its second, if it has two."""
    if not (result.is_answered and result.reply and (result.repeats or result.reasks)):
        return result
    found = next(iter(later_distances(result, result, same_cap=True)), None)
    if found is None:
        return result
    nats = found.nats and float(f"{found.nats:.2g}")
    return replace(result, noise=replace(found, nats=nats, text=round(found.text, 2)))
