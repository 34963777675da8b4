"""Conversations and tool calls through pytest, its workers and everything that is stored."""

import json

import pytest
from PIL import Image

from tests.support.conversations import CLICK, calling, click_row, data_uri, write
from tests.support.endpoint import completion

AGENT = f"""
import pytest

@pytest.mark.parametrize("n", range(10))
def test_agent(model, checks, n):
    shot = {{"type": "image_url", "image_url": {{"url": "shot.png"}}}}
    messages = [{{"role": "user", "content": [{{"type": "text", "text": f"Task {{n}}."}}, shot]}}]
    first = model.chat(messages, tools=[{CLICK!r}])
    result = {{"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": "Opened."}}
    second = model.chat([*messages, first, result], tools=[{CLICK!r}])
    checks.must_right(first, {{"metric": "point", "answer": [10, 10, 20, 20]}})
    checks.must_right(second, {{"metric": "point", "answer": [30, 30, 40, 40]}})
"""


def clicking(x, prose="I will click (90, 90)."):
    return lambda call: completion(prose, "tool_calls", **calling(x=x, y=15))


def agent(second):
    def respond(call):
        *_, last = call.body["messages"]
        place = second if last["role"] == "tool" else 15
        return completion(None, "tool_calls", **calling(x=place, y=place))

    return respond


@pytest.fixture
def screens(project):
    Image.new("RGB", (1600, 900), "teal").save(project.path / "shot.png")
    return project


def test_a_screen_agent_is_gated_on_its_calls(screens):
    rows = [click_row(n) for n in range(10)]
    screens.setenv(PB_SUITE=write("agent.jsonl", *rows))
    endpoint = screens.serve(clicking(15))
    first = screens.record("-n2", "--pb-revision=1")

    for row in rows:
        row["messages"][1]["content"][1]["image_url"]["url"] = data_uri("shot.png")
    sent = sorted(endpoint.calls, key=lambda call: call.text)
    assert [(c.body["messages"], c.body["tools"]) for c in sent] == [
        (row["messages"], [CLICK]) for row in rows
    ]
    stored = json.loads(screens.baseline("agent").read_text().splitlines()[-1])
    assert stored["tool_calls"] == [{"name": "click", "arguments": {"x": 15, "y": 15}}]
    assert "does not know" not in first.text

    endpoint.respond = clicking(90, prose="I will click (15, 15).")
    assert screens.run("--pb-revision=1").code == 0  # From the journal.
    replay = ("--pb-backend=replay", "--pb-baseline=model")
    assert screens.run(*replay, f"--pb-predictions={first.folder}/results.jsonl").code == 0
    shards = [screens.run(f"--pb-shard={n}/2").folder for n in (1, 2)]
    merged = screens.pbench("merge", *shards, "--out=whole")
    assert merged.ret == 1
    merged.stdout.fnmatch_lines(["REGRESSED: agent/* fell 100 points*"])
    assert '"x": 90' in (screens.path / "whole" / "summary.md").read_text().replace("\\", "")


def test_a_python_test_runs_an_agent_for_several_turns(screens):
    screens.pytester.makepyfile(test_agent=AGENT)
    endpoint = screens.serve(agent(second=35))
    first = screens.record()
    recorded = screens.baseline("python").read_bytes()

    *_, turn, result = endpoint.calls[1].body["messages"]
    assert (turn["content"], turn["tool_calls"][0]["id"]) == (None, result["tool_call_id"])
    # The server gives its calls other ids each time.
    assert screens.record().report["suites"]["python"]["compared"] == 10
    assert screens.baseline("python").read_bytes() == recorded
    predictions = f"--pb-predictions={first.folder}/results.jsonl"
    replayed = screens.run("--pb-backend=replay", "--pb-baseline=model", predictions)
    assert (replayed.code, replayed.report["suites"]["python"]["compared"]) == (0, 10)

    endpoint.respond = agent(second=15)
    worse = screens.run()
    assert worse.report["verdict"] == "regressed"
    assert screens.pbench("compare", "model", worse.folder).ret == 1


LOOP = """
import pytest

@pytest.mark.parametrize("n", range(12))
def test_loop(model, checks, n):
    messages = [{"role": "user", "content": f"Task {n}."}]
    for _ in range(5):
        reply = model.chat(messages)
        if not reply.tool_calls:
            break
        checks.must_right(reply, {"metric": "point", "answer": [10, 10, 20, 20]})
        call = reply.tool_calls[0]
        messages += [reply, {"role": "tool", "tool_call_id": call.id, "content": f"Ran {call.id}"}]
    checks.must_right(reply, {"says": "saved"})
"""


def test_an_agent_may_take_more_steps_or_fewer_but_not_none_or_for_ever(project):
    def taking(steps):
        def respond(call):
            wanted = steps(int(call.body["messages"][0]["content"][5:-1]))
            is_done = len(call.body["messages"]) > 2 * wanted
            return "It is saved." if is_done else completion(None, **calling(x=15, y=15))

        return respond

    project.pytester.makepyfile(test_loop=LOOP)
    endpoint = project.serve(taking(lambda n: 2))
    project.record()
    for steps, verdict, delta in [
        (lambda n: 1 + n % 3, "passed", 0),
        (lambda n: 9, "regressed", -1),
        (lambda n: 4 * (n % 2), "no verdict", 0),
    ]:
        endpoint.respond = taking(steps)
        report = project.run().report
        change = report["suites"]["python"]["overall"]["change"]
        assert (report["verdict"], change["n"], change["delta"]) == (verdict, 12, delta)


def test_a_key_in_a_call_or_a_message_is_stored_nowhere(screens):
    key = "sk-live-0123456789abcdefghij"
    screens.pytester.makepyfile(
        f"""
        def test_it(model, checks):
            reply = model.chat([
                {{"role": "system", "content": "Log in with {key}."}},
                {{"role": "user", "content": "Go."}},
            ])
            checks.must_right(reply, lambda said: said.tool_calls[0].name == "log_in")
        """
    )
    screens.serve(lambda call: completion(None, **calling("log_in", secrets=[key])))
    screens.setenv(PB_API_KEY=key)
    run = screens.record()
    files = [*run.folder.rglob("*"), *screens.path.glob(".pbench/**/*"), screens.baseline("python")]
    assert not [file for file in files if file.is_file() and key.encode() in file.read_bytes()]
