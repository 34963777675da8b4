"""Videos in whole runs, as a model behind an endpoint gets them."""

import base64
import json
import re

import numpy as np
import pytest

from tests.video.clips import beep, number_on, numbered, samples_of, write_clip
from tests.video.watcher import watch

NOTE_DECODES = """
def pytest_configure():
    from pbench_fixtures.media import video

    def noting(media, settings, read_video=video.read_video):
        with open("decoded.txt", "a") as log:
            print(media.name, settings.frames, file=log)
        return read_video(media, settings)

    video.read_video = noting
"""


def ask_about(project, *videos):
    rows = [
        {"id": f"q{n}", "video": video, "question": f"Question {n} on {video}?", "answer": "yes"}
        for n, video in enumerate(videos)
    ]
    (project.path / "mine.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    project.pytester.makeini("[pytest]\npb_suite = mine.jsonl\npb_gate = off")
    return project.serve(lambda call: "Answer: yes")


def by_video(endpoint):
    return {re.search(r"on (\S+)\?", call.text)[1]: call for call in endpoint.calls}


def frames_sent(endpoint):
    return {name: list(map(number_on, call.images)) for name, call in by_video(endpoint).items()}


def test_reversing_or_dropping_frames_changes_what_is_sent(project):
    frames = [numbered(n) for n in range(15)]
    for name, shown in {"a.mp4": frames, "back.mp4": frames[::-1], "few.mp4": frames[::7]}.items():
        write_clip(project.path / name, shown)
    endpoint = ask_about(project, "a.mp4", "back.mp4", "few.mp4")

    assert project.run().code == 0
    assert frames_sent(endpoint) == {
        "a.mp4": [0, 2, 4, 6, 8, 10, 12, 14],
        "back.mp4": [14, 12, 10, 8, 6, 4, 2, 0],
        "few.mp4": [0, 7, 14],
    }
    times = re.findall(r"Frame at (\S+) s", by_video(endpoint)["few.mp4"].text)
    assert times == ["0.00", "0.10", "0.20"]

    # The same path with other content, and another frame count, must get past every cache.
    write_clip(project.path / "a.mp4", frames[3:])
    assert project.run("--pb-frames=2").code == 0
    assert frames_sent(endpoint) == {"a.mp4": [3, 14], "back.mp4": [14, 0], "few.mp4": [0, 14]}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_video_is_decoded_once_for_all_its_questions(project, workers):
    write_clip(project.path / "a.mp4", 20)
    write_clip(project.path / "b.mp4", 30)
    project.pytester.makeconftest(NOTE_DECODES)
    endpoint = ask_about(project, *["a.mp4", "b.mp4"] * 6)
    outcome = project.run("-n", workers)
    assert outcome.code == 0
    assert len(list(outcome.folder.rglob("*.jpg"))) == 2
    assert [len(call.images) for call in endpoint.calls] == [8] * 12
    decoded = (project.path / "decoded.txt").read_text().splitlines()
    assert sorted(decoded) == ["a.mp4 8", "b.mp4 8"]


def test_sound_reaches_the_endpoint_and_a_bad_file_fails_alone(project):
    write_clip(project.path / "loud.mp4", 30, sound=beep(2, 3))
    write_clip(project.path / "silent.mp4", 30)
    (project.path / "bad.mp4").write_bytes((project.path / "loud.mp4").read_bytes()[:2000])
    endpoint = ask_about(project, "loud.mp4", "silent.mp4", "bad.mp4")
    outcome = project.run("--pb-audio")

    sounds = {
        name: [part["input_audio"] for part in call.parts if part["type"] == "input_audio"]
        for name, call in by_video(endpoint).items()
    }
    assert {name: len(parts) for name, parts in sounds.items()} == {"loud.mp4": 1, "silent.mp4": 0}
    samples = samples_of(base64.b64decode(sounds["loud.mp4"][0]["data"]))
    assert np.flatnonzero(abs(samples) > 0.2)[0] / 16_000 == pytest.approx(2, abs=0.03)

    assert outcome.code == 1
    assert [outcome.rows[f"q{n}"]["score"] for n in range(3)] == [1, 1, None]
    assert 'video "bad.mp4" cannot be read: it is damaged' in outcome.text
    assert "Traceback" not in outcome.text


def watching(arrange):
    def respond(call):
        question, *options = call.text.splitlines()[-5:-1]
        try:
            return f"Answer: {watch(arrange(call.images), question, options)}"
        except (ValueError, IndexError, TypeError, StopIteration):
            return "I cannot answer this question."

    return respond


def test_a_server_that_reverses_the_frames_fails_the_gate(project):
    options = ("--pb-suite=synthetic-video", "--pb-per-category=4")
    endpoint = project.serve(watching(list))
    assert project.record(*options).report["suites"]["synthetic-video"]["overall"]["score"] == 1
    endpoint.respond = watching(lambda frames: frames[::-1])
    outcome = project.run(*options)
    assert outcome.code == 1
    assert outcome.report["suites"]["synthetic-video"]["overall"]["change"]["regressed"]
