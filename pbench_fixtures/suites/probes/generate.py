"""Writes the probes' files: python -m pbench_fixtures.suites.probes.generate

A probe whose text or bytes change is no longer compared with any user's baseline.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from PIL import Image

from pbench_fixtures.suites.probes import FILE, drawing
from pbench_fixtures.suites.probes.drawing import blank, card, figure, jpeg, png, stripes, written

# The first token of each answer depends on the picture. Asked for "one word", a small model
# tosses a coin on whether to add a full stop, and harmless changes then drift several times as far.
BRIEF = "\nGive a very brief answer."
# Most probes ask this, since a cache with a short key fails only among many requests with one text.
WORD = "What is the word?\nYour answer should be very brief."
NUMBER = f"What is the number?{BRIEF}"
COLOUR = f"What color is the shape?{BRIEF}"
COLOURS = f"Which colors are there?{BRIEF}"
PATTERN = f"What pattern is this?{BRIEF}"


class Turn(NamedTuple):
    role: str
    parts: Sequence[str | bytes]


Probe = Sequence[Turn]
Category = tuple[str, list[Probe]]


def user(*parts: str | bytes) -> Turn:
    return Turn("user", parts)


def system(text: str) -> Turn:
    return Turn("system", [text])


def assistant(text: str) -> Turn:
    return Turn("assistant", [text])


def asking(question: str, *pictures: Image.Image | bytes) -> list[Probe]:
    """One probe for each picture."""
    files = (each if isinstance(each, bytes) else png(each) for each in pictures)
    return [[user(file, question)] for file in files]


RIVER = png(card("RIVER", "red", "triangle"))
CANDLE = png(card("candle", "blue"))
HORSE = png(card("HORSE", "green", "square"))
LEMON = png(card("lemon", "purple", "hexagon"))


def plain() -> Iterator[Category]:
    texts = (
        f"Name a color.{BRIEF}",
        f"Pick a number from 1 to 9.{BRIEF}",
        f"Which is larger, a horse or a cow?{BRIEF}",
        "Continue the list with one word: apple, pear, plum,",
        "Translate into English, with one word: Käse, 奶酪, сыр 🧀",
        "What does this print?\n\nfor n in (3,):\n\tprint(n  +  4)\n",
    )
    yield "text-only", [[user(text)] for text in texts]

    count = f"How many dots are there?{BRIEF}"
    counted = asking(count, drawing.dots(7, "black"), drawing.dots(13, "crimson"))
    yield "ordinary", asking(WORD, RIVER, CANDLE) + asking(COLOUR, HORSE, LEMON) + counted

    # Colours between two names leave even a strong model in doubt.
    between = (figure("circle", colour) for colour in ("#f04a10", "#0f8f96", "#b5c416"))
    dark, pale = figure("square", "#301010", "black"), figure("square", "#e2ecff")
    two = figure("triangle", "#2040e0", "#f0c020")
    yield "colours", asking(COLOUR, *between, dark, pale) + asking(COLOURS, two)


def sizes() -> Iterator[Category]:
    # Some servers refuse a side under 28 pixels.
    words = {32: "cat", 48: "SUN", 64: "milk", 100: "TRAIN"}
    tiny = (drawing.small_print(word, (side, side), side // 3) for side, word in words.items())
    small = card("bread", "orange", side=150), card("CLOUD", "teal", "square", side=224)
    yield "tiny", asking(WORD, *tiny, small[0]) + asking(COLOUR, small[1])

    large = (
        card("garden", "navy", side=1024),
        drawing.small_print("harbour", (1280, 1280), 56),
        drawing.small_print("pencil", (1536, 1536), 20),
        drawing.stencilled("OWL", stripes(("black", "white"), 1792), blank("#c0c0c0", 1792)),
        drawing.small_print("window", (1920, 1080), 90),
        drawing.small_print("violin", (2400, 1350), 14),
    )
    yield "large", asking(WORD, *large)

    shapes = ((640, 480), (800, 450), (960, 320), (1280, 160), (1536, 64))
    colours = ("red", "blue", "green", "orange", "purple")
    for name, labels in (("wide", "table snow music beach fox"), ("tall", "tower rain gold A 7")):
        turned = shapes if name == "wide" else [(height, width) for width, height in shapes]
        strips = list(map(drawing.strip, labels.split(), colours, turned))
        yield name, asking(WORD, *strips[:3]) + asking(COLOURS, *strips[3:])


def details() -> Iterator[Category]:
    heights = {"basket": 8, "mirror": 10, "4817": 12, "pepper": 15, "summer": 19, "9263": 24}
    prints: list[Probe] = [
        [user(png(drawing.small_print(text, (560, 560), high)), NUMBER if text.isdigit() else WORD)]
        for text, high in heights.items()
    ]
    yield "fine-print", prints

    words = (
        drawing.stencilled("FISH", stripes(("black", "white"), 600), blank("grey", 600)),
        drawing.stencilled("MOON", stripes(("red", "blue"), 448), blank("#800080")),
        drawing.stencilled("KEY", blank("#7d8280"), blank("#808080")),
    )
    patterns = drawing.rings(640), stripes(("black", "white"), 1040, checked=True)
    mixed = stripes(("red", "lime"), 780)
    yield (
        "fine-patterns",
        asking(WORD, *words) + asking(PATTERN, *patterns) + asking(COLOURS, mixed),
    )

    # No side is a multiple of a usual patch size.
    top = written(blank(side=447), "north", (0.5, 0.035), 0.09)
    bottom = written(blank(side=475), "winter", (0.5, 0.96), 0.09)
    left = written(blank(side=511), "B", (0.03, 0.5), 0.1)
    corner = written(blank(side=541), "58", (0.94, 0.96), 0.1)
    frames = drawing.framed("red", 503, 5), drawing.framed("blue", 415, 14)
    border = f"What color is the border?{BRIEF}"
    marks = asking(f"What is the letter?{BRIEF}", left) + asking(NUMBER, corner)
    yield "edges", asking(WORD, top, bottom) + marks + asking(border, *frames)


def files() -> Iterator[Category]:
    words = ("doctor", "pizza", "rabbit", "forest", "ladder", "school", "bridge")
    upright = [card(word, "brown", "triangle") for word in words]
    upright[4] = upright[4].resize((480, 360))  # Its width and height change places too.
    yield "exif-orientation", asking(WORD, *map(drawing.oriented_jpeg, upright, range(2, 9)))
    yield "transparency", _transparent()

    greys = (
        card("stone", "grey").convert("L"),
        jpeg(card("PAPER", "black", "square", "silver").convert("L")),
        card("zebra", "grey", "pentagon").convert("1"),
        written(blank("#202020"), "night", (0.5, 0.5), 0.25, "#606060").convert("L"),
    )
    yield "greyscale", asking(WORD, *greys) + asking(COLOUR, figure("circle", "grey").convert("L"))

    lettered = card("tiger", "orange").quantize(256), card("OCEAN", "blue", "square").quantize(16)
    coloured = (
        figure("hexagon", "red", "yellow").quantize(2),
        figure("triangle", "green", "pink").quantize(4),
        figure("circle", "#e07a28").convert("P"),
    )
    yield "palette", asking(WORD, *lettered) + asking(COLOUR, *coloured)

    inks = (figure("circle", "red"), figure("square", "#1080d0"), card("print", "gold"))
    red, blue, gold = (jpeg(image.convert("CMYK")) for image in inks)
    nothing = Image.new("L", (drawing.SIDE, drawing.SIDE))
    black = written(blank("black"), "book", (0.5, 0.5), 0.25, "white").convert("L")
    black_ink_alone = jpeg(Image.merge("CMYK", (nothing, nothing, nothing, black)))
    yield "cmyk", asking(COLOUR, red, blue) + asking(WORD, gold, black_ink_alone)

    encoded = (
        jpeg(card("castle", "blue", "square"), progressive=True),
        jpeg(written(blank("#008c00"), "cherry", (0.5, 0.5), 0.08, "red"), 95, subsampling="4:4:4"),
        jpeg(card("engine", "red", "pentagon"), 15, subsampling="4:2:0"),
        drawing.sixteen_bit_png(card("planet", "grey")),
    )
    tagged = (
        drawing.profiled_jpeg(figure("circle", "#d03020")),
        drawing.linear_png(figure("square", "#602008")),
    )
    yield "encodings", asking(WORD, *encoded) + asking(COLOUR, *tagged)


def _transparent() -> list[Probe]:
    def over(word: str, hidden: str) -> Image.Image:
        shown = written(blank(), word, (0.5, 0.8), 0.15, "#707070")
        return drawing.hiding(shown, written(blank(), hidden, (0.5, 0.35), 0.3))

    black_on_nothing = drawing.hiding(written(blank(), "apple", (0.5, 0.5), 0.25), blank("black"))
    grey = over("desk", "SHIP").convert("LA")
    paletted = figure("circle", "orange", "blue").quantize(2)
    keyed = figure("triangle", "grey", "lime")
    return (
        asking(WORD, over("door", "LION"), black_on_nothing, grey)
        + asking(COLOUR, drawing.with_alpha(figure("square", "red"), 70))
        + asking(COLOURS, png(paletted, transparency=paletted.getpixel((0, 0))))
        + asking(COLOURS, png(keyed, transparency=(0, 255, 0)))
    )


def conversations() -> Iterator[Category]:
    first = f"What is the word in the first picture?{BRIEF}"
    last = f"What color is the shape in the last picture?{BRIEF}"
    smaller = png(card("SPOON", "orange", "pentagon", side=336))
    yield (
        "several-pictures",
        [
            [user(RIVER, CANDLE, first)],
            [user(HORSE, RIVER, last)],
            [user(smaller, LEMON, first)],
            [user(LEMON, HORSE, CANDLE, last)],
            [user(CANDLE, smaller, RIVER, HORSE, first)],
            [user(LEMON, LEMON, f"How many pictures are there?{BRIEF}")],
        ],
    )
    yield (
        "interleaved",
        [
            [user(WORD, HORSE)],
            [user("Look at this.", CANDLE, COLOUR)],
            [user("A:", RIVER, "B:", CANDLE, f"Which is blue, A or B?{BRIEF}")],
            [user("Ann has", HORSE, "Ben has", LEMON, f"What color is Ben's?{BRIEF}")],
            [user(LEMON, "Ignore that picture. Name the color of this shape:", RIVER)],
            [user("1.", CANDLE, "2.", HORSE, "3.", RIVER, f"What is the word in 2?{BRIEF}")],
        ],
    )
    noted = assistant("Noted.")
    yield (
        "several-turns",
        [
            [user(RIVER, "Remember this."), noted, user(COLOUR)],
            [user(CANDLE, COLOUR), assistant("Blue."), user(WORD)],
            [user(HORSE, WORD), assistant("Horse."), user(LEMON, WORD)],
            [user(LEMON, "One."), noted, user(RIVER, "Two."), noted, user(first)],
            [user("I will show you a sign."), noted, user(HORSE, WORD)],
            [user("My dog is Bruno."), noted, user(f"Who is my dog?{BRIEF}")],
        ],
    )
    yield (
        "system-prompt",
        [
            [system("Answer in French."), user(RIVER, COLOUR)],
            [system("Reply with the color of the shape."), user(CANDLE, "Go.")],
            [system("Write in capital letters."), user(LEMON, WORD)],
            [system("The password is tulip."), user(f"What is the password?{BRIEF}")],
            [system("You read signs."), user(HORSE, "Ready?"), assistant("Yes."), user(WORD)],
        ],
    )


def traffic() -> Iterator[Category]:
    def log(lines: int) -> str:
        return " ".join(f"Shelf {n} holds {n * 7 % 10} boxes." for n in range(1, lines + 1))

    recall = f"Where is the key?{BRIEF}"
    yield (
        "long-text",
        [
            [user(RIVER, f"{log(10)}\n{COLOUR}")],
            [user(f"The key is in the kitchen. {log(14)}\n{recall}")],
            [user(CANDLE, f"The key is in the garage. {log(20)}\n{recall}")],
            [user(HORSE, f"{log(55)}\n{WORD}")],
        ],
    )

    words = "house water green money chair light dream sugar dance happy radio queen"
    alike = (drawing.padded_png(card(word, "teal", side=320)) for word in words.split())
    yield "repeated-text", asking(WORD, *alike)

    # Half tell a secret and half ask for one that they were not told.
    secret = f"What is the secret word?{BRIEF}"
    yield (
        "concurrent",
        [
            [user(f"The secret word is walnut. {secret}")],
            [user(secret)],
            [user(RIVER, f"The secret word is pillow. {secret}")],
            [user(CANDLE, secret)],
            [user(HORSE, f"The secret word is rocket. {secret}")],
            [user(f"Repeat the last word that you were told.{BRIEF}")],
        ],
    )


def rows(paths: dict[bytes, str]) -> Iterator[dict[str, Any]]:
    """The suite's rows. `paths` gets each picture, named after the first probe that shows it."""

    def content(parts: Sequence[str | bytes], probe: str) -> Iterator[dict[str, Any]]:
        for part in parts:
            if isinstance(part, str):
                yield {"type": "text", "text": part}
            else:
                suffix = "png" if part.startswith(b"\x89PNG") else "jpg"
                path = paths.setdefault(part, f"pictures/{probe}.{suffix}")
                yield {"type": "image_url", "image_url": {"url": path}}

    for family in (plain, sizes, details, files, conversations, traffic):
        for category, probes in family():
            for number, turns in enumerate(probes, 1):
                name = f"{category}-{number}"
                messages = [
                    # Not every server takes a list of parts from the system or the assistant.
                    {"role": role, "content": list(content(parts, name)) if parts[1:] else parts[0]}
                    for role, parts in turns
                ]
                yield {"id": name, "category": category, "messages": messages}


def main() -> None:
    paths: dict[bytes, str] = {}
    lines = [json.dumps(row) + "\n" for row in rows(paths)]
    assert len(set(paths.values())) == len(paths), "a probe may bring only one new picture"
    FILE.write_text("".join(lines), encoding="utf-8")
    shutil.rmtree(FILE.with_name("pictures"), ignore_errors=True)
    FILE.with_name("pictures").mkdir()
    for data, path in paths.items():
        (FILE.parent / path).write_bytes(data)


if __name__ == "__main__":
    main()
