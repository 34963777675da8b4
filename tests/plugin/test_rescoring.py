"""A baseline holds replies: both models are scored by today's tests."""

import json
import shutil

import pytest

from tests.support.judge import judge_environment, judging, real_calls
from tests.support.project import knows, number

GOLD = """
import json, pathlib, pytest

@pytest.mark.parametrize("n", range(20))
def test_label(model, checks, n):
    gold = json.loads(pathlib.Path("gold.json").read_text())
    checks.must_right(model.ask(f"Question {n}?"), {"answer": gold[n]})
"""
SCORED = """
def test_items(item, model, checks):
    checks.easy_wrong(model.answer(item), lambda text: 0.8 * text.endswith(f" {item.answers[0]}"))
"""
FACTORY = """
def shop():
    for n in range(60):
        rubric = lambda text, n=n: (0.8 * text.endswith(f" {n}"), "by the till")
        yield {"id": f"q{n}", "question": f"Question {n}?", "easy_wrong": [rubric]}
"""


def overall(run, suite="mine"):
    found = run.report["suites"][suite]
    return found["compared"], found["overall"]["change"]["delta"]


def mislabelled(n):
    return 9999 if n < 10 else n


@pytest.mark.parametrize("n", ["-n0", "-n2"])
def test_labels_that_a_test_reads_from_a_file_hold_for_both_models(project, n):
    project.pytester.makepyfile(test_gold=GOLD)
    gold = project.path / "gold.json"
    gold.write_text(json.dumps(list(map(mislabelled, range(20)))))
    endpoint = project.serve()
    project.record()
    gold.write_text(json.dumps(list(range(20))))
    endpoint.respond = lambda call: "7777" if number(call) < 10 else knows()(call)

    run = project.run(n)

    assert (run.report["verdict"], overall(run, "python")) == ("no verdict", (20, -0.5))
    assert "That moved 10 of 20 scores" in run.text
    assert project.pbench("compare", "model", run.folder).ret == 1
    assert project.pbench("accept", run.folder, "--scores-only").ret == 0
    assert "7777" not in project.baseline("python").read_text()
    assert project.run(n).report["verdict"] == "regressed"


def test_corrected_references_cost_no_call_and_leave_no_item_out(project):
    project.write_suite({"counting": 20}, answer=mislabelled)
    endpoint = project.serve()
    project.record("--pb-revision=v1")
    project.write_suite({"counting": 20})
    endpoint.calls.clear()

    run = project.run("--pb-revision=v1")
    assert (run.code, overall(run), endpoint.calls) == (0, (20, 0), [])

    endpoint.respond = knows(wrong=range(10))
    run = project.run("--pb-baseline=nowhere", "--pb-gate=off")
    assert project.pbench("compare", "model", run.folder).ret == 1
    assert overall(project.run()) == (20, -0.5)


@pytest.mark.parametrize(
    ("name", "code", "args"),
    [("test_it", SCORED, []), ("rows", FACTORY, ["--pb-suite=rows:shop", "-n2"])],
    ids=["test", "factory"],
)
def test_a_stricter_scorer_is_no_regression_and_hides_none(project, name, code, args):
    project.write_suite({"counting": 60}, pictures=False)
    project.pytester.makepyfile(**{name: code})
    suite = "shop" if args else "mine"
    endpoint = project.serve()
    project.record(*args)
    project.pytester.makepyfile(**{name: code.replace("0.8", "0.50")})
    assert project.run(*args).code == 0
    endpoint.respond = lambda call: f"It is {number(call)}"

    run = project.run(*args, "--pb-stop-early")
    assert (run.report["verdict"], overall(run, suite)) == ("no verdict", (60, 0))
    assert project.pbench("accept", run.folder, "--scores-only").ret == 0
    run = project.run(*args)
    assert (run.code, overall(run, suite)) == (0, (60, 0))
    assert (run.rows["q1"]["score"], run.rows["q1"]["easy_wrong"]) == (0.5, [False])

    endpoint.respond = knows(wrong=range(60))
    run = project.run(*args, "--pb-stop-early")
    assert (run.code, run.report["stopped_early"]) == (1, True)


def test_shards_score_the_baseline_and_offline_commands_say_when_they_cannot(project):
    project.pytester.makepyfile(rows=FACTORY)
    project.setenv(PB_SUITE="rows:shop")
    endpoint = project.serve()
    project.record()
    project.pytester.makepyfile(rows=FACTORY.replace("0.8", "0.50"))
    endpoint.respond = lambda call: f"It is {number(call)}"

    shards = [project.run(f"--pb-shard={n}/2").folder for n in (1, 2)]
    project.pbench("merge", *shards, "--out=whole").stdout.fnmatch_lines(
        ["NO VERDICT*scores-only*"]
    )
    assert project.pbench("accept", "whole", "--scores-only").ret == 0
    assert project.pbench("compare", "model", "whole").ret == 0

    alone = project.run("--pb-baseline=nowhere", "--pb-gate=off")
    said = project.pbench("compare", "model", alone.folder)
    assert said.ret == 1
    said.stdout.fnmatch_lines(["*scorer <lambda>, and only pytest can run that: pytest *replay*"])


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        ("1 / ('9999' not in text)", "The scorer <lambda> raised ZeroDivisionError"),
        ("1 + ('9999' in text)", "The scorer <lambda> returned 2"),
    ],
)
def test_a_scorer_that_fails_on_either_reply_is_an_error_of_its_item(project, scorer, message):
    project.write_suite()
    endpoint = project.serve(knows(wrong={1}))
    project.record()
    project.pytester.makepyfile(f"""
        def test_items(item, model, checks):
            checks.easy_wrong(model.answer(item), lambda text: {scorer})
    """)
    endpoint.respond = knows(wrong={2})

    run = project.run()

    errors = {name: row["error"] for name, row in run.rows.items() if row["score"] is None}
    assert (run.code, sorted(errors)) == (1, ["q1", "q2"])
    assert errors["q2"].startswith(message)
    assert errors["q1"].startswith(f"The baseline's reply could not be scored. {message}")
    assert project.run("--snapshot-update", "--pb-max-error-rate=0.1").code == 0


