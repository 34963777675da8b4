"""Changes to the server. The first line of a docstring is the change's name in the table."""

import hashlib
import io
from collections.abc import Hashable
from itertools import accumulate, groupby

import network
import numpy as np
import torch
from diskcache import Cache
from network import Arithmetic, Prompt
from PIL import ExifTags, Image, ImageChops, ImageOps
from server import Server, Tile, Turn
from torch.nn import functional

from pbench_fixtures import Request


class EagerAttention(Server):
    """Another attention kernel"""

    tower = decoder = Arithmetic(attention="eager")


class SmallBatches(Server):
    """Batches of 3, in place of 24"""

    decoder = Arithmetic(batch_size=3)


class TwoThreads(Server):
    """Two threads in the language model"""

    decoder = Arithmetic(threads=2)


class EightBits(Server):
    """8-bit weights, a scale for each row"""

    tower = decoder = Arithmetic(bits=8)


class EightBitDecoder(Server):
    """8-bit rows in the language model alone"""

    decoder = Arithmetic(bits=8)


class EightBitGroups(Server):
    """8-bit weights, a scale for every 32, as q8_0"""

    tower = decoder = Arithmetic(bits=8, group=32)


class Float32(Server):
    """float32 in the language model"""

    decoder = Arithmetic(bfloat16=False)


class ReversedChannels(Server):
    """Colour channels reversed"""

    def to_rgb(self, image: Image.Image) -> Image.Image:
        return Image.merge("RGB", super().to_rgb(image).split()[::-1])


class ClipNormalising(Server):
    """CLIP's mean and deviation"""

    mean, deviation = (0.4815, 0.4578, 0.4082), (0.2686, 0.2613, 0.2758)


class CausalTower(Server):
    """A causal mask in the vision tower"""

    tower = Arithmetic(causal=True)


class FourBitTower(Server):
    """A 4-bit vision tower"""

    tower = Arithmetic(bits=4, group=32)


class WrongPositions(Server):
    """Wrong position ids after a picture

    The text goes on as if the picture took one position for each row, as under M-RoPE.
    """

    def prompt(self, turns: list[Turn]) -> Prompt:
        prompt, rows = super().prompt(turns), self.side // network.PIXELS_PER_TOKEN
        marks = [token == network.image_token() for token in prompt.tokens]
        ends = (before and not now for before, now in zip([False, *marks], marks, strict=False))
        lost = accumulate(end * (rows * rows - rows) for end in ends)
        return prompt._replace(positions=[place - each for place, each in enumerate(lost)])


class FeaturesSkipped(Server):
    """Visual features skipped"""

    def prompt(self, turns: list[Turn]) -> Prompt:
        return super().prompt(turns)._replace(features=[])


class AliasedPositions(Server):
    """Position embeddings without antialiasing, under 256 px"""

    def tile(self, image: Image.Image) -> Tile:
        return super().tile(image)._replace(antialias=min(image.size) >= 256)


class Stretched(Server):
    """Pictures stretched to a square"""

    def squared(self, image: Image.Image) -> Image.Image:
        return image.resize((self.side, self.side), Image.Resampling.LANCZOS)


class Fused(Server):
    """Adjacent pictures of one size fused"""

    def turns(self, request: Request) -> list[Turn]:
        return [Turn(role, self._fused(parts)) for role, parts in super().turns(request)]

    def _fused(self, parts: list[str | bytes]) -> list[str | bytes]:
        fused: list[str | bytes] = []
        for size, members in groupby(parts, lambda p: isinstance(p, bytes) and _open(p).size):
            run = list(members)
            while size and run[1:]:
                first, second = (self.to_rgb(_open(run.pop(0))) for _ in range(2))
                fused.append(_saved(Image.blend(first, second, 0.5), "PNG"))
            fused += run
        return fused


class ExifIgnored(Server):
    """EXIF orientation ignored"""

    def upright(self, image: Image.Image) -> Image.Image:
        return image


class AlphaDropped(Server):
    """Alpha dropped"""

    def to_rgb(self, image: Image.Image) -> Image.Image:
        if image.has_transparency_data:
            return image.convert("RGBA").convert("RGB")
        return super().to_rgb(image)


class PicturesFirst(Server):
    """Pictures moved ahead of the text"""

    def turns(self, request: Request) -> list[Turn]:
        return [
            Turn(role, sorted(parts, key=lambda part: isinstance(part, str)))
            for role, parts in super().turns(request)
        ]


class ShortCacheKey(Server):
    """A prefix cache with 10 bits of each picture's hash"""

    def __init__(self, side: int, cache: Cache) -> None:
        super().__init__(side, cache)
        self._served: dict[Hashable, list[Turn]] = {}

    def turns(self, request: Request) -> list[Turn]:
        turns = super().turns(request)
        parts = (part for turn in turns for part in (turn.role, *turn.parts))
        key = tuple(self.key(part) if isinstance(part, bytes) else part for part in parts)
        return self._served.setdefault(key, turns)

    def key(self, file: bytes) -> Hashable:
        return int(hashlib.sha256(file).hexdigest(), 16) % 2**10


