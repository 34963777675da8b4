"""The models that write a draft: where each one is, and how it is asked without paying twice."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pbench_fixtures.authoring import prompts
from pbench_fixtures.backends.outage import OutageWatch
from pbench_fixtures.backends.provider import open_alone, provider_of
from pbench_fixtures.config.endpoints import endpoint_from
from pbench_fixtures.core.digests import digest, digest_bytes
from pbench_fixtures.core.errors import FatalError, ItemError, OutageError, UsageError
from pbench_fixtures.core.redaction import Redactor
from pbench_fixtures.core.requests import Picture, Reply, Request
from pbench_fixtures.core.settings import MediaSettings, ModelSpec
from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.store.journal import Journal

_LOCAL = "local"
_ATTEMPTS = 3
_PREFIX = re.compile(r"[A-Z][A-Z0-9_]*")

T = TypeVar("T")


def locate_model(spec: str, local_options: Mapping[str, Any]) -> ModelSpec:
    """`NAME`, `NAME@local`, or `NAME@PREFIX` for the endpoint in PREFIX_BASE and PREFIX_KEY."""
    name, _, place = spec.strip().rpartition("@") if "@" in spec else (spec.strip(), "", "PB_API")
    if not name or "://" in spec or not (place == _LOCAL or _PREFIX.fullmatch(place)):
        # Not quoted: a URL may hold a secret.
        raise UsageError(
            "--model: write NAME, NAME@local, or NAME@PREFIX in capitals for the endpoint in the "
            "variables PREFIX_BASE and PREFIX_KEY. After a name with an @ of its own, add @PB_API."
        )
    if place == _LOCAL:
        return ModelSpec(_LOCAL, name, local_options)
    # Or this model's key would go to the default host.
    if place != "PB_API" and not os.environ.get(f"{place}_BASE", "").strip():
        raise UsageError(
            f"--model {one_line(spec)}: {place}_BASE is not set. "
            "Set it to the endpoint's URL, such as http://localhost:8000/v1."
        )
    return ModelSpec("api", name, endpoint=endpoint_from(place, name))


@dataclass(frozen=True)
class DraftSettings:
    images: Path
    models: Sequence[ModelSpec]
    """The first also rates the images and writes the rubrics."""
    judge: ModelSpec | None
    """None leaves it to the first model."""
    references: Path | None
    pools: Sequence[Path]
    max_tokens: int
    concurrency: int
    max_image_side: int = MediaSettings.max_side

    @property
    def media(self) -> MediaSettings:
        return MediaSettings(self.max_image_side)


class Model:
    """Also a `Backend`, so that it can serve as the judge. Safe to share between threads."""

    def __init__(
        self, spec: ModelSpec, settings: DraftSettings, journal: Journal, stop: threading.Event
    ) -> None:
        self.name = spec.name
        self.calls = self.reused = 0
        self._journal, self._stop, self._max_tokens = journal, stop, settings.max_tokens
        self._lock = threading.Lock()
        self._outages: OutageWatch[None] = OutageWatch(settings.concurrency)
        provider = provider_of(spec)
        self.identity = digest(self.name, spec.endpoint.url if spec.endpoint else provider.identity)
        self._backend, self._redactor = open_alone(provider), Redactor(spec)

    def generate(self, request: Request) -> Reply:
        if self._stop.is_set():
            raise FatalError("The run has ended.")
        with self._lock:
            self.calls += 1
        try:
            reply = self._backend.generate(replace(request, max_tokens=self._max_tokens))
        except OutageError as error:
            with self._lock:
                down = self._outages.failed(None)
            raise (FatalError if down else ItemError)(f'Model "{self.name}": {error}') from None
        except (ItemError, FatalError) as error:
            raise type(error)(f'Model "{self.name}": {error}') from None
        with self._lock:
            self._outages.succeeded()
        return self._redactor.reply(reply)

    def ask(self, what: str, picture: Picture, texts: Sequence[str], read: Callable[[str], T]) -> T:
        """`read` raises ValueError for a reply that is of no use. Only useful ones are kept."""
        journal, scope = self._journal, f"author {self.identity}"
        # Without the cap on a reply: raising it must not discard the replies that fitted.
        key = digest(digest_bytes(picture.data), texts)
        if (kept := journal.get(scope, key, str)) is not None:
            with self._lock:
                self.reused += 1
            return read(kept)
        first = request = Request((picture, *texts), self._max_tokens)
        for _ in range(_ATTEMPTS):
            reply = self.generate(request)
            if reply.finish == "refused":
                raise ItemError(f'Model "{self.name}" refused to give {what}. Try another model.')
            if reply.finish == "truncated":
                raise ItemError(
                    f'Model "{self.name}" was cut off while giving {what}. '
                    "Raise --pb-max-tokens or, if it repeats itself, use a stronger model."
                )
            text = without_reasoning(reply.text)
            try:
                if not text:
                    raise ValueError("it is empty")
                value = read(text)
            except ValueError as error:
                fault = one_line(str(error), 200)
            else:
                journal.put(scope, key, text)
                return value
            # At temperature 0, the same request would only get the same reply.
            previous, request = request, replace(first, system=prompts.again(fault))
            if request == previous:
                break
        raise ItemError(
            f'Model "{self.name}" was asked for {what}, and its reply cannot be used: {fault} '
            f'("{one_line(text, 80)}"). Use a stronger model.'
        )
