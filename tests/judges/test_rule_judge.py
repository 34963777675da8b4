import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pbench_fixtures
from pbench_fixtures.audit.agreement import judge_examples, read_examples, tallies
from pbench_fixtures.core.items import Item, Rubric
from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring import rules
from pbench_fixtures.scoring.rules import RuleJudge, answer_type
from tests.judges.cases import RIGHT, outcome

PIECES = (
    "Answer:|answer is|\\boxed{|}|\\frac{|<think>|</think>|A|B|(C)|BD|or|and|not|no|yes|none|one|"
    "hundred|0|3|007|1,200|.5|1/0|9e+99|-|/|,|.|:|(|)|$|%|=|²|½|٣|十|不|red|the|?|\n| | | | |\ud800"
)
texts = st.one_of(st.text(), st.lists(st.sampled_from(PIECES.split("|")), max_size=12).map("".join))
rubrics = st.builds(
    Rubric,
    st.sampled_from(["answer", "answer", "says", "never_says", "statement"]),
    st.tuples(texts | st.sampled_from(["A", "BD", "3", "0.5", "(1, 2)", "yes", "red"])),
)


@settings(max_examples=400)
@given(texts, st.lists(texts, max_size=3), texts, st.lists(rubrics, max_size=4))
def test_any_text_gets_a_verdict_for_each_rubric(question, choices, reply, checks):
    found = RuleJudge().judge(Case(question, tuple(choices), reply, tuple(checks)))
    assert len(found) == len(checks)
    for verdict in found:
        assert verdict.decided or not verdict.passed
        assert 0 < len(verdict.reason.encode()) < 1000


@settings(max_examples=400)
@given(texts.filter(lambda text: any(map(str.isalnum, text)) and "think>" not in text))
def test_the_reference_itself_is_right(reference):
    assert outcome(reference, reference) == RIGHT


@given(st.integers(), st.integers(), st.sampled_from(["{}", "Answer: {:,}.", "There are {} cats."]))
def test_an_integer_matches_only_itself(given_number, reference, template):
    assert outcome(template.format(reference), str(reference)) == RIGHT
    matches = outcome(template.format(given_number), str(reference)) == RIGHT
    assert matches == (given_number == reference)


@pytest.mark.parametrize("loop", ["Let me count again. ", "1, ", "no dog ", "\\boxed{", "9", " "])
def test_the_answer_after_a_megabyte_of_looping_is_found(loop):
    reply = "Hm. " + loop * (2**20 // len(loop)) + "\nAnswer: 42"
    assert outcome(reply, "42") == RIGHT


@pytest.mark.parametrize(
    ("expected", "references"),
    {
        "integer": ["3", "-3", "1,200", "three"],
        "decimal": ["0.58", "$2.30", "1/3"],
        "yes/no": ["Yes", "no"],
        "letter": ["B", "BD"],
        "word": ["red", "007", "NULL", "R1C4"],
        "phrase": ["top left", "(3,4)"],
    }.items(),
)
def test_answer_types(expected, references):
    items = [Item("s", "i", "c", "?", must_right=(Rubric("answer", (r,)),)) for r in references]
    assert {answer_type(item) for item in items} == {expected}


def test_the_identity_follows_the_rules_but_not_their_line_endings(tmp_path):
    package = tmp_path / "pbench_fixtures"
    shutil.copytree(Path(pbench_fixtures.__file__).parent, package)
    file = package / "scoring" / "rules" / "vocabulary.py"

    def identity():
        code = "from pbench_fixtures.scoring.rules import *; print(RuleJudge().identity)"
        return subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, text=True
        ).strip()

    file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode())
    assert identity() == RuleJudge().identity
    file.write_bytes(file.read_bytes().replace(b"magenta", b"maroon"))
    assert identity() != RuleJudge().identity


def test_real_references_are_told_apart(real_data):
    with (real_data / "photos" / "metadata.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        for other in {each["answer"] for each in rows}:
            for reply in (other, f" Answer: {other}.", f"I looked closely.\n\n**Answer:** {other}"):
                right = outcome(reply, row["answer"], question=row["prompt"]) == RIGHT
                assert right == (other == row["answer"]), (reply, row["answer"])


@pytest.mark.parametrize(
    ("file", "limits"),
    {
        "replies": {"choice": (0.927, 13), "integer": (0.993, 0), "yes_no": (0.847, 17)},
        "blink": {"overall": (0.98, 14)},
        "cases": {"overall": (1, 0)},
    }.items(),
)
def test_agreement_on_real_replies(real_data, file, limits):
    examples = read_examples(real_data / "replies" / f"{file}.jsonl")
    found = dict(tallies(judge_examples(RuleJudge(), examples)))
    for kind, (agreement, false_credits) in limits.items():
        assert found[kind].agreed / found[kind].judged >= agreement
        assert found[kind].false_credits <= false_credits


@given(
    question=st.sampled_from(
        ["How many?", "Is it 3 or 5?", "What percent of 100?", "Price in $?", "Yes or no: 1?", ""]
    ),
    prefix=st.sampled_from(["", "Answer: "]),
    given=st.sampled_from([0, 1, 3, 5, 50, 100, 999]),
    reference=st.sampled_from([0, 1, 3, 5, 50, 100, 999]),
)
def test_a_bare_integer_is_judged_as_parsing_would(question, prefix, given, reference):
    case = Case(question, (), f"{prefix}{given}", (Rubric("answer", (str(reference),)),))
    parsed = rules._judge(case, rules.ReplyText(case.reply), case.rubrics[0])
    assert RuleJudge().judge(case) == (parsed,)
