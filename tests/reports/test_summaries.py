"""summary.md and the terminal's summary."""

from dataclasses import replace

import pytest

from pbench_fixtures.reports.artifacts import write_reports
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.markdown import summary_markdown
from pbench_fixtures.reports.outcomes import entries
from pbench_fixtures.reports.terminal import summary
from tests.reports.samples import STATES, answer, compared, regression
from tests.support import results


def markdown(comparison):
    return summary_markdown(comparison, entries(comparison))


@pytest.mark.parametrize("state", STATES)
def test_markdown(state, snapshot):
    assert markdown(STATES[state]()) == snapshot


@pytest.mark.parametrize("state", STATES)
def test_terminal(state, snapshot):
    lines = (f"{style:6} {text}".rstrip() for text, style in summary(STATES[state]()))
    assert "\n".join(lines) == snapshot


def test_one_regression_among_many_categories_takes_a_few_lines():
    before = {f"c{n}-": [1] * 7 + [0] * 3 for n in range(21)} | {"ocr": [1] * 30}
    after = before | {"ocr": [0] * 12 + [1] * 18, "c3-": [0] * 3 + [1] * 4 + [0] * 3}
    comparison = results.compared(before, after)
    lines = [text for text, _ in summary(comparison)]
    assert len(lines) <= 12
    assert lines[0] == "REGRESSED: 2 problems, the worst first."
    assert lines[1].startswith("  1. s/ocr fell 40 points")
    assert any(line.startswith("  2. s/c3- fell 30 points, but 10 items are too") for line in lines)
    assert any(line.startswith("The other 20 categories show no drop") for line in lines)
    table = [text for text, _ in summary(comparison, verbose=True)]
    assert sum(line.startswith("c") and "no drop found" in line for line in table) == 20


def test_a_regression_is_told_once_and_without_an_interval_that_seems_to_deny_it():
    comparison = results.compared({"a": [1] * 12}, {"a": [0.9] * 12})
    assert headline(comparison).startswith("REGRESSED: s/a fell 10 points (p = 0.000")
    assert not any("overall" in text for text, _ in summary(comparison))


def test_many_categories_keep_the_regressed_one():
    def answers(right):
        crowd = [answer(n, category=f"c{n}") for n in range(100)]
        return crowd + [answer(n, right, category="last") for n in range(100, 120)]

    text = markdown(compared(answers(False), answers(True)))
    assert "| **last** |" in text
    assert "And 61 more categories" in text
    assert "20 items lost, the first 10" in text


def test_many_suites_still_fit_in_a_comment():
    one = regression()
    text = markdown(replace(one, suites=one.suites * 300))
    assert len(text.encode()) < 65_536
    assert text.startswith("## ❌ REGRESSED")
    assert "The rest is left out" in text


def test_the_step_summary_is_appended_to(tmp_path, monkeypatch):
    step = tmp_path / "step.md"
    step.write_text("Earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step))
    write_reports(tmp_path, regression())
    assert step.read_bytes() == b"Earlier\n" + (tmp_path / "summary.md").read_bytes() + b"\n"


def test_a_full_step_summary_is_left_as_it_is(tmp_path, monkeypatch, capsys):
    step = tmp_path / "step.md"
    step.write_bytes(b"x" * (2**20 - 100))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step))
    write_reports(tmp_path, regression())
    assert step.stat().st_size == 2**20 - 100
    assert "limit of 1 MiB" in capsys.readouterr().err


def test_an_unwritable_step_summary_is_only_a_warning(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "gone" / "step.md"))
    write_reports(tmp_path, regression())
    assert (tmp_path / "summary.md").exists()
    assert "not appended to GITHUB_STEP_SUMMARY" in capsys.readouterr().err
