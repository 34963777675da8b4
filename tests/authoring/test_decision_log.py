"""decisions.jsonl as it is stored, and which of its decisions are offered."""

import shutil
from pathlib import Path

import pytest

from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.review.decisions import Answer, Conflict, Reject, Reviewer, Undo
from tests.authoring.studio import scenes

RELEASED = Path(__file__).parent / "released"
CHART = "charts-1.png"


def offers(studio):
    return {each["id"]: each for each in Reviewer(Draft(studio.out)).listing("")["offers"]}


def decide(studio, kind, name):
    reviewer = Reviewer(Draft(studio.out))
    entry = next(each for each in reviewer.listing("")["entries"] if each["id"] == name)
    reviewer.decide(kind(name, entry["revision"]))


def restore(studio, seen):
    revisions = {name: offer["revision"] for name, offer in seen.items()}
    Reviewer(Draft(studio.out)).answer(Answer("restore", revisions))


@pytest.fixture
def released(studio):
    """The draft as it was before the decisions in the log."""
    studio.out.mkdir()
    shutil.copy(RELEASED / "draft-1.yaml", studio.draft_file)
    shutil.copy(RELEASED / "decisions-1.jsonl", studio.out / "decisions.jsonl")
    for name in ("bill", "chart"):
        (studio.out / f"{name}.png").write_text(name)
    return studio


@pytest.fixture
def rejected(studio):
    studio.add(CHART, "receipts-1.png")
    assert studio.draft() == 0
    studio.older = studio.draft_file.read_text()
    decide(studio, Reject, CHART)
    return studio


def test_a_version_1_log_opens(released):
    assert released.pbench("build", released.out) == 0
    assert "lacks 1 decision from the review page, such as that on chart.png" in released.text
    restore(released, offers(released))
    assert released.suite["chart.png"]["must_right"] == [{"says": ["bar chart"]}]
    decide(released, Undo, "chart.png")
    assert released.suite["chart.png"]["must_right"] == [{"says": ["chart", "graph"]}]
    assert offers(released) == {}


def test_a_decision_makes_the_draft_version_2(released):
    restore(released, offers(released))
    assert "\nformat: 2\n" in released.draft_file.read_text()


def test_a_version_2_draft_opens_with_its_decisions(released):
    shutil.copy(RELEASED / "draft-2.yaml", released.draft_file)
    assert offers(released) == {}
    assert released.suite["chart.png"]["must_right"] == [{"says": ["bar chart"]}]
    decide(released, Undo, "chart.png")
    assert released.suite["chart.png"]["must_right"] == [{"says": ["chart", "graph"]}]


def test_a_damaged_line_is_named_and_a_later_format_is_refused(released):
    log = released.out / "decisions.jsonl"
    log.write_bytes(b"<<<<<<< HEAD\n\xff\n" + log.read_bytes().replace(b"\n", b"\r\n"))
    assert released.pbench("build", released.out) == 0
    assert "decisions.jsonl, line 2 is cut off or damaged" in released.text
    assert "lacks 1 decision" in released.text
    log.write_text('{"format": 2}\n')
    assert released.pbench("review", released.out) == 4
    assert "decisions.jsonl, line 1: the log has format 2" in released.text


def test_starting_a_review_writes_the_suite_and_keeps_one_that_pbench_did_not_write(released):
    released.suite_file.write_text('{"id": "mine"}\n')
    typed = released.draft_file.read_bytes()
    Reviewer(Draft(released.out))
    assert list(released.suite) == ["bill.png", "chart.png"]
    assert [path.read_text() for path in released.out.glob("suite.edited*")] == ['{"id": "mine"}\n']
    assert released.draft_file.read_bytes() == typed


def test_an_offer_that_has_changed_since_it_was_seen_is_not_taken(released):
    seen = offers(released)
    released.edit("caption: A bar chart.", "caption: By hand.")
    with pytest.raises(Conflict, match="has just changed"):
        restore(released, seen)
    assert released.entries["chart.png"]["caption"] == "By hand."


def test_an_undo_that_the_draft_lacks_is_offered_too(rejected):
    before_undo = rejected.draft_file.read_text()
    decide(rejected, Undo, CHART)
    rejected.draft_file.write_text(before_undo)
    restore(rejected, offers(rejected))
    assert rejected.statuses[CHART] == "drafted"


def test_a_decision_follows_its_entry_to_another_id(rejected):
    rejected.edit(f"id: {CHART}", "id: other")
    assert offers(rejected) == {}
    rejected.draft_file.write_text(rejected.older.replace(f"id: {CHART}", "id: other"))
    restore(rejected, offers(rejected))
    assert rejected.statuses == {"other": "rejected", "receipts-1.png": "drafted"}
    assert offers(rejected) == {}


def test_a_decision_is_offered_after_a_new_draft_only_if_the_image_is_the_same(rejected):
    def drafted_again():
        with Draft(rejected.out).editing() as entries:
            del entries[CHART]
        assert rejected.draft() == 0
        return list(offers(rejected))

    assert drafted_again() == [CHART]
    assert "lacks 1 decision" in rejected.text
    (rejected.images / CHART).write_bytes(scenes()["charts-2.png"].data)
    assert drafted_again() == []
    (rejected.images / CHART).unlink()
    assert drafted_again() == []
