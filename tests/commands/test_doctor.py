import io
import re
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.doctor.probes import check_hearing, number_picture
from tests.commands.runs import files, rewrite, write_suite
from tests.support.endpoint import DROP, Raw
from tests.support.judge import judge_environment, judging

KEY = "sk-model-0123456789"


def read(image):
    """Each place's digit is the one whose drawing is nearest to the pixels."""

    def pixels(picture):
        return np.asarray(picture.convert("L").resize((128, 128)), float)

    seen = pixels(image)

    def distance(digits):
        drawn = Image.open(io.BytesIO(number_picture(digits, (256, 256)).data))
        return np.abs(pixels(drawn) - seen).sum()

    places = ([f"{digit:>{place + 1}}".ljust(4) for digit in range(10)] for place in range(4))
    return "".join(min(options, key=distance).strip() for options in places)


def sees(call):
    return f"The number is {read(call.images[0])}." if call.files else "OK"


def states(said):
    """Each subject's worst state."""
    found = re.findall(r"^(ok|FAIL|skip) +(\w+)", said.text, re.MULTILINE)
    return {subject: state for state, subject in sorted(found, key=lambda f: f[0] == "FAIL")}


def failed(said):
    return {subject for subject, state in states(said).items() if state == "FAIL"}


@pytest.fixture
def model(runs, serve, monkeypatch):
    """A project with a suite and its baseline, and a model that sees."""
    write_suite(Path.cwd())
    endpoint = serve(sees)
    variables = {"PB_API_BASE": endpoint.url, "PB_API_MODEL": "model", "PB_API_KEY": KEY}
    for name, value in (variables | {"PB_RETRIES": "0"}).items():
        monkeypatch.setenv(name, value)
    return endpoint


@pytest.fixture
def doctor(model, pbench):
    return lambda *args: pbench("doctor", "--backend=api", *args)


@pytest.fixture
def judge(serve, monkeypatch):
    endpoint = serve(judging())
    for name, value in judge_environment(endpoint, key="sk-judge-9876543210").items():
        monkeypatch.setenv(name, value)
    return endpoint


def test_a_sound_project_passes_for_two_calls(doctor, model, judge):
    baselines = files("baselines")
    said = doctor("-n", "4", "--pb-judge=hybrid")

    assert said.code == 0, said.text
    subjects = ("options", "suite", "media", "baseline", "judge", "model", "sight")
    assert states(said) == dict.fromkeys(subjects, "ok")
    assert '24 of 24 items would pair with "model"' in said.text
    assert len(model.calls) == 2
    assert files("baselines") == baselines


@pytest.mark.parametrize(
    ("response", "remedy"),
    [
        (Raw(401, {"error": {"message": "Incorrect API key"}}), "Check PB_API_KEY."),
        (Raw(404, {"error": {"message": "No such model"}}), 'Check the model name "model"'),
        (DROP, "Check that the server is up"),
    ],
)
def test_it_catches_an_endpoint_that_does_not_answer(doctor, model, response, remedy):
    model.respond = lambda call: response
    said = doctor()
    assert (said.code, failed(said), states(said)["sight"]) == (1, {"model"}, "skip")
    assert remedy in said.text
    assert len(model.calls) == 1


@pytest.mark.parametrize(
    "reply", ["I see no image.", " ".join(map(str, range(1000, 10_000))), ""], ids=str.__len__
)
def test_it_catches_a_model_that_does_not_see(doctor, model, reply):
    model.respond = lambda call: reply
    said = doctor()
    assert (said.code, failed(said)) == (1, {"sight"})
    assert "Check that it is a vision model" in said.text


def test_it_catches_a_server_that_drops_early_pictures(doctor, model):
    rewrite("mine.jsonl", '"image": "0.png"', '"image": ["0.png", "1.png", "2.png"]')
    assert "the first of 3 pictures" in doctor().text

    model.respond = lambda call: "It is blank." if call.files[1:] else sees(call)
    said = doctor()
    assert failed(said) == {"sight"}
    assert "The server may drop early ones" in said.text


def test_sound_must_be_counted_or_cost_tokens():
    def seconds(parts):
        with wave.open(io.BytesIO(parts[0].data)) as sound:
            return sound.getnframes() // sound.getframerate()

    assert "counted the beeps" in check_hearing(lambda parts: Reply(str(seconds(parts))))
    assert "tokens" in check_hearing(lambda parts: Reply("3", input_tokens=25 * seconds(parts)))
    with pytest.raises(ItemError, match="may drop audio"):
        check_hearing(lambda parts: Reply("3", input_tokens=25))


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (judging(lambda rubric: True), 'It passed the reply "7"'),
        (judging(lambda rubric: False), 'It failed the reply "7"'),
        (lambda call: "Looks fine to me.", "gave no usable verdicts"),
        (lambda call: Raw(401, "No."), "Check PB_JUDGE_KEY."),
    ],
)
def test_it_catches_a_bad_judge_even_after_a_good_day(doctor, judge, respond, message):
    assert doctor("--pb-judge=llm").code == 0
    judge.respond = respond
    said = doctor("--pb-judge=llm")
    assert (said.code, failed(said)) == (1, {"judge"})
    assert message in said.text


