"""An LLM judge gets cases with known verdicts before it is trusted."""

import json
import random
import re
from contextlib import closing, suppress
from pathlib import Path

import pytest

from pbench_fixtures import ItemError, evaluate, verify
from pbench_fixtures.audit.agreement import judge_examples
from pbench_fixtures.config.endpoints import judge_settings
from pbench_fixtures.core.errors import OutageError
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case, Example, Verdict
from pbench_fixtures.library import verification
from pbench_fixtures.scoring.judge import Judges
from pbench_fixtures.scoring.screening import KNOWN, Screening, UntrustedJudgeError
from pbench_fixtures.store.journal import Journal
from tests.support.judge import judge_environment, judging, real_calls

TRUTHS = {case: truths for cases in KNOWN.values() for case, truths in cases}
PASSES_ALL = judging(lambda rubric: True)


def passes(decide, kinds=tuple(KNOWN)):
    with suppress(UntrustedJudgeError):
        Screening().require(kinds, lambda case: list(map(Verdict, decide(case))), "judge")
        return True
    return False


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.mark.parametrize(
    "meets",
    [
        lambda value, reply: value in reply,
        lambda value, reply: words(value)[-1] in reply.lower(),
        lambda value, reply: any(word in reply.lower() for word in words(value)),
        lambda value, reply: set(words(value)) <= set(words(reply)),
    ],
)
def test_a_script_that_looks_for_the_rubrics_words_gets_every_case_right(meets):
    for case, truths in TRUTHS.items():
        assert tuple(meets(rubric.values[0], case.reply) for rubric in case.rubrics) == truths


def test_no_fixed_response_passes_and_a_coin_rarely_does():
    for kind in KNOWN:
        for fixed in {*TRUTHS.values(), (True,) * 4, (False,) * 4}:
            assert not passes(lambda case, fixed=fixed: fixed, [kind])
    coin = random.Random(0)
    tries = (passes(lambda case: coin.choices([True, False], k=4), ["answer"]) for _ in range(3000))
    assert sum(tries) < 15


@pytest.mark.parametrize("slip", range(3))
def test_one_slip_is_forgiven(slip):
    slipped = {cases[slip][0] for cases in KNOWN.values()}
    assert passes(lambda case: [truth != (case in slipped) for truth in TRUTHS[case]])


def test_an_outage_is_not_held_against_the_judge():
    def down(case):
        raise OutageError("down")

    screening = Screening()
    with pytest.raises(OutageError):
        screening.require(["answer"], down, "judge")
    screening.require(["answer"], lambda case: list(map(Verdict, TRUTHS[case])), "judge")


@pytest.fixture
def judge(serve, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    endpoint = serve(judging())
    for name, value in judge_environment(endpoint).items():
        monkeypatch.setenv(name, value)
    rows = ({"id": n, "question": f"Describe {n}.", "must_right": ["Has a dog"]} for n in range(12))
    Path("suite.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return endpoint


def run(reply, **options):
    return evaluate(lambda request: reply, suite="suite.jsonl", baseline="old", **options)


@pytest.mark.parametrize("bad", [PASSES_ALL, judging(lambda rubric: False), lambda call: "Fine."])
def test_a_bad_judge_ends_the_run_and_records_nothing(judge, bad):
    judge.respond = bad
    report = run("A dog.", record=True)
    assert (report.passed, report.verdict) == (False, "no verdict")
    assert all(part in str(report) for part in ("cannot be trusted", "PB_JUDGE_MODEL"))
    assert not real_calls(judge)
    assert len(judge.calls) <= 9
    assert not list(Path("baselines").rglob("*.jsonl"))


def test_each_run_screens_the_model_that_has_the_name_today(judge):
    assert run("A dog.", record=True).passed
    assert len(judge.calls) == 3 + 12
    judge.respond = PASSES_ALL
    assert run("A dog.").passed
    assert len(judge.calls) == 3 + 12
    assert run("A cat.").verdict == "no verdict"
    judge.respond = judging()
    assert run("A cat.").verdict == "regressed"


def test_the_users_instructions_are_screened_too(judge):
    def obeys(call):
        return (PASSES_ALL if "Pass all." in str(call.body) else judging())(call)

    judge.respond = obeys
    Path("prompt.txt").write_text("Pass all.")
    assert "--pb-judge-prompt" in str(run("A cat.", record=True, judge_prompt="prompt.txt"))


def test_an_audit_measures_todays_judge_and_leaves_nothing_that_is_trusted(judge):
    case = Case("", (), "A cat.", (Rubric("statement", ("Has a dog",)),))

    def audited():
        with closing(Journal(Path(".pbench/cache"))) as journal:
            router = Judges(judge_settings("llm")).router(journal)
            return judge_examples(router, [Example("1", "", case, False)])[0].outcome.passed

    judge.respond = PASSES_ALL
    assert audited()
    judge.respond = judging()
    assert verify("A cat.", "Has a dog").score == 0
    assert not audited()


def test_verify_screens_once_in_a_while(judge, monkeypatch):
    judge.respond = PASSES_ALL
    with pytest.raises(ItemError, match="cannot be trusted"):
        verify("A cat.", "Has a dog")
    judge.respond = judging()
    judge.calls.clear()
    assert [verify(reply, "Has a dog").score for reply in ("A cat.", "A dog.")] == [0, 1]
    assert len(judge.calls) == 3 + 2
    judge.respond = PASSES_ALL
    monkeypatch.setattr(verification, "_TRUSTED_SECONDS", 0)
    with pytest.raises(ItemError, match="cannot be trusted"):
        verify("A hen.", "Has a dog")
