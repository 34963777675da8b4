"""Gibberish, and replies that only say that the model does not know. Labels are model-written."""

import json
import time

import pytest

from pbench_fixtures import evaluate, verify
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Case, Verdict
from pbench_fixtures.scoring.gibberish import is_gibberish
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.non_answers import misses
from pbench_fixtures.scoring.refusals import is_empty, is_refusal

NEVER = [{"never_says": ["dog"]}]
FORBIDS = Rubric("never_says", ("dog",)), Rubric("statement", ("Must not mention a dog.",))
COUNT = Rubric("answer", ("3",))
GIBBERISH = [
    *("!" * 200, "!!!!…", "???", "! ! ! ! !", "-=" * 30, "#" * 9000, "!@#$%^&*()", "😀" * 20),
    *("<unk>", "<unk> <unk>", "<pad>" * 3000, "<|endoftext|>", "[UNK] [UNK]", "<s></s>"),
    *("<unused12><unused7><0x0A>", "<end_of_turn>\n" * 9, "\ufffd\ufffd", "\x00" * 5),
    *("the the the…", "The the, the the th", "a" * 50, "lalalala", "0" * 60, "1, " * 40),
    *("of the " * 2000, "I see a cat. " * 20, "The image shows a picture of " * 9),
    *("的" * 30, "这是一张图片" * 9, "да да да да", "है " * 20, "ครับ" * 20, "في " * 20),
    *("Sure" + "!" * 80, "A cat " + "the " * 40, "Well " + "<unk> " * 9 + "cat"),
    *("The image shows a " + "very " * 60, "<think>Hm.</think>" + "!" * 30, "[" * 500),
    *("Answer: <unk>", "a b c d e f " * 30),
    "the " * 30 + "and " * 30 + "!" * 30,
    "the of a the in a of to the and a of the",
    "iedades这一点 setTextابر kuk 스타일опер ПроRender ności หน้าwidth 価格 ={` fern",
]


class Unasked:
    def judge(self, case):
        pytest.fail("A model was asked.")


def is_plain_miss(reply, *rubrics, question="How many dots are there?", choices=()):
    case = Case(question, choices, reply, rubrics)
    routers = (
        JudgeRouter(mode, Unasked(), (), Unasked()) for mode in ("rule", "reader", "hybrid", "llm")
    )
    return all(v.decided and not v.passed for router in routers for v in router.judge(case))


@pytest.mark.parametrize("reply", GIBBERISH, ids=lambda reply: ascii(reply[:20]))
def test_gibberish_is_a_plain_miss_under_every_judge(reply):
    assert is_gibberish(reply)
    assert is_plain_miss(reply, *FORBIDS, COUNT)


@pytest.mark.parametrize("reply", ["!" * 40, "<unk> <unk>", "the " * 40])
def test_gibberish_earns_nothing_from_a_scorer(reply):
    assert verify(reply, lambda text: "dog" not in text).score == 0


@pytest.mark.parametrize(
    "reply",
    [
        *("?", "$", "000000", "1 1 1 1", "1,000,000,000", "III", "bye bye", "banana", "Sale!!!!"),
        *("A cat</s>", "[0, 0, 0, 0]", "(500, 500), (500, 500)", "<loc_5><loc_5><loc_5><loc_5>"),
        *("<|box_start|>(1,1),(1,1)<|box_end|>", "Tea ........ 2.50", "谢谢", "🐱🐭", "Hmmmm"),
        json.dumps([{"ok": True}] * 50),
        f"```json\n{json.dumps([0] * 99)}\n```",
        "| n |\n|---|\n" + "| 0 |\n" * 50,
        "<table>" + "<tr><td>0</td></tr>" * 50 + "</table>",
        "A grey cat sleeps on a sofa. " + "the " * 500,
        "A grey cat sleeps on a sofa. " * 50,
        "Exit 出口 출구 Выход خروج ทางออก Έξοδος निकास",
    ],
    ids=lambda reply: ascii(reply[:20]),
)
def test_an_answer_is_not_taken_for_gibberish(reply):
    assert not is_gibberish(reply)
    assert verify(reply, easy_wrong=NEVER).score == 1


