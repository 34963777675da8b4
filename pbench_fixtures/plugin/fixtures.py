"""The fixtures of a perception test.

Their names are common ones. A project's own fixture of the same name wins, and then the private
fixture behind ours is not in the test's closure: that is how perception tests are told apart.
"""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pbench_fixtures.core.items import Item
    from pbench_fixtures.engine.checks import Checks, Model
    from pbench_fixtures.engine.recorder import Recorder

ITEM = "_pbench_item"
CHECKS = "_pbench_checks"
REPEAT = "_pbench_repeat"
RECORDER: ContextVar[Recorder | None] = ContextVar("recorder", default=None)
"""Of the perception test that is running. To reach a stash, fixtures would need a `request`, and
pytest builds one anew for each fixture of each test."""


def _recorder(fixture: str) -> Recorder:
    if (recorder := RECORDER.get()) is None:
        pytest.fail(
            f'The fixture "{fixture}" is pbench\'s, and a test that uses it must also '
            'take "checks". If you meant a fixture of your own, it was not found.',
            pytrace=False,
        )
    return recorder


@pytest.fixture
def _pbench_item() -> None:
    """Parametrized with the items of the suites."""


@pytest.fixture
def _pbench_repeat() -> None:
    """Parametrized with the repeats of --pb-repeats, so that each is a test of its own."""


@pytest.fixture(scope="session")
def _pbench_checks() -> None:
    """Makes a test a perception test."""


@pytest.fixture
def item(_pbench_item: None) -> Item | None:
    """pbench: each sampled item of the chosen suites."""
    return _recorder("item").item


@pytest.fixture
def model() -> Model:
    """pbench: the model under test, with `answer(item)`, `ask(question)` and `chat(messages)`."""
    recorder = _recorder("model")
    from pbench_fixtures.engine.checks import Model

    return Model(recorder)


@pytest.fixture
def checks(_pbench_checks: None) -> Checks:
    """pbench: `must_right(reply, rubrics)` and `easy_wrong(reply, rubrics)`."""
    from pbench_fixtures.engine.checks import Checks

    return Checks(_recorder("checks"))
