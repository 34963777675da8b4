"""Answers that a spreadsheet has rewritten as dates."""

import csv
from datetime import date

import openpyxl
import pytest

from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring.rules import RuleJudge
from pbench_fixtures.suites import load_suite


@pytest.fixture
def load(tmp_path, run_settings):
    """The first answer's item, and the notes. A pair is a workbook's value and its format."""

    def run(*answers, question="What is the date?", description=""):
        rows = [["id", "question", "answer"]]
        rows += [[n, question, answer] for n, answer in enumerate(answers)]
        if isinstance(answers[0], tuple):
            book, path = openpyxl.Workbook(), tmp_path / "rows.xlsx"
            book.active.append(rows[0])
            book.active.append([0, question, answers[0][0]])
            book.active["C2"].number_format = answers[0][1]
            book.save(path)
        else:
            with (path := tmp_path / "rows.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        if description:
            (tmp_path / "shop.yaml").write_text(f"source: {path.name}\n{description}")
            path = tmp_path / "shop.yaml"
        suite = load_suite(str(path), run_settings)
        return next(item for item in suite.items if item.id == "0"), "\n".join(suite.notes)

    return run


def passes(item, reply):
    case = Case(question=item.question, choices=(), reply=reply, rubrics=item.must_right)
    return all(verdict.passed for verdict in RuleJudge().judge(case))


@pytest.mark.parametrize("description", ["", "max_tokens: 9"])
@pytest.mark.parametrize(
    ("answers", "right", "wrong"),
    [
        (["3/5/2024", "3/25/2024"], ["2024-03-05", "March 5, 2024", "3/5/2024"], "2024-05-03"),
        (["05/03/24", "25/03/24"], ["2024-03-05", "05/03/24"], "May 3, 2024"),
        (["3/5/2024 0:00", "3/25/2024 0:00"], ["2024-03-05"], "5/3/2024"),
        (["2024-03-05 00:00:00"], ["2024-03-05", "5 March 2024"], "2024-03-06"),
        ([(date(2024, 3, 5), "dd/mm/yyyy;@")], ["2024-03-05", "05/03/2024"], "03/05/2024"),
        ([(date(2024, 3, 25), "mm-dd-yy")], ["2024-03-25", "3/25/2024"], "2024-03-24"),
        ([(date(2026, 1, 2), "m/d")], ["1/2"], "1/3"),
        ([(date(2026, 3, 4), 'm"-"d')], ["3-4"], "3-5"),
        ([(date(2024, 3, 1), "[$-409]mmmm\\ yyyy")], ["March 2024"], "April 2024"),
    ],
)
def test_a_date_with_one_reading_is_made_right(load, description, answers, right, wrong):
    item, notes = load(*answers, description=description)
    assert [reply for reply in [*right, wrong] if passes(item, reply)] == right
    assert not notes


@pytest.mark.parametrize("serial", ["45356", (45356, "General")])
def test_a_serial_is_a_date_only_if_the_question_asks_for_one(load, serial):
    item, notes = load(serial)
    assert passes(item, "March 5, 2024")
    assert passes(item, "45356")
    assert "row 2: has an answer that may be a spreadsheet's number for a date" in notes
    item, notes = load(serial, question="What is the total?")
    assert (item.answers, notes) == (("45356",), "")


@pytest.mark.parametrize(
    ("answers", "keys", "doubt"),
    [
        (["4-Mar"], {}, "makes of 3-4 or 1/2"),
        (["Jan-50"], {}, "makes of 3-4 or 1/2"),
        (["04. Mrz"], {}, "makes of 3-4 or 1/2"),
        ([(date(2026, 1, 2), "d-mmm")], {}, "makes of 3-4 or 1/2"),
        (["2026-01-02"], {"question": "What fraction is red?"}, "makes of 3-4 or 1/2"),
        (["3/5/2024"], {}, "5 March or 3 May"),
        (["3/5/2024", "3/25/2024", "25/3/2024"], {}, "5 March or 3 May"),
        ([(date(2024, 3, 5), "mm-dd-yy")], {}, "its reader's country"),
        (["3/25/2024"], {"description": "metric: anls"}, "accepts only the spelling"),
        (["45356"], {"description": "columns: {answer: {day: answer}}"}, "number for a date"),
    ],
)
def test_a_date_with_several_readings_is_named_and_not_guessed(load, answers, keys, doubt):
    item, notes = load(*answers, **keys)
    assert ", row 2: " in notes
    assert doubt in notes
    assert "2024-05-03" not in item.answers
    assert "2024-03-05" not in item.answers[1:]


def test_ordinary_answers_get_no_note(load):
    answers = ["3-4", "1/2", "2024-03-05", "3/25/2024", "4/4/2024", "May", "4-way", "2024", "1.2.3"]
    item, notes = load(*answers)
    assert (item.answers, notes) == (("3-4",), "")
