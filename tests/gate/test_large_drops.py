"""A large drop is settled by asking again, and never passes for being unproven."""

import json
import random
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pbench_fixtures import evaluate
from pbench_fixtures.core.results import Check, Reask, Verdict
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.terminal import summary
from pbench_fixtures.stats.exchange import exchange_p_value
from tests.support.results import compared, gated, suite_of

TEN = {f"c{n}": 12 for n in range(10)}


class Shop:
    """A suite in which question N has the answer N, and a model that counts its calls."""

    def __init__(self, folder, categories, pictures=lambda n: [], **fields):
        self.folder, self.calls = Path(folder), Counter()
        names = [name for name, size in categories.items() for _ in range(size)]
        with (self.folder / "shop.jsonl").open("w") as file:
            for n, name in enumerate(names):
                for picture in pictures(n):
                    colour = picture % 256, picture // 256, 0
                    Image.new("RGB", (4, 4), colour).save(self.folder / f"{picture}.png")
                row = {"id": n, "category": name, "question": f"Question {n}?", "answer": n}
                row["image"] = [f"{picture}.png" for picture in pictures(n)] or None
                print(json.dumps(row | fields), file=file)

    def run(self, is_right=lambda n, call: True, **options):
        self.calls.clear()

        def model(request):
            n = int(request.id)
            self.calls[n] += 1
            return f"Answer: {n if is_right(n, self.calls[n]) else 9999}"

        return evaluate(model, suite=self.folder / "shop.jsonl", baseline="old", **options)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def losing(lost):
    return lambda n, call: n not in lost


def report_of(run):
    return json.loads((run.folder / "report.json").read_text())


@pytest.mark.parametrize(
    ("categories", "lost", "times"),
    [({"defect": 9, "other": 291}, 4, 5), (TEN, 4, 5), ({"tiny": 4, "other": 40}, 3, 10)],
)
def test_a_loss_that_repeats_is_a_regression(tmp_path, categories, lost, times):
    shop, extra_calls = Shop(tmp_path, categories), times * next(iter(categories.values()))
    assert shop.run(record=True)
    assert shop.run().verdict == "passed"
    assert set(shop.calls.values()) == {1}

    run = shop.run(losing(range(lost)))

    assert run.verdict == "regressed"
    assert f"it fell again when asked {times} more times" in run.headline
    assert shop.calls.total() - len(shop.calls) == extra_calls
    assert report_of(run)["usage"]["extra_calls"] == extra_calls
    assert f"with {extra_calls} extra calls" in str(run)
    assert run.metrics["shop/overall/n"] == sum(categories.values())


def test_losses_that_do_not_repeat_clear_the_row(tmp_path):
    shop = Shop(tmp_path, {"noisy": 4, "steady": 200})
    shop.run(record=True)

    run = shop.run(lambda n, call: n >= 4 or call > 1)

    assert (run.verdict, shop.calls.total()) == ("passed", 204 + 8)
    assert run.metrics["shop/noisy/score"] == 0
    assert "a drop of up to 100 points in a category could go unseen" in str(run)


def test_one_lost_item_costs_no_call_and_no_verdict(tmp_path):
    shop = Shop(tmp_path, {"one": 1, "two": 2, "many": 40})
    shop.run(record=True)
    assert shop.run(losing({0, 1})).verdict == "passed"
    assert set(shop.calls.values()) == {1}


@pytest.mark.parametrize(
    ("size", "pictures", "share"),
    [(40, lambda n: [999, n], 0.6), (200, lambda n: [0], 0.4), (150, lambda n: [n % 3], 0.4)],
    ids=["a reference picture", "one picture", "three pictures"],
)
def test_a_common_picture_does_not_make_its_items_one_observation(tmp_path, size, pictures, share):
    shop = Shop(tmp_path, {"all": size}, pictures)
    shop.run(record=True)
    assert shop.run(losing(range(round(share * size)))).verdict == "regressed"
    assert set(shop.calls.values()) == {1}


