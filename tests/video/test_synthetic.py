"""The generated suites: their samples, and their labels against what is seen and heard."""

import json
import pickle
from collections import Counter
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from pbench_fixtures.core import registry
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import Sampling, Settings
from pbench_fixtures.suites import load_suite
from pbench_fixtures.suites.synthetic_video import labels
from pbench_fixtures.suites.synthetic_video.clip import FRAMES, HEIGHT, SECOND, WIDTH
from pbench_fixtures.suites.synthetic_video.render import COLOURS
from tests.video.clips import Seen
from tests.video.watcher import patches, watch

SUITES = [name for name in registry.SUITES if name.startswith("synthetic-video")]


def load(name="synthetic-video", size=None, seed=None, **settings):
    settings = {"backend": "replay", "sampling": Sampling(size, seed), **settings}
    return load_suite(name, Settings(Path(), Path(), Path(), **settings))


def each(suite):
    return pytest.mark.parametrize("item", suite.items, ids=lambda item: item.group)


def every_frame(item):
    with av.open(item.media[0].source.open()) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", SUITES)
def test_a_smaller_sample_is_the_start_of_a_larger_one(name):
    small, large = load(name, 5).items, load(name, 14).items
    assert small == large[: len(small)]
    assert set(Counter(item.category for item in small).values()) == {5}
    assert set(Counter(item.category for item in large).values()) == {14}


@pytest.mark.parametrize("name", SUITES)
def test_another_seed_gives_other_clips_under_other_ids(name):
    first, second = load(name, 6).items, load(name, 6, seed=1).items
    assert not {item.id for item in first} & {item.id for item in second}
    assert not {item.fingerprint for item in first} & {item.fingerprint for item in second}


def test_the_items_are_the_ones_in_users_baselines():
    """If this must change, every recorded baseline of the suite has to be recorded again."""
    assert digest([(item.id, item.fingerprint) for item in load().items]) == "b0c49337d381f6500c56"


def test_every_area_and_kind_of_reasoning_is_in_the_default_sample():
    items = load().items
    assert {item.category for item in items} == {"memory", "abstraction", "physics", "semantics"}
    reasoning = {item.slices["reasoning"][0] for item in items}
    assert reasoning == {"descriptive", "explanatory", "predictive", "counterfactual"}


def test_neither_letters_nor_wording_give_the_answer_away():
    suite = load(size="all")
    assert set(Counter((item.category, item.answers) for item in suite.items).values()) == {100}
    right = [suite.guesses[item.id] == f"Answer: {item.answers[0]}" for item in suite.items]
    assert np.mean(right) == pytest.approx(1 / 3, abs=0.04)


def test_a_clip_travels_small_and_renders_to_the_same_bytes():
    (media,) = load(size=1).items[2].media
    sent = pickle.dumps(media)
    assert len(sent) < 3000
    assert pickle.loads(sent).source.open().read() == media.source.open().read()


def test_a_path_is_refused():
    with pytest.raises(UsageError, match="takes no path"):
        load("synthetic-video:clips")


def test_too_few_frames_are_pointed_out():
    assert "--pb-frames" in load(size=1, backend="api", frames=4).notes[0]
    assert load(size=1, backend="api").notes == ()


@each(load())
def test_the_default_frames_decide_the_answer(item):
    assert (watch(Seen(item.media[0]).images, item.question, item.choices),) == item.answers


