"""Rows that are conversations, from their files to what a model is sent and how it scores."""

import base64
import io
import json
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from pbench_fixtures import Reply, ToolCall, evaluate
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.suites import load_suite
from tests.support.conversations import CLICK, calling, click_row, data_uri, picture, write
from tests.support.endpoint import Raw, completion


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (2000, 1000), "red").save("shot.png")


@pytest.fixture
def ask(serve, monkeypatch):
    """Runs a file against an endpoint, and gives the report and the bodies that were sent."""

    def ask(suite, respond=lambda call: "red", **options):
        server = serve(respond)
        monkeypatch.setenv("PB_API_BASE", server.url)
        options = {"gate": "off", "concurrency": 1, "model": "m", **options}
        return evaluate("api", suite=suite, **options), [call.body for call in server.calls]

    return ask


def user(*content):
    parts = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return {"role": "user", "content": parts}


def assistant(content):
    return {"role": "assistant", "content": content}


def score(report):
    return next(value for name, value in report.metrics.items() if name.endswith("overall/score"))


def rows_of(report):
    return list(map(json.loads, (report.folder / "results.jsonl").read_text().splitlines()))


def sent_image(body, message=0, part=0):
    url = body["messages"][message]["content"][part]["image_url"]["url"]
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_every_field_arrives_as_it_was_written(ask):
    earlier = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{ }"}}
    messages = [
        {"role": "developer", "content": "  Keep <|image_1|> and {question}.\r\n", "name": "app"},
        user("Café <image>", picture(data_uri("shot.png", "image/x-png"), detail="low")),
        {"role": "assistant", "content": None, "tool_calls": [earlier]},
        {"role": "tool", "tool_call_id": "c1", "content": "007"},
        user(picture("https://example.test/a.png?token=1"), {"type": "other", "n": [1.5, True]}),
    ]
    rest = {"tools": [CLICK], "tool_choice": "auto", "response_format": {"type": "json_object"}}
    row = {"messages": [*messages, assistant("red")], "parallel_tool_calls": False, **rest}

    report, (body,) = ask(write("a.jsonl", row), image_detail="high")

    decoding = {"model": "m", "max_tokens": 512, "temperature": 0}
    assert body == {"messages": messages, "parallel_tool_calls": False, **rest, **decoding}
    assert score(report) == 1
    assert "token=1" not in (report.folder / "results.jsonl").read_text()


def test_a_path_becomes_its_own_bytes_unless_a_size_is_set(ask):
    suite = write("a.jsonl", {"messages": [user(picture("shot.png"), "?"), assistant("red")]})
    assert ask(suite)[1][0]["messages"] == [user(picture(data_uri("shot.png")), "?")]
    assert sent_image(ask(suite, max_image_side=100)[1][0]).size == (100, 50)
    assert ask(suite, no_media=True)[1][0]["messages"] == [user("?")]


def test_only_an_option_that_was_set_changes_a_conversation(ask, tmp_path):
    body = {"model": "other", "stream": True, "max_completion_tokens": 9, "temperature": 0.5}
    body |= {"seed": 3, "messages": [{"role": "system", "content": "Old."}, user("?")]}
    line = {"custom_id": "r1", "method": "POST", "url": "/v1/chat/completions", "body": body}
    suite = write("batch.jsonl", line)
    (tmp_path / "prompt.txt").write_text("Think. {question}")

    report, (sent,) = ask(suite, prompt="prompt.txt")
    _, (changed,) = ask(suite, max_tokens=20, temperature=0, system_prompt="New.")

    own = {"model": "m", "max_tokens": 9, "temperature": 0.5, "seed": 3}
    assert sent == {**own, "messages": body["messages"]}
    assert [(row["id"], row["slices"].get("url")) for row in rows_of(report)] == [("r1", None)]
    assert "not applied to conversations" in (report.folder / "summary.md").read_text()
    messages = [{"role": "system", "content": "New."}, user("?")]
    assert changed == {**own, "max_tokens": 20, "temperature": 0, "messages": messages}
    with pytest.raises(UsageError, match="item r1: has nothing to check"):
        ask(suite, gate="regression")


