"""The gate `same` under pytest, and on stored runs."""

import json

from tests.support.drift import Scripted, write_traffic

SAME = ("--pb-suite=traffic.jsonl", "--pb-gate=same")


def test_a_change_is_red_under_workers_and_offline(project):
    write_traffic(project.path, {"alpha": 6, "plain": 6})
    model = Scripted()
    project.serve(model.served)
    recorded = project.record(*SAME, "-n2")
    same = project.run(*SAME)
    model.sure = lambda n: 0.5 if n < 6 else 0.8

    run = project.run(*SAME, "-n2")

    assert (same.code, run.code, run.report["verdict"]) == (0, 1, "changed")
    assert run.junit["gate[traffic/alpha drift]"] == "failure"
    assert run.junit["gate[traffic/plain drift]"] is None
    drift = run.report["suites"]["traffic"]["drift"]
    assert [round(row["nats"], 3) for row in drift["categories"].values()] == [0.193, 0]

    for old in (recorded.folder, same.folder, "model"):
        compared = project.pbench("compare", old, run.folder)
        assert compared.ret == 1
        compared.stdout.fnmatch_lines(["CHANGED: Only alpha changed.*0.19 nats*"])
    assert project.pbench("compare", same.folder, run.folder, "--pb-max-drift=0.3").ret == 0
    project.pbench("compare", "model", "model").stderr.fnmatch_lines(["*add --pb-gate=same*"])

    assert project.pbench("accept", run.folder).ret == 0
    assert project.run(*SAME).code == 0


def test_shards_are_gated_once_they_are_merged(project):
    write_traffic(project.path, {"plain": 40})
    model = Scripted()
    project.serve(model.served)
    project.record(*SAME)
    model.sure = lambda n: 0.45 if n == 30 else 0.8
    shards = [project.run(*SAME, f"--pb-shard={n}/2") for n in (1, 2)]

    merged = project.pbench("merge", *(shard.folder for shard in shards), "--out", "whole")

    assert ([shard.code for shard in shards], merged.ret) == ([0, 0], 1)
    assert json.loads((project.path / "whole/report.json").read_text())["verdict"] == "changed"


def test_python_tests_drift_too(project):
    project.pytester.makepyfile(
        test_shop="""
        import pytest

        @pytest.mark.parametrize("n", range(4))
        def test_it(model, checks, n):
            checks.must_right(model.ask(f"Request {n}"), {"answer": "yes"})
        """
    )
    model = Scripted()
    project.serve(model.served)
    project.record("test_shop.py", "--pb-gate=same")
    model.sure = lambda n: 0.6

    run = project.run("test_shop.py", "--pb-gate=same")

    assert (run.code, run.report["verdict"]) == (1, "changed")
