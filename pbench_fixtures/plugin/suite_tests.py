"""The test that takes the items for which a project has none of its own."""

from pbench_fixtures.engine.checks import Checks, Model, check_item
from pbench_fixtures.plugin.fixtures import RECORDER


def test_item(_pbench_item: None, _pbench_checks: None) -> None:  # noqa: PT019
    # Without the three public fixtures, whose set-up would be a tenth of a small item's cost.
    recorder = RECORDER.get()
    assert recorder
    assert recorder.item
    check_item(recorder.item, Model(recorder), Checks(recorder))
