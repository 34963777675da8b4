"""The paper's baselines that never look at the video."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from string import ascii_uppercase

import msgspec

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item, Task
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.suites.perception_test.annotations import (
    Annotations,
    ChoiceQuestion,
    read_field,
)
from pbench_fixtures.suites.perception_test.metrics.formats import (
    BoxTrack,
    Given,
    PointTrack,
    Start,
)


def shots(settings: Settings) -> int | None:
    """How many train examples of a question the frequency baseline sees. None means all."""
    is_guess = provider_class(settings.backend).is_guess
    value = settings.model_options.get("shots", "all") if is_guess else "all"
    if value == "all":
        return None
    if type(value) is not int or value < 0:
        raise UsageError(
            f"--pb-model-option shots={value}: not a number of examples. "
            'Give a whole number from 0, or "all".'
        )
    return value


def frequency_guesses(
    items: Sequence[Item], train: Annotations, settings: Settings
) -> dict[str, str]:
    """For each item, the option that most often answers the same question in `train`."""
    examples = defaultdict(list)
    for video, annotation in train.items():
        for known in read_field(video, annotation, "mc_question", list[ChoiceQuestion]):
            if known.answer_id is not None:
                examples[known.question].append((video, known.options[known.answer_id]))
    limit, seed = shots(settings), settings.sampling.seed or 0

    def guess(item: Item) -> str:
        # The official sample holds train videos, whose own answers must not count.
        seen = [example for example in examples[item.question] if example[0] != item.group]
        if limit is not None:
            seen = sorted(seen, key=lambda example: digest(seed, item.id, example))[:limit]
        votes = Counter(answer for _, answer in seen)
        best = max(item.choices, key=lambda option: (votes[option], digest(seed, item.id, option)))
        return f"Answer: {ascii_uppercase[item.choices.index(best)]}"

    return {item.id: guess(item) for item in items}


def static_guess(task: Task) -> str:
    """Every box or point stays where it started."""
    given = msgspec.json.decode(task.given, type=Given)
    return msgspec.json.encode([_at_rest(start, given) for start in given.tracks]).decode()


def _at_rest(start: Start, given: Given) -> BoxTrack | PointTrack:
    if start.box:
        frames = start.frame_ids or []
        return BoxTrack(start.id, [start.box] * len(frames), frames)
    frames = list(range(start.frame_id, given.num_frames))
    return PointTrack(start.id, [[value] * len(frames) for value in start.point or ()], frames)
