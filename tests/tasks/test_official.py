import json
import random
from dataclasses import replace

import numpy as np
import pytest

from pbench_fixtures.core.results import Result, Run, SuiteRun
from pbench_fixtures.core.settings import GateRules
from pbench_fixtures.gate.compare import compare
from pbench_fixtures.suites.perception_test.metrics import score_task
from pbench_fixtures.suites.perception_test.metrics.localisation import PooledPrecision
from tests.tasks.test_metrics import actions, found

NAME = "perception-test-action-localisation"


def run_of(*videos, name=NAME):
    results = []
    for number, (task, predicted) in enumerate(videos):
        score, measures = score_task(task, json.dumps(predicted))
        results.append(
            Result(name, f"v{number}", "actions", f"v{number}", "", score=score, measures=measures)
        )
    return SuiteRun(name, tuple(results), {}, "rule", len(results), builtin=True)


def official_figures(suite):
    return compare(Run("m", (suite,), GateRules(), "m"), {}).suites[0].official


def figures(run):
    return {figure.key: figure for figure in official_figures(run)}


def random_video(rng):
    truth = [(rng.choice([3, 7, 11]), start, start + 1) for start in range(0, 6, 2)]
    guesses = [
        (label, start + rng.random(), end + 0.2, rng.random()) for label, start, end in truth
    ]
    return actions(*truth), found(*guesses, (3, 8, 9, rng.random()))


def test_map_pools_each_class_over_videos_and_ignores_classes_without_truth():
    run = run_of(
        (actions((3, 0, 1)), found((3, 0, 1, 0.6), (7, 0, 1, 0.9), (11, 0, 1, 1))),
        (actions((3, 0, 1), (7, 2, 3)), found((3, 5, 6, 0.7), (3, 0, 1, 0.8), (7, 2, 2.25, 0.5))),
    )
    # Class 3 ranks hit, miss, hit. Class 7 ranks a miss, then an overlap of 0.25.
    pouring, stirring = (1 + 2 / 3) / 2, 1 / 2
    assert figures(run)["map_0.2"].value == pytest.approx((pouring + stirring) / 2)
    assert figures(run)["map_0.3"].value == pytest.approx(pouring / 2)
    assert figures(run)["map"].value == pytest.approx((pouring + stirring * 2 / 5) / 2)


def test_an_unusable_reply_is_counted_and_its_truths_are_missed():
    run = run_of((actions((3, 0, 1)), found((3, 0, 1, 1))), (actions((3, 0, 1)), "no idea"))
    assert (figures(run)["map"].value, figures(run)["unusable"].value) == (0.5, 0.5)


def test_weighting_a_video_twice_is_the_same_as_having_it_twice():
    rng = random.Random(0)
    measures = [each.measures for each in run_of(*(random_video(rng) for _ in range(4))).results]
    weighted = PooledPrecision(measures).by_threshold(np.array([[2.0, 1, 1, 1]]))
    copied = PooledPrecision([measures[0], *measures]).by_threshold(np.ones((1, 5)))
    assert weighted == pytest.approx(copied)


@pytest.mark.parametrize(("predicted", "value"), [(found((3, 0, 1, 1)), 1), ([], 0)])
def test_the_interval_stays_open_when_every_video_agrees(predicted, value):
    figure = figures(run_of(*[(actions((3, 0, 1)), predicted)] * 12))["map"]
    assert figure.low <= figure.value == value <= figure.high
    # The exact binomial interval for 0 of 12 is 0.265 wide.
    assert figure.high - figure.low == pytest.approx(0.265, abs=0.03)


def test_the_interval_is_seeded_and_narrows_with_more_videos():
    rng = random.Random(0)
    videos = [random_video(rng) for _ in range(80)]
    few, many = figures(run_of(*videos[:10]))["map"], figures(run_of(*videos))["map"]
    assert few == figures(run_of(*videos[:10]))["map"]
    assert few.low < many.low < many.value < many.high < few.high


def test_the_interval_covers_the_mean_figure_of_samples_of_its_size():
    rng = random.Random(0)
    population = run_of(*(random_video(rng) for _ in range(300)))
    samples = [
        figures(replace(population, results=tuple(rng.choices(population.results, k=30))))["map"]
        for _ in range(40)
    ]
    mean = np.mean([figure.value for figure in samples])
    assert sum(figure.low <= mean <= figure.high for figure in samples) >= 38
    assert max(figure.high - figure.low for figure in samples) < 0.35


def test_other_suites_and_runs_without_scores_or_measures_have_no_pooled_figure():
    run = run_of((actions((3, 0, 1)), []))
    assert official_figures(replace(run, name="synthetic-qa")) == ()
    assert official_figures(replace(run, builtin=False)) == ()
    for lacking in ({"score": None}, {"measures": {}}):
        assert official_figures(replace(run, results=(replace(run.results[0], **lacking),))) == ()
