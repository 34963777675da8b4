"""PerceptionBench from files on disk."""

import json
import os
import pickle
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.suites.sampling import position
from tests.hub.rows import CATEGORIES, contents, jsonl, parquet, picture, question, questions, uri


@pytest.fixture
def read(load, write):
    def run(data, per_category="all", seed=None, name="copy.jsonl"):
        data = data if isinstance(data, bytes) else jsonl(data)
        return load(f"perceptionbench:{write(name, data)}", per_category, seed)

    return run


def ids(suite):
    return [item.id for item in suite.items]


def fingerprints(suite):
    return [(item.id, item.fingerprint) for item in suite.items]


def test_a_row_becomes_an_item_that_points_to_its_images(read):
    images = [picture(1, (300, 300)), picture(2, format="JPEG"), picture(3, format="WEBP")]
    uris = [uri(data, kind) for data, kind in zip(images, ("png", "jpeg", "webp"), strict=True)]
    row = question(41, "ocr_error", image=uris, answer="B", problem="<|image_2|> or <|image_1|>?")
    (item,) = read([row]).items
    assert (item.id, item.category, item.answers) == ("41", "ocr_error", ("B",))
    assert item.question == "<|image_2|> or <|image_1|>?"
    assert item.slices == {"source": ("dots",)}
    assert len(pickle.dumps(item)) < 2000
    assert contents(pickle.loads(pickle.dumps(item))) == images


@pytest.mark.parametrize(
    ("fields", "full_size"),
    [
        ({"hint": None}, False),
        ({"hint": " "}, False),
        ({"hint": "The image is 640x480."}, True),
        ({"source_bmk": "DA-2K"}, True),
    ],
)
def test_questions_about_pixels_keep_their_size(read, fields, full_size):
    (item,) = read([question(0, **fields)]).items
    assert item.full_size is full_size
    assert "640" not in item.question


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        (0, "0"),
        (" 2.50 ", "2.50"),
        ({"answer": "C"}, "C"),
        ('{"answer": 4}', "4"),
        ("{1, 2}", "{1, 2}"),
        ('{"x": 1}', '{"x": 1}'),
    ],
)
def test_answers_are_unwrapped(read, answer, reference):
    assert read([question(0, answer=answer)]).items[0].answers == (reference,)


def test_the_sample_is_the_first_of_each_category_and_reads_no_further(read):
    rows = [question(n, CATEGORIES[0]) for n in range(100, 105)] + questions(20)
    suite = read(jsonl(rows) + b"never read", 2)
    assert ids(suite) == ["100", "101", *(str(n) for n in range(20) if n % 10)]
    assert len(suite.notes) == 1


def test_a_seed_orders_by_hash_whatever_the_order_of_the_file(read):
    rows = questions(100)
    suite = read(rows, 3, seed=5)
    assert ids(suite) == ids(read(rows[::-1], 3, seed=5)) != ids(read(rows, 3, seed=6))
    assert ids(suite) == sorted(ids(suite), key=lambda id: position(id, 5))
    assert Counter(item.category for item in suite.items) == dict.fromkeys(CATEGORIES, 3)
    assert set(ids(read(rows, 2, seed=5))) < set(ids(suite))


def test_a_short_sample_says_so(read):
    assert read(questions(19), 2).notes[-1] == (
        "The sample is short: 2 per category were asked for, "
        "and in the whole set hallucination has 1."
    )
    assert read(questions(9)).notes[1:] == (
        "This copy has 9 rows; the published set has 3,000.",
        "The sample is short: categories are missing, and in the whole set hallucination has 0.",
    )


