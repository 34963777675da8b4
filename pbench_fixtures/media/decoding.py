"""Opens a video file and finds frames in it, holding one at a time."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

MAX_PIXELS = 8192 * 8192

# FFmpeg also reads playlists, which name other files and URLs. These formats hold their own data.
_SELF_CONTAINED = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,gif",
    "protocol_whitelist": "none",
}
# In the other formats, FFmpeg has to guess when a packet's frame is shown.
_TIMED_FORMATS = ("mov", "matroska", "mpegts", "flv")
_DAMAGED = "it is damaged or cut short. Copy or encode it again"


@dataclass(frozen=True)
class Index:
    """When each frame is shown, in seconds on the file's own clock."""

    times: Sequence[float]
    keyframes: Sequence[float] = ()
    timed: bool = False
    """Whether a frame can be found by its time. Otherwise, only counting finds it."""


def open_container(file: BinaryIO) -> InputContainer:
    file.seek(0)
    return av.open(
        file,
        "r",
        container_options=_SELF_CONTAINED,
        options={"max_pixels": str(MAX_PIXELS)},
        metadata_errors="replace",
    )


def video_stream(container: InputContainer) -> VideoStream:
    for stream in container.streams.video:
        if Disposition.attached_pic in stream.disposition:
            continue
        if stream.codec_context is None:
            raise ValueError("it uses a codec that PyAV cannot decode. Encode it as H.264")
        if not 0 < stream.width * stream.height <= MAX_PIXELS:
            raise ValueError(
                f"it is damaged, or its frames have more than {MAX_PIXELS:,} pixels. "
                "Encode it again, at 8K or less"
            )
        return stream
    raise ValueError("it has no video track. Check that it is the right file")


def index_packets(file: BinaryIO) -> Index:
    """Reads the file without decoding it, because a stated frame count may be absent or wrong."""
    times, keyframes, end = array("d"), [], 0.0
    with open_container(file) as container:
        stream = video_stream(container)
        timed = container.format.name.startswith(_TIMED_FORMATS)
        for packet in container.demux():
            is_frame = packet.size > 0 and packet.stream_index == stream.index
            if is_frame and packet.is_corrupt:
                raise ValueError(_DAMAGED)
            if packet.pts is None:
                timed = timed and not is_frame
                continue
            time = _seconds(packet.pts, packet.time_base)
            end = max(end, time + _seconds(packet.duration or 0, packet.time_base))
            if is_frame and packet.is_keyframe:
                keyframes.append(time)
            # A clip that was trimmed without encoding it again keeps frames that are not shown.
            if is_frame and not packet.is_discard:
                times.append(time)
        # Not every file says how long its last frame lasts.
        slack = 0.5 + end / max(len(times), 1)
        if timed and end + slack < _stated_seconds(container, stream):
            raise ValueError(_DAMAGED)
    np.frombuffer(times).sort()
    return Index(times, sorted(keyframes), timed)


def index_frames(file: BinaryIO) -> Index:
    """The slow way, for files whose packets do not match their frames."""
    times = array("d")
    with open_container(file) as container:
        stream = video_stream(container)
        step = 1 / float(stream.guessed_rate or 25)
        for frame in container.decode(stream):
            times.append(frame.time if frame.pts is not None else times[-1] + step if times else 0)
    np.frombuffer(times).sort()
    return Index(times)


def find_frames(
    container: InputContainer, stream: VideoStream, index: Index, picks: list[int]
) -> Iterator[av.VideoFrame]:
    """The frames at these positions of the index, up to the first that is missing."""
    if index.timed and picks:
        yield from _frames_by_time(container, stream, index, picks)
        return
    for position, frame in enumerate(container.decode(stream)):
        if frame.is_corrupt:
            raise ValueError(_DAMAGED)
        if position in picks:
            yield frame


def _frames_by_time(
    container: InputContainer, stream: VideoStream, index: Index, picks: list[int]
) -> Iterator[av.VideoFrame]:
    """Skips to the keyframe before each pick. It never seeks: files' seek tables are unreliable."""
    wanted = [index.times[pick] for pick in reversed(picks)]
    reached = -math.inf
    for packet in container.demux(stream):
        earlier = bisect_right(index.keyframes, wanted[-1])
        keyframe = index.keyframes[earlier - 1] if earlier else -math.inf
        if reached < keyframe:
            if not (packet.is_keyframe and _seconds(packet.pts or 0, packet.time_base) == keyframe):
                continue
            stream.codec_context.flush_buffers()
        if packet.is_keyframe:
            reached = max(reached, _seconds(packet.pts or 0, packet.time_base))
        for frame in packet.decode():
            time = _seconds(frame.pts or 0, packet.time_base)
            if frame.is_corrupt and time >= keyframe:
                raise ValueError(_DAMAGED)
            if time == wanted[-1]:
                yield frame
                wanted.pop()
                if not wanted:
                    return


def _stated_seconds(container: InputContainer, stream: VideoStream) -> float:
    if stream.duration and stream.time_base:
        return _seconds(stream.duration, stream.time_base)
    return (container.duration or 0) / av.time_base


def _seconds(ticks: int, time_base: Fraction) -> float:
    return ticks * time_base.numerator / time_base.denominator
