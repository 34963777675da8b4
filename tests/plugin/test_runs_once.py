"""A test's body runs once for each repeat, and no state of its own lets a worse model pass."""

import json
import random
from collections import Counter
from textwrap import dedent

import pytest

from tests.support.project import knows, number

PRELUDE = """
import json, os, pathlib, random, pytest

each = pytest.mark.parametrize("n", range(20))

@pytest.fixture(autouse=True)
def count(request):
    with open("runs.log", "a") as log:
        print(request.node.name, file=log)

@pytest.fixture
def reply(model, n):
    return model.ask(f"Question {n}?")
"""
# Each is a category of its own, with what the gate says when the model goes from 100 to 40.
STATEFUL = {
    "regressed": """
        @pytest.mark.perception("self")
        class TestList:
            def setup_method(self):
                self.replies = []

            @each
            def test_self(self, model, checks, n):
                self.replies.append(model.ask(f"Question {n}?"))
                checks.must_right(self.replies[0], {"answer": n})

        @pytest.mark.perception("file")
        @each
        def test_file(model, checks, n, tmp_path):
            with (tmp_path / "log").open("a") as log:
                print(model.ask(f"Question {n}?"), file=log)
            checks.must_right((tmp_path / "log").read_text().splitlines()[0], {"answer": n})
    """,
    "no verdict": """
        @pytest.mark.perception("closure")
        @each
        def test_closure(reply, checks, n):
            checks.must_right(reply, lambda _: reply.endswith(f" {n}"))

        @pytest.mark.perception("rubric")
        @each
        def test_rubric(reply, checks, n):
            checks.must_right(reply, {"says": "Answer" if reply.endswith(f" {n}") else "unicorn"})
    """,
}
APPLICATION = """
import os, pytest

@pytest.mark.perception(application=MARKED)
@pytest.mark.parametrize("n", range(20))
def test_app(model, checks, n):
    change = os.environ.get("CHANGE", "")
    if "prompt" in change:
        model.ask("Question 999?")
    reply = model.ask(f"Question {n}?" + " Be brief." * ("prompt" in change))
    checks.must_right("" if "bug" in change and n < 12 else reply, {"answer": n})
"""


def write(project, *parts):
    project.pytester.makepyfile(test_it="\n".join(map(dedent, (PRELUDE, *parts))))


def runs(project):
    log = project.path / "runs.log"
    found = Counter(log.read_text().splitlines())
    log.unlink()
    return found


def verdicts(run):
    return {gate["name"]: gate["verdict"] for gate in run.report["gates"]}


def test_state_and_closures_hide_no_drop_and_raise_no_alarm(project):
    write(project, *STATEFUL.values())
    endpoint = project.serve()
    project.record()
    endpoint.respond = lambda call: f"I looked. {knows()(call)}"
    assert project.run("-k", "not closure").code == 0
    runs(project)
    endpoint.respond = knows(wrong=range(12))

    run = project.run()

    assert set(runs(project).values()) == {1}
    found = verdicts(run)
    assert found["python/self"] == found["python/file"] == "regressed"
    assert found["python/closure"] == found["python/rubric"] == "no verdict"
    assert "such as test_closure[0]" in run.text
    assert "pbench accept RUN --scores-only" in run.text
    assert project.pbench("compare", "model", run.folder).ret == 1


@pytest.mark.parametrize("leave", ["pytest.skip('odd')", "pytest.xfail('odd')"])
def test_a_test_that_skips_an_odd_reply_may_have_lost(project, leave):
    project.write_suite({"counting": 60}, pictures=False)
    project.pytester.makepyfile(f"""
        import pytest

        def test_items(item, model, checks):
            if "9999" in (reply := model.answer(item)):
                {leave}
            checks.must_right(reply, item.must_right)
    """)
    endpoint = project.serve()
    project.record()
    endpoint.respond = knows(wrong=range(11))

    run = project.run("-n2" if "skip" in leave else "-n0")

    assert run.report["verdict"] == "no verdict"
    assert "11 items with a higher score in the baseline dropped out" in run.text


