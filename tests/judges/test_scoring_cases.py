import json

from pbench_fixtures import verify

OPTIONS = ("question", "choices", "coordinates", "image_size")


def test_every_scoring_case_gets_its_score(real_data):
    lines = (real_data / "replies" / "scoring-cases.jsonl").read_bytes().splitlines()
    cases = list(map(json.loads, lines))
    scores = {}
    for case in cases:
        options = {name: case[name] for name in OPTIONS if name in case}
        scores[case["id"]] = verify(case["reply"], [case["rubric"]], **options).score
    assert cases
    assert scores == {case["id"]: case["score"] for case in cases}


def test_a_factorial_is_not_its_base():
    replies = ("n", "Answer: n!", "Answer: m!")
    assert [verify(reply, {"answer": "n!"}).score for reply in replies] == [0, 1, 0]
    assert verify("Answer: 5", {"answer": "5!"}).score == 0
