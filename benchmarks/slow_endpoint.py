"""A loopback endpoint that answers every request after a fixed time, at almost no cost in CPU.

python benchmarks/slow_endpoint.py SECONDS    prints its URL. GET on it gives the calls so far.
"""

import asyncio
import json
import re
import sys

COMPLETION = json.dumps(
    {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "model",
        "choices": [
            {
                "index": 0,
                "finish_reason": "stop",
                "message": {"role": "assistant", "content": "Answer: 3"},
            }
        ],
        "usage": {"prompt_tokens": 100, "completion_tokens": 4, "total_tokens": 104},
    }
).encode()
# For a tenth of the requests. "3" cannot be read as the answer to half of PerceptionBench's
# questions, and a baseline that is mostly unread is refused.
ABSTENTION = COMPLETION.replace(b"Answer: 3", b"I do not know.")


class Connection(asyncio.Protocol):
    calls = 0

    def connection_made(self, transport):
        self.transport, self.head, self.unread = transport, b"", None

    def data_received(self, data):
        if self.unread is None:
            self.head += data
            head, blank_line, data = self.head.partition(b"\r\n\r\n")
            if not blank_line:
                return
            self.head = b""
            if head.startswith(b"GET"):
                self.send(str(Connection.calls).encode())
                return
            self.unread = int(re.search(rb"content-length: *(\d+)", head.lower())[1])
            self.body = COMPLETION if self.unread % 10 else ABSTENTION
        self.unread -= len(data)
        if self.unread <= 0:
            self.unread = None
            Connection.calls += 1
            asyncio.get_running_loop().call_later(float(sys.argv[1]), self.send, self.body)

    def send(self, body):
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        self.transport.write(head % len(body) + body)


async def main():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
