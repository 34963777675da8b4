"""The ten data sets by name, from a stand-in for the Hub."""

import pytest

from pbench_fixtures import verify
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.registry import SUITES
from pbench_fixtures.media.prepare import image_size
from pbench_fixtures.suites import load_suite
from tests.described.layouts import meaning
from tests.described.ten import TEN

COMMIT = "a" * 40


def score(reply, item):
    asked = {"question": item.question, "choices": item.choices}
    asked["image_size"] = image_size(item.media[0])
    return verify(reply, item.must_right, item.easy_wrong, **asked).score


def test_each_set_loads_and_scores_as_its_layout_asks(start_hub, from_hub, write, run_settings):
    assert set(TEN) == {name for name, module in SUITES.items() if module == "suites.datasets"}
    hub = start_hub("acme/none", COMMIT, {})
    hub.others = {each.repository: each.files() for each in TEN.values()}
    loaded = {}
    for name, each in TEN.items():
        suite = from_hub(name)
        assert not isinstance(suite, str), suite
        assert (suite.name, suite.builtin, suite.source_ids) == (name, True, each.expected.keys())
        licence, revision = suite.notes
        assert name in licence.lower()
        assert each.repository in revision
        for item in suite.items:
            category, replies = each.expected[item.id]
            assert item.category == category
            assert {reply: score(reply, item) for reply in replies} == pytest.approx(replies)
            loaded[item.id] = item

        for file, content in each.files().items():
            write(f"{name}/{file}", content)
        copy = load_suite(f"{name}:{run_settings.root / name}", run_settings)
        assert meaning(copy) == meaning(suite)

    art, style = loaded["validation_Art_Theory_1"], loaded["val_Art_Style_1"]
    assert (art.question, art.choices) == ("Like <|image_1|>?", ("<|image_2|>", "A"))
    assert (len(style.media), style.choices, style.question.count("the mug")) == (3, (), 1)


def test_a_copy_that_is_not_there_is_refused(run_settings):
    with pytest.raises(UsageError, match=r"gone not found\. Give --pb-suite=docvqa:PATH"):
        load_suite("docvqa:gone", run_settings)
