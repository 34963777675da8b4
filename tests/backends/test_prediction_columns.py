"""Predictions as other tools write them."""

import json
from statistics import fmean

import pytest

from pbench_fixtures import evaluate, verify
from pbench_fixtures.backends.predictions import read_predictions
from pbench_fixtures.backends.provider import provider_of
from pbench_fixtures.config.configure import configure
from pbench_fixtures.config.values import OptionValue
from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.core.items import Item, Rubric
from pbench_fixtures.core.settings import ModelSpec
from pbench_fixtures.engine.replies import LookedUp
from pbench_fixtures.scoring.metrics import BARE_LIST
from pbench_fixtures.scoring.rubrics import parse_rubrics


@pytest.fixture
def write(tmp_path):
    def write(*rows):
        path = tmp_path / "replies.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        return path

    return write


def chat(finish="stop", **message):
    return {"choices": [{"message": message, "finish_reason": finish}], "object": "chat.completion"}


def responses(*output, status="completed", **more):
    return {"object": "response", "status": status, "output": list(output), "error": None, **more}


def said(**part):
    return {"type": "message", "content": [part]}


@pytest.mark.parametrize(
    "row",
    [
        {"question_id": 7, "response": "cat", "answer": "dog"},
        {"questionId": 7, "image_id": 3, "pred": "cat", "gt": "dog"},
        {"pid": "7", "Model Answer": "cat", "answer": "dog", "error": None},
        {"image_id": 7, "caption": "cat"},
        {"question_id": 7, "prompt": "What?", "text": "cat", "answer_id": "x", "model_id": "m"},
        {"doc_id": 7, "target": "dog", "resps": [["A cat."]], "filtered_resps": ["cat"]},
        {"doc_id": 7, "resps": [["cat"]], "filtered_resps": [""]},
        {"custom_id": "7", "response": "cat"},
        {"id": 7, "response": chat(content="cat")},
        {"id": 7, "question_id": 8, "prediction": "cat", "output": "dog", "pred": "dog"},
        {"id": 7, "output": "cat", "reasoning_content": "dog", "usage": {}},
    ],
)
def test_the_usual_columns_are_found(write, row):
    assert read_predictions(write(row)).reply("s", "7").text == "cat"


@pytest.mark.parametrize(
    ("row", "asked", "chosen"),
    [
        ({"question_id": 7, "answer": "cat"}, r'reply=NAME: answer \("cat"\)', {"reply": "answer"}),
        ({"id": 7, "answer": "cat", "error": None}, "never taken", {"reply": "answer"}),
        ({"question_id": 7, "image": "a.png", "text": "cat"}, "NAME: text", {"reply": "text"}),
        ({"id": 7, "pred": "B", "response": "cat"}, "several.*pred.*resp", {"reply": "Response"}),
        (
            {"id": 7, "output": "dog", "predict": "cat"},
            "several.*output.*pred",
            {"reply": "predict"},
        ),
        (
            {"id": 7, "caption": "a", "response": "cat"},
            "several.*capt.*resp",
            {"reply": "response"},
        ),
        ({"id": 7, "caption": "a", "output": "cat"}, "several.*capt.*outp", {"reply": "output"}),
        (
            {"id": 7, "output": {"text": "cat", "answer": "dog"}},
            r"several.*output\.text",
            {"reply": "output.text"},
        ),
        ({"id": 7, "out": {"Text": "cat"}}, r"out\.text", {"reply": "out.text"}),
        ({"qid": 7, "idx": 0, "pred": "cat"}, "several.*id=NAME: qid.*idx", {"id": "qid"}),
        ({"doc": {"key": 7}, "pred": "cat"}, r"id=NAME: .*doc\.key", {"id": "doc.key"}),
    ],
)
def test_other_columns_are_listed_and_can_be_chosen(write, row, asked, chosen):
    with pytest.raises(UsageError, match=asked):
        read_predictions(write(row))
    assert read_predictions(write(row), chosen).reply("s", "7").text == "cat"


def test_another_column_stands_in_for_a_prediction_only_if_no_row_has_both(write):
    path = write({"id": 6, "prediction": "a"}, {"id": 7, "caption": "cat"})
    assert read_predictions(path).reply("s", "7").text == "cat"
    path = write(*({"id": n, "prediction": p, "output": "dog"} for n, p in [(7, None), (8, "a")]))
    with pytest.raises(ItemError, match="has no prediction"):
        read_predictions(path).reply("s", "7")


