"""CPU time and peak memory for taking 8 frames from 720p H.264 videos of growing length.

Run from the repository root, on Linux: python benchmarks/video_frames.py
"""

import multiprocessing
import re
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from pbench_fixtures.core.items import FileSource, Media
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media.video import read_video

RATE = 30
STRETCH = 2 * RATE


def write(path, seconds):
    """Two seconds of a sliding pattern, starting with a keyframe, over and over."""
    pattern = np.random.default_rng(0).integers(0, 256, (18, 32, 3), np.uint8)
    pattern = pattern.repeat(40, axis=0).repeat(40, axis=1)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, options={"preset": "veryfast"})
        stream.height, stream.width = pattern.shape[:2]
        frames = (av.VideoFrame.from_ndarray(np.roll(pattern, 4 * n, 1)) for n in range(STRETCH))
        packets = [packet for frame in frames for packet in stream.encode(frame)] + stream.encode()
        for start in range(0, seconds * RATE, STRETCH):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base = stream, packet.time_base
                copy.pts, copy.dts = packet.pts + start, packet.dts + start
                copy.is_keyframe = packet.is_keyframe
                container.mux(copy)


def measure(path):
    start = time.process_time()
    parts = read_video(Media("video", path.name, "", FileSource(path)), MediaSettings()).parts
    seconds = time.process_time() - start
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])
    print(f"{path.name}: {len(parts)} frames, {seconds:.1f} s of CPU, peak {peak / 1024:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (30, 600, 3600):
            path = Path(folder, f"{seconds}-seconds.mkv")
            write(path, seconds)
            process = multiprocessing.get_context("spawn").Process(target=measure, args=(path,))
            process.start()
            process.join()