@pytest.mark.parametrize("item", load(SUITES[1], 11).items[1::2], ids=lambda item: item.group)
def test_boxes_and_points_lie_on_their_things_under_a_moving_camera(item):
    clip, frames = item.media[0].source.clip, every_frame(item)
    assert (item.category, len(frames)) == ("moving_camera", FRAMES)
    for track, thing in zip(labels.object_tracks(clip), clip.things, strict=True):
        for frame, box in zip(track["frame_ids"], track["bounding_boxes"], strict=True):
            left, top, right, bottom = np.multiply(box, (WIDTH, HEIGHT) * 2)
            labelled = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
            seen = patches(Image.fromarray(frames[frame]), thing.colour)
            # A patch is smaller than its box by the black outline, most at a triangle's tip.
            fits = [(abs(np.subtract(patch, labelled)) < (2, 4, 9, 9)).all() for patch in seen]
            assert any(fits) == clip.shows_centre(thing, frame)
    for track, thing in zip(labels.point_tracks(clip), clip.things, strict=True):
        for frame, y, x in zip(track["frame_ids"], *track["points"], strict=True):
            reach, row, column = 24 if thing.letter else 3, round(y * HEIGHT), round(x * WIDTH)
            near = frames[frame][row : row + 1, max(column - reach, 0) : column + reach + 1]
            assert (abs(near - np.array(COLOURS[thing.colour])).max(axis=2) < 60).any()


def test_a_hidden_point_is_not_labelled_visible():
    (item,) = [item for item in load(SUITES[2], 11).items if item.group == "screens-s0-0"]
    ball, frames = item.media[0].source.clip.things[0], every_frame(item)
    visible = json.loads(item.task.truth)[0]["frame_ids"]
    assert 0 < len(visible) < FRAMES - 8
    for frame in range(1, FRAMES):
        x, y = item.media[0].source.clip.centre(ball, frame)
        near = frames[frame][y, x - 2 : x + 3]
        is_ball = abs(near - np.array(COLOURS[ball.colour])).max(axis=1) < 50
        assert is_ball.any() if frame in visible else not is_ball.all()


def spans(item, words=""):
    """Whether each gap between two frames is in a segment with `words` in its label."""
    names, covered = json.loads(item.task.given)["labels"], np.zeros(FRAMES - 1, bool)
    for segment in json.loads(item.task.truth):
        start, end = (round(time * SECOND) for time in segment["timestamps"])
        covered[start:end] |= words in names[str(segment["label"])]
    return covered.tolist()


@each(load("synthetic-video-action-localisation", 11))
def test_the_picture_changes_during_actions_and_only_then(item):
    frames = np.array(every_frame(item), np.int16)
    changes = (abs(np.diff(frames, axis=0)) > 50).sum(axis=(1, 2, 3)) > 30
    acting = np.array(spans(item))
    assert not (changes & ~acting).any()
    # An action goes on while its object is outside the frame or behind another.
    assert changes[acting].mean() > 0.65


@each(load("synthetic-video-sound-localisation", 11))
def test_each_sound_is_heard_when_it_is_labelled_and_only_then(item):
    samples = Seen(item.media[0], audio=True, frames=1).samples
    slots = samples[: 7 * 16_000].reshape(FRAMES - 1, -1)
    spectra = abs(np.fft.rfft(slots * np.hanning(slots.shape[1])))
    hertz = np.fft.rfftfreq(slots.shape[1], 1 / 16_000)
    for words, low, high, loud in [("thud", 0, 300, 30), ("ding of", 1800, 2200, 30)]:
        heard = spectra[:, (low < hertz) & (hertz < high)].max(axis=1) > loud
        assert heard.tolist() == spans(item, words)
    heard = spectra[:, (hertz > 3000) & (hertz < 5000)].mean(axis=1) > 0.5
    assert heard.tolist() == spans(item, "hiss")


def test_a_grounded_question_points_to_what_the_choice_question_names():
    choice = {item.group: item for item in load(size=24).items}
    checked = set()
    for item in load("synthetic-video-grounded-question", 12).items:
        if twin := choice.get(item.group):
            (track,) = json.loads(item.task.truth)
            thing = item.media[0].source.clip.things[track["id"]]
            answer = twin.choices["ABC".index(twin.answers[0])]
            left, _, right, _ = track["bounding_boxes"][-1]
            side = ("left", "middle", "right")[int((left + right) / 2 * 3)]
            if thing.letter:
                assert f"letter {thing.letter}?" in item.question
            elif thing.shape in ("cup", "screen"):
                assert answer.endswith(f"{side} {thing.shape}")
            else:
                assert thing.name in twin.question + answer
            checked.add(item.group.split("-")[0])
    assert len(checked) == 11
