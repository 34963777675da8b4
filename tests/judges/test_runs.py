"""The LLM judge in a whole pytest run."""

import json

import pytest

from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case, Verdict
from pbench_fixtures.scoring.judge import JudgeRouter
from tests.support.endpoint import Raw
from tests.support.judge import (
    after_screening,
    asked,
    judge_environment,
    judging,
    real_calls,
    verdicts,
)
from tests.support.project import number

CAPTIONS = {
    "answer": None,
    "must_right": ["Mentions a dog", "Must not mention a cat"],
    "easy_wrong": ["Mentions a sofa", "Mentions a lamp", {"says": ["asleep"]}],
}


def set_up(project, serve, respond, model=lambda call: "A dog asleep on a sofa.", **fields):
    project.write_suite({"scenes": 4}, **fields)
    project.serve(model)
    judge = serve(respond)
    project.setenv(**judge_environment(judge))
    return judge


def test_a_broken_judge_gives_errors_and_leaves_the_baseline(project, serve):
    judge = set_up(project, serve, judging(), **CAPTIONS)
    rows = project.record().rows.values()
    assert [row["score"] for row in rows] == [pytest.approx(2 / 3)] * 4
    assert [len(asked(call)) for call in real_calls(judge)] == [4] * 4
    recorded = project.baseline().read_bytes()

    project.serve(lambda call: "Another dog.")
    bad_key = Raw(401, {"error": {"message": "bad key"}})
    for response in (bad_key, "{}", "It all looks right to me.", verdicts(True, True, True)):
        judge.respond = after_screening(lambda call, response=response: response)
        outcome = project.run("--snapshot-update")
        assert outcome.code != 0
        assert outcome.rows
        assert all(row["error"] and row["score"] is None for row in outcome.rows.values())
        assert "Traceback" not in outcome.text
        assert project.baseline().read_bytes() == recorded


def test_hybrid_asks_only_where_the_rules_cannot_tell(project, serve):
    replies = ["Answer: 0", "Answer: 7", "A couple.", "Plenty."]
    respond = after_screening(judging(lambda rubric: "couple" in rubric.reply))
    judge = set_up(project, serve, respond, lambda call: replies[number(call)])
    rows = project.record("--pb-judge=hybrid").rows
    assert [rows[f"q{n}"]["score"] for n in range(4)] == [1, 0, 1, 0]
    assert sorted(asked(call)[0].reply for call in real_calls(judge)) == replies[2:]


def test_hybrid_asks_whether_another_word_is_a_synonym():
    class Agreeable:
        def judge(self, case):
            return (Verdict(True),)

    case = Case("What is it?", (), "A hound.", (Rubric("answer", ("dog",)),))
    (ruled,), (asked,) = JudgeRouter().judge(case), JudgeRouter("hybrid", Agreeable()).judge(case)
    assert (ruled.decided, ruled.passed, asked.passed) == (True, False, True)


@pytest.mark.parametrize("judge_key", ["judge-key", ""])
def test_the_models_secrets_never_reach_the_judge(project, serve, judge_key):
    judge = set_up(project, serve, judging())
    model = project.serve()
    project.setenv(PB_API_KEY="secret-1", OPENAI_API_KEY="secret-2", PB_JUDGE_KEY=judge_key)
    project.record("--pb-judge=llm", "--pb-header=X-Token: secret-3")
    assert model.calls[0].headers["authorization"] == "Bearer secret-1"
    assert len(real_calls(judge)) == 4
    for call in judge.calls:
        assert "secret" not in json.dumps([call.headers, call.body])
        assert judge_key in call.headers.get("authorization", "")
        assert not call.files


def test_the_judge_has_its_own_options_and_its_adaptations_are_reported(project, serve):
    cold = Raw(400, {"error": {"message": "Unsupported value", "param": "temperature"}})
    judge = set_up(project, serve, lambda c: cold if "temperature" in c.body else judging()(c))
    model = project.serve()
    outcome = project.record(
        "--pb-judge=llm",
        "--pb-judge-max-tokens=77",
        "--pb-judge-header=X-Api-Key: judge-secret",
        '--pb-judge-extra-body={"seed": 5}',
    )
    call = judge.calls[-1]
    assert (call.body["max_tokens"], call.body["seed"]) == (77, 5)
    assert call.headers["x-api-key"] == "judge-secret"
    assert "x-api-key" not in model.calls[0].headers
    assert "seed" not in model.calls[0].body
    assert "judge's requests were adapted: temperature" in outcome.text
    assert "judge's requests were adapted: temperature" in json.dumps(outcome.report)
    assert not any(b"judge-secret" in file.read_bytes() for file in outcome.folder.glob("*.*"))


def test_an_unchanged_reply_cannot_flip(project, serve):
    judge = set_up(project, serve, after_screening(judging(lambda rubric: True)), **CAPTIONS)
    project.record()
    judge.respond = judging(lambda rubric: False)
    for args in (["-n", "2"], ["--pb-cache=a-fresh-machine"]):
        outcome = project.run("--pb-gate=items", *args)
        assert outcome.code == 0, outcome.text
        assert [row["score"] for row in outcome.rows.values()] == [1] * 4
    assert len(judge.calls) == 3 + 4  # A run that needs no new verdict screens no judge.
