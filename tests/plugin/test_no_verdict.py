"""Runs that could not have failed, and baselines that could not gate, as a user meets them."""

import json
from xml.etree import ElementTree

from tests.support.project import PYTHON_TEST, knows


def test_a_suite_that_shrinks_gives_no_verdict_and_one_that_grows_is_added_to(project):
    project.write_suite({"counting": 6, "ocr": 6})
    project.serve()
    recording = project.record()
    assert (recording.report["verdict"], recording.junit["gate[run]"]) == ("not gated", "skipped")
    recorded = project.baseline().read_text().splitlines()

    project.write_suite({"counting": 6, "ocr": 2})
    shrunken = project.run("--pb-per-category=2")
    assert (shrunken.code, shrunken.report["verdict"]) == (1, "no verdict")
    assert shrunken.junit["gate[mine/ocr]"] == "error"
    assert "NO VERDICT: In mine/ocr" in shrunken.text
    assert "NO VERDICT" in (shrunken.folder / "summary.md").read_text()
    assert project.pbench("compare", "model", shrunken.folder.name).ret == 1

    project.write_suite({"counting": 6, "ocr": 8, "depth": 3})
    project.serve(knows(wrong={0}))
    grown = project.run()
    assert grown.failed_gates == {"mine/depth"}
    assert "pbench accept RUN --new-only" in grown.report["headline"]
    assert project.pbench("accept", grown.folder.name, "--new-only").ret == 0
    lines = project.baseline().read_text().splitlines()
    assert set(recorded[-12:]) < set(lines)
    assert json.loads(lines[0])["items"] == 17
    passed = project.run()
    assert (passed.code, passed.report["suites"]["mine"]["compared"]) == (0, 17)
    verdicts = ElementTree.parse(passed.folder / "junit.xml").findall(".//*[@name='verdict']")
    assert {each.get("value") for each in verdicts} == {"passed"}


def test_only_a_command_about_pbench_replaces_a_models_baseline(project, monkeypatch):
    project.write_suite()
    project.pytester.makeini("[pytest]\npb_suite = mine.jsonl\npb_baseline = production\n")
    project.serve()
    project.record()
    path = project.baseline(name="production")
    recorded = path.read_bytes()
    monkeypatch.delenv("PB_BACKEND")

    teammate = project.run_bare("--snapshot-update")
    assert 'Baseline "production" was not updated' in teammate.stdout.str()
    blind = project.run("--snapshot-update")
    assert (blind.code, "the blind backend may not replace it" in blind.text) == (4, True)
    assert project.pbench("accept", project.run().folder.name).ret == 4
    assert path.read_bytes() == recorded


def test_the_headline_names_what_did_not_run_and_what_loosened_the_gate(project):
    project.write_suite(name="other")
    project.write_suite()
    project.serve()
    project.record("--pb-suite=mine.jsonl", "--pb-suite=other.jsonl")
    project.setenv(PB_TOLERANCE=30, PB_ALPHA=0.1, PB_MAX_ERROR_RATE=0.5)
    run = project.run("--pb-max-error-rate=0.1")
    assert run.code == 0
    assert run.report["headline"].endswith(
        "Left out: the baseline's suite other. The environment loosens the gate: PB_TOLERANCE=30."
    )


def test_python_tests_that_are_skipped_or_deleted_give_no_verdict(project):
    project.write_suite()
    test = project.pytester.makepyfile(test_mine=PYTHON_TEST)
    project.serve()
    project.record()
    test.write_text(f"import pytest\npytest.importorskip('not_installed')\n{PYTHON_TEST}")
    assert "(1 skipped)" in project.run().report["headline"]
    test.unlink()
    run = project.run()
    assert (run.code, run.report["verdict"]) == (1, "no verdict")
    assert "(1 removed)" in run.report["headline"]
