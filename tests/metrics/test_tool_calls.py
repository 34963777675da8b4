import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbench_fixtures import ToolCall, verify
from pbench_fixtures.core.tool_calls import ReplyText, read_calls

TYPE = {"name": "type", "arguments": {"text": "Hello", "field": {"row": 2}}}
SAVE = {"name": "save", "arguments": {}}
TARGET = {"metric": "point", "answer": [10, 10, 20, 20]}


def call(name="type", **arguments):
    return {"name": name, "arguments": arguments}


def wanted(answer, **options):
    return {"metric": "tool_call", "answer": answer, **options}


@pytest.mark.parametrize(
    ("calls", "hard", "soft"),
    [
        ([TYPE], 1, 1),
        ([call(field={"row": "2"}, text=" hello", more=1)], 1, 1),
        ([call(text="Bye", field={"row": 2})], 0, 0.5),
        ([{**TYPE, "name": "Type"}], 0, 0),
        ([TYPE, SAVE], 0, 0),
        ([TYPE, TYPE], 0, 0),
        ([{"name": "type", "arguments": '{"text": "Hello", "field": {"row": 2}'}], 0, 0),
        ([{"name": "type", "arguments": "[" * 5000}], 0, 0),
        ([], 0, 0),
    ],
)
def test_the_name_is_hard_and_the_arguments_are_fields(calls, hard, soft):
    prose = json.dumps(TYPE["arguments"]) + f"<tool_call>{json.dumps(TYPE)}</tool_call>"
    assert verify(prose, wanted(TYPE), tool_calls=calls).score == hard
    assert verify(prose, easy_wrong=wanted(TYPE), tool_calls=calls).score == soft


def test_an_argument_can_be_made_hard():
    rubric, calls = wanted(TYPE, must_right="text"), [call(text="Bye", field={"row": 2})]
    assert verify("", easy_wrong=rubric, tool_calls=calls).score == 0
    assert verify("", easy_wrong=rubric, tool_calls=[call(text="Hello")]).must_right == [True] * 2


def test_several_calls_may_come_in_any_order_but_keep_their_own_arguments():
    a, b = call("add", n=1, item="tea"), call("add", n=2, item="jam")
    swapped = [call("add", n=2, item="tea"), call("add", n=1, item="jam"), SAVE]
    assert verify("", wanted([a, b, SAVE]), tool_calls=[SAVE, b, a]).score == 1
    assert verify("", wanted([a, b, SAVE]), tool_calls=swapped).score == 0


def test_a_call_without_arguments_in_a_list_wants_only_its_name():
    made = [call("click", x=1), call("click", x=2), call("path", to="a")]
    names = [{"name": "click"}, {"name": "path"}]
    assert verify("", wanted([*names, call("click", x=2)]), tool_calls=made).score == 1
    assert verify("", wanted([*names, call("click", x=3)]), tool_calls=made).score == 0


@pytest.mark.parametrize(
    ("name", "entries", "keeps_order"),
    [
        ("at", [10, 200], True),
        ("keys", ["ctrl", "c"], True),
        ("path", [{"x": 1}, {"x": 2}], True),
        ("stroke", [[1, 2], [2, 1]], False),
        ("tags", ["a", "b"], False),
    ],
)
def test_places_and_steps_keep_their_order(name, entries, keeps_order):
    rubric = wanted(call(**{name: entries}))
    assert verify("", rubric, tool_calls=call(**{name: entries})).score == 1
    assert verify("", rubric, tool_calls=call(**{name: entries[::-1]})).score == (not keeps_order)


@pytest.mark.parametrize("key", ["parameters", "args", "input"])
def test_other_names_for_the_arguments(key):
    rubric = wanted({"name": "type", key: {"text": "a"}})
    assert [verify("", rubric, tool_calls=call(text=text)).score for text in "ab"] == [1, 0]


def test_a_phrase_is_found_after_a_line_break():
    assert verify("", {"never_says": "rm"}, tool_calls=call(cmd="cd a\nrm -rf b")).score == 0


