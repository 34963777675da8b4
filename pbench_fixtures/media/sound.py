"""A video's sound track, lined up with its frames."""

from __future__ import annotations

import io
import wave
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import av

from pbench_fixtures.core.requests import Sound
from pbench_fixtures.media.decoding import open_container

MAX_SOUND_SECONDS = 600
SAMPLE_RATE = 16_000


def read_sound(file: BinaryIO, start: float, end: float | None) -> Sound | None:
    """The first sound track from `start` to `end`, with silence wherever it has a gap."""
    samples = bytearray()
    with open_container(file) as container:
        if not container.streams.audio:
            return None
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise ValueError("it has sound that PyAV cannot decode. Leave out --pb-audio")
        for time, data in _resampled(container.decode(stream), start):
            if end is not None and time >= end:
                break
            if time - start > MAX_SOUND_SECONDS:
                raise ValueError(
                    f"it has more than {MAX_SOUND_SECONDS // 60} minutes of sound. "
                    "Use a shorter clip, or leave out --pb-audio"
                )
            gap = 2 * round((time - start) * SAMPLE_RATE) - len(samples)
            # Timestamps are rounded, and following every small jump would add clicks.
            if samples and abs(gap) < SAMPLE_RATE // 25:
                gap = 0
            samples += bytes(max(gap, 0)) + data[max(-gap, 0) :]
    if end is not None:
        del samples[2 * round((end - start) * SAMPLE_RATE) :]
    if not samples:
        return None
    output = io.BytesIO()
    with wave.open(output, "wb") as wav:
        wav.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        wav.writeframes(samples)
    return Sound(output.getvalue())


def _resampled(frames: Iterator[av.AudioFrame], time: float) -> Iterator[tuple[float, bytes]]:
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    for frame in chain(frames, [None]):
        for piece in resampler.resample(frame):
            time = time if piece.time is None else piece.time
            yield time, piece.to_ndarray().tobytes()
            time += piece.samples / SAMPLE_RATE
