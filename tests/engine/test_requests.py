from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pbench_fixtures.core.items import BytesSource, Item, Media, Rubric
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.engine.groups import with_groups
from pbench_fixtures.engine.jobs import Ask, Job
from pbench_fixtures.engine.order import round_robin, take_shard
from pbench_fixtures.engine.requests import build_request
from pbench_fixtures.media.prepare import Preparer
from pbench_fixtures.media.sources import media_from


@pytest.fixture
def sent(tmp_path):
    """The parts of a request, with each picture as its width."""

    def sent(question, widths=(10, 20), ask=None, **fields):
        media = tuple(media_from(Image.new("RGB", (w, 5)), "image", tmp_path) for w in widths)
        job = Job.of(Item("s", "1", "c", question, media, **fields), ask or Ask(9))
        request, _ = build_request(job, Preparer(tmp_path))
        return [part if isinstance(part, str) else part.width for part in request.parts]

    return sent


def test_where_images_go(sent):
    assert sent("Hm?") == [10, 20, "Hm?"]
    assert sent("Hm?", ask=Ask(9, media_last=True)) == ["Hm?", 10, 20]
    assert sent("Is <|image_2|> like <|image_1|>") == ["Is ", 20, " like ", 10]
    assert sent("<|image_2|> or <|image_3|> <|image_0|>") == [20, " or <|image_3|> <|image_0|>", 10]
    assert sent("Is <|image_1|> red?", ask=Ask(9, no_media=True)) == ["Is ", " red?"]


def test_an_item_about_pixels_keeps_its_size(sent):
    small = Ask(9, MediaSettings(max_side=10))
    assert sent("Hm?", [20], small) == [10, "Hm?"]
    assert sent("Hm?", [20], small, full_size=True) == [20, "Hm?"]


def test_the_prompts(sent, snapshot):
    """A change here changes what is under test: raise PROMPT_VERSION with it."""
    answer = (Rubric("answer", ("B",)),)
    assert snapshot == [
        sent("How many?", [], must_right=answer),
        sent("Which?", [], choices=("cat", "dog"), must_right=answer),
        sent("Describe it.", [], must_right=(Rubric("says", ("cat",)),)),
    ]


def item(n, *digests, category="c"):
    media = tuple(Media("image", name, name, BytesSource(b"")) for name in digests)
    return Item("s", str(n), category, "", media)


def test_items_linked_through_media_share_a_group():
    items = [item(0, "c"), item(1, "b"), item(2, "b", "c"), item(3, "d"), item(4), item(5)]
    items.append(replace(item(6, "c"), group="mine"))
    assert [each.group for each in with_groups(items)] == ["b", "b", "b", "d", "4", "5", "mine"]


def test_a_common_picture_and_a_long_chain_link_no_items():
    def groups(items):
        return len({each.group for each in with_groups(items)})

    assert groups([item(n, "reference", str(n // 2)) for n in range(40)]) == 20
    assert groups([item(n, str(n), str(n + 1)) for n in range(40)]) >= 20
    assert groups([item(n, str(n // 18)) for n in range(360)]) == 20
    crowded = [item(n, "one", category="small") for n in range(100, 110)]
    assert groups([*crowded, *(item(n, str(n)) for n in range(200, 400))]) == 210


def test_categories_take_turns_and_groups_stay_together():
    items = [item(n, media, category=c) for n, (media, c) in enumerate(["ax", "bx", "ax", "cy"])]
    assert [each.id for each in round_robin(with_groups(items))] == ["0", "2", "3", "1"]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_shard_has_its_part_of_every_category(count):
    items = round_robin(with_groups([item(n, str(n), category="wxyz"[n % 4]) for n in range(48)]))
    for index in range(count):
        categories = sorted(each.category for each in take_shard(items, index + 1, count))
        assert categories == sorted("wxyz" * (12 // count))


@given(st.lists(st.sampled_from("abcdefg"), max_size=20), st.integers(1, 5))
def test_shards_split_the_sample_and_no_group(media, count):
    items = with_groups([item(n, name) for n, name in enumerate(media)])
    shards = [take_shard(items, index + 1, count) for index in range(count)]
    assert sorted(each.id for shard in shards for each in shard) == sorted(i.id for i in items)
    groups = sum(len({each.group for each in shard}) for shard in shards)
    assert groups == len({each.group for each in items})
