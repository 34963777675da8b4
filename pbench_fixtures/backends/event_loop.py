"""Runs the coroutines of a user's backend, for callers on any thread."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Awaitable
from typing import Any

_idle: list[asyncio.AbstractEventLoop] = []
"""A client or a semaphore stays bound to its loop, so the next `evaluate` gets the same one."""


class EventLoop:
    """One loop for all of a backend's calls. Its thread starts with the first coroutine."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None

    def result(self, returned: Any) -> Any:
        """What a function returned, once it has been awaited if it needs to be."""
        if not inspect.isawaitable(returned):
            return returned
        value, error = asyncio.run_coroutine_threadsafe(_caught(returned), self._loop()).result()
        if error:
            raise error
        return value

    def stop(self) -> None:
        with self._lock:
            if self._running:
                (loop, thread), self._running = self._running, None
                loop.call_soon_threadsafe(loop.stop)
                thread.join()
                _idle.append(loop)

    def _loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._running is None:
                loop = _idle.pop() if _idle else asyncio.new_event_loop()
                self._running = loop, threading.Thread(target=loop.run_forever, daemon=True)
                self._running[1].start()
            return self._running[0]


async def _caught(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """A `SystemExit` inside the loop would end it, and leave every other call waiting."""
    try:
        return await awaitable, None
    except (Exception, SystemExit) as error:
        return None, error
