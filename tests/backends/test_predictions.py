import json

import pytest

from pbench_fixtures.backends.predictions import read_predictions
from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.core.requests import Reply


@pytest.fixture
def read(tmp_path):
    def read(*rows, suffix=".jsonl"):
        path = tmp_path / f"replies{suffix}"
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        path.write_text("\n".join(lines), encoding="utf-8")
        return read_predictions(path)

    return read


@pytest.mark.parametrize(
    ("row", "reply"),
    [
        ({"id": "7", "prediction": " A dog.\n"}, Reply(" A dog.\n")),
        ({"id": 7, "prediction": ""}, Reply("")),
        ({"id": 7.0, "prediction": 0, "error": None}, Reply("0")),
        ({"index": 7, "generated_caption": "x", "reasoning_content": "y"}, Reply("x")),
        ({"id": 7, "prediction": None, "caption": "x"}, Reply("x")),
        ({"index": 0, "id": 7, "output": "x", "prediction": "y"}, Reply("y")),
        ({"id": 7, "prediction": "x", "finish": "length"}, Reply("x", "truncated")),
        ({"id": 7, "prediction": "", "finish": "refused"}, Reply("", "refused")),
        ({"id": 7, "prediction": "x", "finish_reason": "length"}, Reply("x", "truncated")),
        ({"id": 7, "prediction": None, "finish_reason": "sensitive"}, Reply("", "refused")),
        ({"id": 7, "prediction": "x", "finish_reason": "odd"}, Reply("x", finish_reason="odd")),
        ('{"ID": 7, "Prediction": 1.10}', Reply("1.10")),
    ],
)
def test_a_row_gives_its_reply(read, row, reply):
    assert read(row).reply("mine", "7") == reply


@pytest.mark.parametrize(
    "row",
    [
        {"prediction": "Failed to obtain answer via API."},
        {"prediction": "Failed to obtain answer via API. Timed out"},
        {"prediction": "It is", "finish_reason": "network_error"},
    ],
)
def test_another_programs_failed_call_is_an_error(read, row):
    with pytest.raises(ItemError, match="Predict this item again"):
        read({"id": 7, **row}).reply("mine", "7")


OPENAI = {"error": {"message": "Slow down", "type": "requests", "param": None, "code": "429"}}
ANTHROPIC = {"type": "error", "error": {"type": "api_error", "message": "?"}, "request_id": "r"}
GEMINI = [{"error": {"code": 503, "message": "Try later.", "status": "UNAVAILABLE"}}]
BODIES = [
    *(OPENAI, ANTHROPIC, GEMINI, {"error": {"code": 500}}, {"error": "boom"}),
    {"object": "error", "message": "Too long", "type": "BadRequestError", "code": 400},
    {"error": {"message": "No endpoints", "code": 404}, "user_id": "u"},
    {"error": "Too Many Requests", "status": 429},
    {"detail": "Internal Server Error"},
]
FAILURES = [
    *BODIES,
    *(write(body) for body in BODIES for write in (json.dumps, repr)),
    json.dumps(json.dumps(OPENAI)),
    json.dumps(OPENAI, indent=2)[:50],
    f"data: {json.dumps(ANTHROPIC)}",
    repr(json.dumps(OPENAI).encode()),
    f"Error code: 429 - {OPENAI}",
    f"ERROR: Error code: 529 - {ANTHROPIC}",
    "Error code: 429 - Rate limit reached",
    f"429 RESOURCE_EXHAUSTED. {GEMINI[0]}",
    "Failed to obtain answer",
    " Failed to obtain answer: the picture is too large",
    "[LMMS_EVAL_REQUEST_FAILED after 5 retries] 502",
    'Traceback (most recent call last):\n  File "run.py", line 3, in <module>\nKeyError: 0',
    "openai.APIConnectionError: Connection error.",
    "RateLimitError('Slow down')",
    "Error: Request timed out.",
    "[ERROR] HTTPSConnectionPool(host='h', port=443): Read timed out.",
    "RuntimeError: CUDA out of memory.",
    "503 Server Error: Service Unavailable for url: http://h/v1",
    "API call failed after 3 retries",
    "[API_ERROR]",
    "upstream connect error or disconnect/reset before headers",
    "<html>\r\n<head><title>502 Bad Gateway</title></head><body>nginx</body></html>",
    "<!DOCTYPE html><html><head><title>h | 524: A timeout occurred</title></head></html>",
]
REPLIES = [
    *("Error", "error", "429", "Timeout", "Failed", "404 Not Found", "502 Bad Gateway"),
    *("Error: file not found", "Error 404: Page not found", "Error code: 0x80070005"),
    *("Error code: 403", "TypeError: x is not a function", "google.com: a search page"),
    *("Model error is 3%", "Error in the model's third row", "Failed to load the page"),
    'The dialog says "Error code: 429 - Too many requests".',
    'It shows "Failed to obtain answer via API".',
    "A terminal with a Traceback (most recent call last): in red.",
    "<html><head><title>Shop</title></head><body><p>502 Bad Gateway</p></body></html>",
    f"```json\n{json.dumps(OPENAI)}\n```",
    '{"error": {"code": 5, "message": "Rate limit"}, "window": "Settings"}',
    '{"error": "Paper jam", "code": "E42"}',
    *('{"error": null}', '{"error": "none"}', '{"error": true}', '{"error": 0.03}'),
    *('{"error": null, "message": "Quota: 5 GB"}', '{"message": "Hello"}', '{"code": 500}'),
    *("{" * 5000, "[" * 5000 + "'", "{'a': '\\d'}", "{[1]: 2}"),
]


