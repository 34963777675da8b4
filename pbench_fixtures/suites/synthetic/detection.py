"""synthetic-detection: drawn scenes, in which to outline and label several objects."""

from collections.abc import Sequence
from pathlib import Path

from pbench_fixtures.core.items import Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.scoring.rubrics import parse_rubrics
from pbench_fixtures.suites.synthetic import layout, series
from pbench_fixtures.suites.synthetic.dice import Dice
from pbench_fixtures.suites.synthetic.marks import Mark, Shape
from pbench_fixtures.suites.synthetic.series import Draft, scene
from pbench_fixtures.suites.synthetic.vocabulary import COLOURS, SHAPES

# No units are named: each model has those that it was trained on, and --pb-coordinates says which.
_FORM_OF_REPLY = (
    'Reply with a JSON list that has a "label" and a bounding "box" for each, '
    "or with [] if there are none."
)
# How far each shape reaches to a side, up and down, in hundredths of its radius.
_REACH = {
    "circle": (100, 100, 100),
    "square": (70, 70, 70),
    "triangle": (87, 100, 50),
    "star": (95, 100, 81),
    "heart": (92, 68, 97),
    "cross": (95, 95, 95),
}
_RADII = (56, 36, 22)


def every_shape(dice: Dice, level: int) -> Draft:
    count = dice.deal((range(2, 4), range(5, 9), range(14, 21))[level])
    things = zip(dice.picks(SHAPES, count), dice.picks(COLOURS, count), strict=True)
    shapes = _scattered(dice, list(things), level)
    task = f"Find every shape, and label it as one of: {', '.join(SHAPES)}."
    return _draft(task, shapes, [(shape.kind, shape) for shape in shapes])


def by_colour(dice: Dice, level: int) -> Draft:
    """The shapes of one kind are the objects, and their colours are the labels."""
    count, others = dice.deal((range(1, 3), range(3, 6), range(7, 12))[level]), (1, 3, 8)[level]
    kind, *other_kinds = dice.shuffled(SHAPES)
    kinds = [kind] * count + dice.picks(other_kinds, others)
    things = zip(kinds, dice.picks(COLOURS, len(kinds)), strict=True)
    shapes = _scattered(dice, list(things), level)
    task = f"Find every {kind}, and label it with its colour: {', '.join(COLOURS)}."
    return _draft(task, shapes, [(shape.colour, shape) for shape in shapes[:count]])


def among_lookalikes(dice: Dice, level: int) -> Draft:
    """The other shapes have its kind or its colour. In one scene of four it is not there."""
    count = dice.deal(((0, 1, 1, 2), (0, 2, 3, 4), (0, 4, 6, 8))[level])
    (kind, other_kind), (colour, other_colour) = dice.sample(SHAPES, 2), dice.sample(COLOURS, 2)
    others = dice.picks([(kind, other_colour), (other_kind, colour)], (3, 8, 20)[level] - count)
    shapes = _scattered(dice, [(kind, colour)] * count + others, level)
    label = f"{colour} {kind}"
    task = f'Find every {label}, and label it "{label}".'
    return _draft(task, shapes, [(label, shape) for shape in shapes[:count]])


FORMS = {"shapes": (every_shape,), "colours": (by_colour,), "lookalikes": (among_lookalikes,)}


def load(name: str, path: Path | None, settings: Settings) -> Suite:
    items = series.sample(name, FORMS, path, settings)
    return Suite(name, items, guesses={item.id: "[]" for item in items})


def _scattered(dice: Dice, things: Sequence[tuple[str, str]], level: int) -> list[Shape]:
    """Their sizes vary, so that a box of one size does not fit them all."""
    largest = _RADII[level]
    shapes = layout.scatter(dice, things, largest)
    return [shape._replace(radius=dice.between(largest * 3 // 5, largest)) for shape in shapes]


def _outline(shape: Shape) -> list[int]:
    side, up, down = ((shape.radius * share + 50) // 100 for share in _REACH[shape.kind])
    return [shape.x - side, shape.y - up, shape.x + side, shape.y + down]


def _draft(task: str, marks: Sequence[Mark], objects: Sequence[tuple[str, Shape]]) -> Draft:
    answer = [{"label": label, "box": _outline(shape)} for label, shape in objects]
    rubrics = parse_rubrics([], {"metric": "detections", "answer": answer})
    return Draft(f"{task} {_FORM_OF_REPLY}", (scene(marks),), *rubrics)
