"""The `api` backend. Only a process that sends requests imports its HTTP client."""

from __future__ import annotations

from pbench_fixtures.backends.provider import Caller, Provider
from pbench_fixtures.core.requests import Backend


class EndpointProvider(Provider):
    default_model = "gpt-4o-mini"
    runs_on = "server"

    def open(self, caller: Caller) -> Backend:
        from pbench_fixtures.backends.api import ApiBackend

        assert self.spec.endpoint
        return ApiBackend(self.spec.endpoint, caller.pace, self.spec.role)
