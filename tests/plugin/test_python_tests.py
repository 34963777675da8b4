import threading
import time

import pytest
from PIL import Image

from tests.support.project import knows, number

TESTS = """
import pytest
from PIL import Image

@pytest.mark.perception(category="reading")
@pytest.mark.parametrize("n", range(8))
def test_two_questions(model, checks, n):
    first = model.ask(f"Question {n}?", Image.new("RGB", (8, 8), (n, 0, 0)))
    checks.must_right(first, {"answer": n})
    second = model.ask(f"Question {n + 100}? <|image_1|> Go.", "photo.png")
    checks.easy_wrong(second, [{"says": [str(n + 100)]}, {"never_says": ["dog"]}])
"""


@pytest.fixture
def endpoint(project):
    Image.new("RGB", (8, 8)).save(project.path / "photo.png")
    project.pytester.makepyfile(test_mine=TESTS)
    return project.serve()


@pytest.mark.parametrize("n", ["-n0", "-n2"])
def test_they_join_the_gate_even_when_a_miss_ends_them_early(project, endpoint, n):
    assert list(project.record(n).report["suites"]) == ["python"]
    endpoint.respond = knows(wrong=[*range(7), 107])

    run = project.run(n)

    assert run.failed_gates == {"python/reading", "python/overall"}
    assert run.report["suites"]["python"]["compared"] == 8
    assert run.rows["test_two_questions[7]"]["score"] == 0.5


def test_they_keep_their_identity_until_they_ask_something_else(project, endpoint):
    project.record()
    (project.path / "test_mine.py").unlink()
    project.pytester.makepyfile(
        test_moved=TESTS.replace("    second =", "    # Why.\n    second =")
    )
    assert project.run().report["suites"]["python"]["compared"] == 8

    project.pytester.makepyfile(test_moved=TESTS.replace("dog", "cats"))
    assert project.run().report["suites"]["python"]["compared"] == 8

    project.pytester.makepyfile(test_moved=TESTS.replace("{n}?", "{n}!"))
    run = project.run()
    assert (run.code, run.report["suites"]["python"]["changed"]) == (1, 8)


def test_questions_asked_at_once_pair_whichever_is_answered_first(project):
    project.pytester.makepyfile("""
        from concurrent.futures import ThreadPoolExecutor

        def test_both(model, checks):
            replies = ThreadPoolExecutor().map(model.ask, ["Question 0?", "Question 1?"])
            for n, reply in enumerate(list(replies)):
                checks.must_right(reply, {"answer": n})
    """)
    both = threading.Barrier(2, timeout=60)

    def slow_at(n):
        def respond(call):
            both.wait()
            time.sleep(0.3 * (number(call) == n))
            return knows()(call)

        return respond

    endpoint = project.serve(slow_at(0))
    project.record()
    endpoint.respond = slow_at(1)

    assert project.run().report["suites"]["python"]["compared"] == 1


def test_one_that_the_old_model_ended_early_is_compared(project, endpoint):
    endpoint.respond = knows(wrong={0, 101})
    project.record()
    endpoint.respond = knows()

    run = project.run()

    change = run.report["suites"]["python"]["overall"]["change"]
    assert (change["n"], change["delta"]) == (8, 1.5 / 8)


def test_running_one_file_cannot_drop_the_others_from_the_baseline(project, endpoint):
    project.pytester.makepyfile(test_more=TESTS.replace("test_two_questions", "test_more"))
    project.record()

    run = project.run("test_mine.py", "--snapshot-update")

    assert run.code == 1
    assert "partial (8 of 16 items of python)" in run.text


def test_a_skipped_module_makes_the_run_partial_if_it_may_hold_some(project, endpoint):
    skip = "import pytest\npytest.importorskip('absent_module')\n"
    project.write_suite()
    project.record()
    project.pytester.makepyfile(test_mine=skip + TESTS)
    run = project.run("--pb-gate=certify", "--pb-tolerance=50")
    assert run.code == 1
    assert "covered 0 of 8 items of python" in run.text

    project.pytester.makepyfile(test_mine=TESTS.replace("range(8)", "range(7)"), test_other=skip)
    assert len(project.record().rows) == 16 + 7


def test_they_are_gated_with_no_option_at_all_under_xdist(project):
    project.pytester.makepyfile(
        "def test_it(model, checks): checks.must_right(model.ask('Hm?'), {'says': 'cat'})"
    )
    result = project.run_bare("-n2")
    result.assert_outcomes(xfailed=1, errors=1)
    result.stdout.fnmatch_lines(['No baseline "blind" for python*'])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("model.ask('Question 1?')", "The test made no checks"),
        ("assert model.ask('Question 1?') == 'no'", "failed outside the checks"),
        ("checks.must_right(model.ask('Question 1?'), 'It is a cat.')", "needs an LLM judge"),
        ("checks.must_right(model.ask('Question 1?'), {'sais': 'a'})", "not a kind of rubric"),
        (
            "\n    try: model.ask('Question 1?', 'gone.png')\n    except Exception: pass"
            "\n    checks.must_right('cat', {'says': 'cat'})",
            "gone.png",
        ),
    ],
)
def test_one_that_gets_no_score_is_red_and_records_nothing(project, endpoint, body, message):
    project.pytester.makepyfile(test_odd=f"def test_odd(model, checks): {body}")

    run = project.run("--snapshot-update")

    assert (run.code, run.report["passed"]) == (1, False)
    assert message in run.text
    assert not project.baseline("python").exists()


def test_items_that_no_test_takes_are_run_and_skipped_ones_are_not_asked(project):
    project.write_suite(
        {"counting": 4},
        answer=lambda n: n if n < 2 else None,
        must_right=lambda n: None if n < 2 else [{"says": str(n)}],
    )
    endpoint = project.serve()
    project.pytester.makepyfile(
        """
        import pytest

        @pytest.mark.skip
        @pytest.mark.perception(kind="answer")
        def test_answer(item, model, checks):
            checks.must_right(model.answer(item), item.must_right)
        """
    )
    run = project.run("--pb-gate=off")

    assert sorted(map(number, endpoint.calls)) == [2, 3]
    assert run.counts == {"passed": 2, "skipped": 2}
    assert run.report["partial"]