def test_a_llava_file_runs_as_it_is(ask, tmp_path):
    turns = ["<image>\nWhat is it?", "A wall.", "Its colour?", "red"]
    said = [{"from": ("human", "gpt")[n % 2], "value": text} for n, text in enumerate(turns)]
    short = [{"from": "human", "value": "Colour?\n<image>"}, {"from": "gpt", "value": "blue"}]
    rows = [{"id": "7", "image": "shot.png", "conversations": each} for each in (said, short)]
    rows[0]["system"] = "Be brief."
    (tmp_path / "llava.json").write_text(json.dumps(rows))

    report, bodies = ask("llava.json", image_detail="low")

    shot = picture(data_uri("shot.png"), detail="low")
    later = [assistant("A wall."), {"role": "user", "content": "Its colour?"}]
    system = {"role": "system", "content": "Be brief."}
    expected = [[user("Colour?", shot)], [system, user(shot, "What is it?"), *later]]
    assert sorted((body["messages"] for body in bodies), key=len) == expected
    assert {row["id"]: row["score"] for row in rows_of(report)} == {"7": 1, "7~2": 0}


@pytest.mark.parametrize(
    "suffix", ["jsonl", "csv", "parquet", "yaml", "described", "py.csv", "ndjson"]
)
def test_every_kind_of_file_sends_the_same(ask, tmp_path, suffix):
    messages = [user(picture("shot.png", detail="low"), "?"), user("Well?")]
    target = assistant([{"type": "text", "text": "red"}])
    row = {"id": "a", "messages": [*messages, target | {"weight": 1}], "tools": [CLICK]}
    name = write("a.jsonl", row)
    if suffix == "csv":
        cells = ['"' + json.dumps(row[key]).replace('"', '""') + '"' for key in list(row)[1:]]
        (tmp_path / "a.csv").write_text(f"id,messages,tools\na,{','.join(cells)}\n")
    elif suffix == "parquet":
        pq.write_table(pa.Table.from_pylist([row]), "a.parquet")
    elif suffix == "py.csv":  # As pandas writes lists.
        (tmp_path / "a.py.csv").write_text(f'id,messages,tools\na,"{row["messages"]}","{[CLICK]}"')
    elif suffix == "ndjson":  # As `datasets` writes them.
        write("a.ndjson", *pa.Table.from_pylist([row]).to_pylist())
    elif suffix == "yaml":
        (tmp_path / "a.yaml").write_text(f"- {json.dumps(row)}")
    elif suffix == "described":
        (tmp_path / "a.yml").write_text(f"source: {name}\n")

    report, (body,) = ask("a." + suffix.replace("described", "yml"))

    messages[0] = user(picture(data_uri("shot.png"), detail="low"), "?")
    assert (body["messages"], body["tools"], score(report)) == (messages, [CLICK], 1)


def test_a_logged_request_keeps_its_own_fields(ask):
    fields = {"max_tokens": 4000, "temperature": 0.3, "stop": ["END"], "seed": 7}
    row = {"prompt": "?", "system": "Be brief.", "messages": [user("?"), assistant("red")]}
    _, (body,) = ask(write("a.jsonl", row | fields | {"tools": "[]"}))
    messages = [{"role": "system", "content": "Be brief."}, user("?")]
    assert body == {"model": "m", "messages": messages, **fields}


