"""draft.yaml as people edit it, and `pbench author build`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.entries import Entry
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.tables.cells import as_text

RELEASED = (Path(__file__).parent / "released" / "draft-1.yaml").read_text()
SUITE = {
    "bill.png": {
        "id": "bill.png",
        "category": "document",
        "image": "bill.png",
        "must_right": [{"says": ["Elm Cafe"]}, {"says": ["12.50", "007"]}],
        "easy_wrong": [{"never_says": ["12.80"]}, "Must not mention a tip."],
        "group": "elm",
        "critical": True,
        "labels": "confirmed by a person",
    },
    "chart.png": {
        "id": "chart.png",
        "image": "chart.png",
        "must_right": [{"says": ["chart", "graph"]}],
        "labels": "model-labelled",
    },
}


@pytest.fixture
def folder(studio):
    studio.out.mkdir()
    studio.draft_file.write_text(RELEASED)
    for name in ("bill", "chart"):
        (studio.out / f"{name}.png").write_text(name)
    return studio


@pytest.mark.parametrize(
    "text",
    [
        RELEASED,
        "\ufeff" + RELEASED.replace("\n", "\r\n").rstrip(),
        f"# Ours.\n---\n{RELEASED}---\n# The end.\n",
    ],
    ids=["clean", "windows", "empty documents"],
)
def test_a_version_1_draft_opens(folder, text):
    folder.draft_file.write_bytes(text.encode())
    for _ in range(2):
        assert folder.pbench("build", folder.out) == 0
        assert folder.suite == SUITE
    assert "2 items: 1 confirmed by a person, 1 model-labelled" in folder.text
    assert folder.draft_file.read_text().count("#") == text.count("#")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 3", "Upgrade pbench"),
        ("format: 1\n", "", "not a draft"),
        ("status: drafted", "status: okay", 'entry at line 26: status is "okay"'),
        ("easy_wrong:", "easy_wrng:", '"easy_wrng" is not a field'),
        ("[chart, graph]", "[chart, graph", "not valid YAML"),
        ("says: [chart, graph]", "sais: [chart]", '"sais" is not a kind of rubric'),
        ("- says: [chart, graph]\n", "", "has no Must-Right rubric"),
        ("id: chart.png", "id: bill.png", "used twice"),
        ("category: document", "category: Overall", "whole suite's score"),
        ("critical: true", "critical: perhaps", "Write true or false"),
        ("---\nid: chart.png", "id: chart.png", 'line 26: "id" is given twice'),
    ],
)
def test_a_bad_edit_is_named_and_changes_nothing(folder, old, new, message):
    folder.pbench("build", folder.out)
    folder.edit(old, new)
    typed = folder.draft_file.read_bytes()
    assert folder.pbench("build", folder.out) == 4
    assert "draft.yaml" in folder.text
    assert message in folder.text
    assert (folder.draft_file.read_bytes(), folder.suite) == (typed, SUITE)


def test_a_rubric_that_an_edited_caption_fails_is_pointed_out(folder):
    folder.edit("Elm Cafe, number", "Oak Cafe, number")
    assert folder.pbench("build", folder.out) == 0
    assert 'bill.png: its caption fails the rubric says "Elm Cafe"' in folder.text


def test_rejecting_the_last_item_empties_the_suite(folder):
    folder.pbench("build", folder.out)
    folder.edit("status: confirmed", "status: rejected")
    folder.edit("status: drafted", "status: rejected")
    assert folder.pbench("build", folder.out) == 1
    assert folder.suite == {}


def test_edits_made_in_the_suite_itself_are_set_aside(folder):
    folder.pbench("build", folder.out)
    folder.suite_file.write_bytes(folder.suite_file.read_bytes().replace(b"\n", b"\r\n"))
    folder.edit("[chart, graph]", "[chart]")
    folder.pbench("build", folder.out)
    assert not list(folder.out.glob("suite.edited*"))

    edited = folder.suite_file.read_text().replace("Elm", "Oak")
    folder.suite_file.write_text(edited)
    folder.pbench("build", folder.out)
    (kept,) = folder.out.glob("suite.edited*")
    assert kept.read_text() == edited
    assert kept.name in folder.text


def test_a_folder_without_a_draft_is_refused(studio):
    assert studio.pbench("review", studio.images) == 4
    assert "images has no draft.yaml" in studio.text


_PIECES = ["\n", " ", "---", "#", " #a", ": ", "'", '"', "null", "~", "\x85", "\u2028", "\r", "\t"]
_TEXTS = (
    st.lists(st.sampled_from([*_PIECES, "?", "long  " * 20]) | st.text(max_size=6), max_size=40)
    .map(lambda pieces: as_text("".join(pieces), "text"))
    .filter(bool)
)


@given(_TEXTS, _TEXTS)
def test_whatever_a_model_writes_comes_back_from_the_file(caption, phrase):
    rubrics = (Rubric("says", (phrase, caption)), Rubric("statement", (f"A {phrase}",)))
    entry = Entry("a.png", "a.png", "drafted", caption=caption, must_right=rubrics)
    with tempfile.TemporaryDirectory() as name:
        draft = Draft(Path(name))
        with draft.editing() as entries:
            entries[entry.id] = entry
        assert draft.read() == {entry.id: entry}


COMMENTED = """\
format: 1
suite_digest: 0123  # pbench's own
---
id: bill.png  # from Ana
image: bill.png
status: drafted # look again
  # The total is smudged.
