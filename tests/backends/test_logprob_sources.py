"""Log-probabilities from a user's backend and from a file, and what a run stores of them."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from openai.types.chat.chat_completion import ChoiceLogprobs

from pbench_fixtures import Reply, evaluate
from pbench_fixtures.backends.predictions import read_predictions
from pbench_fixtures.core.logprobs import Token
from tests.backends.calls import cases
from tests.backends.test_logprobs import KEPT, POSITIONS, chat, older, position

STORED = [list(token) for token in KEPT]
OF_OPENAI = ChoiceLogprobs(content=POSITIONS)


@pytest.fixture(autouse=True)
def _suite(project, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    project.write_suite({"counting": 2}, pictures=False)


def run(backend, gate="same", **options):
    """The first item's row, and the report."""
    report = evaluate(backend, suite="mine.jsonl", gate=gate, baseline="b", record=True, **options)
    return json.loads((report.folder / "results.jsonl").read_bytes().splitlines()[0]), report


def giving(logprobs):
    return lambda request: Reply(request.id[1:], input_tokens=9, output_tokens=2, logprobs=logprobs)


@cases(
    "given",
    dictionaries=POSITIONS,
    a_choices_dictionary={"content": POSITIONS},
    openai_list=OF_OPENAI.content,
    openai_whole=OF_OPENAI,
    older=older(*KEPT),
    objects_and_a_mapping=[SimpleNamespace(token=text, top_logprobs=top) for text, top in KEPT],
    numpy=[position(np.str_(t), {k: np.float32(v) for k, v in top.items()}) for t, top in KEPT],
    another_replys=KEPT,
)
def test_a_backend_gives_them_as_its_client_does(given):
    assert run(giving(given))[0]["logprobs"] == STORED


@cases(
    "given",
    a_sum=-0.75,
    numbers=[-0.25, -0.5],
    an_array=np.array([[-0.25, -0.5]]),
    text="A dog",
    by_token={"A": -0.25},
    pairs=[("A", -0.25)],
    no_token=[{"logprob": -0.25}],
    words_for_numbers=[position("A", {"A": "likely"})],
    chances=[("A", {"A": 0.9})],
    an_object=object(),
)
def test_rubbish_is_an_error_of_its_item(given):
    error = run(giving(given))[0]["error"]
    assert '"token", "logprob", "top_logprobs"' in error
    assert "leave them out" in error


def test_other_gates_want_none_and_look_at_none():
    wanted = []

    def generate(request):
        wanted.append(request.top_logprobs)
        return giving(POSITIONS if request.id == "q0" else object())(request)

    row, report = run(generate, "regression")

    assert (wanted, row["logprobs"], report.metrics["errors"]) == ([0, 0], [], 0)


KEY = "k3y-0f-mine-7654"


@cases(
    "tokens",
    in_pieces=[position(KEY[n : n + 3], {KEY[n : n + 3]: -0.5}) for n in range(0, 16, 3)],
    cut_short=[position(KEY[n : n + 3], {KEY[n : n + 3]: -0.5}) for n in range(0, 9, 3)],
    not_chosen=[position("A", {"A": -0.5, KEY: -1.5})],
)
def test_tokens_that_spell_a_credential_are_stored_nowhere(project, tokens):
    project.serve(lambda call: chat({"content": tokens if "0" in call.text else POSITIONS}))
    project.setenv(PB_API_KEY=KEY)

    row, _ = run("api")

    stored = b"".join(path.read_bytes() for path in project.path.rglob("*") if path.is_file())
    assert (row["prediction"], row["logprobs"]) == ("A dog", [])
    assert (b"k3y" in stored, b" cat" in stored) == (False, True)


def test_a_runs_results_replay_with_them_under_that_gate_alone():
    certain = position("!", {"!": 0, "?": -30})
    first, report = run(giving([*POSITIONS, certain]))
    predictions = report.folder / "results.jsonl"
    assert first["logprobs"] == [*STORED, ["!", {"!": 0}]]

    same, other = (
        run("replay", gate, predictions=predictions)[0] for gate in ("same", "regression")
    )

    names = ("logprobs", "input_tokens", "output_tokens")
    assert [same[name] for name in names] == [first["logprobs"], 9, 2]
    assert [other[name] for name in names] == [[], None, None]


@cases(
    "given, kept",
    content=(POSITIONS, KEPT),
    whole=({"content": POSITIONS}, KEPT),
    older=(older(*KEPT), KEPT),
    digits=([position("7", {"7": -0.5, "x": -np.inf})], (Token("7", {"7": -0.5}),)),
    a_sum=(-0.75, ()),
    numbers=([-0.25, -0.5], ()),
    by_choice=({"A": -0.25, "B": -2}, ()),
    a_switch=(True, ()),
    a_path=("logprobs/7.npy", ()),
)
def test_another_programs_file_may_have_them_or_use_the_names_otherwise(tmp_path, given, kept):
    row = {"id": 7, "prediction": "A dog", "logprobs": given, "input_tokens": 12}
    asked_again = row | {"logprobs": POSITIONS[:1]}
    (tmp_path / "p.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(asked_again)}")

    assert read_predictions(tmp_path / "p.jsonl").reply("mine", "7") == Reply(
        "A dog", logprobs=kept
    )