SAVED_AS = {
    "bom-crlf.jsonl": lambda rows: b"\xef\xbb\xbf" + jsonl(rows).replace(b"\n", b"\r\n"),
    "blank-lines.jsonl": lambda rows: b"\n" + jsonl(rows).replace(b"\n", b"\n\n").rstrip(),
    "escaped-slashes.jsonl": lambda rows: jsonl(rows).replace(b"/", rb"\/"),
    "spaced.jsonl": lambda rows: jsonl(rows).replace(b'["', b'[ "').replace(b'"]', b'" ]'),
    "no-list.jsonl": lambda rows: jsonl({**row, "image": row["image"][0]} for row in rows),
    "uris.parquet": parquet,
    "bytes.parquet": lambda rows: parquet(
        [{**row, "image": [{"bytes": picture(row["index"]), "path": None}]} for row in rows]
    ),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_how_a_copy_was_saved_changes_nothing(read, name):
    rows = questions(30)
    suite = read(SAVED_AS[name](rows), name=name)
    assert fingerprints(suite) == fingerprints(read(rows))
    assert [contents(item) for item in suite.items] == [[picture(n)] for n in range(30)]


def test_fingerprints_stay_as_stored_baselines_have_them(read):
    (item,) = read([question(0, image=[uri(b"the bytes of an image")])]).items
    assert item.fingerprint == "d54bfc11786fd6334849"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    images=st.lists(st.binary(min_size=1).map(lambda tail: b"same head" * 5 + tail), min_size=1),
    problem=st.text(min_size=1),
    image_first=st.booleans(),
    escaped=st.booleans(),
)
def test_any_row_gives_its_images_back(read, images, problem, image_first, escaped):
    uris = [uri(data) for data in images]
    row = question(1, problem=problem, image=uris, source_idx=uris[::-1])
    row = dict(sorted(row.items(), reverse=not image_first))
    line = json.dumps(row, ensure_ascii=escaped).encode()
    item = read(jsonl([question(0)]) + line, name=f"{hash(line)}.jsonl").items[1]
    assert (item.question, contents(item)) == (problem, images)


@pytest.mark.parametrize("problem", [uri(b"other"), f'Is "{uri(b"other")}', 'Is "data:" a key?'])
def test_a_data_uri_in_a_question_stays_text(read, problem):
    (item,) = read([question(0, problem=problem, image=[uri(b"image")])]).items
    assert (item.question, contents(item)) == (problem, [b"image"])


@pytest.mark.parametrize("block", [2, 7, 1000])
def test_rows_are_whole_wherever_a_block_ends(read, monkeypatch, block):
    monkeypatch.setattr("pbench_fixtures.suites.published.scanning._BUFFER", block)
    suite = read(jsonl(questions(10)).rstrip())
    assert [contents(item) for item in suite.items] == [[picture(n)] for n in range(10)]


def test_a_folder_is_read_in_shard_order(load, write, tmp_path):
    rows = questions(30)
    for shard, part in ((1, rows[:10]), (2, rows[10:20]), (10, rows[20:])):
        write(f"copy/data/part-{shard}.parquet", parquet(part))
    write("copy/.cache/stale.parquet", b"")
    assert ids(load(f"perceptionbench:{tmp_path / 'copy'}", 2)) == [str(n) for n in range(20)]


def test_each_row_of_a_folder_finds_its_images_from_its_own_file(load, write, tmp_path):
    for n in range(2):
        write(f"copy/{n}/a.png", picture(n))
        write(f"copy/{n}/rows.jsonl", jsonl([question(n, image=["a.png", uri(picture(n + 2))])]))
    for _ in range(2):
        items = load(f"perceptionbench:{tmp_path / 'copy'}").items
        assert list(map(contents, items)) == [[picture(n), picture(n + 2)] for n in range(2)]


@pytest.mark.parametrize(("name", "save"), [("copy.jsonl", jsonl), ("copy.parquet", parquet)])
def test_a_sample_after_a_larger_one_has_the_same_items_and_notes(load, write, name, save):
    rows = [question(n, CATEGORIES[n % 9 if n < 1300 else 9]) for n in range(1310)]
    fresh = load(f"perceptionbench:{write(f'fresh/{name}', save(rows))}", 1)
    spec = f"perceptionbench:{write(name, save(rows))}"
    load(spec, 3)
    again = load(spec, 1)
    assert (fingerprints(again), again.notes) == (fingerprints(fresh), fresh.notes)
    assert "The first 1,200 rows did not fill every category" in again.notes[-1]


