"""Stored baselines rely on a suite giving the same items everywhere."""

import os
import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import Sampling
from pbench_fixtures.suites import load_suite
from pbench_fixtures.suites.synthetic import series
from pbench_fixtures.suites.synthetic.dice import Dice
from pbench_fixtures.suites.synthetic.marks import Shape
from pbench_fixtures.suites.synthetic.series import scene

# If you meant to change the items, update these and record the committed baselines again.
PINNED = {
    "synthetic-qa": ("connection-easy-5f857ec678", "6fbb53c2d6d6a9aaf8a2", "cb4b5d33ab9bfad3cfc9"),
    "synthetic-captions": ("sign-easy-9c8dcbf833", "e7c81d94fa03cfbba200", "89863aff9be65f6b2bc1"),
    "synthetic-pages": (
        "price-list-easy-188e2dcd88",
        "5ab374d1e175b45bb31a",
        "b2421753f0fb122f2979",
    ),
    "synthetic-extraction": (
        "receipt-summary-easy-855949aaa7",
        "e6d6a7d90535528f97d0",
        "44ddb54c3984d04c36d4",
    ),
    "synthetic-grounding": (
        "click-button-easy-e7078487a9",
        "ed6149a4ca0679de73be",
        "7217e26b7a9f42077494",
    ),
    "synthetic-detection": (
        "every-shape-easy-fdf0140192",
        "98ae16b0375ca02a8c37",
        "842bf90f927bb1b297f3",
    ),
}
both = pytest.mark.parametrize("name", ["synthetic-qa", "synthetic-captions"])


@pytest.fixture
def load(run_settings):
    def load(name, size=None, seed=None):
        return load_suite(name, replace(run_settings, sampling=Sampling(size, seed)))

    return load


def by_category(items):
    return {each.category: [i for i in items if i.category == each.category] for each in items}


@pytest.mark.parametrize("name", PINNED)
def test_items_are_pinned(load, name):
    items = load(name, 90).items
    everything = digest([(item.id, item.fingerprint) for item in items])
    assert (items[0].id, items[0].fingerprint, everything) == PINNED[name]


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_listing_draws_nothing_and_ignores_the_hash_seed(hash_seed, request):
    script = """
import sys
from pbench_fixtures.core.digests import digest
from pbench_fixtures.suites.synthetic import captions, detection, extraction, grounding
from pbench_fixtures.suites.synthetic import pages, qa, series
for module in qa, captions, pages, extraction, grounding, detection:
    name = "synthetic-" + module.__name__.rpartition(".")[2]
    print(digest([(i.id, i.fingerprint) for i in series.generate(name, module.FORMS, 0, 90)]))
assert "PIL" not in sys.modules
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
        cwd=request.config.rootpath,
        text=True,
    )
    assert output.split() == [pins[-1] for pins in PINNED.values()]


@both
def test_a_small_sample_is_the_start_of_a_larger_one(load, name):
    small, large = load(name, 5), load(name, 23)
    starts = {category: items[:5] for category, items in by_category(large.items).items()}
    assert by_category(small.items) == starts
    assert small.guesses.items() <= large.guesses.items()


@both
@pytest.mark.parametrize(("size", "expected"), [(None, 12), (1, 1), ("all", 300), (301, 301)])
def test_each_category_has_as_many_distinct_items_as_asked_for(load, name, size, expected):
    items = load(name, size).items
    assert set(Counter(item.category for item in items).values()) == {expected}
    assert len({item.id for item in items}) == len(items)
    digests = [media.digest for item in items for media in item.media]
    assert len(set(digests)) == len(digests)


def test_a_scene_that_came_up_before_is_drawn_again():
    def cramped(dice, level):
        return series.Draft("?", (scene([Shape("star", "red", dice.between(1, 12), 0, 9)]),), ())

    def places(size):
        items = series.generate("s", {"a": [cramped], "b": [cramped]}, 0, size)
        return [item.media[0].source.marks[0].x for item in items]

    assert sorted(places(6)) == list(range(1, 13))
    assert places(3) == places(6)[:3] + places(6)[6:9]


@both
def test_another_seed_gives_other_items(load, name):
    first, second = ({item.id for item in load(name, seed=seed).items} for seed in (None, 1))
    assert first.isdisjoint(second)


@both
@pytest.mark.parametrize("key", ["difficulty", "form"])
def test_every_prefix_is_evenly_mixed(load, name, key):
    for items in by_category(load(name, 20).items).values():
        counts = dict.fromkeys((item.slices[key] for item in items), 0)
        assert len(counts) == (1 if (name, key) == ("synthetic-captions", "form") else 3)
        for item in items:
            counts[item.slices[key]] += 1
            assert max(counts.values()) - min(counts.values()) <= 1


@both
def test_an_item_is_small_and_draws_the_same_after_pickling(load, name):
    items = load(name, 9).items
    assert max(len(pickle.dumps(item)) for item in items) < 8000
    copy = pickle.loads(pickle.dumps(items))
    assert copy == items
    assert copy[0].media[0].source.open().read() == items[0].media[0].source.open().read()


@both
def test_a_path_is_a_usage_error(load, name):
    with pytest.raises(UsageError, match=f"reads no files. Use --pb-suite={name},"):
        load(f"{name}:some/folder")


@given(st.integers(), st.integers(1, 20))
def test_dealing_gives_every_option_before_repeating_one(seed, size):
    dice = Dice(seed)
    for _ in range(3):
        assert sorted(dice.deal(range(size)) for _ in range(size)) == list(range(size))