def test_llama_factorys_tools_and_calls(ask):
    click = json.dumps({"name": "click", "arguments": {"x": 1}})
    turns = [("human", "Go."), ("function_call", click), ("observation", "ok"), ("gpt", "red")]
    row = {"conversations": [{"from": who, "value": said} for who, said in turns]}

    report, (body,) = ask(write("a.jsonl", row | {"tools": json.dumps([CLICK["function"]])}))

    _, call, result = body["messages"]
    assert (body["tools"], score(report)) == ([CLICK], 1)
    assert call["tool_calls"][0]["function"] == {"name": "click", "arguments": '{"x": 1}'}
    assert result == {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": "ok"}
    assert "earlier turns are sent and not tested" in str(report)


def test_a_turn_with_no_weight_is_not_the_reference(ask):
    turns = [user("?"), assistant("red"), user("Sure?"), assistant("blue") | {"weight": 0}]
    report, (body,) = ask(write("a.jsonl", {"messages": turns}))
    assert (body["messages"], score(report)) == ([user("?")], 1)


def test_a_server_that_quotes_the_request_leaks_nothing_of_it(ask):
    messages = [user(picture("https://example.test/a.png?X-Amz-Signature=abc123def456&w=2"))]
    line = {"custom_id": "1", "body": {"messages": messages, "api_key": "k-0123456789abcdef"}}

    def quote(call):
        return Raw(400, {"error": {"message": f"{call.body['api_key']} {call.body['messages']}"}})

    error = rows_of(ask(write("a.jsonl", line), quote)[0])[0]["error"]
    assert ("w=2" in error, "abc123" in error, "0123456789" in error) == (True, False, False)


def test_a_description_can_name_the_column_and_the_metric(ask, tmp_path):
    write("rows.jsonl", {"chat": [user("Read it."), assistant("rad")]})
    (tmp_path / "a.yaml").write_text("source: rows.jsonl\ncolumns: {messages: chat}\nmetric: cer")
    assert score(ask("a.yaml")[0]) == pytest.approx(2 / 3)


def test_without_messages_a_column_of_tools_is_a_slice(run_settings):
    row = {"question": "?", "answer": 1, "tools": "hammer", "messages": [user("old")]}
    suite = load_suite(write("a.jsonl", row), run_settings)
    assert (suite.items[0].slices["tools"], suite.items[0].conversation) == (("hammer",), None)
    assert "has a question and a reference, so its messages are not sent" in suite.notes[0]


@pytest.mark.parametrize(
    ("target", "reply", "expected"),
    [
        (calling(x=5, y=6), completion("I typed.", **calling(y=6, x=5.0)), 1),
        (calling(x=5, y=6), completion("click(x=5, y=6)", **calling(x=50, y=6)), 0),
        (calling(x=5, y=6), 'click({"x": 5, "y": 6})', 0),
        (assistant("Done."), "Done.", 1),
        (assistant("Done."), completion("Done.", **calling(x=5, y=6)), 0),
        (assistant('{"a": 1, "b": 2}'), '```json\n{"b":2,"a":1}\n```', 1),
        (assistant('{"a": 1, "b": 2}'), '{"a": 1, "b": 3}', 0),
        (assistant("<think>Hm.</think>\nA cat"), "<think>Hm.</think>\nA cat", 1),
        (assistant('```json\n[{"a": 1, "b": [2]}]\n```'), 'Here: [{"b": [2], "a": 1}]', 1),
        (assistant('[{"a": 1}]'), '[{"a": 1}, {"a": 2}]', 0),
        (assistant('[{"bbox": [1, 2, 3, 4]}]'), '[{"bbox": [2, 1, 4, 3]}]', 0),
        (assistant('[{"a": 1}]'), '{"a": 1}', 0),
        (calling(), completion(None, "length", tool_calls=[{"function": {"name": "click"}}]), 0),
    ],
)
def test_the_last_turn_is_the_reference(ask, target, reply, expected):
    row = {"messages": [user("Save it."), {"role": "assistant", **target}], "tools": [CLICK]}
    report, (body,) = ask(write("a.jsonl", row), lambda call: reply)
    assert (body["messages"], score(report)) == ([user("Save it.")], expected)


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"at": [19, 11], "element": "the other word"}, 1),
        ({"at": [21, 15]}, 0),
        ({"name": "drag"}, 0),
        ({"action": "mouse_move"}, 0),
    ],
)
def test_a_box_replaces_only_the_place_in_the_last_turn(ask, changed, expected):
    row, call = click_row(1), {"action": "left_click", "at": [15, 15], "element": "Save button"}
    row["messages"].append({"role": "assistant", **calling(**call)})
    report, _ = ask(write("a.jsonl", row), lambda _: completion("", **calling(**call | changed)))
    assert score(report) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"messages": [assistant("Hi")]}, "has no messages to send"),
        ({"messages": [{"role": "robot", "content": "?"}]}, 'message 1 needs a "role"'),
        ({"messages": [{"role": "user", "content": [3]}]}, "neither text nor a list of parts"),
        ({"messages": [user(picture("gone.png"))]}, 'image "gone.png" not found'),
        ({"messages": [user({"type": "image_url"})]}, 'a picture has no "url"'),
        ({"messages": [user("?")], "tools": "hammer"}, "tools must be a list"),
        ({"messages": [user("?"), assistant(" ")]}, "last turn is empty"),
        ({"messages": [user("<image><image>")], "image": "shot.png"}, "more places for images"),
        ({"messages": [user("<image>")], "images": ["shot.png"] * 2}, "more images than places"),
        ({"conversations": [{"from": "human", "value": "<image>?"}]}, "more places for images"),
        ({"messages": [user("<image>?")], "img": "shot.png"}, '"img" is not a field'),
        ({"messages": [user("<audio>?")], "audios": ["a.wav"]}, "marks a sound"),
        ({"messages": [user("?"), assistant([{"type": "tool_use"}])]}, "cannot be checked"),
        ({"custom_id": "1", "url": "/v1/embeddings", "body": {"input": "a"}}, 'no "messages"'),
    ],
)
def test_a_bad_row_is_refused_with_its_place(run_settings, row, message):
    with pytest.raises(UsageError, match=rf"a\.jsonl, line 1: .*{message}"):
        load_suite(write("a.jsonl", row), run_settings)