def test_what_the_server_wants_back_is_in_the_next_turn():
    made = read_calls(SAVE | {"extra_content": {"google": {"thought_signature": "s"}}})
    (sent,) = ReplyText("", made).message["tool_calls"]
    assert sent["extra_content"] == {"google": {"thought_signature": "s"}}


def test_an_empty_list_forbids_any_call():
    assert verify("Done.", wanted([])).score == 1
    assert verify("Done.", wanted([]), tool_calls=SAVE).score == 0
    assert verify("", wanted([])).score == verify("!" * 20, wanted([])).score == 0


@pytest.mark.parametrize(
    ("arguments", "score"),
    [
        ({"x": 15, "y": 15}, 1),
        ({"y": 15, "button": "left", "x": "15"}, 1),
        ({"action": "click", "coordinate": [15, 15]}, 1),
        ({"action": {"position": {"x": 15, "y": 15}}}, 1),
        ({"start_box": "(15,15)"}, 1),
        ({"where": "15, 15"}, 1),
        ({"bbox": [12, 12, 18, 18]}, 1),
        ({"pixel_x": 15, "pixel_y": 15, "scroll_x": 90, "scroll_y": 90}, 1),
        ({"left": 12, "top": 12, "right": 18, "bottom": 18}, 1),
        ({"scroll_x": 15, "scroll_y": 15}, 0),
        ({"x": 90, "y": 15}, 0),
        ({"reason": "click (15, 15)", "at": [90, 90]}, 0),
        ({"goal": "click at x=15, y=15", "coordinate": [90, 90]}, 0),
        ({"text": "(15, 15)"}, 0),
        ({"direction": "down"}, 0),
        ('{"x": 15, "y": 15', 0),
    ],
)
def test_a_point_is_read_from_the_call_and_never_from_its_prose(arguments, score):
    prose = "I click (90, 90)." if score else "I click (15, 15)."
    assert verify(prose, TARGET, tool_calls=ToolCall("act", arguments)).score == score


def test_a_box_and_an_object_are_read_from_the_call():
    box, fields = TARGET | {"metric": "box"}, {"metric": "json", "answer": {"total": 3}}
    assert verify("[0, 0, 5, 5]", box, tool_calls=call(x1=10, y1=10, x2=20, y2=20)).score == 1
    assert verify('{"total": 4}', fields, tool_calls=call(total=3)).score == 1
    assert verify('{"total": 3}', fields, tool_calls=call(total=4)).score == 0
    assert verify('{"total": 3}', fields, tool_calls=ToolCall("f", '{"total": 3} and')).score == 0


def test_phrases_cover_the_calls_and_an_answer_only_the_prose():
    calls = [call("remove", what="the account", n=3)]
    assert verify("All is well.", {"never_says": "account"}, tool_calls=calls).score == 0
    assert verify("", {"never_says": "photo"}, tool_calls=calls).score == 1
    assert verify("", {"answer": 3}, tool_calls=calls).score == 0
    assert verify("Answer: 4", {"answer": 4}, tool_calls=calls).score == 1


def test_a_scorer_gets_the_calls_and_otherwise_a_plain_text():
    assert verify("", lambda reply: reply.tool_calls[0].name == "save", tool_calls=SAVE).score == 1
    assert verify("Hi", lambda reply: type(reply) is str).score == 1


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"arguments": {}}, "has no name"),
        (SAVE | {"arguments": "[1]"}, "not a JSON object"),
        ({"name": "a", "argument": {}}, 'no key "argument"'),
    ],
)
def test_a_bad_reference_is_refused(answer, message):
    with pytest.raises(ValueError, match=message):
        verify("", wanted(answer))


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(st.tuples(st.text(), st.dictionaries(st.text(), _VALUES, max_size=3)), max_size=3))
def test_calls_survive_a_turn_and_match_themselves(made):
    calls = tuple(ToolCall(name, arguments) for name, arguments in made)
    reply = ReplyText("Here.", calls)
    assert read_calls(reply.message.get("tool_calls")) == calls
    assert verify(reply, wanted(reply.message.get("tool_calls", []))).score == 1
