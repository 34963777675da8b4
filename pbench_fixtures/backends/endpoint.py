"""The `api` backend. Only a process that sends requests imports the `openai` package."""

from __future__ import annotations

from pbench_fixtures.backends.provider import Caller, Provider
from pbench_fixtures.backends.responses_request import why_inexpressible
from pbench_fixtures.core.conversations import Conversation
from pbench_fixtures.core.requests import Backend


class EndpointProvider(Provider):
    default_model = "gpt-4o-mini"
    runs_on = "server"

    def cannot_take(self, conversation: Conversation) -> str | None:
        assert self.spec.endpoint
        return why_inexpressible(conversation) if self.spec.endpoint.api == "responses" else None

    def open(self, caller: Caller) -> Backend:
        from pbench_fixtures.backends.api import ApiBackend

        assert self.spec.endpoint
        return ApiBackend(self.spec.endpoint, caller.pace, self.spec.role)
