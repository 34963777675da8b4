import json

import pytest

from pbench_fixtures import verify
from tests.judges.cases import RIGHT, outcome

LETTERS = tuple("ABCDE")
LAMPS = ("Only A is lit", "A and D are lit", "B and C are lit", "None is lit")
FRUIT = ("fig", "plum", "pear", "lime")
MARKERS = [
    "<|begin_of_box|>{}<|end_of_box|>",
    "The sign is clear. It reads <|begin_of_box|>{}<|end_of_box|>.",
    "<think>Is it 8?</think>\n<answer>\n{}\n</answer>",
    "<answer><|begin_of_box|>{}<|end_of_box|></answer>",
    "So it is $\\boxed{{\\text{{{}}}}}$.",
]


def score(reply, metric, answer):
    answers = [answer] * 10 if metric == "vqa" else answer
    return verify(reply, easy_wrong=[{"metric": metric, "answer": answers}]).score


@pytest.mark.parametrize("metric", ["anls", "cer", "relaxed", "vqa", "contains"])
@pytest.mark.parametrize("marker", MARKERS)
def test_a_metric_scores_what_is_marked_as_the_answer(metric, marker):
    assert score(marker.format("Turin"), metric, "Turin") == 1
    assert score(marker.format("73"), metric, "73") == 1
    assert score(marker.format("73"), metric, "box") == 0


def test_a_metric_picks_no_answer_out_of_several():
    assert score("<answer>73</answer> or <answer>90</answer>", "relaxed", "73") == 0
    assert score("\\boxed{90}, \\boxed{73}", "relaxed", "73") == 0
    assert score("\\boxed{73}\nAnswer: 90", "relaxed", "73") == 0
    assert score("It is not \\boxed{73}.", "relaxed", "73") == 0


@pytest.mark.parametrize("page", ["x = \\boxed{7}", "<answer>7</answer>"])
def test_a_marker_in_the_reference_is_text_to_transcribe(page):
    assert score(page, "cer", page) == 1


@pytest.mark.parametrize(
    ("reply", "choices", "right", "others"),
    [
        ("Answer: $D", FRUIT, "D", "AB"),
        ("Pears are green.\nANSWER: $A.", FRUIT, "A", "C"),
        ("Answer: $LETTER B", FRUIT, "B", "A"),
        ("Answer: $B or $C", FRUIT, "", "BC"),
        ("Answer: (D) B, C and E are lit", LETTERS, "D", "BCE"),
        ("C. Lamps A, B and E glow", LETTERS, "C", "ABE"),
        ("(A) E turns right", LETTERS, "A", "E"),
        ("B. A and D are lit", LAMPS, "B", "ACD"),
        ("A and D are lit.", LAMPS, "B", "ACD"),
        ("B. B and C are lit", LAMPS, "", "BC"),
        ("(D) B, C and E", LETTERS, "", "BCDE"),
        ("(D) B and C are also correct", LETTERS, "", "BCD"),
        ("(A) fig (B) plum (C) pear here", FRUIT, "", "ABC"),
        ("(D) and B look alike", LETTERS, "", "BD"),
        ("There are \\boxed{5} paths across two of the bridges.", (), "5", "2"),
        ("We need \\boxed{5} tiles for 2 walls and 8 doors.", (), "5", "28"),
        ("\\boxed{5} or 6", (), "", "56"),
        ("Between \\boxed{5} and 7 tiles.", (), "", "57"),
        ("\\boxed{5} tiles, but really 6", (), "", "56"),
        ("\\boxed{5} tiles, wait, 6", (), "", "56"),
        ("It is not \\boxed{5}.", (), "", "5"),
        ("It is \\boxed{k} for 5 tiles.", (), "", "5"),
        ('{"result": null, "evidence": "5"}', (), "", "5"),
        ('{"result": 5, "result": 6}', (), "", "56"),
        ("Most likely 4, perhaps.", (), "4", "5"),
        ("I think it is 4, but I'm not sure.", (), "4", "5"),
        ("Probably 4, maybe 5.", (), "", "45"),
        ("Probably 4, maybe more.", (), "", "4"),
        ("Probably 4, maybe not.", (), "", "4"),
        ("Seen: 3 dents. Limit: 2 dents.\nResult: 1", (), "1", "23"),
    ],
)
def test_only_the_stated_answer_is_right(reply, choices, right, others):
    found = [each for each in right + others if outcome(reply, each, choices=choices) == RIGHT]
    assert "".join(found) == right


@pytest.mark.parametrize("key", ["result", "verdict", "Final_Answer"])
@pytest.mark.parametrize("frame", ["{}", "```json\n{}\n```"])
@pytest.mark.parametrize(("said", "other"), [("OPEN", "SHUT"), (7, 2), (False, "yes")])
def test_a_json_reply_is_judged_by_its_answer_field(key, frame, said, other):
    fields = {key: said, "reason": f"At first sight. The answer is {other}.", "confidence": 0.9}
    reply = frame.format(json.dumps(fields))
    assert outcome(reply, str(said)) == RIGHT
    assert outcome(reply, str(other)) != RIGHT


def test_a_result_beside_other_data_is_not_taken_for_the_answer():
    assert outcome('{"result": "success", "count": 7}', "7") == RIGHT


@pytest.mark.parametrize(
    ("reply", "reference", "is_right"),
    [
        ("It is dated march 9 , 1987.", "March 9, 1987", True),
        ("March 9, 1987", "March 9 , 1987", True),
        ("9 March , 1987", "1987-03-09", True),
        ("Answer: NO.25", "No. 25", True),
        ("Fig. 3", "fig.3", True),
        ("See fig.3.", "Fig. 3", True),
        ("2 , 500", "2,500", True),
        ("-12-", "- 12 -", True),
        ("8 : 45", "8:45", True),
        ("3 / 4", "3/4", True),
        ("09 / 03 / 1987", "09/03/1987", True),
        ("march 9 , 1978", "March 9, 1987", False),
        ("No.250", "No. 25", False),
        ("No.2.5", "No. 25", False),
        ("-12", "- 12 -", False),
        ("- 12", "-12", False),
        ("2, 500", "2,500", False),
        ("2. 5", "2.5", False),
        ("11/2", "1 1/2", False),
        ("2.5 MW", "2.5 mW", False),
    ],
)
def test_spaces_around_punctuation_count_only_where_they_change_a_number(
    reply, reference, is_right
):
    assert (outcome(reply, reference) == RIGHT) == is_right
