"""Requests without references, and a scripted model whose probabilities can be moved."""

import json
import math
import random
import re

from PIL import Image

from pbench_fixtures import Reply
from tests.support.endpoint import completion

SAME = {"suite": "traffic.jsonl", "baseline": "model", "gate": "same"}


def write_traffic(folder, categories, **fields):
    """Request N has id rN. Those of the category "text" have no picture."""
    Image.new("RGB", (8, 8), "red").save(folder / "red.png")
    picture = {"type": "image_url", "image_url": {"url": "red.png"}}
    names = [name for name, size in categories.items() for _ in range(size)]
    with (folder / "traffic.jsonl").open("w") as file:
        for n, name in enumerate(names):
            content = [{"type": "text", "text": f"Request {n}"}, *[picture] * (name != "text")]
            messages = [{"role": "user", "content": content}]
            row = {"id": f"r{n}", "category": name, "messages": messages, **fields}
            file.write(json.dumps(row) + "\n")


def position(shares, chosen=None):
    """One token in the form of Chat Completions."""
    top = [{"token": token, "logprob": math.log(share)} for token, share in shares.items()]
    chosen = chosen or max(shares, key=shares.get)
    return {"token": chosen, "logprob": math.log(shares[chosen]), "top_logprobs": top}


class Scripted:
    """Says "Yes" with the chance that `sure(N)` gives, and otherwise "No"."""

    def __init__(self, sure=lambda n: 0.8, *, noise=0.0, tokens=lambda n: 100, logprobs=True):
        self.sure, self.noise, self.tokens, self.logprobs = sure, noise, tokens, logprobs
        self.asked = []
        self._random = random.Random(noise)

    def __call__(self, request):
        n = int(re.search(r"\d+", request.text)[0])
        self.asked.append(n)
        sure = self.sure(n)
        logit = math.log(sure / (1 - sure)) + self._random.gauss(0, self.noise)
        yes = 1 / (1 + math.exp(-logit))
        first = position({"Yes": yes, "No": 1 - yes})
        logprobs = [first] if self.logprobs else ()
        return Reply(first["token"], input_tokens=self.tokens(n), logprobs=logprobs)

    def served(self, call):
        reply = self(call)
        response = completion(reply.text)
        if call.body.get("logprobs"):
            response.body["choices"][0]["logprobs"] = {"content": list(reply.logprobs)}
        return response