def test_inline_pictures_do_not_stay_in_memory(run_settings):
    def row(n):
        Image.effect_noise((400, 400), 50 + n).save("noise.png")
        return {"messages": [user(picture(data_uri("noise.png")), "?"), assistant("noise")]}

    name = write("a.jsonl", *map(row, range(40)))
    load_suite(write("b.jsonl", row(0)), run_settings)
    tracemalloc.start()
    suite = load_suite(name, run_settings)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(suite.items), peak < 2_500_000) == (40, True)  # The file has 8 MB.


def test_a_backend_of_the_users_gets_the_messages_and_their_content():
    seen = []

    def model(request):
        seen.append(request)
        return Reply(None, tool_calls=[ToolCall("click", {"x": 15, "y": 15})])

    report = evaluate(model, suite=write("a.jsonl", click_row(1)), gate="off")

    (request,) = seen
    assert (request.system, request.text, request.tools) == ("Use tools.", "Task 1.", [CLICK])
    assert [(each.width, each.height) for each in request.pictures] == [(2000, 1000)]
    assert request.messages[1] == user("Task 1.", picture(data_uri("shot.png"), detail="high"))
    assert score(report) == 1


def test_a_url_is_fetched_only_for_a_backend_that_needs_it_and_with_leave(ask, serve, tmp_path):
    host = serve(lambda call: Raw(200, (tmp_path / "shot.png").read_bytes()))
    messages = [user(picture(f"{host.url}/a.png?token=abc"), "Width?")]
    suite = write("a.jsonl", {"messages": [*messages, assistant("2000")]})

    def model(request):
        return str(request.pictures[0].width)

    assert ask(suite, fetch_urls=True)[1][0]["messages"] == messages
    assert "--pb-fetch-urls" in rows_of(evaluate(model, suite=suite, gate="off"))[0]["error"]
    assert not host.calls
    assert score(evaluate(model, suite=suite, gate="off", fetch_urls=True)) == 1
    host.respond = lambda call: Raw(404)
    error = rows_of(evaluate(model, suite=suite, gate="off", fetch_urls=True))[0]["error"]
    assert ("HTTP 404" in error, "abc" in error) == (True, False)


def test_perturbations_repeats_and_slices_apply(ask):
    suite = write("a.jsonl", click_row(1) | {"app": "mail"})
    report, bodies = ask(
        suite, lambda call: completion(None, **calling(x=15, y=15)), perturb="darken", repeats=2
    )
    reds = sorted(sent_image(body, 1, 1).getpixel((0, 0))[0] for body in bodies)
    assert reds == [51, 51, 255, 255]
    assert [(row["score"], row["slices"]["app"]) for row in rows_of(report)] == [(1, ["mail"])] * 2


def test_a_corrected_reference_keeps_an_item_and_another_request_does_not(run_settings):
    def item(row):
        return load_suite(write("a.jsonl", row), run_settings).items[0]

    row = {"messages": [user("?"), assistant("a")]}
    corrected = item({"messages": [user("?"), {"role": "assistant", **calling(x=1)}]})
    assert (item(row).id, item(row).asked) == (corrected.id, corrected.asked)
    assert item(row).asked != item(row | {"tools": [CLICK]}).asked


def test_a_changed_served_model_is_a_difference_and_a_change_during_the_run_a_note(ask):
    def served_by(*names):
        def respond(call):
            reply = completion(None, **calling(x=15, y=15))
            reply.body |= {
                "model": names[int(call.text[5]) % len(names)],
                "system_fingerprint": "f",
            }
            return reply

        return respond

    suite = write("a.jsonl", *map(click_row, range(4)))
    ask(suite, served_by("m-0301"), record=True)
    assert "Differs" not in str(ask(suite, served_by("m-0301"), gate="regression")[0])

    swapped, _ = ask(suite, served_by("m-0613"), gate="regression")
    mixed, _ = ask(suite, served_by("m-0301", "m-0613"), gate="regression")

    assert "Differs from the baseline in served_model: m-0301 -> m-0613" in str(swapped)
    assert "changed during the run" not in str(swapped)
    assert "The served model changed during the run: m-0301 (2 replies), m-0613" in str(mixed)
    assert rows_of(mixed)[0]["system_fingerprint"] == "f"
