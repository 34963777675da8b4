import re
from pathlib import Path

import numpy as np
import pytest

from pbench_fixtures.core.results import GateRules
from pbench_fixtures.gate.findings import findings
from pbench_fixtures.gate.pairing import pair_suite
from tests.commands.runs import store
from tests.support.results import suite_of

TRIALS = 150
NOISE = 0.1


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(n, right=1.0):
    """Four categories, in which 60% of the items score `right`."""
    scores = [right] * round(0.6 * n) + [0.0] * (n - round(0.6 * n))
    return dict.fromkeys(("counting", "depth", "ocr", "relation"), scores)


def again(scores, rng, name="", drop=0.0):
    """Another run. NOISE of the items flip, and `name` loses `drop` points on top."""
    found = {}
    for category, values in scores.items():
        values = np.array(values)
        right, share = values.max(), np.mean(values > 0)
        falls = NOISE / 2 + (drop / 100 / right if name in (category, "overall") else 0)
        dice = rng.random(len(values))
        standing = np.where(values > 0, dice >= falls / share, dice < NOISE / 2 / (1 - share))
        found[category] = (right * standing).tolist()
    return found


def power(scores, name, drop, copies=1, **rules):
    """The share of simulated runs in which the gate's own test fails `name`."""
    rng, before = np.random.default_rng(0), suite_of(scores, copies)
    failed = 0
    for _ in range(TRIALS):
        pairs = pair_suite(before, suite_of(again(scores, rng, name, drop), copies)).pairs
        failed += findings(pairs, GateRules(**rules))["s", name].regressed
    return failed / TRIALS


def store_two_runs(scores, copies=1):
    """They disagree on exactly NOISE of the items, as many up as down."""
    flips = round(len(scores["ocr"]) * NOISE / 2)
    swapped = {c: [*v[-flips:], *v[flips:-flips], *v[:flips]] for c, v in scores.items()}
    store("first", scores, copies)
    store("second", swapped, copies)


def cells(said, name):
    return next(words for line in said.text.splitlines() if (words := line.split())[:1] == [name])


@pytest.mark.parametrize(
    ("name", "right", "copies", "tolerance"),
    [("ocr", 1, 1, 0), ("overall", 1, 1, 0), ("ocr", 0.5, 3, 0), ("overall", 1, 1, 15)],
)
def test_the_detectable_drop_fails_the_gate_four_times_in_five(
    pbench, name, right, copies, tolerance
):
    scores = sample(40, right)
    store_two_runs(scores, copies)
    said = pbench("plan", "first", "second", f"--pb-tolerance={tolerance}")

    drop = float(cells(said, name)[3])
    # Three standard errors of 150 trials.
    assert power(scores, name, drop, copies, tolerance=tolerance) == pytest.approx(0.8, abs=0.1)


def test_the_items_for_a_wanted_drop_detect_it_four_times_in_five(pbench):
    store_two_runs(sample(20))
    said = pbench("plan", "first", "second", "--drop=15")

    assert "Noise: 10.0%, measured on 80 items." in said.text
    items = int(re.search(r"--pb-per-category=(\d+)", said.text)[1])
    assert power(sample(items), "ocr", 15) == pytest.approx(0.8, abs=0.1)


def test_tokens_come_from_the_replies_and_are_otherwise_called_estimates(runs, pbench):
    measured = pbench("plan", "good", "--drop=20")
    *_, items, tokens = cells(measured, "counting")
    assert int(tokens.replace(",", "")) == pytest.approx(105 * int(items), rel=0.05)
    assert "Tokens are estimated" not in measured.text
    assert "Noise is assumed" in measured.text
    assert "Tokens are estimated" not in pbench("plan", "model", "--drop=20").text
    store("uncounted", sample(20))
    assert "Tokens are estimated" in pbench("plan", "uncounted", "--drop=20").text


def test_it_warns_when_the_second_run_may_be_the_first(pbench):
    for name in ("first", "second"):
        store(name, sample(20))
    said = pbench("plan", "first", "second", "--drop=15")
    assert "No score differs" in said.text
    assert f"overall: {cells(said, 'overall')[4]} items in all" in said.text


def test_it_says_when_no_drop_can_be_detected(pbench):
    store("first", {"tiny": [1] * 3, "lost": [0] * 20})
    said = pbench("plan", "first", "--drop=10")
    assert cells(said, "tiny")[3] == "none"
    assert cells(said, "lost")[3:] == ["none", "-", "-"]


def test_it_plans_for_the_projects_rules(pbench):
    store("first", sample(40))
    default = float(cells(pbench("plan", "first"), "overall")[3])
    Path("pytest.ini").write_text("[pytest]\npb_tolerance = 20\n")
    said = pbench("plan", "first")
    assert default < 20 < float(cells(said, "overall")[3])
    assert "tolerance 20" in said.text


def test_a_real_change_is_not_taken_for_noise(runs, pbench):
    runs("noisy", "bad")
    assert "not all noise" in pbench("plan", "model", "bad").text
    assert "not all noise" not in pbench("plan", "model", "noisy").text


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["model", "--drop=0"], "--drop: 0 is not a number of points above the tolerance"),
        (["model", "--drop=nan"], "--drop: nan"),
        (["model", "model"], "Noise takes two runs"),
        (["model", "other"], "other shares no item with model"),
        (["partial"], "partial is no basis for a plan"),
    ],
)
def test_bad_input_is_refused(runs, pbench, args, message):
    runs("partial")
    store("other", sample(5))
    said = pbench("plan", *args)
    assert said.code == 4
    assert message in said.text
