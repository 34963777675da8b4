"""A `Sender` in a process of its own.

With many requests in flight, its threads and pytest would spend their time waiting for each other.
"""

from __future__ import annotations

import gc
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import execnet

from pbench_fixtures.backends.provider import Provider
from pbench_fixtures.engine.interfaces import Jobs, Share
from pbench_fixtures.engine.sender import Sender
from pbench_fixtures.plugin.channel import Connection, answer_calls

_PROGRAM = f"""
import sys
sys.path[:] = channel.receive()
from {__name__} import _work
_work(channel)
"""


class SenderProcess:
    def __init__(self) -> None:
        """It starts while the suites load, and sends nothing before `start`."""
        self._group = execnet.Group()
        self._work = self._group.makegateway("popen").remote_exec(_PROGRAM)
        self._work.send(sys.path)

    def start(self, model: Provider, queue: Jobs, share: Share, cache: Path) -> SenderProcess:
        with suppress(OSError):
            calls = self._work.gateway.newchannel()
            answer_calls(calls, lambda interface: queue)
            self._work.send((calls, pickle.dumps((model, share, cache))))
        # Once the run has ended, this is no news.
        self._work.setcallback(
            lambda _: queue.abort("The process that calls the model was lost."), endmarker=None
        )
        return self

    def join(self) -> None:
        with suppress(EOFError):
            self._work.waitclose()

    def close(self) -> None:
        self._group.terminate(timeout=1)


def _work(channel: Any) -> None:
    # The client's types are many thousands of objects, which each full collection would visit.
    gc.disable()
    import pbench_fixtures.backends.api  # noqa: F401

    gc.freeze()
    gc.enable()

    with suppress(EOFError):
        calls, arguments = channel.receive()
        model, share, cache = pickle.loads(arguments)
        Sender(model, Connection(calls).reach(Jobs), share, cache).join()
