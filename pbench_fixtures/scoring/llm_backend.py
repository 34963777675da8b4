"""The model behind the LLM judge."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from pbench_fixtures.backends.provider import open_alone, provider_of
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import ItemError, PbenchError
from pbench_fixtures.core.redaction import Redactor, public_json
from pbench_fixtures.core.requests import BatchBackend, Reply, Request
from pbench_fixtures.core.settings import ModelSpec
from pbench_fixtures.scoring.batching import Batcher

# As chat templates, OpenAI, Google and Bedrock word it.
_NO_SYSTEM_MESSAGE = re.compile(
    r"system (?:role|message|prompt|instruction)|['\"`]system['\"`]|developer instruction"
    r"|roles must alternate|only user and assistant roles",
    re.IGNORECASE,
)
_SYSTEM_MOVED = "system prompt put in the user's turn"


class JudgeBackend:
    def __init__(self, spec: ModelSpec) -> None:
        with _blamed_on_the_judge():
            provider = provider_of(spec)
            backend = open_alone(provider)
        self._generate: Callable[[Request], Reply | ItemError] = backend.generate
        if isinstance(backend, BatchBackend):
            self._generate = Batcher(backend.generate_batch, backend.batch_size)
        self._redactor, self._takes_system = Redactor(spec), True
        self.name = f"{spec.name}@{provider.identity}" if provider.identity else spec.name
        if spec.endpoint and spec.endpoint.extra_body:
            # A field such as reasoning_effort changes the verdicts.
            self.name += f"+{digest(public_json(spec.endpoint.extra_body))[:8]}"

    def generate(self, request: Request) -> Reply:
        with _blamed_on_the_judge():
            if self._takes_system:
                try:
                    return self._send(request)
                except ItemError as error:
                    if not _NO_SYSTEM_MESSAGE.search(str(error)):
                        raise
            parts = (f"{request.system}\n\n{request.text}",)
            reply = self._send(replace(request, parts=parts, system=None))
            self._takes_system = False
            return replace(reply, adapted=(*reply.adapted, _SYSTEM_MOVED))

    def _send(self, request: Request) -> Reply:
        reply = self._generate(request)
        if isinstance(reply, ItemError):
            raise reply
        return self._redactor.reply(reply)


@contextmanager
def _blamed_on_the_judge() -> Iterator[None]:
    try:
        yield
    except PbenchError as error:
        raise type(error)(f"The LLM judge: {error}") from None