def test_a_chosen_column_must_exist_and_has_no_fallback(write):
    path = write({"id": 7, "mine": None, "prediction": "x"})
    with pytest.raises(UsageError, match=r'no column "min". Its columns are: id, mine, prediction'):
        read_predictions(path, {"reply": "min"})
    with pytest.raises(ItemError, match="has no prediction"):
        read_predictions(path, {"reply": "mine"}).reply("s", "7")


def test_the_option_reaches_the_reader(write, tmp_path):
    def reply(*columns):
        path = write({"key": 7, "mine": "cat"})
        given = {"backend": ["replay"], "predictions": [str(path)], "predictions_column": columns}
        options = {name: OptionValue(tuple(each), name, tmp_path) for name, each in given.items()}
        return provider_of(configure(options, tmp_path).model_spec).look_up({})("s", "7")

    assert reply("id=key", "reply=mine").text == "cat"
    with pytest.raises(UsageError, match='"mine" is not id=NAME or reply=NAME'):
        reply("mine")


def test_a_usual_name_may_stand_beside_the_list_of_rows(write):
    path = write({"generation": {"seed": 1}, "rows": [{"id": 7, "prediction": "cat"}]})
    assert read_predictions(path.rename(path.with_suffix(".json"))).reply("s", "7").text == "cat"


@pytest.mark.parametrize("value", ["cat", {"pid": 1, "answer": "dog", "response": "cat"}])
def test_a_json_object_may_have_its_ids_as_keys(write, value):
    path = write({"V1-a": value, "V1-b": value})
    assert read_predictions(path.rename(path.with_suffix(".json"))).reply("s", "V1-b").text == "cat"


def test_a_harness_row_without_one_real_reply_is_never_scored(write):
    failed = {"doc_id": 7, "resps": [["Failed to obtain answer via API."]], "filtered_resps": ["A"]}
    with pytest.raises(ItemError, match="failed call"):
        read_predictions(write(failed)).reply("s", "7")
    with pytest.raises(UsageError, match="likelihoods"):
        read_predictions(write({"doc_id": 7, "filtered_resps": [[-1.5, False], [-0.2, True]]}))


@pytest.fixture
def replay(write):
    """Opens a file against a suite in which item n has the answer "word n"."""

    def replay(row, size=10, rubrics=lambda n: (Rubric("answer", (f"word {n}",)),), **chosen):
        items = [Item("s", str(n), "c", "?", must_right=rubrics(n)) for n in range(size)]
        path = write(*({"id": n} | row(n) for n in range(size)))
        spec = ModelSpec("replay", "m", predictions=path, predictions_column=chosen)
        LookedUp(provider_of(spec), {}, items)

    return replay


