"""Downloads a picture that a conversation gives by its URL, under --pb-fetch-urls."""

from __future__ import annotations

from urllib.parse import urlsplit

import httpx2

from pbench_fixtures.backends.deadline import obey_time_limits, time_limit
from pbench_fixtures.backends.http_logs import unlogged
from pbench_fixtures.core.digests import digest_bytes
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import BytesSource, Media

MAX_BYTES = 64 * 2**20
_SECONDS = 60


def fetch_picture(url: str) -> Media:
    # Only its host is named, because the rest of a URL may hold a token.
    name = f"from {urlsplit(url).hostname}"
    try:
        data = _download(url)
    except httpx2.HTTPStatusError as error:
        cause = f"HTTP {error.response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = type(error).__name__
    else:
        if len(data) <= MAX_BYTES:
            return Media("image", name, digest_bytes(data), BytesSource(data))
        cause = f"it is over {MAX_BYTES >> 20} MB"
    raise ItemError(f"The picture {name} cannot be fetched ({cause}). Give a path to a copy of it.")


def _download(url: str) -> bytes:
    """The file, or a little more than `MAX_BYTES` of it."""
    data = bytearray()
    with httpx2.Client(follow_redirects=True, timeout=None) as client:
        obey_time_limits(client)
        with unlogged(), time_limit(_SECONDS), client.stream("GET", url) as response:
            for chunk in response.raise_for_status().iter_bytes():
                data += chunk
                if len(data) > MAX_BYTES:
                    break
    return bytes(data)
