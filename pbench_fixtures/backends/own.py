"""A user's own backend, named as `package.module:factory` or given to `evaluate`."""

from __future__ import annotations

import inspect
import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec

from pbench_fixtures.backends.event_loop import EventLoop
from pbench_fixtures.backends.provider import Caller, Provider
from pbench_fixtures.core.errors import FatalError, ItemError, UsageError
from pbench_fixtures.core.imports import import_callable
from pbench_fixtures.core.logprobs import read_logprobs
from pbench_fixtures.core.requests import Reply, Request
from pbench_fixtures.core.settings import ModelSpec
from pbench_fixtures.core.text import well_formed
from pbench_fixtures.core.tool_calls import calls_of, read_calls


class OwnProvider(Provider):
    option_names = None
    is_chat = False

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.function is None:
            import_callable(spec.backend, spec.root, "Backend")
        elif spec.options:
            raise UsageError("A function takes no model_option. Give it its own arguments.")

    def open(self, caller: Caller) -> OwnBackend:
        return OwnBackend(self.spec, caller.pace)


class OwnBackend:
    def __init__(self, spec: ModelSpec, pace: Callable[[], None] | None) -> None:
        self._name, self._pace, self._loop = spec.backend, pace, EventLoop()
        made = self._loop.result(_made(spec)) if spec.function is None else spec.function
        self._generate = getattr(made, "generate", made)
        if not callable(self._generate):
            raise FatalError(
                f'Backend "{self._name}" gave {type(made).__name__}. It must give a '
                "function of the request, or an object with a generate(request) method."
            )

    def generate(self, request: Request) -> Reply:
        if self._pace:
            self._pace()
        started = time.monotonic()
        reply = self._loop.result(self._generate(request))
        if request.task and isinstance(reply, dict | list):
            reply = json.dumps(reply, default=lambda array: array.tolist())
        return replace(self._checked(reply, request), seconds=time.monotonic() - started)

    def close(self) -> None:
        self._loop.stop()

    def _checked(self, reply: object, request: Request) -> Reply:
        if isinstance(reply, str):
            return Reply(well_formed(reply), tool_calls=calls_of(reply))
        if isinstance(reply, Reply) and reply.tool_calls:
            reply = replace(reply, text=reply.text or "")  # A client gives None beside a call.
        if not isinstance(reply, Reply) or not isinstance(reply.text, str):
            raise ItemError(
                f'Backend "{self._name}" answered with {type(reply).__name__}. '
                "Return text, or a Reply that holds text."
            )
        try:
            # A count of tokens may be NumPy's or torch's.
            plain = replace(reply, text=well_formed(reply.text), tool_calls=(), logprobs=())
            fields = msgspec.to_builtins(plain, enc_hook=lambda number: number.item())
            checked = msgspec.convert(fields, Reply, strict=False)
            checked = replace(checked, tool_calls=read_calls(reply.tool_calls))
        except (AttributeError, TypeError, ValueError) as error:
            raise ItemError(
                f'Backend "{self._name}" answered with a Reply that is not valid ({error}). Its '
                'finish is "stop", "truncated" or "refused", and its tokens are whole numbers.'
            ) from None
        try:
            logprobs = read_logprobs(reply.logprobs if request.top_logprobs else ())
        except ValueError as error:
            raise ItemError(
                f'Backend "{self._name}" answered with a Reply whose {error}, as Chat Completions '
                "does. Give them in that form, or leave them out."
            ) from None
        return replace(checked, logprobs=logprobs)


def _made(spec: ModelSpec) -> Any:
    factory = import_callable(spec.backend, spec.root, "Backend")
    options = dict(spec.options)
    if spec.name != spec.backend and "model" in inspect.signature(factory).parameters:
        options.setdefault("model", spec.name)
    return factory(**options)
