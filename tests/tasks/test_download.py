import io
import json
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.suites import load_suite
from pbench_fixtures.suites.perception_test import download
from tests.tasks.official_files import annotations

VIDEOS = "/zip_data/sample_videos.zip"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (body := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-1] if self.path == self.server.cut_short else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def bucket(monkeypatch):
    """Stands in for the official storage."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    sample = annotations(1) | annotations(1, "train", first=1)
    train = json.dumps(annotations(3, "train", first=1))
    server.asked, server.cut_short = [], None
    server.files = {
        "/zip_data/sample_annotations.zip": zipped({"sample.json": json.dumps(sample)}),
        "/zip_data/mc_question_train_annotations.zip": zipped({"mc_question_train.json": train}),
        "/misc/cut_frame_mapping_valid.json": b'{"video_0": 5}',
        "/misc/cut_frame_mapping_train.json": b'{"video_1": 9}',
        VIDEOS: zipped({f"videos/{name}.mp4": name for name in sample}),
    }
    monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{server.server_port}")
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_sample_is_fetched_once_with_progress(bucket, run_settings, capsys):
    for _ in range(2):
        suite = load_suite("perception-test", replace(run_settings, backend="api"))
    assert sorted(bucket.asked) == sorted(bucket.files)
    assert "sample_videos.zip: 100%" in capsys.readouterr().err
    media = [item.media[0] for item in suite.items]
    shown = {each.source.path.read_text(): each.end_frame for each in media}
    assert shown == {"video_0": 5, "video_1": 9}


def test_progress_is_not_swallowed_by_pytests_capture(bucket, project):
    project.pytester.makeconftest(
        f"import {download.__name__} as d; d.BASE_URL = {download.BASE_URL!r}"
    )
    run = project.run("--pb-suite=perception-test", "--pb-gate=off")
    assert run.code == 0, run.text
    assert "sample_annotations.zip: 100%" in run.text


def test_a_run_without_media_fetches_no_videos(bucket, run_settings):
    assert len(load_suite("perception-test", run_settings).guesses) == 2
    assert VIDEOS not in bucket.asked


def test_without_the_video_extra_the_download_names_it(bucket, run_settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(UsageError, match='sample needs the "video" extra'):
        load_suite("perception-test", run_settings)
    assert bucket.asked == []


def test_a_task_is_refused_before_anything_is_fetched(bucket, run_settings):
    with pytest.raises(UsageError, match="cannot track"):
        load_suite("perception-test-point-tracking", replace(run_settings, backend="api"))
    assert bucket.asked == []


@pytest.mark.parametrize("fault", ["missing", "not a zip", "cut short"])
def test_a_failed_download_is_explained_and_the_next_one_works(bucket, run_settings, fault):
    settings, files = replace(run_settings, backend="api"), dict(bucket.files)
    if fault == "cut short":
        bucket.cut_short = "/misc/cut_frame_mapping_valid.json"
    else:
        bucket.files[VIDEOS] = None if fault == "missing" else b"<html>Sign in</html>"
    with pytest.raises(UsageError, match=r"could not be downloaded.*perception-test:FOLDER"):
        load_suite("perception-test", settings)
    bucket.files, bucket.cut_short = files, None
    assert len(load_suite("perception-test", settings).items) == 2