def test_a_check_that_closes_over_the_reply_gives_no_verdict(project):
    project.write_suite()
    project.pytester.makepyfile("""
        import pytest

        @pytest.fixture(scope="session")
        def seen():
            replies = []
            yield replies
            assert len(replies) == 16

        def test_items(item, model, checks, seen, record_property):
            reply = model.answer(item)
            seen.append(reply)
            record_property("reply", reply)
            right = reply.split()[-1] == item.answers[0]
            checks.must_right(reply, lambda _: right)
    """)
    endpoint = project.serve()
    project.record()
    endpoint.respond = knows(wrong=range(16))

    run = project.run()

    assert (run.report["verdict"], overall(run), len(endpoint.calls)) == ("no verdict", (16, 0), 32)
    assert run.counts["errors"] == len(run.failed_gates)
    assert (run.folder / "junit.xml").read_text().count('name="reply"') == 16


def test_a_later_question_may_follow_from_the_reply_but_not_from_an_edit(project):
    test = """
        import pytest

        @pytest.mark.parametrize("n", range(8))
        def test_follow_up(model, checks, n):
            first = model.ask(f"Question {n}?")
            second = model.ask(f"Question {n + 100}? You said {first}")
            checks.must_right(second, {"answer": n + 100})
    """
    project.pytester.makepyfile(test_it=test)
    endpoint = project.serve()
    recorded = project.record()
    endpoint.respond = knows(wrong=range(200))
    assert overall(project.run(), "python") == (8, -1)

    replay = ("--backend=replay", f"--pb-predictions={recorded.folder}/results.jsonl")
    assert overall(project.run(*replay, "--pb-baseline=model"), "python") == (8, 0)

    project.pytester.makepyfile(test_it=test.replace("You said", "Earlier you said"))
    endpoint.respond = knows()
    run = project.run()
    assert (run.code, run.report["suites"]["python"]["changed"]) == (1, 8)


def test_a_text_from_elsewhere_is_stored_and_scored_again(project):
    project.write_suite()
    project.pytester.makepyfile("""
        import os

        def test_items(item, model, checks):
            checks.must_right(os.environ.get("SAYS", item.answers[0]), item.must_right)
    """)
    project.record()
    project.setenv(SAYS="9999")

    assert overall(project.run()) == (16, -1)


def test_the_judge_is_asked_only_about_a_new_rubric_or_reply(project, serve):
    project.write_suite(must_right=["Says answer."])
    endpoint, judge = project.serve(), serve(judging())
    project.setenv(**judge_environment(judge))
    project.record()
    shutil.rmtree(project.path / ".pbench")
    judge.calls.clear()
    project.write_suite(must_right=lambda n: ["Says answer." if n else "Gives an answer."])
    endpoint.respond = lambda call: "Answer: 1." if number(call) == 1 else knows()(call)

    run = project.run("-n2")

    assert (run.code, overall(run), len(real_calls(judge))) == (0, (16, 0), 2)


def record_and_get_worse(project, check):
    project.write_suite({"counting": 24}, pictures=False)
    test = "def test_items(item, model, checks):\n    reply = model.answer(item)\n    {}\n"
    project.pytester.makepyfile(test_it=test.format(check))
    endpoint = project.serve()
    project.record()
    endpoint.respond = knows(wrong=range(12))
    run = project.run()
    assert run.report["verdict"] == "no verdict"
    return run


@pytest.mark.parametrize(
    ("check", "warning"),
    [
        (
            "checks.must_right(reply, lambda _: '9999' not in reply)",
            "WARNING: 12 scores fell, from 100.0 to 0.0 on average, *such as q0*",
        ),
        (
            "checks.easy_wrong(reply, [{'says': ['Answer']}] * (1 if '9999' in reply else 2))",
            "WARNING: 12 tests now have fewer checks, *such as q0*",
        ),
    ],
)
def test_accepting_scores_that_may_be_the_new_models_shows_what_was_lost(project, check, warning):
    run = record_and_get_worse(project, check)
    said = project.pbench("accept", run.folder, "--scores-only")
    said.stdout.fnmatch_lines([warning, "*this run's model would now pass*"])
    assert project.run().code == 0, "which is why it warns"


def test_the_verdict_on_a_text_that_only_the_new_model_gave_is_not_accepted(project):
    check = "checks.must_right(reply, {'says': ['Answer']})"
    odd = "if '9999' in reply: checks.must_right(reply.upper(), item.must_right)"
    run = record_and_get_worse(project, f"{check}\n    {odd}")
    before = project.baseline().read_bytes()

    said = project.pbench("accept", run.folder, "--scores-only")

    assert (said.ret, project.baseline().read_bytes()) == (1, before)
    said.stderr.fnmatch_lines(["*12 tests, such as q0, checked a text that the baseline lacks*"])


def test_scores_from_a_run_with_the_baselines_replies_need_no_warning(project):
    project.write_suite({"counting": 24}, pictures=False)
    project.pytester.makepyfile(test_it=SCORED)
    project.serve()
    project.record()
    project.pytester.makepyfile(
        test_it=SCORED + "    checks.easy_wrong(model.answer(item).upper(), {'says': ['Yes']})"
    )

    said = project.pbench("accept", project.run().folder, "--scores-only")

    assert said.ret == 0
    (line,) = said.outlines
    assert "now model at 40.0 on 24 items, in place of model at 80.0" in line
