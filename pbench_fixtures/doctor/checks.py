"""Checks of a run's suites, media, baselines, judge and looked-up replies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pbench_fixtures.backends.copied_references import refuse_references
from pbench_fixtures.backends.predictions import Predictions
from pbench_fixtures.backends.provider import provider_of
from pbench_fixtures.core.errors import ItemError, PbenchError, UsageError
from pbench_fixtures.core.items import Item, Suite
from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.settings import Endpoint, JudgeSettings, ModelSpec, Settings
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.doctor.probes import Size
from pbench_fixtures.engine.baselines import path_of
from pbench_fixtures.engine.jobs import Ask, Job
from pbench_fixtures.engine.plan import make_plan
from pbench_fixtures.engine.requests import build_request
from pbench_fixtures.media.prepare import Preparer
from pbench_fixtures.scoring.judge import Judges
from pbench_fixtures.scoring.marking import blank_result
from pbench_fixtures.scoring.rescoring import asked_alike
from pbench_fixtures.store.baselines import read_baseline
from pbench_fixtures.store.journal import Journal

_THREADS = 4
_LISTED = 5


def load_suites(settings: Settings) -> Iterator[Suite | PbenchError | OSError]:
    """Each suite, or what is wrong with it. pytest would stop at the first problem."""
    try:
        yield from make_plan(settings).suites.values()
        return
    except (PbenchError, OSError) as error:
        together = error
    if len(settings.suites) == 1:
        yield together
        return
    explained = False
    for spec in settings.suites:
        try:
            yield from make_plan(replace(settings, suites=(spec,))).suites.values()
        except (PbenchError, OSError) as error:
            explained = True
            yield error
    if not explained:
        yield together


def open_media(suite: Suite, settings: Settings) -> tuple[list[Size], list[str]]:
    """The pictures of its largest request, and why any media cannot be opened."""
    ask, preparer = Ask.of(suite, settings), Preparer(settings.cache)

    def pictures(item: Item) -> list[Size] | str:
        try:
            request, _ = build_request(Job.of(item, ask), preparer)
        except ItemError as error:
            return str(error)
        # An endpoint gets a conversation's files as they are, so those have no sizes here.
        return [(part.width, part.height) for part in request.parts if isinstance(part, Picture)]

    distinct = {tuple((m.digest, m.end_frame) for m in item.media): item for item in suite.items}
    with ThreadPoolExecutor(_THREADS) as threads:
        found = list(threads.map(pictures, distinct.values()))
    problems = list(dict.fromkeys(each for each in found if isinstance(each, str)))
    if more := problems[_LISTED:]:
        problems[_LISTED:] = [f"And {len(more):,} more."]
    return largest([each for each in found if not isinstance(each, str)]), problems


def largest(requests: Sequence[list[Size]]) -> list[Size]:
    return max(requests, key=lambda sizes: (len(sizes), sum(w * h for w, h in sizes)), default=[])


def check_baseline(suite: Suite, settings: Settings, record_command: str) -> str:
    """Raises where the gate would fail whatever the model said."""
    path = path_of(suite.name, settings)
    if not path.exists():
        raise UsageError(
            f'No baseline "{settings.baseline}" for {suite.name}. Record one: {record_command} '
            "(pbench doctor takes the same options, and then needs no baseline)."
        )
    stored = {result.id: result for result in read_baseline(path).results}
    paired = [
        item
        for item in suite.items
        if item.id in stored and asked_alike(stored[item.id], blank_result(item))
    ]
    if lost := {item.category for item in suite.items} - {item.category for item in paired}:
        raise UsageError(
            f"{suite.name}: nothing in {one_line(', '.join(sorted(lost)), 200)} would pair with "
            f'"{settings.baseline}": every item is new or has changed. To record a new one: '
            f"{record_command}"
        )
    total = count(len(suite.items), "item")
    return f'{suite.name}: {len(paired):,} of {total} would pair with "{settings.baseline}"'


def with_one_retry(endpoint: Endpoint | None) -> Endpoint | None:
    """Someone is waiting to hear that the server is down."""
    return endpoint and replace(endpoint, retries=min(endpoint.retries, 1))


def check_judge(settings: JudgeSettings) -> str:
    """Gives an LLM judge the cases that a run would give it."""
    with TemporaryDirectory() as folder, closing(Journal(Path(folder))) as journal:
        model = settings.model
        model = model and replace(model, endpoint=with_one_retry(model.endpoint))
        router = Judges(replace(settings, model=model)).router(journal)
        if router.llm is None:
            return f"{router.identity} is ready"
        takes_answers = settings.mode in ("llm", "hybrid")
        router.llm.screen(["statement", "answer"] if takes_answers else ["statement"])
    return ". ".join([f"{router.identity} got the cases with known verdicts right", *router.notes])


def check_predictions(spec: ModelSpec, items: Sequence[Item]) -> str:
    reply, missing = provider_of(spec).look_up({}), []
    if isinstance(reply, Predictions):
        refuse_references(reply, items)
    for item in items:
        try:
            reply(item.suite, item.id)
        except ItemError as error:
            missing.append(error)
    if missing:
        raise ItemError(f"{count(len(missing), 'item')} would end in an error. {missing[0]}")
    return f"the file has a prediction for {count(len(items), 'item')}"