@pytest.mark.parametrize(
    ("categories", "fields", "lost"),
    [
        ({"all": 16}, {"pictures": lambda n: [n // 8]}, [0, 1, 2, 8, 9, 10]),
        ({"defect": 12, "other": 100}, {"pictures": lambda n: [n // 4]}, range(4)),
        ({"all": 100}, {"group": "one"}, range(19)),
        ({"steps": 8, "other": 12}, {"pictures": lambda n: [0 if n < 8 else n]}, range(8)),
        ({"steps": 5, "other": 12}, {"pictures": lambda n: [0 if n < 5 else n]}, range(5)),
    ],
)
def test_a_large_loss_that_repeats_on_few_groups_has_no_verdict(tmp_path, categories, fields, lost):
    shop = Shop(tmp_path, categories, **fields)
    shop.run(record=True)
    assert shop.run(losing(lost)).verdict == "no verdict"


def test_the_extra_calls_are_bounded_and_a_row_beyond_them_has_no_verdict(tmp_path):
    shop = Shop(tmp_path, {"all": 300}, group="one")
    shop.run(record=True)
    run = shop.run(losing(range(120)))
    assert (run.verdict, shop.calls.total()) == ("no verdict", 300)


def test_a_stored_run_keeps_its_evidence_and_a_replay_cannot_ask_again(project, tmp_path):
    shop = Shop(project.path, TEN)
    shop.run(record=True)
    run = shop.run(losing(range(4)))
    before = report_of(run)

    assert project.pbench("report", run.folder).ret == 1
    assert report_of(run)["gates"] == before["gates"]
    predictions = run.folder / "results.jsonl"
    replayed = evaluate("replay", predictions=predictions, suite="shop.jsonl", baseline="old")
    assert (replayed.verdict, report_of(replayed)["usage"]["extra_calls"]) == ("no verdict", 0)


def test_without_asking_again_only_the_runs_own_noise_excuses_a_large_drop():
    before = {f"c{n}-": [1] * 6 + [0] * 6 for n in range(10)}
    fallen = {"c0-": [0] * 4 + [1] * 2 + [0] * 6}
    churning = dict.fromkeys(before, [0] * 2 + [1] * 6 + [0] * 4)
    assert compared(before, before | fallen).verdict == "no verdict"
    assert compared(before, churning | fallen).verdict == "passed"
    assert compared(before, before | fallen, tolerance=34).verdict == "passed"


def reasked(scores, again):
    """A suite whose first category has been asked again, with these scores for each item."""
    suite = suite_of(scores)
    results = [
        replace(result, reasks=tuple(Reask(score, calls=1) for score in each))
        for result, each in zip(suite.results, again, strict=False)
    ]
    return replace(suite, results=(*results, *suite.results[len(results) :]))


def test_noisy_neighbours_and_a_lucky_reply_do_not_hide_a_repeated_loss():
    before = suite_of({"a": [1] * 4 + [0, 0, 1, 1, 1], "b": [1] * 50})
    again = [[0] * 9 + [1]] + [[0] * 10] * 3 + [[0, 1] * 5] * 5
    after = reasked({"a": [0] * 4 + [1] * 5, "b": [1] * 50}, again)
    assert gated(before, after).verdict == "regressed"


def test_a_noisy_row_is_not_red_because_the_extra_calls_ran_out_between_its_stages():
    before = {f"c{n}-": [1] * 6 + [0] * 6 for n in range(10)}
    churning = dict.fromkeys(before, [0] * 3 + [1] * 6 + [0] * 3)
    fallen = [0] * 4 + [1] * 3 + [0] * 5
    after = reasked(churning | {"c0-": fallen}, [[score] * 2 for score in fallen])
    assert gated(suite_of(before), after).verdict == "passed"


def test_tries_without_a_score_prove_nothing_and_clear_nothing():
    before = suite_of({"a": [1] * 9, "b": [1] * 50})
    after = reasked({"a": [0] * 4 + [1] * 5, "b": [1] * 50}, [[None] * 5] * 4 + [[1] * 5] * 5)
    assert gated(before, after).verdict == "no verdict"


@pytest.mark.parametrize(
    "again",
    [[[None] * 2] * 12, [[0] * 2] * 2 + [[1] * 2] * 4 + [[0] * 2] * 6],
    ids=["every new try failed", "the calls went to another row"],
)
def test_noise_does_not_excuse_a_severe_drop_that_could_have_been_asked_again(again):
    before = {f"c{n}-": [1] * 6 + [0] * 6 for n in range(10)}
    churning = dict.fromkeys(before, [0] * 3 + [1] * 6 + [0] * 3)
    fallen = {"c0-" if again[0][0] is None else "c9-": [0] * 5 + [1] + [0] * 6}
    assert compared(before, churning | fallen).verdict == "passed"
    assert gated(suite_of(before), reasked(churning | fallen, again)).verdict == "no verdict"


def test_the_figure_for_an_unseen_drop_covers_every_category_that_passed():
    found = compared({"a": [1] * 3, "b": [0] * 291}, {"a": [0, 1, 1], "b": [1] * 291})
    worst = round(-100 * found.suites[0].categories[0].change.low + 0.5)
    assert found.verdict == "passed"
    assert any(f"a drop of up to {worst} points" in text for text, _ in summary(found))


def test_the_exchange_test_is_exact_and_never_too_small():
    stable = [np.array([[1.0, 0, 0, 0]])] * 3 + [np.ones((2, 4))]
    assert exchange_p_value(stable, 1) == pytest.approx(4**-3)
    assert exchange_p_value([np.array([[1.0, 1, 0, 0]])] * 2, 2) == pytest.approx(6**-2)
    groups = list(np.random.default_rng(0).choice([0, 0.4, 1], (4, 2, 3)))
    p_values = np.array(
        [
            exchange_p_value(
                [np.roll(g, by, axis=1) for g, by in zip(groups, turns, strict=True)], 1
            )
            for turns in product(range(3), repeat=4)
        ]
    )
    assert all(np.mean(p_values <= p + 1e-9) <= p + 1e-9 for p in p_values)


def without(suite, count, **fields):
    ids = tuple(result.id for result in suite.results[:count])
    return replace(suite, results=suite.results[count:], skipped=ids, **fields)


def test_an_item_that_drops_out_after_it_was_asked_is_a_possible_loss():
    suite = suite_of({"a": [1] * 60})
    skipped = without(suite, 11)
    assert gated(suite, skipped).verdict == "passed"
    found = gated(suite, replace(skipped, dropped=skipped.skipped))
    assert (found.verdict, "11 items with a higher score" in headline(found)) == (
        "no verdict",
        True,
    )
    one = without(suite, 1)
    assert gated(suite, replace(one, dropped=one.skipped)).verdict == "passed"


@pytest.mark.parametrize(("errors", "verdict"), [(6, "passed"), (11, "no verdict")])
def test_allowed_errors_may_hide_no_more_than_ten_points(errors, verdict):
    suite = suite_of({"a": [1] * 60})
    failed = [replace(result, score=None, error="HTTP 500") for result in suite.results[:errors]]
    after = replace(suite, results=(*failed, *suite.results[errors:]))
    assert gated(suite, after, max_error_rate=0.2).verdict == verdict


@pytest.mark.parametrize(
    ("unread", "wrong", "verdict"),
    [(90, 70, "no verdict"), (45, 40, "no verdict"), (45, 5, "passed")],
)
def test_unread_replies_of_the_baseline_may_have_been_right(unread, wrong, verdict):
    suite = suite_of({"a": [1] * 100})
    undecided = {"score": 0, "must_right": (Check(Verdict(False, decided=False)),)}
    old = [replace(result, **undecided) for result in suite.results[:unread]]
    before = replace(suite, results=(*old, *suite.results[unread:]))
    assert gated(before, suite_of({"a": [0] * wrong + [1] * (100 - wrong)})).verdict == verdict


def test_a_source_that_grows_keeps_the_baselines_items_in_the_sample(project):
    Shop(project.path, {"a": 30, "b": 30}).run(record=True, per_category=30)
    rows = (project.path / "shop.jsonl").read_text()
    more = [
        {"id": n, "category": "ab"[n % 2], "question": "?", "answer": n} for n in range(60, 600)
    ]
    shop = Shop(project.path, {})
    (project.path / "shop.jsonl").write_text(rows + "\n".join(map(json.dumps, more)))

    run = shop.run(lambda n, call: n % 5 > 1, per_category=30)

    assert (run.verdict, sorted(shop.calls)) == ("regressed", list(range(60)))
    other = shop.run(per_category=30, seed=1, gate="off")
    assert project.pbench("compare", "old", other.folder).ret == 1


@pytest.mark.parametrize("seed", range(24))
def test_no_run_passes_in_which_a_row_of_nine_stably_lost_forty_points(seed):
    rng = random.Random(seed)
    categories = {"hit": rng.choice([9, 9, 10, 12, 15, 30])}
    categories |= {f"c{n}": rng.choice([1, 2, 4, 9, 30]) for n in range(rng.choice([0, 2, 12]))}
    size, total = categories["hit"], sum(categories.values())
    pictures = rng.choice(
        [
            lambda n: [],
            lambda n: [0],
            lambda n: [n // 4],
            lambda n: [n // 8],
            lambda n: [n % 3],
            lambda n: [999, n // 2],
            lambda n: [n, n + 1],
        ]
    )
    # In a block, so that they share pictures, or spread out.
    order = list(range(size)) if rng.random() < 0.5 else rng.sample(range(size), size)
    lost = set(order[: -(-2 * size // 5)])
    chances = rng.choice([[1], [1, 0], [0.95, 0.05], [1, 1, 0.5], [0.8]])
    chance = [rng.choice(chances) for _ in range(total)]

    def model(version):
        def is_right(n, call):
            if n in lost:
                return version == "old"
            return random.Random(f"{seed} {version} {n} {call}").random() < chance[n]

        return is_right

    with tempfile.TemporaryDirectory() as folder:
        shop, repeats = Shop(folder, categories, pictures), rng.choice([1, 1, 2])
        assert shop.run(model("old"), record=True, repeats=repeats)
        run = shop.run(model("new"), repeats=repeats)

    assert run.verdict in ("regressed", "no verdict"), str(run)
    assert max(shop.calls.values()) <= repeats + 10
