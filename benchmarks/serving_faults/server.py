"""A sound server for the model. Each of its steps is a method, which a fault overrides."""

import base64
import hashlib
import io
from collections.abc import Sequence
from typing import NamedTuple

import network
import numpy as np
import torch
from diskcache import Cache
from network import Arithmetic, Prompt
from PIL import Image, ImageOps

from pbench_fixtures import Reply, Request
from pbench_fixtures.core.conversations import parts_of


class Turn(NamedTuple):
    role: str
    parts: list[str | bytes]


class Tile(NamedTuple):
    """What the vision tower is given."""

    pixels: torch.Tensor
    antialias: bool = True
    """Whether the position embeddings are shrunk with antialiasing."""


class Server:
    tower = decoder = Arithmetic()
    mean = deviation = (0.5, 0.5, 0.5)

    def __init__(self, side: int, cache: Cache) -> None:
        self.side, self._cache = side, cache

    def answer(self, requests: Sequence[Request]) -> dict[str, Reply]:
        """Replies by id, to requests in their order of arrival.

        Features and replies are kept under all that decides them, so a change costs only the
        requests that it touches.
        """
        keys, missing = {}, {}
        for request in requests:
            prompt = self.prompt(self.turns(request))
            inputs = (prompt.tokens, prompt.positions, list(map(_digest, prompt.features)))
            keys[request.id] = key = repr(("reply", self.decoder, request.max_tokens, inputs))
            if key not in self._cache:
                missing[key] = prompt
        (max_tokens,) = {request.max_tokens for request in requests}
        for batch in _batches(missing, self.decoder.batch_size):
            replies = network.generate([missing[key] for key in batch], max_tokens, self.decoder)
            for key, reply in zip(batch, replies, strict=True):
                self._cache[key] = reply
        return {name: self._cache[key] for name, key in keys.items()}

    def turns(self, request: Request) -> list[Turn]:
        return [
            Turn(message["role"], [_content(part) for part in parts_of(message)])
            for message in request.messages
        ]

    def prompt(self, turns: list[Turn]) -> Prompt:
        """By the model's chat template, as its processor fills it in for a picture of one tile."""
        marks = "<image>" * (self.side // network.PIXELS_PER_TOKEN) ** 2
        picture = f"<fake_token_around_image><global-img>{marks}<fake_token_around_image>"
        messages = [
            {"role": turn.role, "content": list(map(_template_part, turn.parts))} for turn in turns
        ]
        tokenizer = network.tokenizer()
        text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        tokens = tokenizer.encode(text.replace("<image>", picture), add_special_tokens=False)
        files = [part for turn in turns for part in turn.parts if isinstance(part, bytes)]
        return Prompt(tokens, list(range(len(tokens))), list(map(self.features, files)))

    def features(self, file: bytes) -> torch.Tensor:
        tile = self.tile(self.to_rgb(self.upright(Image.open(io.BytesIO(file)))))
        key = repr(("features", self.tower, _digest(tile.pixels), tile.antialias))
        if key not in self._cache:
            self._cache[key] = network.encode(*tile, self.tower).numpy()
        return torch.from_numpy(self._cache[key])

    def upright(self, image: Image.Image) -> Image.Image:
        return ImageOps.exif_transpose(image)

    def to_rgb(self, image: Image.Image) -> Image.Image:
        if image.mode == "I;16":
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")

    def tile(self, image: Image.Image) -> Tile:
        values = torch.from_numpy(np.asarray(self.squared(image), np.float32)) / 255
        values = (values - torch.tensor(self.mean)) / torch.tensor(self.deviation)
        return Tile(values.permute(2, 0, 1))

    def squared(self, image: Image.Image) -> Image.Image:
        return ImageOps.pad(image, (self.side, self.side), Image.Resampling.LANCZOS, "grey")


def _batches(prompts: dict[str, Prompt], size: int) -> list[list[str]]:
    """Prompts of nearly one length, since padding costs as much as text."""
    batches: list[list[str]] = []
    shortest = 0
    for key in sorted(prompts, key=lambda key: len(prompts[key].tokens)):
        length = len(prompts[key].tokens)
        if length > 1.2 * shortest + 5 or len(batches[-1]) == size:
            batches.append([])
            shortest = length
        batches[-1].append(key)
    return batches


def _content(part: dict) -> str | bytes:
    if part["type"] == "text":
        return part["text"]
    return base64.b64decode(part["image_url"]["url"].partition(",")[2])


def _template_part(part: str | bytes) -> dict[str, str]:
    return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}


def _digest(values: torch.Tensor) -> str:
    return hashlib.sha256(values.numpy().tobytes()).hexdigest()[:20]
