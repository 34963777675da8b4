import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import av
import pytest
from PIL import Image

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media import images, video
from pbench_fixtures.media.cache import MediaCache
from pbench_fixtures.media.prepare import Preparer, thumbnail
from pbench_fixtures.media.sources import media_from

SMALL = MediaSettings(max_side=32)


def counted(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **kw: calls.append(args) or real(*args, **kw))
    return calls


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (64, 48), "red").save(tmp_path / "photo.png")
    return media_from("photo.png", "image", tmp_path)


@pytest.fixture
def clip(tmp_path):
    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=64, height=48)
        for level in range(0, 240, 20):
            frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), (level,) * 3))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return media_from("clip.mp4", "video", tmp_path)


def test_a_later_run_reuses_a_result_only_under_equal_settings(photo, tmp_path, monkeypatch):
    conversions = counted(monkeypatch, images, "convert")
    assert Preparer(tmp_path).prepare(photo, SMALL) == Preparer(tmp_path).prepare(photo, SMALL)
    assert len(conversions) == 1
    for change in ({"max_side": 16}, {"jpeg_quality": 10}):
        Preparer(tmp_path).prepare(photo, replace(SMALL, **change))
    assert len(conversions) == 3


def test_an_image_overwritten_at_the_same_path_is_prepared_again(photo, tmp_path):
    Preparer(tmp_path).prepare(photo, SMALL)
    Image.new("RGB", (64, 48), "blue").save(photo.source.path)
    (picture,) = Preparer(tmp_path).prepare(photo, SMALL).parts
    assert Image.open(io.BytesIO(picture.data)).getpixel((0, 0))[2] > 240


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-1] + b"\1"])
def test_a_damaged_entry_is_a_miss(tmp_path, damage):
    value = bytes(100_000)
    MediaCache(tmp_path).get_or_make("aa", lambda: value)
    (entry,) = tmp_path.rglob("*.val")
    entry.write_bytes(damage(entry.read_bytes()))
    assert MediaCache(tmp_path).get_or_make("aa", lambda: b"made again") == b"made again"
    assert MediaCache(tmp_path).get_or_make("aa", lambda: value) == b"made again"


def test_a_cache_that_cannot_be_written_only_costs_time(photo, tmp_path):
    (tmp_path / "media").write_text("in the way")
    assert Preparer(tmp_path).prepare(photo, SMALL).parts[0].width == 32


def test_the_oldest_entries_make_room(tmp_path):
    cache, value = MediaCache(tmp_path, max_bytes=3_500_000), bytes(1_000_000)
    for key in ("aa", "bb", "cc", "dd"):
        cache.get_or_make(key, lambda: value)
    assert cache.get_or_make("dd", lambda: b"made again") == value
    assert cache.get_or_make("aa", lambda: b"made again") == b"made again"


def test_a_video_is_decoded_once_for_all_its_questions(clip, tmp_path, monkeypatch):
    decodes = counted(monkeypatch, video, "read_video")
    preparer = Preparer(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        (prepared,) = set(pool.map(lambda _: preparer.prepare(clip, SMALL), range(8)))
    assert (len(decodes), len(prepared.parts), prepared.size) == (1, 8, (64, 48))
    assert prepared.parts[-1].seconds > prepared.parts[0].seconds
    assert len(preparer.prepare(replace(clip, end_frame=3), SMALL).parts) == 3
    assert len(preparer.prepare(clip, replace(SMALL, frames=2)).parts) == 2


def test_processes_that_ask_at_once_make_an_entry_once(tmp_path):
    script = """
import os, pathlib, sys, time
from pbench_fixtures.media.cache import MediaCache
print("ready", flush=True)
input()
make = lambda: time.sleep(0.2) or str(os.getpid()).encode()
print(MediaCache(pathlib.Path(sys.argv[1])).get_or_make("abc", make))
"""
    command = [sys.executable, "-c", script, tmp_path]
    workers = [subprocess.Popen(command, stdin=-1, stdout=-1) for _ in range(3)]
    assert all(worker.stdout.readline() for worker in workers)
    with ThreadPoolExecutor(3) as pool:
        (maker,) = set(pool.map(lambda worker: worker.communicate(b"go\n")[0], workers))
    assert int(maker.strip()[2:-1]) in [worker.pid for worker in workers]


def test_a_damaged_video_is_an_error_that_names_it(clip, tmp_path):
    clip.source.path.write_bytes(b"not a video")
    with pytest.raises(ItemError, match=r"clip\.mp4"):
        Preparer(tmp_path).prepare(clip, SMALL)


def test_the_thumbnail_of_a_video_is_a_strip_of_frames_in_order(clip):
    strip = Image.open(io.BytesIO(thumbnail(clip, side=64)))
    assert (strip.format, strip.size) == ("JPEG", (128, 24))
    levels = [strip.getpixel((x, 12))[0] for x in range(16, 128, 32)]
    assert levels == sorted(set(levels))