def test_the_official_file_is_picked_out_of_a_folder(load, write, tmp_path):
    write("copy/PerceptionBench.jsonl", jsonl(questions(10)))
    write("copy/Answers.jsonl", b'{"id": 0, "prediction": "1"}')
    assert len(load(f"perceptionbench:{tmp_path / 'copy'}").items) == 10


@pytest.mark.parametrize("image", [["data:image/png;base64,A"], ["gone.png"], [None], [7], []])
def test_a_bad_image_is_an_error_of_its_own_item(read, image):
    bad, good = read([question(0, image=image), question(1)]).items
    assert contents(good) == [picture(1)]
    with pytest.raises(ItemError, match=r"copy\.jsonl.*Repair the row"):
        contents(bad)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", jsonl(questions(3))[:-40], r"a\.jsonl, row 3: not a JSON object.*cut short"),
        ("a.jsonl", b"version https://git-lfs\n", "row 1: not a JSON object.*Git LFS"),
        ("a.jsonl", b'{"problem": "\xff"}\n', "row 1: not a JSON object"),
        ("a.jsonl", b"", "holds no rows"),
        ("a.jsonl", b'{"question": "Why?"}', "row 1: not a row of perceptionbench.*`index`"),
        ("a.jsonl", jsonl([question(0, answer=None)]), "row 1.*`answer` is empty"),
        ("a.jsonl", jsonl([question(4)] * 2), 'row 2: the id "4" is also that of .*row 1'),
        ("a.parquet", b"PAR1", r"a\.parquet: not a readable Parquet file"),
        ("a.parquet", parquet([{"question": "Why?"}]), r"a\.parquet, row 1: not a row"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_place(read, name, data, message):
    with pytest.raises(UsageError, match=message):
        read(data, name=name)


@pytest.mark.parametrize("name", ["gone.jsonl", "gone.parquet", "."])
def test_a_path_with_no_data_is_refused(load, tmp_path, name):
    with pytest.raises(UsageError, match="--pb-suite=perceptionbench:PATH"):
        load(f"perceptionbench:{tmp_path / name}")


def test_kept_rows_grow_with_the_sample_and_then_spare_reading_parquet(load, write, monkeypatch):
    spec = f"perceptionbench:{write('copy.parquet', parquet(questions(40)))}"
    small, whole = load(spec, 1), load(spec, "all")
    assert [contents(item) for item in whole.items] == [[picture(n)] for n in range(40)]
    monkeypatch.delattr("pbench_fixtures.tables.arrow.file_rows")
    assert (load(spec, 1), load(spec, "all")) == (small, whole)


def test_damaged_kept_rows_are_made_again(load, write, run_settings):
    spec = f"perceptionbench:{write('copy.parquet', parquet(questions(10)))}"
    before = load(spec)
    (kept,) = run_settings.cache.rglob("rows-*.jsonl")
    kept.write_bytes(kept.read_bytes()[:50])
    assert load(spec) == before


def test_only_the_images_of_the_sample_are_kept(load, write, run_settings):
    rows = [question(n, CATEGORIES[0]) for n in range(100, 105)] + questions(20)
    load(f"perceptionbench:{write('copy.parquet', parquet(rows))}", 1)
    (kept,) = run_settings.cache.rglob("rows-1.jsonl")
    assert kept.read_bytes().count(b"data:image") == 10


@pytest.mark.parametrize(("name", "save"), [("copy.jsonl", jsonl), ("copy.parquet", parquet)])
def test_an_edit_that_keeps_size_and_time_is_noticed(load, write, name, save):
    path = write(name, save([question(0, image=[uri(b"old")])]))
    stat = path.stat()
    (before,) = load(f"perceptionbench:{path}").items
    while path.stat().st_ctime_ns == stat.st_ctime_ns:
        write(name, save([question(0, image=[uri(b"new")])]))
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert path.stat().st_size == stat.st_size

    (after,) = load(f"perceptionbench:{path}").items
    assert contents(after) == [b"new"]
    assert after.fingerprint != before.fingerprint
    with pytest.raises(ItemError, match="changed during the run"):
        contents(before)