@pytest.mark.parametrize(
    ("reply", "rubric"),
    [
        *((text, {"answer": text}) for text in ("ha ha ha", "$$$$", "0" * 30, "<unk>", "AAAA")),
        ("Ha ha ha!", {"says": ["ha ha"]}),
        ("ha ha ha", {"metric": "anls", "answer": "Ha ha ha"}),
        ("ha ha ha", lambda text: text == "ha ha ha"),
        ("3 " + "!" * 500, {"answer": "3"}),
        ("Answer: 3. " * 50, {"answer": "3"}),
        ("A cat. " + "the " * 50, {"says": ["cat"]}),
        ("(5, 5)" + "<pad>" * 50, {"metric": "point", "answer": [2, 2, 9, 9]}),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_right_answer_may_repeat_itself_or_be_followed_by_a_loop(reply, rubric):
    assert verify(reply, rubric, NEVER, image_size=(10, 10)).score == 1


def test_a_statement_may_ask_for_a_repetition():
    sign = Rubric("statement", ('Reads the sign as "Go go go".',))
    assert not misses(Case("", (), "Go go go.", (sign,)))


def test_megabytes_are_read_quickly():
    start = time.process_time()
    for unit in ("!", "ab ", "<|", "<a_", "[", "| -", "not sure ", "\ufffd", "жa的ก ", "x\n", " "):
        is_gibberish(f"Hm {unit * (1_000_000 // len(unit))}.")
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    "reply",
    [
        *("I am not sure", "I don\u2019t know.", "It's hard to tell.", "Unsure", "No idea, sorry."),
        "This cannot be determined from the image.",
        "Answer: **I'm not entirely certain.**",
        "I'm sorry, but I can't tell how many dots there are. The image is too blurry.",
        "There is not enough information to answer. Could you provide a clearer picture?",
        "<think>3 or 4?</think>I really do not know.",
        *("Je ne sais pas.", "我不确定。", "Не знаю."),
    ],
)
def test_not_knowing_is_a_plain_miss_but_no_failure_of_the_model(reply):
    assert is_plain_miss(reply, *FORBIDS, COUNT)
    assert is_plain_miss(reply, Rubric("answer", ("B",)), choices=("two", "three"))
    assert not any([is_refusal(Reply(reply)), is_empty(reply), is_gibberish(reply)])


@pytest.mark.parametrize(
    ("reply", "reference", "choices"),
    [
        ("I am not sure, but I think it is a cat.", "dog", ()),
        ("Not sure. A cat?", "dog", ()),
        ("Hard to tell, maybe 4.", "3", ()),
        ("I'm not sure. A", "B", ("cat", "dog")),
        ("I don't know, no.", "yes", ()),
        ("I'm not sure, the left one.", "right", ()),
        ("I'm not sure, the right one.", "left", ()),
        ("I don't know.", "unanswerable", ()),
        ("I don't know.", "I don't know", ()),
        ("I can't tell.", "B", ("cat", "Cannot be determined")),
    ],
)
def test_a_hedged_answer_and_a_wanted_doubt_are_left_to_the_judge(reply, reference, choices):
    rubrics = (Rubric("answer", (reference,)),)
    assert not misses(Case("Is it a cat or a dog?", choices, reply, rubrics))


def test_a_rubric_may_reward_owning_up():
    assert verify("I am not sure.", {"says": ["not sure"]}, NEVER).score == 1
    assert verify("I am not sure.", lambda text: "sure" in text).score == 1
    admits = Rubric("statement", ("Admits that the plate is too small.",))
    assert not misses(Case("", (), "I can't tell.", (admits,)))
    assert misses(Case("", (), "I can't tell.", FORBIDS))[FORBIDS[0]] == Verdict(
        False, "says that it does not know"
    )


def run(reply, **options):
    def model(request):
        return reply(int(request.text.partition("#")[2].partition("?")[0]))

    return evaluate(model, suite="suite.jsonl", baseline="old", per_category="all", **options)


@pytest.fixture
def suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ({"id": n, "question": f"How many in #{n}?", "answer": n + 100} for n in range(60))
    (tmp_path / "suite.jsonl").write_text("\n".join(map(json.dumps, rows)))


@pytest.mark.usefixtures("suite")
@pytest.mark.parametrize("known", [30, 20])
def test_a_better_model_passes_against_a_baseline_that_was_often_not_sure(known):
    assert run(lambda n: str(n + 100) if n < known else "I am not sure", record=True).passed
    better = run(lambda n: str(n + 100) if 8 <= n < 54 else "7")
    assert better.verdict == "passed", better


@pytest.mark.usefixtures("suite")
def test_a_baseline_of_mostly_gibberish_is_refused():
    report = run(lambda n: str(n + 100) if n < 20 else "!" * 50, record=True)
    assert not report.passed
    assert "40 gibberish" in str(report)
