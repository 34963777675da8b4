import socket

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import BytesSource, Media
from pbench_fixtures.media import decoding
from tests.video.clips import Seen, beep, write_clip


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"<html>Sign in to download</html>", "it is damaged, a playlist or"),
        (
            b"version https://git-lfs.github.com/spec/v1\n",
            "it is damaged, a playlist or",
        ),
        (None, "No such file"),
    ],
)
def test_a_file_that_is_no_video_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(ItemError, match=f'video "a.mp4" cannot be read: {cause}'):
        Seen(tmp_path / "a.mp4")


@pytest.mark.parametrize("share", [0.5, 0.6, 0.8])
@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("index-last.mp4", {}),
        ("index-first.mp4", {"muxer": {"movflags": "faststart"}}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx"}),
        ("a.avi", {"codec": "mjpeg"}),
    ],
)
def test_half_a_download_is_an_error_and_not_a_shorter_video(tmp_path, name, how, share):
    noise = np.random.default_rng(0).integers(0, 256, (40, 32, 32, 3), np.uint8)
    clip = write_clip(tmp_path / name, list(noise), **how)
    clip.write_bytes(clip.read_bytes()[: int(clip.stat().st_size * share)])
    with pytest.raises(ItemError, match=f'"{name}" .*damaged'):
        Seen(clip)


def test_a_damaged_frame_is_an_error_and_not_a_smear(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (8, 64, 64, 3), np.uint8)
    clip = write_clip(tmp_path / "a.mp4", list(noise))
    with av.open(str(clip)) as container:
        first = next(container.demux())
    data = bytearray(clip.read_bytes())
    data[first.pos + first.size - 300 : first.pos + first.size] = bytes(300)
    clip.write_bytes(data)
    with pytest.raises(ItemError, match="damaged"):
        Seen(clip)


@pytest.fixture(scope="module", params=["mp4", "mkv", "avi"])
def intact(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("intact") / f"a.{request.param}"
    return write_clip(path, 12, sound=beep(0, 0.3)).read_bytes()


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 255)), min_size=1, max_size=20))
def test_any_damage_gives_frames_or_an_item_error(intact, changes):
    data = bytearray(intact)
    for place, value in changes:
        data[int(place * (len(data) - 1))] = value
    try:
        outcome = Seen(Media("video", "a", "", BytesSource(bytes(data))), audio=True).images
    except ItemError as error:
        outcome = str(error).startswith('video "a" cannot be read: ')
    assert outcome


def test_a_sound_file_is_no_video(tmp_path):
    with av.open(str(tmp_path / "a.m4a"), "w") as container:
        stream = container.add_stream("aac", rate=48_000, layout="mono")
        block = av.AudioFrame.from_ndarray(beep(0, 1)[None].astype(np.float32), "fltp", "mono")
        block.sample_rate = 48_000
        container.mux(stream.encode(block) + stream.encode())
    with pytest.raises(ItemError, match="has no video track"):
        Seen(tmp_path / "a.m4a")


def test_a_cut_at_the_first_frame_leaves_nothing(tmp_path):
    with pytest.raises(ItemError, match="has no frames to show"):
        Seen(write_clip(tmp_path / "a.mp4", 3), end_frame=0)


def test_frames_over_the_pixel_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_PIXELS", 5000)
    with pytest.raises(ItemError, match="more than 5,000 pixels"):
        Seen(write_clip(tmp_path / "a.mp4", 3))


def hls(target):
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.m3u8", hls("other.ts")), ("a.mp4", "ffconcat version 1.0\nfile other.ts")],
)
def test_a_playlist_does_not_show_another_file(tmp_path, name, text):
    write_clip(tmp_path / "other.ts", 10)
    (tmp_path / name).write_text(text)
    with av.open(str(tmp_path / name)) as unguarded:
        assert len(list(unguarded.decode(video=0))) == 10
    with pytest.raises(ItemError, match="a playlist"):
        Seen(tmp_path / name)


def test_a_playlist_does_not_reach_a_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / "a.m3u8").write_text(hls(f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"))
        with pytest.raises(ItemError, match="a playlist"):
            Seen(tmp_path / "a.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
