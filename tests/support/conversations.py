"""Pieces of conversations, for suites and for scripted servers."""

import base64
import json
import uuid
from pathlib import Path

_NUMBER = {"type": "number", "minimum": 0}
CLICK = {
    "type": "function",
    "function": {
        "name": "click",
        "strict": True,
        "parameters": {"type": "object", "properties": {"x": _NUMBER, "y": _NUMBER}},
    },
}


def picture(url, **fields):
    return {"type": "image_url", "image_url": {"url": url, **fields}}


def data_uri(path, mime="image/png"):
    return f"data:{mime};base64,{base64.b64encode(Path(path).read_bytes()).decode()}"


def calling(name="click", **arguments):
    """The fields of an assistant's message that calls a tool. Its id is random, as a server's."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": uuid.uuid4().hex, "type": "function", "function": function}]}


def click_row(n):
    """Task N shows shot.png, and wants a click near (15, 15)."""
    content = [{"type": "text", "text": f"Task {n}."}, picture("shot.png", detail="high")]
    return {
        "id": f"t{n}",
        "messages": [
            {"role": "system", "content": "Use tools."},
            {"role": "user", "content": content},
        ],
        "tools": [CLICK],
        "must_right": [{"metric": "point", "answer": [10, 10, 20, 20]}],
    }


def write(name, *rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name