def test_checks_that_are_passed_over_and_code_inside_a_scorer_hide_no_drop(project):
    write(
        project,
        """
        @pytest.mark.perception("subtests")
        @each
        def test_subtests(reply, checks, subtests, n):
            checks.must_right(reply, {"says": "Answer"})
            with subtests.test():
                if "9999" in reply:
                    pytest.skip("odd")
                checks.must_right(reply, {"answer": n})

        @pytest.mark.perception("skips", application=True)
        @pytest.mark.parametrize("n", range(30))
        def test_first_stage(model, checks, n):
            if os.environ.get("BUG") and n < 6:
                pytest.skip("odd")
            checks.must_right(model.ask(f"Question {100 + n}?"), {"answer": 100 + n})

        @pytest.mark.perception("scorer", application=True)
        @each
        def test_scorer(model, checks, n):
            is_right = not os.environ.get("BUG") or n > 11
            checks.must_right(model.ask("Question 99?"), lambda _: is_right)

        dice = random.Random(0)

        @pytest.mark.perception("drawn", application=True)
        @pytest.mark.parametrize("n", range(9))
        def test_drawn(checks, n):
            drawn = dice.randrange(1000)
            is_lost = os.environ.get("BUG") and drawn in (864, 394, 776, 911)
            checks.must_right(str(-1 if is_lost else drawn), {"answer": drawn})
        """,
    )
    endpoint = project.serve()
    project.record()
    endpoint.respond = knows(wrong=range(12))
    project.setenv(BUG=1)

    run = project.run()

    assert {verdicts(run)[f"python/{row}"] for row in ("subtests", "skips", "scorer", "drawn")} == {
        "no verdict"
    }
    assert "12 tests made fewer checks than in the baseline" in run.text
    assert "test_drawn[0] asked or checked something else this time" in run.text


def test_a_miss_in_a_unittest_case_scores_zero(project):
    project.pytester.makepyfile("""
        import pytest, unittest

        class TestIt(unittest.TestCase):
            @pytest.fixture(autouse=True)
            def keep(self, checks):
                self.checks = checks

            def test_miss(self):
                self.checks.must_right("3", {"answer": 4})
    """)
    run = project.run("--pb-gate=off")
    assert (run.code, run.rows["TestIt.test_miss"]["score"]) == (0, 0)


def test_a_seeded_random_asks_the_same_whatever_the_model_says(project):
    write(
        project,
        """
        dice = random.Random(0)

        @each
        def test_drawn(model, checks, n):
            drawn = dice.randrange(1000)
            checks.must_right(model.ask(f"Question {drawn}?"), {"answer": drawn})
        """,
    )
    endpoint = project.serve()
    project.record()
    endpoint.respond = lambda call: f"It is {number(call)}."
    run = project.run()
    assert (run.code, run.report["suites"]["python"]["compared"]) == (0, 20)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (False, {"bug": "regressed", "prompt": "no verdict"}),
        (True, {"bug": "regressed", "prompt": "passed", "prompt bug": "regressed"}),
    ],
)
def test_an_applications_own_code_is_gated(project, marked, expected):
    project.pytester.makepyfile(APPLICATION.replace("MARKED", str(marked)))
    project.serve()
    project.record()
    for change, verdict in expected.items():
        project.setenv(CHANGE=change)
        run = project.run()
        assert run.report["verdict"] == verdict, change
    assert project.pbench("compare", "model", run.folder).ret == 1


def test_a_bare_update_does_not_replace_an_applications_baseline(project):
    project.pytester.makepyfile("""
        import os, pytest

        @pytest.mark.perception(application=True)
        @pytest.mark.parametrize("n", range(12))
        def test_app(checks, n):
            checks.must_right(str(-1 if n < int(os.environ["LOST"]) else n), {"answer": n})
    """)
    project.setenv(LOST=0)
    assert project.run_bare("--snapshot-update").ret == 0
    recorded = project.baseline("python", "blind").read_bytes()
    project.setenv(LOST=4)

    bare = project.run_bare("--snapshot-update")

    assert (bare.ret, project.baseline("python", "blind").read_bytes()) == (1, recorded)
    bare.stdout.fnmatch_lines(["REGRESSED*", "*pytest --pb-backend=blind --snapshot-update"])
    project.record("--pb-backend=blind")
    assert project.baseline("python", "blind").read_bytes() != recorded


