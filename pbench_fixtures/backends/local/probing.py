"""Finds out whether a chat template shows the model all of a conversation.

Templates leave out in silence what they have no place for. So the conversation is rendered with a
marker in place of each text, call and tool, and every marker must come out.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from pbench_fixtures.backends.local.fields import SERVE_IT
from pbench_fixtures.backends.local.turns import Turn, blank_picture
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.text import one_line

Tools: TypeAlias = list[dict[str, Any]]
Render: TypeAlias = Callable[[Sequence[Turn], Tools, Collection[str]], str]
"""Also takes the roles whose content is to be one text, and not a list of parts."""

# Many templates take a list of parts from some roles only.
_TEXT_ROLES = ((), ("tool",), ("tool", "assistant"), ("tool", "assistant", "system", "user"))
_PRINTED_PART = re.compile(r"""["']text["']: ?["']pbenchprobe|<PIL\.""")


class TemplateProbe:
    def __init__(self, render: Render) -> None:
        self._render = render
        self._found: dict[str, tuple[Collection[str], list[str]]] = {}

    def text_roles(self, turns: Sequence[Turn], tools: Tools) -> Collection[str]:
        """The roles whose content must be one text. Raises ItemError if something is left out."""
        marked = _Marked(turns, tools)
        shape = digest(repr((marked.turns, marked.tools)))
        if shape not in self._found:
            self._found[shape] = self._best(marked)
        roles, faults = self._found[shape]
        if faults:
            raise ItemError(
                f"The local model's chat template {faults[0]}. Change the conversation, choose a "
                f"model whose template takes it, or {SERVE_IT}."
            )
        return roles

    def _best(self, marked: _Marked) -> tuple[Collection[str], list[str]]:
        """The first choice of roles with no fault. If there is none, the most telling."""
        rendered, rejected = [], []
        for roles in _TEXT_ROLES:
            try:
                faults = self._faults(marked, roles)
            except Exception as error:
                # A template is a program, which can fail in any way.
                rejected.append(f"rejects this conversation ({one_line(str(error), 200)})")
                continue
            if not faults:
                return roles, []
            rendered.append(faults)
        return (), min(rendered, key=len, default=rejected[-1:])

    def _faults(self, marked: _Marked, roles: Collection[str]) -> list[str]:
        prompt = self._render(marked.turns, marked.tools, roles)
        faults = [
            f"leaves out {what}" for marker, what in marked.markers.items() if marker not in prompt
        ]
        if _PRINTED_PART.search(prompt):
            faults.append("prints a message's list of parts, and not what is in them")
        for index, turn in enumerate(marked.turns):
            if any(isinstance(part, Picture) for part in turn.parts):
                # A picture can hold no marker, but one more must change the prompt.
                more = list(marked.turns)
                more[index] = replace(turn, parts=(*turn.parts, blank_picture()))
                if self._render(more, marked.tools, roles) == prompt:
                    faults.append(f"leaves out pictures of message {turn.number} ({turn.role})")
        return faults


class _Marked:
    """A conversation with markers for its contents. It is equal for all of the same shape."""

    def __init__(self, turns: Sequence[Turn], tools: Tools) -> None:
        self.markers: dict[str, str] = {}
        """What each stands for."""
        self.tools = [
            {**tool, "function": {**tool["function"], "name": self._marker("the tools")}}
            for tool in tools
        ]
        self.turns = [self._turn(turn) for turn in turns]

    def _turn(self, turn: Turn) -> Turn:
        place = f"message {turn.number} ({turn.role})"
        parts = [
            self._marker(f"the text of {place}") if isinstance(part, str) else blank_picture()
            for part in turn.parts
        ]
        calls = []
        for call in turn.calls:
            name = self._marker(f"a tool call of {place}")
            arguments = call.arguments
            if arguments:
                marker = self._marker(f"the arguments of a tool call of {place}")
                arguments = marker if isinstance(arguments, str) else {"argument": marker}
            calls.append(replace(call, name=name, arguments=arguments))
        return replace(turn, parts=tuple(parts), calls=tuple(calls))

    def _marker(self, what: str) -> str:
        marker = f"pbenchprobe{len(self.markers)}x"
        self.markers[marker] = what
        return marker
