"""What `pbench author` says in the terminal."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.entries import LABELS, Entry
from pbench_fixtures.authoring.pipeline import Outcome
from pbench_fixtures.authoring.plan import Plan
from pbench_fixtures.authoring.review.history import History
from pbench_fixtures.authoring.review.log import DecisionLog
from pbench_fixtures.authoring.suite import contradicted, included, obstacle
from pbench_fixtures.core.errors import FatalError
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports.terminal import Line, Style

_STYLES: dict[str, Style] = {"discarded": "yellow", "failed": "red"}


def forecast(plan: Plan, calls: int) -> Iterator[Line]:
    extended = sum(bool(job.entry.rubrics) for job in plan.jobs)
    more = f", {extended:,} with new captions in the pool" if extended else ""
    yield f"{count(plan.images, 'image')}: {len(plan.jobs) - extended:,} to draft{more}.", "bold"
    if calls:
        yield f"At most {count(calls, 'model call')}, plus retries of replies that fail.", ""
    if plan.unused_references:
        kept = count(plan.unused_references, "entry", "entries")
        yield f"--references is not used for {kept} with another caption in the draft.", "yellow"
    if plan.unused_pools:
        kept = count(plan.unused_pools, "entry", "entries")
        yield f"--pool is not used for {kept}: only model-labelled items are added to.", "yellow"
    yield from (progress(Outcome(entry)) for entry in plan.settled if not entry.rubrics)


def progress(outcome: Outcome, prefix: str = "") -> Line:
    entry = outcome.entry
    status = "failed" if outcome.error else entry.status
    sizes = f"{len(entry.must_right)} Must-Right, {len(entry.easy_wrong)} Easy-Wrong"
    detail = outcome.error or entry.reason or f"{entry.category}, {sizes}"
    text = f"{prefix}{status:<9} {one_line(entry.id)}: {one_line(detail, 600)}"
    return text, _STYLES.get(status, "")


def result(draft: Draft) -> Iterator[Line]:
    """Raises, after the warnings, if the suite has no item."""
    entries = list(draft.read().values())
    yield from warnings(draft)
    items = included(entries, draft.folder)
    kept = {item.id for item in items}
    others = _tally(
        "left out" if entry.status in LABELS else entry.status
        for entry in entries
        if entry.id not in kept
    )
    if not items:
        raise FatalError(f"No item resulted ({others or 'no entries'}). {_why(draft, entries)}")
    labels = _tally(LABELS[item.status] for item in items)
    rest = f" Not in it: {others}." if others else ""
    yield f"{draft.suite} has {count(len(items), 'item')}: {labels}.{rest}", "green"
    rubrics = [rubric for item in items for rubric in item.rubrics]
    if statements := sum(rubric.kind == "statement" for rubric in rubrics):
        yield f"An LLM judge (PB_JUDGE_MODEL) is needed for {statements:,} of its rubrics.", ""
    if any(item.status == "drafted" for item in items):
        yield f"Check them: {_review_command(draft)}", ""


def warnings(draft: Draft) -> Iterator[Line]:
    """Each suite that was set aside is named once."""
    entries = draft.read()
    records, texts = DecisionLog(draft.folder).read()
    while draft.set_aside:
        path = draft.set_aside.pop(0)
        texts.append(f"{draft.suite} did not come from this draft. It is kept in {path}.")
    if offers := History(records).offers(entries, draft.folder):
        texts.append(
            f"{draft.path} lacks {count(len(offers), 'decision')} from the review page, such as "
            f"that on {one_line(next(iter(offers)))}. Restore or dismiss each on the page: "
            f"{_review_command(draft)}"
        )
    texts += _entry_warnings(draft, entries.values())
    return ((text, "yellow") for text in texts)


def require_whole(draft: Draft) -> None:
    """A script that builds a suite and then gates on it must not go on with fewer items."""
    meant = [entry for entry in draft.read().values() if entry.status in LABELS]
    if lacking := len(meant) - len(included(meant, draft.folder)):
        raise FatalError(f"{draft.suite} lacks {count(lacking, 'item')}, for the reasons above.")


def _entry_warnings(draft: Draft, entries: Iterable[Entry]) -> Iterator[str]:
    for entry in (entry for entry in entries if entry.status in LABELS):
        if cause := obstacle(entry, draft.folder):
            yield f"{one_line(entry.id)} is left out. {cause}"
        for rubric in contradicted(entry):
            yield (
                f"{one_line(entry.id)}: its caption fails the rubric {one_line(str(rubric))}. "
                "Correct one of the two."
            )


def _review_command(draft: Draft) -> str:
    return shlex.join(["pbench", "author", "review", str(draft.folder)])


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in sorted(Counter(names).items()))


def _why(draft: Draft, entries: Sequence[Entry]) -> str:
    first = next((entry for entry in entries if entry.reason), None)
    if first is None:
        return f"Accept an entry of {draft.path}, or draft more images."
    example = f"{one_line(first.id)}: {one_line(first.reason, 600)}"
    return f"Each reason is in {draft.path}. The first, {example}"
