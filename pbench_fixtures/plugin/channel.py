"""Calls from another process to the controller, over an execnet channel such as xdist's.

Both ends are processes of one run, and execnet already runs code between them, so pickle is safe.
"""

from __future__ import annotations

import itertools
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar, cast

import pytest

from pbench_fixtures.core.errors import FatalError, PbenchError, UsageError, described
from pbench_fixtures.core.version import __version__

T = TypeVar("T")
Implementer: TypeAlias = Callable[[Any], object]
"""Gives the object that implements a protocol."""


def connect(config: pytest.Config) -> Connection:
    """A worker's connection to the controller."""
    channel = config.workerinput.get("pbench_channel")  # type: ignore[attr-defined]
    if channel is None:
        raise UsageError("The controller has not loaded pbench. Install it there too.")
    return Connection(channel)


def answer_calls(channel: Any, implementer: Implementer) -> None:
    """Many calls wait, and the thread that receives them also carries the worker's reports.

    So each gets a free thread. An executor's would keep an interrupted run from exiting.
    """
    calls: SimpleQueue[tuple[int, bytes] | None] = SimpleQueue()
    free = threading.Semaphore(0)

    def work() -> None:
        while call := calls.get():
            outcome = _outcome(call[1], implementer)
            free.release()
            with suppress(OSError):  # The worker is gone, which xdist reports.
                channel.send((call[0], outcome))
        calls.put(None)

    def receive(call: tuple[int, bytes] | None) -> None:
        calls.put(call)
        if call and not free.acquire(blocking=False):
            threading.Thread(target=work, daemon=True).start()

    channel.setcallback(receive, endmarker=None)


def _outcome(call: bytes, implementer: Implementer) -> bytes:
    """What the call returned, or the error that it raised."""
    # Unlike pickle, it can send the lambdas among a suite's rubrics.
    import cloudpickle

    try:
        version, interface, name, args = pickle.loads(call)
        if version != __version__:
            raise UsageError(
                f"A worker has pbench {version} and the controller {__version__}. "
                "Install the same version on every machine."
            )
        assert name in _methods(interface), f"{name} is not in {interface}"
        outcome = getattr(implementer(interface), name)(*args)
    except PbenchError as error:
        outcome = error
    except Exception as error:
        outcome = FatalError(f"pbench failed: {error!r}")
    try:
        return bytes(cloudpickle.dumps(outcome))
    except Exception as error:
        return pickle.dumps(_cannot_be_sent(error))


def _cannot_be_sent(error: Exception) -> UsageError:
    return UsageError(
        f"A suite's scorer cannot be sent to the workers ({described(error)}). Make it a function "
        "at the top of a module that they can import, or run without -n."
    )


def _methods(interface: object) -> list[str]:
    return [name for name in vars(interface) if not name.startswith("_")]


class Connection:
    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._numbers = itertools.count()
        self._waiting: dict[int, SimpleQueue[bytes]] = {}
        self._lock = threading.Lock()
        self._is_closed = False
        channel.setcallback(self._receive, endmarker=None)

    def reach(self, interface: Callable[..., T]) -> T:
        """An object with a protocol's methods and no others. Each is run at the other end."""
        methods = {name: partial(self._call, interface, name) for name in _methods(interface)}
        return cast("T", SimpleNamespace(**methods))

    def _call(self, interface: object, name: str, *args: object) -> object:
        pending: SimpleQueue[bytes] = SimpleQueue()
        with self._lock:
            number = next(self._numbers)
            self._waiting[number] = pending
        try:
            self._channel.send((number, pickle.dumps((__version__, interface, name, args))))
        except OSError:
            self._is_closed = True
        if self._is_closed:  # A channel that can no longer receive may still send.
            self._receive(None)
        try:
            outcome = pickle.loads(pending.get())
        except (ImportError, AttributeError) as error:
            outcome = _cannot_be_sent(error)
        if isinstance(outcome, PbenchError):
            raise outcome
        return outcome

    def _receive(self, message: tuple[int, bytes] | None) -> None:
        with self._lock:
            if message is None:
                self._is_closed = True
                gone = pickle.dumps(FatalError("The controller is gone."))
                while self._waiting:
                    self._waiting.popitem()[1].put(gone)
            elif pending := self._waiting.pop(message[0], None):
                pending.put(message[1])
