"""The `replay` backend, whose replies are in a file."""

from __future__ import annotations

from collections.abc import Mapping

from pbench_fixtures.backends.predictions import read_predictions
from pbench_fixtures.backends.provider import LookUp, Provider
from pbench_fixtures.core import registry
from pbench_fixtures.core.requests import first_repeat


class ReplayProvider(Provider):
    is_called = False
    is_chat = False
    reads_predictions = True

    def look_up(self, guesses: Mapping[str, Mapping[str, str]]) -> LookUp:
        path = self.spec.predictions
        assert path
        files = (registry.load(reader)(path) for reader in registry.REPLY_FILES)
        if other_kind := next(filter(None, files), None):
            return lambda suite, item: other_kind.reply(suite, first_repeat(item))
        return read_predictions(path, self.spec.predictions_column)
