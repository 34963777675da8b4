import base64
import hashlib
import io
import json
from collections import Counter
from dataclasses import replace

import pytest
from PIL import ExifTags, Image, ImageChops, ImageOps, ImageStat

from pbench_fixtures import evaluate
from pbench_fixtures.core.conversations import parts_of
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import Sampling
from pbench_fixtures.engine.plan import make_plan
from pbench_fixtures.suites import load_suite
from pbench_fixtures.suites.probes import CONDITIONS, FILE, drawing, generate

ROWS = [json.loads(line) for line in FILE.read_text(encoding="utf-8").splitlines()]


def urls(messages):
    parts = (part for message in messages for part in parts_of(message))
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def files(row):
    return [(FILE.parent / url).read_bytes() for url in urls(row["messages"])]


def files_in(category):
    return [file for row in ROWS if row["category"] == category for file in files(row)]


def images_in(category):
    return [Image.open(io.BytesIO(file)) for file in files_in(category)]


def test_the_probes_are_those_that_baselines_hold(run_settings):
    items = sorted(load_suite("probes", run_settings).items, key=lambda item: item.id)
    named = json.dumps([(item.id, item.category, item.fingerprint) for item in items])
    assert hashlib.sha256(named.encode()).hexdigest()[:16] == "e21ff0d1a84861fe"


def test_the_script_writes_these_requests_and_no_picture_is_left_over():
    paths = {}
    assert list(generate.rows(paths)) == ROWS
    assert {FILE.parent / path for path in paths.values()} == set(FILE.parent.glob("pictures/*"))


def test_all_run_by_default_each_on_its_own_and_without_references(run_settings):
    rules = replace(run_settings.rules, mode="off")
    plan = make_plan(replace(run_settings, suites=("probes",), rules=rules))
    assert len({item.group for item in plan.items}) == len(ROWS) <= 200
    assert {item.category for item in plan.items} == CONDITIONS.keys()
    assert not any(item.labelled for item in plan.items)
    assert not plan.suites["probes"].notes


def test_a_sample_takes_some_of_each_category(run_settings):
    suite = load_suite("probes", replace(run_settings, sampling=Sampling(2)))
    assert Counter(item.category for item in suite.items) == dict.fromkeys(CONDITIONS, 2)


def test_a_path_is_refused(run_settings):
    with pytest.raises(UsageError, match=r"takes no path.*--pb-suite=mine\.jsonl"):
        load_suite("probes:mine.jsonl", run_settings)


def test_a_server_gets_every_file_byte_for_byte(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    endpoint = serve(lambda call: "Red.")
    monkeypatch.setenv("PB_API_BASE", endpoint.url)
    evaluate("api", model="m", suite=["probes"], gate="off", cache=tmp_path)
    bodies = [call.body for call in endpoint.calls]
    sent = [[url.split(",") for url in urls(body["messages"])] for body in bodies]
    got = [[base64.b64decode(data) for _, data in pictures] for pictures in sent]
    assert sorted(got) == sorted(map(files, ROWS))
    headers = {header for pictures in sent for header, _ in pictures}
    assert headers == {"data:image/png;base64", "data:image/jpeg;base64"}
    assert {body.get("max_tokens") or body["max_completion_tokens"] for body in bodies} == {8}


def test_no_probe_is_one_that_servers_are_known_to_refuse():
    for row in ROWS:
        assert len(files(row)) <= 4
        roles = [message["role"] for message in row["messages"] if message["role"] != "system"]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
        for file in files(row):
            short, long = sorted(Image.open(io.BytesIO(file)).size)
            assert short >= 32
            assert long <= min(2400, 24 * short)


@pytest.mark.parametrize(
    ("category", "holds"),
    [
        ("transparency", lambda image: image.has_transparency_data),
        ("cmyk", lambda image: image.mode == "CMYK"),
        ("greyscale", lambda image: image.mode in ("1", "L")),
        ("palette", lambda image: image.mode == "P" and not image.has_transparency_data),
        ("exif-orientation", lambda image: ExifTags.Base.Orientation in image.getexif()),
    ],
)
def test_a_condition_holds_in_all_of_its_category_and_nowhere_else(category, holds):
    for name in CONDITIONS:
        assert all(holds(image) == (name == category) for image in images_in(name)), name


def test_the_control_has_no_picture():
    assert not files_in("text-only")


@pytest.mark.parametrize("orientation", range(2, 9))
def test_each_orientation_is_probed_and_shows_its_picture_upright(orientation):
    tags = [image.getexif()[ExifTags.Base.Orientation] for image in images_in("exif-orientation")]
    assert orientation in tags
    upright = drawing.card("word", "red", "triangle", side=96)
    stored = Image.open(io.BytesIO(drawing.oriented_jpeg(upright, orientation)))
    difference = ImageChops.difference(ImageOps.exif_transpose(stored), upright)
    assert max(ImageStat.Stat(difference).mean) < 5


def test_dropping_alpha_changes_every_transparent_picture():
    for image in (each.convert("RGBA") for each in images_in("transparency")):
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        difference = ImageChops.difference(flat.convert("RGB"), image.convert("RGB"))
        assert max(ImageStat.Stat(difference).mean) > 5


def test_repeated_text_has_files_that_a_careless_key_cannot_tell_apart():
    alike = files_in("repeated-text")
    assert len(set(alike)) == len(alike) > 10
    assert len({(len(file), file[:4096]) for file in alike}) == 1
