"""What a report shows beside an item's score: how hard it looks, and what a blind guess earns."""

from __future__ import annotations

from dataclasses import replace

from pbench_fixtures.core.items import Item, Scorer
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Result
from pbench_fixtures.engine.checks import Checks, Model, check_item
from pbench_fixtures.engine.recorder import Recorder
from pbench_fixtures.media.prepare import image_size
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.rules import answer_type

_RULES = JudgeRouter()
_RESOLUTIONS = {800: "up to 800 px", 1600: "801 to 1,600 px"}


def slice_fields(item: Item) -> list[str]:
    """Its own, and those that `difficulty` will add."""
    pictures = item.media and all(media.kind == "image" for media in item.media)
    added = ["answer type"] * bool(item.answers) + ["image count", "resolution"] * bool(pictures)
    return [*item.slices, *added]


def difficulty(item: Item, longest_side: int) -> dict[str, tuple[str, ...]]:
    slices = {"answer type": answer_type(item)} if item.answers else {}
    if item.media and all(media.kind == "image" for media in item.media):
        side = longest_side or max(max(media.size or image_size(media)) for media in item.media)
        slices["image count"] = "one" if len(item.media) == 1 else "several"
        sizes = (name for most, name in _RESOLUTIONS.items() if side <= most)
        slices["resolution"] = next(sizes, "over 1,600 px")
    return {name: (value,) for name, value in slices.items()}


def blind_score(item: Item, blank: Result, guess: str | None) -> float | None:
    """By the rules alone: the prior is never worth a call to an LLM or to the user's scorer."""
    if guess is None or any(isinstance(rubric, Scorer) for rubric in item.rubrics):
        return None
    recorder = Recorder(blank, item, _RULES, lambda _: replace(blank, reply=Reply(guess)))
    with recorder.recording():
        check_item(item, Model(recorder), Checks(recorder))
    return recorder.result().score
