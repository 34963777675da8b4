"""Plugins that take over how a test is run."""

import threading

import pytest

from tests.support.endpoint import Raw
from tests.support.project import PYTHON_TEST, knows, number

RERUNS = ("-p", "pytest_rerunfailures", "--reruns=1", "--pb-retries=0")


@pytest.mark.parametrize("n", ["-n0", "-n2"])
def test_a_rerun_is_scored_and_its_first_error_hides_no_other_failure(project, n):
    project.pytester.makepyfile(test_it=PYTHON_TEST, test_unit="def test_unit(): assert 1 + 1 == 3")
    endpoint = project.serve(lambda call: Raw(400) if len(endpoint.calls) == 1 else knows()(call))

    run = project.run(n, *RERUNS, "--pb-gate=off")

    assert (run.rows["test_it"]["score"], run.report["passed"]) == (1, True)
    assert run.code == 1


@pytest.mark.parametrize("n", ["-n0", "--pb-concurrency=16"])
def test_a_timeout_ends_the_run_without_a_crash_though_a_request_hangs(project, n):
    project.write_suite()
    over = threading.Event()
    project.serve(lambda call: (number(call) != 5 or over.wait()) and knows()(call))

    try:
        run = project.run(n, "-p", "pytest_timeout", "--timeout=3", "--pb-gate=off")
    finally:
        over.set()

    assert (run.code, run.failed_gates) == (1, {"run"})
    assert "Timeout" in run.text
