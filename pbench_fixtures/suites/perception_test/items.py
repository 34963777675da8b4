"""A suite from annotations in the official format, for any of the six tasks."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from string import ascii_uppercase

import msgspec

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item, Media, Rubric, Suite, Task
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.suites.perception_test import skills
from pbench_fixtures.suites.perception_test.annotations import (
    Annotation,
    AnnotationError,
    Annotations,
    ChoiceQuestion,
    GroundedQuestion,
    Metadata,
    label_names,
    read_field,
)
from pbench_fixtures.suites.perception_test.guesses import frequency_guesses, shots, static_guess
from pbench_fixtures.suites.perception_test.metrics.formats import Given
from pbench_fixtures.suites.perception_test.metrics.hota import assignment_solver
from pbench_fixtures.suites.perception_test.names import question_item
from pbench_fixtures.suites.perception_test.prompts import prompt
from pbench_fixtures.suites.perception_test.tasks import VideoTasks
from pbench_fixtures.suites.sampling import kept_ids, per_category, position

TRACKING = ("object_tracking", "point_tracking")
LOCALISATION = ("action_localisation", "sound_localisation")

_SEGMENT_TOKENS = 2048
# A keyframe takes about 40 tokens, and an answer may be several objects.
_GROUNDED_TOKENS_PER_FRAME = 256
_MOST_GROUNDED_TOKENS = 8192


@dataclass(frozen=True)
class _Candidate:
    """An item before it is known to be in the sample. Tracks are slow to read, so they wait."""

    item: Item
    make_task: Callable[[], Task | None] | None = None


def build_suite(
    name: str,
    task: str,
    annotations: Annotations,
    video: Callable[[str], Media],
    settings: Settings,
    *,
    train: Annotations | None = None,
    labels: Mapping[int, str] | None = None,
) -> Suite:
    """The sample of `annotations` for `task`. `video` is called once for each video in it.

    `train` is what the frequency baseline learns from. `labels` names a localisation task's
    classes by id; by default, they are those in `train` and `annotations`.
    """
    check_backend(name, task, settings)
    if task in LOCALISATION and labels is None:
        labels = label_names(task, train or {}) | label_names(task, annotations)
    candidates = [
        candidate
        for video_id, annotation in annotations.items()
        for candidate in _candidates(name, task, video_id, annotation, labels or {})
    ]
    media = cache(video)
    items = tuple(
        replace(item, media=(media(item.group),)) for item in _sample(name, candidates, settings)
    )
    if not items:
        raise AnnotationError(f'no video has "{task}" annotations')
    if task in LOCALISATION and not labels and provider_class(settings.backend).is_chat:
        raise UsageError(
            f"{name}: this split does not name its classes, and a chat model must be told them. "
            "Put the task's train annotations beside the annotation file."
        )
    guesses = None
    if task in TRACKING:
        guesses = {item.id: static_guess(item.task) for item in items if item.task}
    elif task == "mc_question" and (train or shots(settings) == 0):
        guesses = frequency_guesses(items, train or {}, settings)
    return Suite(name, items, max_tokens=_max_tokens(task, settings), guesses=guesses)


def check_backend(name: str, task: str, settings: Settings) -> None:
    """Refuse a task that the backend cannot do."""
    others = "--backend=package.module:factory, or --backend=replay with a submission file"
    provider = provider_class(settings.backend)
    is_chat = provider.is_chat
    if is_chat and task in TRACKING:
        raise UsageError(
            f"{name}: --backend={settings.backend} sees only a few frames, so it cannot track. "
            f"Use --backend=blind for the static baseline, {others}."
        )
    if provider.is_guess and task not in ("mc_question", *TRACKING):
        raise UsageError(
            f"{name}: this task has no blind baseline. "
            f"Use --backend=api, --backend=local, {others}."
        )
    if is_chat and task == "sound_localisation" and not (settings.audio or settings.no_media):
        raise UsageError(
            f"{name}: the model would be sent no sound. Add --pb-audio, for a model that takes it."
        )
    if task == "grounded_question":
        assignment_solver()


def _candidates(
    suite: str, task: str, video: str, annotation: Annotation, labels: Mapping[int, str]
) -> Iterator[_Candidate]:
    tasks = VideoTasks(video, annotation)
    if task == "mc_question":
        for choice in read_field(video, annotation, task, list[ChoiceQuestion]):
            item = replace(_question(suite, video, choice), choices=tuple(choice.options))
            if choice.answer_id is not None:
                answer = Rubric("answer", (ascii_uppercase[choice.answer_id],))
                item = replace(item, must_right=(answer,))
            yield _Candidate(item)
    elif task == "grounded_question":
        for question in read_field(video, annotation, task, list[GroundedQuestion]):
            item = _question(suite, video, question)
            yield _Candidate(item, partial(tasks.grounded_question, question))
    elif task in TRACKING:
        moving = read_field(video, annotation, "metadata", Metadata).is_camera_moving
        item = Item(suite, video, "moving_camera" if moving else "static_camera", "", group=video)
        is_boxes = task == "object_tracking"
        yield _Candidate(item, tasks.object_tracking if is_boxes else tasks.point_tracking)
    else:
        item = Item(suite, video, task.replace("_localisation", "s"), "", group=video)
        yield _Candidate(item, partial(tasks.localisation, task, labels))


def _question(suite: str, video: str, question: ChoiceQuestion | GroundedQuestion) -> Item:
    return Item(
        suite,
        question_item(video, question.id),
        skills.category(question),
        question.question,
        group=video,
        slices=skills.slices(question),
    )


def _sample(name: str, candidates: list[_Candidate], settings: Settings) -> Iterator[Item]:
    """The first items of each category in the stable order, less those with nothing to score."""
    ids = Counter(candidate.item.id for candidate in candidates)
    if twice := [item_id for item_id, times in ids.items() if times > 1]:
        raise AnnotationError(f"two questions have the id {twice[0]}")
    limit, seed = per_category(settings.sampling), settings.sampling.seed
    taken: Counter[str] = Counter()
    kept = kept_ids(name, settings.sampling)
    for candidate in sorted(candidates, key=lambda each: position(each.item.id, seed, kept)):
        item = candidate.item
        if taken[item.category] == limit:
            continue
        if candidate.make_task:
            if not (task := candidate.make_task()):
                continue
            given = msgspec.json.decode(task.given, type=Given)
            item = replace(item, task=task, question=prompt(task.name, given))
        taken[item.category] += 1
        yield item


def _max_tokens(task: str, settings: Settings) -> int | None:
    if task == "grounded_question":
        return min(_GROUNDED_TOKENS_PER_FRAME * max(settings.frames, 4), _MOST_GROUNDED_TOKENS)
    return _SEGMENT_TOKENS if task in LOCALISATION else None