caption: |-
  A receipt, number 007.
  # 12.50 is the total.
must_right:
# Printed at the top:
- says: [12.50, 007, 2024-13-45, True]  # as printed
- says: [receipt]  # too easy
- says: [Elm]  # unreadable
easy_wrong:
- Must not mention a tip.  # seen in June
"""


def change(folder, text, how):
    draft = Draft(folder)
    draft.path.write_text(text)
    with draft.editing() as entries:
        entries["bill.png"] = changed = how(entries["bill.png"])
    assert draft.read()["bill.png"] == changed
    return draft.path.read_text()


def test_a_change_leaves_the_rest_as_typed_and_comments_follow_their_rubrics(tmp_path):
    def how(entry):
        number, receipt, _ = entry.must_right
        easy = (*entry.easy_wrong, receipt)
        number = replace(number, values=(*number.values, "7"))
        return replace(entry, status="confirmed", must_right=(number,), easy_wrong=easy)

    header, _, entry = change(tmp_path, COMMENTED, how).partition("---\n")
    assert header.endswith("  # pbench's own\n")
    assert entry == (
        "id: bill.png  # from Ana\n"
        "image: bill.png\n"
        "status: confirmed # look again\n"
        "  # The total is smudged.\n"
        "caption: |-\n"
        "  A receipt, number 007.\n"
        "  # 12.50 is the total.\n"
        "must_right:\n"
        "# Printed at the top:\n"
        "- says: [12.50, 007, 2024-13-45, True, '7']  # as printed\n"
        "easy_wrong:\n"
        "- Must not mention a tip.  # seen in June\n"
        "- says: [receipt]  # too easy\n"
        "# unreadable\n"
    )


def test_a_rubric_that_changes_lists_takes_the_indentation_of_its_new_list(tmp_path):
    start = "---\nid: bill.png\nimage: bill.png\nstatus: drafted\n"
    text = f"format: 1\n{start}must_right:\n  - A.\n  - says:  # ours\n      - b\n"

    def how(entry):
        return replace(entry, must_right=entry.must_right[:1], easy_wrong=entry.must_right[1:])

    moved = "must_right:\n  - A.\neasy_wrong:\n- says:  # ours\n    - b\n"
    assert change(tmp_path, text, how).endswith(start + moved)


# A comment may stand at each ~, and any number of comment lines at each ^.
LAYOUT = """\
format: 1
---~
^id: bill.png~
^image: "bïll 😀 #1.png"
Status: drafted~
^reason:~
^category: &name 'shop'~
group: *name~
caption: >~
      A receipt,
      folded.
^must_right:~
^  - says: [a,~
^      b]~
^  - says:~
^      - c~
^      - d~
^  - {never_says: e}~
^  - A statement.~
^easy_wrong: One statement.~
^...~
^---
^"""
_RUBRICS = st.sampled_from(
    [
        *(Rubric("says", values) for values in [("a", "b"), ("a", "x"), ("c", "d"), ("d",)]),
        *(Rubric("statement", (text,)) for text in ["A statement.", "One statement.", "A\nB"]),
        Rubric("never_says", ("e",)),
    ]
)
_CHANGES = st.fixed_dictionaries(
    {"status": st.just("confirmed")},
    optional={
        **dict.fromkeys(["caption", "reason"], st.sampled_from(["", "no", "Two\nlines."])),
        "category": st.sampled_from(["", "7.0"]),
        "must_right": st.lists(_RUBRICS, min_size=1, max_size=4).map(tuple),
        "easy_wrong": st.lists(_RUBRICS, max_size=2).map(tuple),
    },
)


@settings(max_examples=40)
@given(st.randoms(use_true_random=False), _CHANGES)
def test_no_comment_is_lost_or_doubled_wherever_it_stands(random, changes):
    text, notes = "", []
    for sign in LAYOUT:
        if sign not in "~^":
            text += sign
        elif random.random() < 0.3:
            notes.append(note := f"# note {len(notes)}.")
            text += f"  {note}" if sign == "~" else f"{' ' * random.choice([0, 2, 4])}{note}\n"
    with tempfile.TemporaryDirectory() as name:
        after = change(Path(name), text, lambda entry: replace(entry, **changes))
    assert [note for note in notes if after.count(note) != 1] == []
