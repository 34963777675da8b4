import numpy as np
import pytest

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import Picture, Sound
from pbench_fixtures.media import sound
from tests.video.clips import Seen, beep, write_clip


def onset(samples):
    return np.flatnonzero(np.abs(samples) > 0.2)[0] / 16_000


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.webm", "libvpx")]
)
def test_sound_follows_the_frames_as_mono_16_khz(tmp_path, name, codec):
    seen = Seen(write_clip(tmp_path / name, 30, codec=codec, sound=beep(1, 3)), audio=True)
    assert [type(part) for part in seen.parts] == [Picture] * 8 + [Sound]
    assert len(seen.samples) / 16_000 == pytest.approx(3, abs=0.05)
    assert onset(seen.samples) == pytest.approx(1, abs=0.03)
    pitch = np.abs(np.fft.rfft(seen.samples)).argmax() * 16_000 / len(seen.samples)
    assert pitch == pytest.approx(1000, abs=5)


def test_sound_is_sent_only_on_request(tmp_path):
    seen = Seen(write_clip(tmp_path / "a.mp4", 30, sound=beep(1, 3)))
    assert [type(part) for part in seen.parts] == [Picture] * 8


def test_a_clip_without_sound_gives_its_frames(tmp_path):
    seen = Seen(write_clip(tmp_path / "a.mp4", 30), audio=True)
    assert [type(part) for part in seen.parts] == [Picture] * 8


def test_nothing_is_heard_from_the_cut_on(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", 30, sound=beep(2.02, 3))
    before = Seen(clip, end_frame=20, audio=True).samples
    assert len(before) == 2 * 16_000
    assert np.abs(before).max() < 0.05
    assert np.abs(Seen(clip, end_frame=21, audio=True).samples).max() > 0.2


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize(("sound_start", "heard_at"), [(60, 1), (60.5, 1.5), (59.5, 0.5)])
def test_sound_is_lined_up_with_the_first_frame(tmp_path, suffix, sound_start, heard_at):
    path = tmp_path / f"a.{suffix}"
    write_clip(path, 30, ticks=range(600, 630), sound=beep(1, 3), sound_start=sound_start)
    assert onset(Seen(path, audio=True).samples) == pytest.approx(heard_at, abs=0.03)


def test_sound_that_outlasts_the_frames_is_not_damage(tmp_path):
    seen = Seen(write_clip(tmp_path / "a.mkv", 10, sound=beep(3, 4)), audio=True)
    assert onset(seen.samples) == pytest.approx(3, abs=0.03)


def test_too_much_sound_is_an_error_and_not_a_silent_cut(tmp_path):
    start = sound.MAX_SOUND_SECONDS - 1
    clip = write_clip(tmp_path / "long.mkv", 3, sound=beep(1, 3), sound_start=start)
    with pytest.raises(ItemError, match=r'"long.mkv" .* has more than 10 minutes .* --pb-audio'):
        Seen(clip, audio=True)
    assert Seen(clip).numbers == [0, 1, 2]