class LeakyBatch(Server):
    """Text leaks within a batch

    Requests arrive in fours, and each sees the last text of the one before it.
    """

    def __init__(self, side: int, cache: Cache) -> None:
        super().__init__(side, cache)
        self._texts: list[str] = []

    def turns(self, request: Request) -> list[Turn]:
        first, *rest = turns = super().turns(request)
        leaked = self._texts[-1:] if len(self._texts) % 4 else []
        self._texts.append([part for part in turns[-1].parts if isinstance(part, str)][-1])
        return [Turn(first.role, [*leaked, *first.parts]), *rest]


class AliasedResize(Server):
    """Bilinear resizing without antialiasing"""

    def squared(self, image: Image.Image) -> Image.Image:
        width, height = ImageOps.contain(image, (self.side, self.side)).size
        values = torch.from_numpy(np.asarray(image, np.float32)).permute(2, 0, 1)[None]
        resized = functional.interpolate(values, (height, width), mode="bilinear")[0]
        return super().squared(Image.fromarray(resized.permute(1, 2, 0).round().byte().numpy()))


class EncodedAgain(Server):
    """Pictures encoded again as JPEG, quality 75"""

    def to_rgb(self, image: Image.Image) -> Image.Image:
        return _open(_saved(super().to_rgb(image), "JPEG"))


class CentreCrop(Server):
    """A centre crop"""

    def squared(self, image: Image.Image) -> Image.Image:
        return ImageOps.fit(image, (self.side, self.side), Image.Resampling.LANCZOS)


class ReversedOrder(Server):
    """A turn's pictures in reverse order"""

    def turns(self, request: Request) -> list[Turn]:
        turns = super().turns(request)
        for _, parts in turns:
            files = [part for part in parts if isinstance(part, bytes)]
            parts[:] = [files.pop() if isinstance(part, bytes) else part for part in parts]
        return turns


class EarlierPicturesDropped(Server):
    """Earlier turns' pictures dropped"""

    def turns(self, request: Request) -> list[Turn]:
        *earlier, last = super().turns(request)
        texts = (Turn(role, [p for p in parts if isinstance(p, str)]) for role, parts in earlier)
        return [*texts, last]


class SystemDropped(Server):
    """The system prompt dropped"""

    def turns(self, request: Request) -> list[Turn]:
        return [turn for turn in super().turns(request) if turn.role != "system"]


class InvertedCmyk(Server):
    """CMYK inverted"""

    def to_rgb(self, image: Image.Image) -> Image.Image:
        return super().to_rgb(ImageChops.invert(image) if image.mode == "CMYK" else image)


class MirrorIgnored(Server):
    """Mirrored EXIF orientations ignored"""

    def upright(self, image: Image.Image) -> Image.Image:
        is_turned = image.getexif().get(ExifTags.Base.Orientation) in (3, 6, 8)
        return super().upright(image) if is_turned else image


class ClippedTo8Bits(Server):
    """16-bit PNG clipped to 8 bits"""

    def to_rgb(self, image: Image.Image) -> Image.Image:
        if image.mode == "I;16":
            image = Image.fromarray(np.asarray(image).clip(0, 255).astype(np.uint8))
        return super().to_rgb(image)


class PrefixCacheKey(ShortCacheKey):
    """A prefix cache with each picture's first KiB"""

    def key(self, file: bytes) -> Hashable:
        return file[:1024]


HARMLESS = (
    *(EagerAttention, SmallBatches, TwoThreads, Float32),
    *(EightBitGroups, EightBits, EightBitDecoder),
)
REPORTED = (
    *(ReversedChannels, ClipNormalising, CausalTower, FourBitTower, WrongPositions),
    *(FeaturesSkipped, AliasedPositions, Stretched, Fused, ExifIgnored, AlphaDropped),
    *(PicturesFirst, ShortCacheKey, LeakyBatch),
)
"""Of kinds that were reported in public."""
INVENTED = (
    *(AliasedResize, EncodedAgain, CentreCrop, ReversedOrder, EarlierPicturesDropped),
    *(SystemDropped, InvertedCmyk, MirrorIgnored, ClippedTo8Bits, PrefixCacheKey),
)
# The halves were fixed before any result was seen. Add a new fault at the end.
FAULTS = (*REPORTED, *INVENTED)
SETS = {"harmless": HARMLESS, "tuning": FAULTS[::2], "held-out": FAULTS[1::2]}


def _open(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file))


def _saved(image: Image.Image, format: str) -> bytes:
    file = io.BytesIO()
    image.save(file, format)
    return file.getvalue()
