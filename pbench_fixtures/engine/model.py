"""The name under which the journal keeps a model's replies."""

from __future__ import annotations

from importlib.metadata import version

from pbench_fixtures.backends.provider import Provider
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.version import __version__


def address(provider: Provider, revision: str | None) -> str:
    """Where and how a model is called. That need not say which checkpoint answers."""
    spec, endpoint = provider.spec, provider.spec.endpoint
    return digest(
        spec.backend,
        spec.name,
        spec.options,
        endpoint and endpoint.extra_body,
        # A revision names the checkpoint wherever it is served.
        revision or (endpoint and endpoint.url),
        provider.identity,
        # These decide the pixels that an item's media become.
        __version__,
        version("pillow"),
        *([endpoint.api] if endpoint and endpoint.api != "chat" else []),
    )