def test_each_repeat_is_a_fresh_test_with_fresh_fixtures(project):
    write(project, STATEFUL["regressed"], STATEFUL["no verdict"])
    seen = Counter()

    def respond(call):
        seen[number(call)] += 1
        return knows(wrong=[number(call)] * (seen[number(call)] % 2))(call)

    project.serve(respond)
    run = project.record("--pb-repeats=2")

    assert sorted(runs(project).values()) == [1] * 160
    assert {row["score"] for row in run.rows.values()} == {0.5}
    assert (len(run.rows), "test_file[3]" in run.rows) == (80, True)


@pytest.mark.parametrize("n", ["-n0", "-n2"])
def test_items_are_asked_again_inside_their_fixtures_and_out_of_sight(project, n):
    project.write_suite({"defect": 9, "other": 30}, pictures=False)
    project.pytester.makepyfile("""
        import os, pathlib, pytest

        @pytest.fixture(scope="session", autouse=True)
        def serving():
            (flag := pathlib.Path(f"serving{os.getpid()}")).touch()
            yield
            flag.unlink()

        def test_items(item, model, checks):
            checks.must_right(model.answer(item), item.must_right)

        @pytest.mark.parametrize("n", range(100, 109))
        def test_own(model, checks, subtests, n):
            with subtests.test():
                checks.must_right(model.ask(f"Question {n}?"), {"answer": n})
    """)
    endpoint = project.serve()
    project.record(n)
    worse = knows(wrong=[0, 1, 2, 3, 100, 101, 102, 103])
    endpoint.respond = lambda call: (worse if any(project.path.glob("serving*")) else knows())(call)

    run = project.run(n)

    assert verdicts(run)["mine/defect"] == verdicts(run)["python/general"] == "regressed"
    assert run.report["usage"]["extra_calls"] == len(endpoint.calls) - 2 * 48 == 90
    assert sum("gate[" not in name for name in run.junit) == 48


@pytest.mark.parametrize("seed", range(4))
def test_no_random_project_of_python_tests_passes_a_stable_loss(project, seed):
    rng = random.Random(seed)
    size = rng.choice([9, 10, 14])
    lost = rng.sample(range(size), -(-2 * size // 5))
    kinds = [rng.choice(["plain", "state", "closure", "skip"]) for _ in range(size + 20)]
    write(
        project,
        f"""
        from PIL import Image

        KINDS, REPLIES = {json.dumps(kinds)}, {{}}

        def case(n):
            category = "hit" if n < {size} else f"c{{n % 3}}"
            return pytest.param(n, marks=pytest.mark.perception(category))

        @pytest.mark.parametrize("n", list(map(case, range(len(KINDS)))))
        def test_any(model, checks, n):
            picture = Image.new("L", (4, 4), n // {rng.choice([1, 4, 100])})
            reply = model.ask(f"Question {{n}}?", picture)
            if KINDS[n] == "skip" and "9999" in reply:
                pytest.skip("odd")
            if KINDS[n] == "state":
                reply = REPLIES.setdefault(n, reply)
            closure = lambda _: reply.endswith(f" {{n}}")
            checks.must_right(reply, closure if KINDS[n] == "closure" else {{"answer": n}})
        """,
    )

    def noisy(call):
        return "Answer: 7777" if number(call) >= size and rng.random() < 0.2 else knows()(call)

    endpoint = project.serve(noisy)
    project.record()
    endpoint.respond = lambda call: "Answer: 9999" if number(call) in lost else noisy(call)

    assert verdicts(project.run())["python/hit"] in ("regressed", "no verdict")
