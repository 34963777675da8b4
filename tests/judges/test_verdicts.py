"""--pb-verdicts, and the unread.jsonl that a run writes for it."""

import json

import pytest

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case, Example
from pbench_fixtures.scoring.corrections import Corrections
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.verdict_files import read_corrections
from tests.support.project import number

ROW = {"question": "How many?", "answer": 3, "prediction": "A trio.", "correct": True}
THREE = Rubric("answer", ("3",))


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def router(tmp_path):
    return lambda *rows: JudgeRouter(
        corrections=read_corrections(write(tmp_path / "v.jsonl", rows))
    )


@pytest.mark.parametrize(
    ("case", "passes"),
    [
        (Case("How many?", (), "A trio.", (THREE,)), True),
        (Case("How  many?\r\n", (), "<think>Two?</think>A\ntrio. ", (THREE,)), True),
        (Case("How many?", (), "A trio.", (Rubric("answer", ("3", "III")),)), True),
        (Case("How many?", ("2", "3"), "A trio.", (Rubric("answer", ("B",)),)), True),
        (Case("How many?", ("2", "3"), "A trio.", (Rubric("answer", ("A",)),)), False),
        (Case("How many?", (), "A trio.", (Rubric("answer", ("4",)),)), False),
        (Case("How many?", (), "A trio.", (Rubric("says", ("3",)),)), False),
        (Case("How many cats?", (), "A trio.", (THREE,)), False),
        (Case("How many?", (), "A trio?", (THREE,)), False),
    ],
)
def test_a_verdict_holds_for_one_reply_question_and_reference(router, case, passes):
    assert router(ROW).judge(case)[0].passed is passes


def test_a_verdict_wins_over_the_rules_and_spares_the_llm(router):
    statement = {"question": "How many?", "rubric": "Counts three", "prediction": "3"}
    judge = router(ROW | {"prediction": "3", "correct": False}, statement | {"correct": True})
    found = judge.judge(Case("How many?", (), "3", (THREE, Rubric("statement", ("Counts three",)))))
    assert [(each.passed, each.decided) for each in found] == [(False, True), (True, True)]


def test_only_rows_that_are_filled_in_make_another_judge(router):
    assert router(ROW | {"correct": None}, ROW | {"correct": ""}).identity == JudgeRouter().identity
    judges = [JudgeRouter(), router(ROW), router(ROW | {"correct": False})]
    assert len({judge.identity for judge in judges}) == 3


def test_rows_that_contradict_each_other_are_refused(router):
    with pytest.raises(UsageError, match="line 3: line 1 gives the same reply the other verdict"):
        router(ROW, ROW, ROW | {"correct": False})


def test_unread_replies_are_filled_in_and_settle_both_sides(project):
    project.write_suite({"counting": 12}, pictures=False)
    model = project.serve(lambda call: "As before." if number(call) < 2 else str(number(call)))
    project.record()
    model.respond = lambda call: "A handful." if number(call) else "9999"
    first = project.run()
    assert first.code == 1
    unread = first.folder / "unread.jsonl"
    rows = read(unread)
    assert sorted(row["kind"] for row in rows) == ["baseline"] * 2 + ["run"] * 11
    assert {row["correct"] for row in rows} == {None}
    write(unread, [row | {"correct": True} for row in rows])

    def change(folder):
        return json.loads((folder / "report.json").read_text())["suites"]["mine"]["overall"][
            "change"
        ]

    flag = f"--pb-verdicts={unread}"
    live = project.run(flag, "-n", "2")
    assert live.code == 0, live.text
    assert read(live.folder / "unread.jsonl") == []
    # The one loss is the item whose old reply is now known to be right.
    assert change(live.folder)["lost"] == ["q0"]
    assert project.pbench("compare", "model", str(first.folder), flag, "--out=again").ret == 0
    assert change(project.path / "again") == change(live.folder)
    assert project.pbench("report", str(first.folder), flag).ret == 0
    assert change(first.folder) == change(live.folder)
    assert [row["correct"] for row in read(unread)] == [True] * 13


def test_offline_verdicts_doubt_a_python_tests_stored_score_as_pytest_does(project):
    project.pytester.makepyfile(
        """
        import pytest

        @pytest.mark.parametrize("n", range(24))
        def test_it(model, checks, n):
            checks.easy_wrong(model.ask(f"Question {n}?"), {"answer": n})
        """
    )
    model = project.serve(lambda call: str(number(call)))
    project.record()
    model.respond = lambda call: "9999" if number(call) < 12 else str(number(call))
    first = project.run()
    wrong = [{"question": f"Question {n}?", "answer": n, "prediction": str(n)} for n in range(12)]
    verdicts = write(project.path / "v.jsonl", [row | {"correct": False} for row in wrong])

    live = project.run(f"--pb-verdicts={verdicts}")
    project.pbench("report", first.folder, f"--pb-verdicts={verdicts}")

    assert live.report["verdict"] == "no verdict"
    assert first.report["gates"] == live.report["gates"]


@pytest.mark.parametrize(
    ("fixture", "reply"), [("", "model.ask('How many?')"), ("item", "model.answer(item)")]
)
def test_offline_verdicts_cannot_pass_a_test_that_ended_at_its_miss(project, fixture, reply):
    if fixture:
        project.write_suite({"counting": 1}, pictures=False, question="How many?")
    project.serve(lambda call: "A trio.")
    project.pytester.makepyfile(
        f"""
        def test_it(model, checks, {fixture}):
            reply = {reply}
            checks.must_right(reply, {{"answer": 3}})
            checks.must_right(reply, {{"says": ["cats"]}})
        """
    )
    run = project.run("--pb-gate=off")
    flag = f"--pb-verdicts={write(project.path / 'v.jsonl', [ROW])}"
    result = project.pbench("report", str(run.folder), flag)
    assert result.ret == 4
    assert "ended at a check that now passes" in result.stderr.str()


def test_the_identity_that_baselines_hold_of_the_same_verdicts_never_changes():
    chosen = Case("Who's there?", ("Zoë", "Al"), "B", (Rubric("answer", ("A",)),))
    said = Case("Q", (), "a dog", (Rubric("says", ("dog", "pup")),))
    corrections = Corrections([Example("1", "", chosen, False), Example("2", "", said, True)])
    assert corrections.added_to("rule") == "rule, verdicts-d3171f28"
