import json

import pytest

from pbench_fixtures.core.requests import Request
from tests.support.endpoint import Raw

ASK = Request(("Hello",), max_tokens=7)
SOON = {"retry-after-ms": "1"}


def error(status, message="no", **fields):
    return Raw(status, {"error": {"message": message, **fields}}, SOON)


def stream(*events):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in events)
    body = ": keep-alive\r\n\r\n" + "".join(f"data: {line}\r\n\r\n" for line in lines)
    return Raw(200, body, {"Content-Type": "text/event-stream; charset=utf-8"})


def delta(reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": reason}]}


def cases(names, **rows):
    return pytest.mark.parametrize(names, rows.values(), ids=list(rows))