def test_an_error_saved_as_the_prediction_is_an_error_of_its_item(read):
    predictions = read(*({"id": n, "prediction": each} for n, each in enumerate(FAILURES)))
    for n in range(len(FAILURES)):
        with pytest.raises(ItemError, match=f"line {n + 1}: the prediction is the error of a"):
            pytest.fail(f"a reply: {predictions.reply('s', str(n)).text}")


def test_a_reply_about_an_error_is_a_reply(read):
    predictions = read(*({"id": n, "prediction": each} for n, each in enumerate(REPLIES)))
    assert [predictions.reply("s", str(n)).text for n in range(len(REPLIES))] == REPLIES


def test_a_finished_call_may_have_read_an_error_but_not_be_a_providers_own(read):
    rows = [{"id": 1, "prediction": "Error: Request timed out."}, {"id": 2, "prediction": OPENAI}]
    predictions = read(*(row | {"finish": "stop"} for row in rows))
    assert predictions.reply("s", "1").text == "Error: Request timed out."
    with pytest.raises(ItemError):
        predictions.reply("s", "2")


def test_a_structured_prediction_is_passed_on_as_json(read):
    value = {"boxes": [[0.5, 1e-07, 3]], "label": "7", "seen": True, "note": None}
    assert json.loads(read({"id": "a", "prediction": value}).reply("s", "a").text) == value


def test_a_row_that_names_a_suite_answers_only_that_suite(read):
    predictions = read(*({"suite": name, "id": 1, "prediction": name} for name in "ab"))
    assert [predictions.reply(name, "1").text for name in "ab"] == ["a", "b"]
    with pytest.raises(ItemError, match='no prediction for id "1" of c'):
        predictions.reply("c", "1")


def test_a_row_without_a_suite_cannot_answer_two_suites(read):
    predictions = read({"id": 1, "prediction": "x"})
    assert predictions.reply("a", "1") == predictions.reply("a", "1")
    with pytest.raises(ItemError, match='Give each row its "suite"'):
        predictions.reply("b", "1")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"id": 2, "prediction": "x"}, 'has no prediction for id "1"'),
        ({"id": 1, "prediction": None}, "line 1: the row has no prediction"),
        ({"id": 1, "prediction": "", "error": "timeout"}, "line 1: .*timeout"),
        ({"id": 1, "error": {"code": 500}}, "500"),
    ],
)
def test_a_missing_or_failed_prediction_is_an_error_of_its_item(read, row, cause):
    predictions = read(row)
    with pytest.raises(ItemError, match=cause):
        predictions.reply("s", "1")


def test_repeats_and_failed_attempts_do_not_conflict(read):
    failed, done = {"id": 1, "error": "timeout"}, {"id": 1, "prediction": "x"}
    assert read(failed, done, done, failed).reply("s", "1").text == "x"


def test_bad_rows_are_reported_together(read):
    rows = [{"id": 1, "prediction": "x"}, {"id": 1, "prediction": "y"}, {"prediction": "x"}]
    with pytest.raises(UsageError) as caught:
        read(*rows, {"id": 2, "predicton": "x"}, '{"id": 3, "predi')
    causes = ["another prediction in line 1", 'no "id"', 'no "prediction"', "not valid JSON"]
    for number, (cause, line) in enumerate(
        zip(causes, str(caught.value).splitlines(), strict=True)
    ):
        assert f"line {number + 2}: " in line
        assert cause in line


def test_a_spreadsheet_keeps_values_as_typed(read):
    predictions = read("\ufeffID;Prediction", "007;NA", "8;", suffix=".csv")
    assert predictions.reply("s", "007").text == "NA"
    with pytest.raises(ItemError, match="row 3: the row has no prediction"):
        predictions.reply("s", "8")


def test_an_empty_or_missing_file_is_a_usage_error(read, tmp_path):
    with pytest.raises(UsageError, match="has no predictions"):
        read()
    with pytest.raises(UsageError, match="No such file"):
        read_predictions(tmp_path / "absent.jsonl")
