"""Clips in which every frame shows its own number, as twelve black or white bars."""

import io
import tempfile
import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from pbench_fixtures.core.items import FileSource, Media
from pbench_fixtures.core.requests import Picture, Sound
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media.prepare import Preparer

BITS = 12


def numbered(number):
    bars = np.array([255 * (number >> bit & 1) for bit in range(BITS)], np.uint8)
    return np.tile(bars.repeat(8)[None, :, None], (64, 1, 3))


def number_on(image):
    row = image.convert("L").resize((BITS, 1), Image.Resampling.BOX)
    return sum(1 << bit for bit in range(BITS) if row.getpixel((bit, 0)) > 127)


def write_clip(
    path,
    frames,
    *,
    codec="libx264",
    rate=10,
    ticks=None,
    options=None,
    muxer=None,
    sound=None,
    sound_start=0,
    adjust=lambda stream: None,
):
    """`frames` is a count or RGB arrays, shown at `ticks` / `rate`. `sound` is 48 kHz samples."""
    frames = [numbered(n) for n in range(frames)] if isinstance(frames, int) else frames
    with av.open(str(path), "w", container_options=muxer) as container:
        video = container.add_stream(codec, rate=rate, options=options)
        video.height, video.width = frames[0].shape[:2]
        video.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        adjust(video)
        if sound is not None:
            name = "libopus" if path.suffix == ".webm" else "aac"
            audio = container.add_stream(name, rate=48_000, layout="stereo")
            stereo = np.stack([sound, sound]).astype(np.float32)
            block = av.AudioFrame.from_ndarray(stereo, "fltp", "stereo")
            block.sample_rate, block.time_base = 48_000, Fraction(1, 48_000)
            block.pts = round(sound_start * 48_000)
            container.mux(audio.encode(block) + audio.encode())
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts, frame.time_base = tick, 1 / Fraction(rate)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def beep(at, length):
    """`length` seconds of silence, with 0.2 s of 1 kHz that starts `at`."""
    time = np.arange(round(length * 48_000)) / 48_000
    return 0.5 * np.sin(2 * np.pi * 1000 * time) * ((time >= at) & (time < at + 0.2))


def samples_of(data):
    with wave.open(io.BytesIO(data)) as wav:
        assert (wav.getnchannels(), wav.getframerate(), wav.getsampwidth()) == (1, 16_000, 2)
        return np.frombuffer(wav.readframes(wav.getnframes()), np.int16) / 32768


class Seen:
    """What a model would be given of a video file or of a `Media`."""

    def __init__(self, video, end_frame=None, **settings):
        if not isinstance(video, Media):
            video = Media("video", video.name, "", FileSource(video), end_frame)
        with tempfile.TemporaryDirectory() as cache:
            prepared = Preparer(Path(cache)).prepare(video, MediaSettings(**settings))
        self.parts, self.size = prepared.parts, prepared.size
        pictures = [part for part in self.parts if isinstance(part, Picture)]
        self.images = [Image.open(io.BytesIO(picture.data)) for picture in pictures]
        self.times = [picture.seconds for picture in pictures]

    @property
    def numbers(self):
        return [number_on(image) for image in self.images]

    @property
    def samples(self):
        (sound,) = [part for part in self.parts if isinstance(part, Sound)]
        return samples_of(sound.data)