def test_it_reports_every_bad_suite_and_goes_on(doctor):
    Path("gone.csv").write_text("question,answer,image\nWhat?,1,gone.png\n")
    Path("0.png").write_bytes(Path("0.png").read_bytes()[:60])
    said = doctor(*(f"--pb-suite={name}" for name in ("gone.csv", "typo.csv", "mine.jsonl")))

    assert (said.code, failed(said), states(said)["sight"]) == (1, {"suite", "media"}, "ok")
    assert all(name in said.text for name in ("gone.png", "typo.csv", '"0.png"'))


def test_it_catches_a_missing_baseline_unless_none_is_needed(doctor):
    shutil.rmtree("baselines")
    said = doctor()
    assert (said.code, failed(said)) == (1, {"baseline"})
    assert "Record one: pytest --backend=api --snapshot-update" in said.text
    assert doctor("--snapshot-update").code == 0
    assert not Path("baselines").exists()


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("mine.jsonl", '"Question', '"Riddle', "nothing in counting, ocr would pair"),
        ("baselines/model/mine.jsonl", '"id":"q3"', "<<<<", "the baseline is damaged"),
        ("baselines/model/python.jsonl", '"format":5', '"format":6', "Upgrade pbench"),
    ],
)
def test_it_catches_a_baseline_that_cannot_serve(doctor, path, old, new, message):
    rewrite(path, old, new)
    said = doctor()
    assert (said.code, failed(said)) == (1, {"baseline"})
    assert message in said.text


def test_its_sample_keeps_the_baselines_items_when_the_suite_grows(doctor):
    row = '{{"id": "new{0}", "question": "Question {0}?", "answer": 1, "category": "ocr"}}\n'
    with Path("mine.jsonl").open("a") as file:
        file.writelines(map(row.format, range(100, 300)))
    assert '24 of 24 items would pair with "model"' in doctor("--pb-per-category=12").text

    rewrite("baselines/model/mine.jsonl", '"id":"q3"', "<<<<")
    assert failed(doctor("--pb-per-category=12")) == {"baseline"}


def test_it_prints_no_secret(doctor, model, judge, monkeypatch):
    monkeypatch.setenv(
        "PB_API_BASE", model.url.replace("//", "//me:url-password@") + "?t=url-token"
    )
    secrets = (KEY, "url-password", "url-token", "header-token", "sk-judge-9876543210")
    shutil.rmtree("baselines")

    def echo(call):
        return f"{secrets} {call.headers}"

    judge.respond = lambda call: Raw(401, echo(call))
    for model.respond in (echo, lambda call: Raw(401, echo(call))):
        said = doctor("--pb-header=X-Token:header-token")
        assert {"baseline", "judge"} < failed(said)
        assert "[secret]" in said.text
        assert [secret for secret in secrets if secret in said.text] == []


def test_bad_options_end_it_before_any_call(doctor, model):
    for option, message in {
        "--pb-alpha=7": "--pb-alpha",
        "--typo": "unrecognized",
        "--pb-gate=certify": "needs a tolerance",
    }.items():
        said = doctor(option)
        assert said.code == 4
        assert message in said.text
    assert model.calls == []


def test_a_forgotten_backend_is_not_a_pass(model, pbench):
    said = pbench("doctor", "--snapshot-update")
    assert (said.code, failed(said)) == (1, {"model"})
    assert model.calls == []


def test_it_finds_missing_predictions(model, pbench):
    Path("few.jsonl").write_text('{"id": "q0", "prediction": "0"}\n')
    replay = ("doctor", "--backend=replay", "--pb-baseline=model")
    assert pbench(*replay, "--pb-predictions=good/results.jsonl").code == 0
    assert "23 items would end in an error" in pbench(*replay, "--pb-predictions=few.jsonl").text


def test_it_loads_a_backend_from_pytests_pythonpath(model, pbench):
    Path("src").mkdir()
    Path("src/doctored.py").write_text("def load():\n    return lambda request: 'OK'\n")
    rewrite("pytest.ini", "[pytest]", "[pytest]\npythonpath = src")
    said = pbench("doctor", "--backend=doctored:load", "--snapshot-update")
    assert (states(said)["model"], failed(said)) == ("ok", {"sight"})