@pytest.mark.parametrize("name", ["output", "caption", "response", "completion"])
def test_a_column_of_references_is_refused_until_the_user_names_it(replay, name):
    def beside_another(n):
        return {name: f"Word {n}.", "llava": "?"}

    with pytest.raises(UsageError, match=f'"{name}" has .* for 10 of 10 items.*NAME: llava'):
        replay(beside_another)
    with pytest.raises(UsageError, match="50 of 50"):
        replay(lambda n: {name: f"word {n}"}, size=50)
    replay(beside_another, reply=name)
    replay(lambda n: {name: f"word {n or 1}", "llava": "?"}, size=50)
    replay(lambda n: {name: f"word {n}", "answer": f"word {n}", "question": "?"})


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```"])
@pytest.mark.parametrize("answer", [{"b": 1, "a": {"c": "é", "d": 2}}, [{"a": "é"}, {"a": "f"}]])
def test_json_references_are_known(replay, answer, form):
    def rubrics(n):
        kept = {BARE_LIST: answer} if isinstance(answer, list) else answer
        return parse_rubrics(must_right={"metric": "json", "answer": kept}).must_right

    text = form.format(json.dumps(answer, indent=1, sort_keys=True))
    with pytest.raises(UsageError, match="50 of 50"):
        replay(lambda n: {"output": text}, 50, rubrics)
    replay(lambda n: {"output": text if n else '{"b": 1}'}, 50, rubrics)


@pytest.mark.parametrize("counter", ["id", "index"])
def test_a_counter_beside_the_suites_ids_is_refused(replay, counter):
    def row(other):
        return lambda n: {"id": None, counter: n, "question_id": other(n), "prediction": "x"}

    with pytest.raises(UsageError, match=r'could be the id.*"question_id".*id=NAME'):
        replay(row(lambda n: 9 - n))
    replay(row(lambda n: 9 - n), id="question_id")
    replay(row(lambda n: 9 - n), id=counter)
    for harmless in (lambda n: n, lambda n: f"q{n}", lambda n: n // 2):
        replay(row(harmless))


def test_references_are_known_when_chosen_by_mistake(replay):
    with pytest.raises(UsageError, match='rename the column to "prediction"'):
        replay(lambda n: {"answer": [f"word {n}"], "llava": "?"}, reply="answer")
    replay(lambda n: {"prediction": f"word {n}", "llava": "?"}, size=50)


def test_a_run_checks_the_file_against_its_suite(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").write_text("id,question,answer\n1,What?,cat\n")
    path = write({"id": 1, "output": "cat", "llava": "dog"})
    with pytest.raises(UsageError, match="own reference"):
        evaluate("replay", suite="s.csv", predictions=path, gate="off")


def line(id, body, status=200):
    response = {"status_code": status, "request_id": "r", "body": body}
    return {"id": f"batch_req_{id}", "custom_id": id, "response": response, "error": None}


EXPIRED = line("late", None) | {
    "response": None,
    "error": {"code": "batch_expired", "message": "Not run in time."},
}


def test_a_batchs_output_is_read_as_the_api_backend_reads_it(write):
    call = {"name": "click", "arguments": '{"x": 1}'}
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    bodies = {
        "text": (chat(content="cat"), responses(said(type="output_text", text="cat"))),
        "cut": (chat("length", content="c"), responses(said(type="output_text", text="c"), **cut)),
        "no": (chat(content=None, refusal="No."), responses(said(type="refusal", refusal="No."))),
        "call": (
            chat("tool_calls", content=None, tool_calls=[{"id": "c", "function": call}]),
            responses({"type": "reasoning"}, {"type": "function_call", "call_id": "c", **call}),
        ),
    }
    filtered = line("filtered", {"error": {"code": "content_policy_violation"}}, 400)
    for api in (0, 1):
        lines = [line(id, both[api]) for id, both in bodies.items()]
        batch = read_predictions(write(EXPIRED, filtered, *reversed(lines)))
        replies = [batch.reply("s", id) for id in (*bodies, "filtered")]
        assert [(each.text, each.finish) for each in replies] == [
            *(("cat", "stop"), ("c", "truncated"), ("No.", "refused")),
            *(("", "stop"), ("", "refused")),
        ]
        assert [each.name for each in replies[3].tool_calls] == ["click"]


@pytest.mark.parametrize(
    ("failed", "cause"),
    [
        (EXPIRED, r"not run \(Not run in time"),
        (line("late", {"error": {"message": "Bad image"}}, 400), r"failed \(Bad image"),
        (line("late", None, 500), "failed"),
        (line("late", {}), "no choices"),
        (line("late", responses(status="failed")), "failed"),
        (line("other", chat(content="x")), "error file"),
    ],
)
def test_a_failed_request_is_an_error_until_a_second_batch_answers_it(write, failed, cause):
    with pytest.raises(ItemError, match=cause):
        read_predictions(write(failed)).reply("s", "late")
    joined = write(failed, line("late", chat(content="cat")), failed)
    assert read_predictions(joined).reply("s", "late").text == "cat"


def test_a_batchs_input_is_not_its_output(write):
    with pytest.raises(UsageError, match="input of a batch"):
        read_predictions(write({"custom_id": "a", "method": "POST", "body": {"messages": []}}))


def test_real_files_replay_as_they_are(real_data):
    path = real_data / "outputs/chartqa.json"
    charts = read_predictions(path, {"id": "row_number"})
    scores = [
        verify(charts.reply("s", str(n)).text, {"metric": "relaxed", "answer": row["answer"]}).score
        for n, row in enumerate(json.loads(path.read_bytes()))
    ]
    assert fmean(scores) == pytest.approx(0.8784)
    log = read_predictions(real_data / "outputs/lmms-eval/rerun_samples_ocrbench.jsonl")
    assert log.reply("s", "0").text == 'The text in the image appears to be "Centre".'
