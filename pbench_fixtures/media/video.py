"""Evenly spaced frames of a video, and its sound.

A bad file raises ValueError with the cause and the remedy. `prepare` adds the place.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import BinaryIO

import av
import numpy as np
from av.video.stream import VideoStream
from PIL import Image

from pbench_fixtures.core.items import Media
from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media.decoding import (
    Index,
    find_frames,
    index_frames,
    index_packets,
    open_container,
    video_stream,
)
from pbench_fixtures.media.images import Prepared, encode
from pbench_fixtures.media.sound import read_sound

# By the first two rows and columns of the display matrix.
_UPRIGHT = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


def read_video(media: Media, settings: MediaSettings) -> Prepared:
    """The frames, and the sound if it is wanted and there is one."""
    try:
        with media.source.open() as file:
            return _read(file, media.end_frame, settings)
    except av.FFmpegError as error:
        raise ValueError(
            f"it is damaged, a playlist or in an unknown format ({error.strerror}). "
            "Save it as one MP4, MOV, MKV, WebM or AVI file"
        ) from None


def evenly_spaced(times: Sequence[float], count: int) -> list[int]:
    """The positions of `count` different frames from first to last, or of the middle one."""
    if len(times) <= count:
        return list(range(len(times)))
    picks = [-1]
    for step in range(count):
        target = times[0] + (times[-1] - times[0]) * (step / (count - 1) if count > 1 else 0.5)
        after = bisect_left(times, target, 1, len(times) - 1)
        nearest = after - (target - times[after - 1] <= times[after] - target)
        # With a variable frame rate, one frame may be the nearest to several targets.
        picks.append(min(max(nearest, picks[-1] + 1), len(times) - count + step))
    return picks[1:]


def _read(file: BinaryIO, end_frame: int | None, settings: MediaSettings) -> Prepared:
    if not file.read(1):
        raise ValueError("it is empty. Copy it again")
    index = index_packets(file)
    pictures, size = _pictures(file, index, end_frame, settings) if index.timed else ([], (0, 0))
    if not pictures:
        index = index_frames(file)
        pictures, size = _pictures(file, index, end_frame, settings)
    if not pictures:
        raise ValueError("it has no frames to show. Check the file, and where it is cut")
    if not settings.audio:
        return Prepared(tuple(pictures), size)
    cut = end_frame is not None and end_frame < len(index.times)
    sound = read_sound(file, index.times[0], index.times[end_frame or 0] if cut else None)
    return Prepared(tuple(pictures), size, sound)


def _pictures(
    file: BinaryIO, index: Index, end_frame: int | None, settings: MediaSettings
) -> tuple[list[Picture], tuple[int, int]]:
    """No pictures, unless every frame that the index promised was found."""
    picks = evenly_spaced(index.times[:end_frame], settings.frames)
    pictures, size = [], (0, 0)
    with open_container(file) as container:
        stream = video_stream(container)
        for pick, frame in zip(picks, find_frames(container, stream, index, picks), strict=False):
            image = _upright(frame, stream)
            seconds = round(index.times[pick] - index.times[0], 3)
            pictures.append(encode(image, settings, seconds))
            size = image.size
    return pictures if len(pictures) == len(picks) else [], size


def _upright(frame: av.VideoFrame, stream: VideoStream) -> Image.Image:
    """The frame as a player shows it: with square pixels, turned and mirrored."""
    aspect = min(max(float(stream.sample_aspect_ratio or 1), 1 / 4), 4)
    width = max(1, round(frame.width * aspect))
    has_alpha = any(component.is_alpha for component in frame.format.components)
    image = Image.fromarray(frame.to_ndarray(width=width, format="rgba" if has_alpha else "rgb24"))
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return image
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    a, b, c, d = (round(value) for value in corner / max(abs(corner).max(), 1))
    turn = _UPRIGHT.get((a, b, c, d))
    return image if turn is None else image.transpose(turn)
