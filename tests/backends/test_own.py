"""A user's own backend gets all that the built-in ones get."""

import asyncio
import sys
import threading
import time

import numpy as np
import pytest

from pbench_fixtures import Reply, evaluate, verify
from pbench_fixtures.scoring import judge
from tests.support.judge import judge_environment, judging

MEASURE = {"suite": "mine.jsonl", "gate": "off"}


@pytest.fixture(autouse=True)
def _suite(project, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    project.write_suite({"counting": 6}, pictures=False)


def test_an_async_backend_keeps_its_loop_and_leaves_no_thread():
    one_at_a_time, loops = asyncio.Semaphore(1), set()
    threads = threading.active_count()

    async def generate(request):
        async with one_at_a_time:
            loops.add(asyncio.get_running_loop())
            await asyncio.sleep(0.01)
        return request.id[1:]

    for _ in range(2):
        assert evaluate(generate, **MEASURE).metrics["mine/overall/score"] == 1
    assert (len(loops), threading.active_count()) == (1, threads)


def test_an_async_factory_makes_its_client_on_the_loop_of_its_calls(project):
    project.pytester.makepyfile(
        async_model="""
        import asyncio

        async def load():
            loop = asyncio.get_running_loop()

            async def generate(request):
                return request.id[1:] if asyncio.get_running_loop() is loop else "another loop"

            return generate
        """
    )
    assert evaluate("async_model:load", **MEASURE).metrics["mine/overall/score"] == 1


def test_its_calls_are_spaced_by_rpm():
    started = time.monotonic()
    evaluate(lambda request: "1", rpm=600, **MEASURE)
    assert time.monotonic() - started >= 0.5


@pytest.mark.parametrize(
    "fields", [{"finish": "no such reason"}, {"input_tokens": "many"}, {"adapted": object()}]
)
def test_a_reply_that_is_not_valid_is_an_error_of_its_item(fields):
    def generate(request):
        return Reply("2", **(fields if request.id == "q1" else {"output_tokens": np.int64(3)}))

    report = evaluate(generate, **MEASURE)

    assert (report.metrics["errors"], report.metrics["output_tokens"]) == (1, 15)
    assert "a Reply that is not valid" in str(report)


@pytest.mark.parametrize("args", [[], ["--pb-concurrency=16"], ["-n2"]])
def test_certificates_that_cannot_be_read_end_the_run(project, args):
    project.serve()
    project.setenv(SSL_CERT_FILE="missing.pem")
    run = project.run(*args)
    assert (run.code, "Check SSL_CERT_FILE" in run.text) == (1, True)


@pytest.mark.parametrize("failure", ["raise OSError('no weights')", "raise SystemExit(3)"])
def test_a_factory_that_fails_ends_the_run(project, failure):
    name = f"failing_{len(failure)}"
    project.pytester.makepyfile(**{name: f"def load(): {failure}"})
    assert "failed to start" in evaluate(f"{name}:load", **MEASURE).headline


def test_verify_loads_its_judge_once(project, serve, monkeypatch):
    opened, server = [], serve(judging())

    def counted(spec, backend=judge.JudgeBackend):
        opened.append(spec.name)
        return backend(spec)

    monkeypatch.setattr(judge, "JudgeBackend", counted)
    for name in ("first", "first", "second", "second"):
        project.setenv(**judge_environment(server, name))
        assert verify("A dog.", "It is a dog.").score == 1
    assert opened == ["first", "second"]
