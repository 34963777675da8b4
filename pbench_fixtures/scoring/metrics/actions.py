"""The part of an agent's reply that says what it does, without the thoughts around it."""

from __future__ import annotations

import re

_ANSWER = r"(?:final[ _])?answer|答案"
_ACTION = r"(?:next[ _]|grounded[ _])?(?:action|operation)s?|code|tool_call|动作|操作"
_THOUGHT = (
    r"thoughts?|think(?:ing)?|reason(?:ing)?|rationale|observation|reflection|explanation|analysis"
    r"|plan|memory|history|(?:action[ _])?summary|(?:previous|last|past)[ _](?:action|step)s?"
    r"|思考|分析"
)
_NAME = rf"(?:{_THOUGHT}|{_ACTION}|{_ANSWER})"
_HEADING = re.compile(
    rf"(?:^|(?<=[.!?\u3002)]))[ \t#*-]{{0,8}}({_NAME})(?: \d+)?\*{{0,2}}[:\uff1a]\*{{0,2}}"
    rf"|^#{{1,4}} ({_NAME}) *$|<({_NAME})>|(?<= )(?-i:(Action|Answer)):",
    re.IGNORECASE | re.MULTILINE,
)
# Where no heading follows a thought, the answer starts on another line or with a field.
_END_OF_THOUGHT = re.compile(
    r"</\w+>|(?<=\S)[ \t]*\n|(?<=\. )(?=(?:Coordinates?|Point|Position|Location|Click):)"
)
_CLICKS_THERE = re.compile(r"\W*(?:left.)?(?:click|tap)[a-z .*]*\s*", re.IGNORECASE)
_QUOTED_WORDS = re.compile(
    r"""\b(?:\w{0,20}(?:thought|think|reason|explan|descri|intent|comment|observ)\w{0,20}"""
    r"""|note|text|content|alt|label)["']?\s*[:=]\s*(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""",
    re.IGNORECASE,
)


def action_in(reply: str) -> str:
    """Its last answer, or else its actions, or else all that is not headed as a thought."""
    rest, *parts = _HEADING.split(reply)
    actions: list[str] = []
    answer = ""
    for start in range(0, len(parts), _HEADING.groups + 1):
        *names, text = parts[start : start + _HEADING.groups + 1]
        name = next(filter(None, names))
        if re.fullmatch(_ANSWER, name, re.IGNORECASE):
            answer = text.partition("</answer>")[0]
        elif re.fullmatch(_ACTION, name, re.IGNORECASE):
            actions.append(text)
        elif not re.search(r"\d\W+\d", rest):  # A thought that follows a place only explains it.
            rest += "\n" + "".join(_END_OF_THOUGHT.split(text, maxsplit=1)[1:])
    action = "\n".join(actions)
    # An answer in words, such as "Done", leaves the place to the action.
    if answer.strip() and (not action or re.search(r"\d", answer)):
        return answer
    return action if actions and not _CLICKS_THERE.fullmatch(action) else rest


def without_quoted_words(action: str) -> str:
    """Without the values of arguments that give reasons, or text to type."""
    return _QUOTED_WORDS.sub("", action)
