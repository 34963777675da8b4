"""When to ask a server without log-probabilities."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Hashable

from pbench_fixtures.backends.server_errors import Failure
from pbench_fixtures.core.requests import Request

_ENOUGH_REFUSALS = 3
_NAMED = re.compile(r"log.?prob", re.IGNORECASE)
# A model may be barred from them, a gateway may find no host that has them, and a server may fail
# to write minus infinity as JSON. None need say so.
_MAY_REFUSE = (403, 404, 500, 501)


def may_refuse_logprobs(failure: Failure) -> bool:
    """Whether the request might work without them."""
    return failure.meaning == "rejected" or failure.status in _MAY_REFUSE or _names_them(failure)


def _names_them(failure: Failure) -> bool:
    said = " ".join([failure.message, *failure.codes])
    return failure.meaning != "rate limit" and bool(_NAMED.search(said))


class LogprobRefusals:
    """Learns which kinds of request a server never gives them for, to spare it a call for each.

    A server may refuse them only beside tools, or pictures. If one refusal ended the asking, the
    order of the calls would decide which replies have them.
    """

    def __init__(self) -> None:
        self._refused: Counter[Hashable] = Counter()
        self._granted: set[Hashable] = set()
        self._lock = threading.Lock()

    def expects_refusal(self, request: Request) -> bool:
        kind = _kind(request)
        return self._refused[kind] >= _ENOUGH_REFUSALS and kind not in self._granted

    def note_granted(self, request: Request) -> None:
        self._granted.add(_kind(request))

    def note_refused(self, request: Request, failure: Failure) -> None:
        """The request then worked without them. After an outage, that may have been chance."""
        if failure.meaning != "outage" or _names_them(failure):
            with self._lock:
                self._refused[_kind(request)] += 1


def _kind(request: Request) -> Hashable:
    contents = (message.get("content") for message in request.messages_with(lambda picture: ""))
    parts = (part for content in contents if isinstance(content, list) for part in content)
    return frozenset(part["type"] for part in parts), frozenset(request.extra_body)
