"""Plugins that take over how a test is run."""

import threading

import pytest

from tests.support.endpoint import Raw
from tests.support.project import PYTHON_TEST, knows, number

RERUNS = ("-p", "pytest_rerunfailures", "--reruns=1", "--pb-retries=0")
# The process that sends 16 requests at once reads no conftest, so that case waits the whole time.
SHORT_WAIT = """
import pytest

pytest.MonkeyPatch().setattr("pbench_fixtures.engine.sender._LAST_REPLIES_SECONDS", 0.5)
"""


@pytest.mark.parametrize("n", ["-n0", "-n2"])
def test_a_rerun_is_scored_and_its_first_error_hides_no_other_failure(project, n):
    project.pytester.makepyfile(test_it=PYTHON_TEST, test_unit="def test_unit(): assert 1 + 1 == 3")
    endpoint = project.serve(lambda call: Raw(400) if len(endpoint.calls) == 1 else knows()(call))

    run = project.run(n, *RERUNS, "--pb-gate=off")

    assert (run.rows["test_it"]["score"], run.report["passed"]) == (1, True)
    assert run.code == 1


@pytest.mark.parametrize("n", ["-n0", "-n2", "--pb-concurrency=16"])
def test_a_timeout_ends_the_run_without_a_crash_though_a_request_hangs(project, n):
    project.write_suite()
    project.pytester.makeconftest(SHORT_WAIT)
    over = threading.Event()
    project.serve(lambda call: (number(call) != 5 or over.wait()) and knows()(call))

    try:
        run = project.run(n, "-p", "pytest_timeout", "--timeout=3", "--pb-gate=off")
    finally:
        over.set()

    assert (run.code, run.failed_gates) == (1, {"run"})
    assert "Timeout" in run.text


@pytest.mark.parametrize("n", ["-n0", "-n2", "--pb-concurrency=16"])
def test_subtests_and_warnings_as_errors(project, n):
    project.write_suite()
    project.pytester.makepyfile("""
        def test_items(item, model, checks, subtests):
            reply = model.answer(item)
            with subtests.test("answer"):
                checks.must_right(reply, item.must_right)
            with subtests.test("form"):
                checks.easy_wrong(reply, {"says": "answer"})
    """)
    endpoint = project.serve(knows(wrong={1}))
    strict = (n, "-W", "error", "--pb-max-image-side=16")
    project.record(*strict)
    endpoint.respond = lambda call: knows(wrong={1})(call) + "."

    run = project.run(*strict)

    assert (run.code, run.counts["xfailed"]) == (0, 1)
    assert [run.rows[name]["score"] for name in ("q0", "q1")] == [1, 0]
    assert run.report["suites"]["mine"]["compared"] == 16


def test_a_subtest_that_fails_outside_the_checks_records_nothing(project):
    project.pytester.makepyfile("""
        def test_it(model, checks, subtests):
            with subtests.test():
                assert 1 + 1 == 3
            checks.must_right(model.ask("Question 1?"), {"answer": 1})
    """)
    project.serve()

    assert project.run("--snapshot-update").failed_gates == {"run"}
