"""Generated clips with sound, labelled by construction for the Perception Test's six tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from pbench_fixtures.backends.provider import sends_media
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Media, Suite
from pbench_fixtures.core.settings import MediaSettings, Settings
from pbench_fixtures.suites.perception_test.figures import official_figures
from pbench_fixtures.suites.perception_test.items import TRACKING, build_suite
from pbench_fixtures.suites.perception_test.names import TASK_OF_SUITE
from pbench_fixtures.suites.sampling import per_category
from pbench_fixtures.suites.synthetic.dice import Dice
from pbench_fixtures.suites.synthetic.series import ALL
from pbench_fixtures.suites.synthetic_video import labels
from pbench_fixtures.suites.synthetic_video.clip import ACTIONS, SOUNDS, Clip
from pbench_fixtures.suites.synthetic_video.scenes import KINDS, Kind, Scene, change

__all__ = ["load", "official_figures"]

_PRACTICE = 36
_CLASSES = {"action_localisation": ACTIONS, "sound_localisation": SOUNDS}
_AREAS = ("memory", "abstraction", "physics", "semantics")


@dataclass(frozen=True)
class _Video:
    id: str
    kind: Kind
    scene: Scene
    options: list[str]
    answer: int


@dataclass(frozen=True)
class ClipSource:
    clip: Clip

    def open(self) -> BinaryIO:
        """The clip as an MP4 file. Only this needs the video extra."""
        from pbench_fixtures.suites.synthetic_video.render import render

        return render(self.clip)


def load(name: str, path: Path | None, settings: Settings) -> Suite:
    if path is not None:
        raise UsageError(f"{name} is generated, so it takes no path. Use --pb-suite={name}.")
    task = TASK_OF_SUITE[name]
    seed, size = settings.sampling.seed or 0, per_category(settings.sampling) or ALL
    videos = {video.id: video for video in _videos(task, size, f"s{seed}")}
    practice = _videos(task, _PRACTICE, "practice") if task == "mc_question" else ()

    def media(video: str) -> Media:
        clip = videos[video].scene.clip
        return Media("video", f"{video}.mp4", clip.digest, ClipSource(clip))

    suite = build_suite(
        name,
        task,
        {video.id: _annotation(video, task) for video in videos.values()},
        media,
        replace(settings, sampling=replace(settings.sampling, per_category="all")),
        train={video.id: _annotation(video, task) for video in practice},
        labels=dict(enumerate(_CLASSES.get(task, ()))),
    )
    # In the order of generation, because that is the order in which a larger sample goes on.
    place = {video: number for number, video in enumerate(videos)}
    items = sorted(suite.items, key=lambda item: place[item.group])
    return replace(suite, items=tuple(items), notes=_notes(settings))


def _notes(settings: Settings) -> tuple[str, ...]:
    needed = MediaSettings.frames
    if settings.frames >= needed or not sends_media(settings):
        return ()
    return (f"Some clips cannot be understood from fewer than {needed} frames (--pb-frames).",)


def _videos(task: str, size: int, pool: str) -> Iterator[_Video]:
    """`size` videos for each category of the task, taking the categories in turn."""
    # What happens behind the curtain has no track, and is no action that could be seen.
    kinds = [kind for kind in KINDS if task == "mc_question" or kind.stage is not change]
    for number in range(size):
        if task in TRACKING:
            yield _video(kinds, number, pool)
            yield _with_moving_camera(_video(kinds, number, f"{pool}-pan"))
        elif task in _CLASSES:
            yield _video(kinds, number, pool)
        else:
            for area in _AREAS:
                yield _video([kind for kind in kinds if kind.area == area], number, pool)


def _video(kinds: Sequence[Kind], number: int, pool: str) -> _Video:
    """Every three clips of a kind have each outcome, and every three of an area each letter."""
    turn, kind = number // len(kinds), kinds[number % len(kinds)]
    name = kind.stage.__name__
    video = f"{name}-{pool}-{turn}"
    outcome = Dice("outcome", pool, name, turn // 3).shuffled(range(3))[turn % 3]
    answer = Dice("letter", pool, kind.area, number // 3).shuffled(range(3))[number % 3]
    dice = Dice(video)
    scene = kind.stage(dice, outcome)
    scene = replace(scene, clip=replace(scene.clip, offset=(dice.near(0, 6), dice.near(0, 8))))
    right = scene.options[outcome]
    options = dice.shuffled([option for option in scene.options if option != right])
    options.insert(answer, right)
    return _Video(video, kind, scene, options, answer)


def _with_moving_camera(video: _Video) -> _Video:
    dice = Dice("pan", video.id)
    clip = replace(video.scene.clip, pan=(dice.pick([-14, -10, 10, 14]), dice.near(0, 10)))
    return replace(video, scene=replace(video.scene, clip=clip))


def _annotation(video: _Video, task: str) -> dict[str, Any]:
    scene, clip, kind = video.scene, video.scene.clip, video.kind
    question = {"id": 0, "area": kind.area, "reasoning": kind.reasoning, "tag": [kind.tag]}
    annotation: dict[str, Any] = {"metadata": labels.metadata(clip)}
    if task == "mc_question":
        choice = {"question": scene.question, "options": video.options, "answer_id": video.answer}
        annotation[task] = [question | choice]
    elif task == "point_tracking":
        annotation[task] = labels.point_tracks(clip)
    elif task in _CLASSES:
        annotation[task] = labels.segments(clip, _CLASSES[task])
    else:
        annotation["object_tracking"] = labels.object_tracks(clip)
    if task == "grounded_question":
        text, answers = scene.grounded or scene.question, [clip.things.index(scene.subject)]
        reasoning = "descriptive" if scene.grounded else kind.reasoning
        annotation[task] = [
            question | {"question": text, "answers": answers, "reasoning": reasoning}
        ]
    return annotation
