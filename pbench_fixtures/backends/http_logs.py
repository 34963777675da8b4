"""Keeps the HTTP client from logging pbench's own exchanges.

Its lines quote the whole URL, the response's headers and a proxy's password. They are dropped and
not redacted, because a server's cookie or a redirect's token is a secret that pbench cannot know.
"""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A logger's filter does not see the records of its children, so each is named.
_LOGGERS = [
    logging.getLogger("openai._base_client"),
    logging.getLogger("httpx2"),
    *(
        logging.getLogger(f"httpcore2.{part}")
        for part in ("connection", "http11", "http2", "proxy", "socks")
    ),
]


class _OtherThreads(logging.Filter):
    """Passes the records of all threads but the silent ones."""

    def __init__(self) -> None:
        super().__init__()
        self.silent: set[int] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        return threading.get_ident() not in self.silent


_filter = _OtherThreads()
_lock = threading.Lock()


@contextmanager
def unlogged() -> Iterator[None]:
    """Drops what the client logs on this thread. The last to leave restores the loggers."""
    thread = threading.get_ident()
    # The lists are replaced and not edited, because another thread may be going through one.
    with _lock:
        if not _filter.silent:
            for logger in _LOGGERS:
                logger.filters = [_filter, *logger.filters]
        _filter.silent.add(thread)
    try:
        yield
    finally:
        with _lock:
            _filter.silent.remove(thread)
            if not _filter.silent:
                for logger in _LOGGERS:
                    logger.filters = [each for each in logger.filters if each is not _filter]
