"""PerceptionRubrics from the Hub and from local copies."""

import io
import json

import datasets
import pytest

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.settings import JudgeSettings
from pbench_fixtures.suites.perceptionrubrics import REPOSITORY
from tests.hub.rows import caption, contents, jsonl, picture, uri

HEAD = "2" * 40
ROWS = [caption(n) for n in range(28)]


def with_image_feature(rows):
    buffer = io.BytesIO()
    datasets.Dataset.from_list(rows).cast_column("image", datasets.Image()).to_parquet(buffer)
    return buffer.getvalue()


def identities(suite):
    return [(item.id, item.category, item.fingerprint, contents(item)) for item in suite.items]


@pytest.fixture
def expected(load, write):
    return identities(load(f"perceptionrubrics:{write('clean.jsonl', jsonl(ROWS))}", 2))


def parquet_layout():
    shards = {"00000": ROWS[:20], "00001": ROWS[20:]}
    return {f"data/test-{n}-of-00002.parquet": with_image_feature(r) for n, r in shards.items()}


def folder_layout():
    rows = [{**row, "file_name": row["image"]["path"]} for row in ROWS]
    files = {f"test/{row['file_name']}": row.pop("image")["bytes"] for row in rows}
    return {**files, "test/metadata.jsonl": jsonl(rows)}


@pytest.mark.parametrize("layout", [parquet_layout, folder_layout])
def test_the_hub_and_a_snapshot_give_one_sample(load, start_hub, write, tmp_path, expected, layout):
    hub = start_hub(REPOSITORY, HEAD, {HEAD: layout()})
    suite = load("perceptionrubrics", 2)
    assert identities(suite) == expected
    assert "at revision 2222222, the newest" in suite.notes[1]

    hub.requests.clear()
    assert len(load("perceptionrubrics", 3, seed=1).items) == 21
    assert hub.requests == []

    for name, data in layout().items():
        write(f"snapshot/{name}", data)
    assert identities(load(f"perceptionrubrics:{tmp_path / 'snapshot'}", 2)) == expected


def test_a_shard_that_is_cut_short_keeps_nothing(load, start_hub, run_settings):
    files = parquet_layout()
    files[max(files)] = files[max(files)][:-100]
    start_hub(REPOSITORY, HEAD, {HEAD: files})
    with pytest.raises(UsageError, match=r"not a readable Parquet.*perceptionrubrics:PATH"):
        load("perceptionrubrics")
    assert list(run_settings.cache.rglob("rows*")) == []


def test_without_a_judge_nothing_is_downloaded(load, start_hub):
    hub = start_hub(REPOSITORY, HEAD, {HEAD: {}})
    with pytest.raises(UsageError, match=r"needs an LLM judge.*PB_JUDGE_MODEL"):
        load("perceptionrubrics", judge=JudgeSettings())
    assert hub.requests == []


def test_a_row_asks_for_a_long_caption_of_the_original_image(load, write):
    suite = load(f"perceptionrubrics:{write('copy.jsonl', jsonl([caption(5)]))}")
    (item,) = suite.items
    assert (suite.max_tokens, suite.max_image_side) == (16_384, 0)
    assert (item.id, item.category, item.kind) == ("pr_000005", "STEM/Expert", "caption")
    assert item.must_right[0] == Rubric("statement", ("Mentions a dog.",))
    assert item.easy_wrong[1] == Rubric("statement", ("Mentions a bench.",))
    assert contents(item) == [picture(5)]


def nested(row):
    row = dict(row, image=uri(row["image"]["bytes"]))
    row["rubrics"] = {
        kind: [{"type": "positive", "rubric": text} for text in row.pop(kind)]
        for kind in ("must_right", "easy_wrong")
    }
    return row


def test_the_official_local_format_gives_the_same_items(load, write, expected):
    path = write("nested.jsonl", jsonl(map(nested, ROWS)))
    assert identities(load(f"perceptionrubrics:{path}", 2)) == expected


def test_an_overwritten_image_file_changes_its_item(load, write):
    spec = f"perceptionrubrics:{write('copy.jsonl', jsonl([caption(0, image='a.png')]))}"
    write("a.png", picture(0))
    (before,) = load(spec).items
    write("a.png", picture(1))
    assert load(spec).items[0].fingerprint != before.fingerprint


def test_rubrics_without_images_can_be_replayed_but_not_asked(load, write):
    row = {"id": "pr_1", "rubrics": {"must_right": ["Mentions a dog."], "easy_wrong": []}}
    spec = f"perceptionrubrics:{write('copy.jsonl', json.dumps(row).encode())}"
    assert load(spec, backend="replay").items[0].media == ()
    with pytest.raises(UsageError, match=r"no row has an image.*--backend=replay"):
        load(spec, backend="api")


@pytest.mark.parametrize("must_right", [[], None, [" "], [{"type": "positive"}], "A dog."])
def test_a_row_that_any_caption_would_pass_is_refused(load, write, must_right):
    path = write("copy.jsonl", jsonl([caption(0), caption(1, must_right=must_right)]))
    with pytest.raises(UsageError, match=r"row 2: not a row of perceptionrubrics.*must_right"):
        load(f"perceptionrubrics:{path}")
