import io
import random
from dataclasses import replace

import pytest
from PIL import Image

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import BytesSource, FileSource
from pbench_fixtures.reports import pictures as module
from pbench_fixtures.reports.artifacts import write_reports
from pbench_fixtures.reports.outcomes import entries
from pbench_fixtures.reports.pictures import load_pictures, save_pictures
from tests.reports.samples import answer, answers, compared, pictures, regression


@pytest.fixture(autouse=True)
def _no_hurry(monkeypatch):
    monkeypatch.setattr(module, "SECONDS", 600)


def embedded(folder, comparison, media):
    """The numbers of the items whose pictures the report gets, in order."""
    save_pictures(folder, entries(comparison), media)
    loaded = load_pictures(folder, entries(comparison))
    return [Image.open(io.BytesIO(data)).width - 8 for data in loaded.values()]


def test_lost_then_gained_then_a_few_unchanged(tmp_path):
    comparison = compared(answers({50, 51, 52}, total=60), answers({49, 50}, total=60))
    assert embedded(tmp_path, comparison, pictures(60)) == [51, 52, 49, 50, *range(23)]


def photos(total):
    """Noise, so that each thumbnail has about 25 KB."""
    media = pictures(total)
    for n, key in enumerate(media):
        file = io.BytesIO()
        Image.frombytes("L", (200, 200), random.Random(n).randbytes(40_000)).save(file, "BMP")
        media[key] = replace(media[key], source=BytesSource(file.getvalue()))
    return media


def test_the_caps_on_count_hold_for_a_run_and_for_merged_shards(tmp_path, monkeypatch):
    assert len(embedded(tmp_path / "merged", regression(), pictures())) == 24
    monkeypatch.setattr(module, "MOST_PICTURES", 11)
    for folder, media in (("run", pictures()), ("merged", {})):
        assert embedded(tmp_path / folder, regression(), media) == list(range(2, 13))
    assert len(list(tmp_path.glob("run/pictures/*"))) == 11
    monkeypatch.setattr(module, "MOST_PICTURES", 1)
    monkeypatch.setattr(module, "MOST_PROMISED", 3)
    assert embedded(tmp_path / "merged", regression(), {}) == [2, 3, 4]


def test_every_lost_item_has_its_picture_with_no_time_and_little_room(
    page, show, tmp_path, monkeypatch
):
    for name, value in {"SECONDS": 0, "MOST_PICTURES": 5, "MOST_BYTES": 900_000}.items():
        monkeypatch.setattr(module, name, value)
    comparison = compared(answers(range(10, 60), total=60), answers(total=60))
    show(comparison, photos(60))

    page.get_by_label("Lost").check()
    page.click("#more")
    widths = page.locator("article img").evaluate_all(
        "all => Promise.all(all.map(image => image.decode().then(() => image.naturalWidth)))"
    )
    assert len(widths) == 50
    assert set(widths[:30]) == {200}
    assert all(60 < width < 200 for width in widths[30:])
    assert sum(map(len, load_pictures(tmp_path, entries(comparison)).values())) <= 900_000


def test_with_no_time_only_the_first_few_of_the_others_are_made(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "SECONDS", 0)
    assert embedded(tmp_path, regression(), pictures()) == list(range(2, 14))


def test_a_picture_that_fails_is_only_absent(tmp_path):
    media = pictures(4)
    media[digest(1)] = replace(media[digest(1)], source=BytesSource(b"not a picture"))
    media[digest(2)] = replace(media[digest(2)], source=FileSource(tmp_path / "gone.png"))
    assert embedded(tmp_path, compared(answers(total=4)), media) == [0, 3]


def test_a_report_made_again_offline_is_the_same(tmp_path):
    write_reports(tmp_path, regression(), pictures())
    live = (tmp_path / "report.html").read_bytes()
    write_reports(tmp_path, regression())
    assert b"24 pictures embedded" in live
    assert (tmp_path / "report.html").read_bytes() == live


def test_a_run_folder_cannot_pull_other_files_into_its_report(tmp_path):
    private, folder = tmp_path / "private.jpg", tmp_path / "run"
    Image.new("RGB", (8, 8)).save(private)
    (folder / "pictures").mkdir(parents=True)
    (folder / "pictures" / "aa.jpg").symlink_to(private)
    (folder / "pictures" / "bb.jpg").write_text("<svg/>")
    (folder / "pictures" / "cc.jpg").mkdir()
    names = ("../../private", str(tmp_path / "private"), "nul\0", "", "aa", "bb", "cc")
    assert embedded(folder, compared([answer(0, media=names)]), {}) == []


def test_a_digest_cannot_name_a_file_outside_the_folder(tmp_path):
    media = {"../escaped": pictures(1)[digest(0)]}
    embedded(tmp_path / "run", compared([answer(0, media=tuple(media))]), media)
    assert list(tmp_path.rglob("*.jpg")) == []
