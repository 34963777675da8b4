"""Tells a reply's answer from its reasoning, which is never graded by any judge or scorer."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pbench_fixtures.core.reasoning_markers import AROUND_THE_ANSWER, CLOSING, OPENING

_TAGGED = re.compile(
    r"(?:<answer>|<\|begin_of_box\|>)((?:(?!<answer>|<\|begin_of_box).)*?)"
    r"(?:</answer>|<\|end_of_box\|>|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_BOX = re.compile(r"\\boxed ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")
_TEXT = re.compile(r"\A\\(?:text(?:bf)?|mathrm)\{([^{}]*)\}\Z")
_DENIED = re.compile(r"(?:\bnot|n't|\bor) \$?\Z", re.IGNORECASE)
_NOT_FINAL = re.compile(r"[$, ]*or\b|.*\banswer(?::| is)", re.IGNORECASE | re.DOTALL)


@lru_cache(maxsize=2)  # Each screening and each check asks for it, and a page can be long.
def without_reasoning(reply: str) -> str:
    """The last text outside the reasoning. A thought that is never closed runs to the end."""
    *closed, last = (OPENING.split(part, maxsplit=1) for part in CLOSING.split(reply.strip()))
    # A part that is closed but never opened was opened by the prompt, and is all reasoning.
    outside = [part[0] for part in closed if len(part) > 1 and len(last) == 1] + [last[0]]
    answers = (AROUND_THE_ANSWER.sub("", text).strip() for text in reversed(outside))
    return next(filter(None, answers), "")


def marked_answer(reply: str, references: Sequence[str]) -> str:
    """What a reply puts in answer tags or in a box, or else all of it.

    A marker that a reference has too is text to transcribe. Two different answers are no answer.
    """
    for marker in (_TAGGED, _BOX, _TEXT):
        found = list(marker.finditer(reply))
        if not found or any(map(marker.search, references)):
            continue
        last = found[-1]
        is_doubted = _DENIED.search(reply[: last.start()]) or _NOT_FINAL.match(reply, last.end())
        if is_doubted or len({each[1].strip() for each in found}) > 1:
            break
        reply = last[1].strip()
        if marker is _BOX:
            reply = reply.replace("\\%", "%")
    return reply
