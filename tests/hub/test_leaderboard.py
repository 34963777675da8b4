import csv
from dataclasses import replace
from importlib import resources

import pytest

from pbench_fixtures.core.results import Result, Run, SuiteRun
from pbench_fixtures.core.settings import GateRules
from pbench_fixtures.gate.compare import compare
from tests.hub.rows import CATEGORIES, DOMAINS

QUICK = {"backend": "api", "max_tokens": "512", "max_image_side": "1024", "prompt": "built-in 1"}


def run(name, scores, each=12, **settings):
    results = tuple(
        Result(name, f"{category}{n}", category, f"{category}{n}", "", score=score)
        for category, score in scores.items()
        for n in range(each)
    )
    return SuiteRun(name, results, QUICK | settings, "rule 1", len(results), builtin=True)


def standing(suite):
    return compare(Run("m", (suite,), GateRules(), "m"), {}).suites[0].standing


def table(name):
    path = resources.files(f"pbench_fixtures.suites.{name}") / "leaderboard.csv"
    return list(csv.DictReader(path.read_text().splitlines()))


HALF = run("perceptionbench", dict.fromkeys(CATEGORIES, 0.5))


# PerceptionBench agrees to its rounding. PerceptionRubrics' overall scores are up to 0.102 above
# its weighted domain scores, which is more than rounding; an unweighted mean is out by up to 2.1.
@pytest.mark.parametrize(
    ("name", "categories", "models", "points"),
    [("perceptionbench", CATEGORIES, 16, 0.05), ("perceptionrubrics", DOMAINS, 25, 0.11)],
)
def test_weighted_category_scores_give_the_published_overall(name, categories, models, points):
    rows = table(name)
    assert len(rows) == models
    for row in rows:
        scores = {category: float(row[category]) / 100 for category in categories}
        weighted = standing(run(name, scores, each=1)).estimate.score * 100
        assert weighted == pytest.approx(float(row["overall"]), abs=points), row["model"]


@pytest.mark.parametrize("name", ["perceptionbench", "perceptionrubrics"])
def test_the_tables_match_their_source(name, real_data):
    source = csv.DictReader((real_data / "leaderboards" / f"{name}.csv").read_text().splitlines())
    for ours, theirs in zip(table(name), source, strict=True):
        assert ours.items() <= theirs.items()


def test_the_rank_comes_with_the_ranks_that_the_interval_allows():
    mixed = tuple(replace(result, score=n % 2) for n, result in enumerate(HALF.results))
    place = standing(replace(HALF, results=mixed))
    assert place.published[0] == ("GPT-5.6-Sol", pytest.approx(0.597))
    assert place.rank == 9
    assert place.best_rank < 9 < place.worst_rank
    assert standing(run("perceptionbench", dict.fromkeys(CATEGORIES, 1.0))).rank == 1
    assert standing(run("perceptionbench", dict.fromkeys(CATEGORIES, 0.0))).rank == 17


def test_only_a_built_in_suite_with_every_category_is_ranked():
    assert standing(replace(HALF, builtin=False)) is None
    assert standing(replace(HALF, name="synthetic-qa")) is None
    assert standing(run("perceptionbench", dict.fromkeys(CATEGORIES[1:], 0.5))) is None
    unscored = dict.fromkeys(CATEGORIES, 0.5) | {"ocr_error": None}
    assert standing(run("perceptionbench", unscored)) is None


def test_the_caveat_lists_what_the_quick_protocol_changes():
    assert standing(HALF).caveat == (
        "This run differs from the published protocol: 120 items scored, not 3,000; "
        "images scaled to fit 1,024 px, not at their original size; "
        "replies capped at 512 tokens, not 65,536; pbench's wording of the prompt; "
        "judged by rule 1, not by the official harness with gpt-oss-120b."
    )


def test_the_caveat_leaves_out_what_the_published_protocol_matches():
    scores = dict.fromkeys(CATEGORIES, 0.5)
    whole = run("perceptionbench", scores, 300, max_tokens="65536", max_image_side="0")
    assert standing(whole).caveat.partition(": ")[2] == (
        "pbench's wording of the prompt; "
        "judged by rule 1, not by the official harness with gpt-oss-120b."
    )


def test_each_benchmark_has_its_own_protocol():
    scores = dict.fromkeys(DOMAINS, 0.5)
    place = standing(run("perceptionrubrics", scores, max_tokens="16384", temperature="0"))
    assert "16,384 tokens, not 32,768; temperature 0, not 1; judged by" in place.caveat


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"sighted": False}, "no images were sent"),
        ({"settings": QUICK | {"backend": "blind"}}, "the blind prior answered"),
        ({"settings": QUICK | {"backend": "replay"}}, "replies came from a file"),
        ({"settings": QUICK | {"prompt": "custom 3f2a"}}, "a prompt from your own file"),
        (
            {"results": (replace(HALF.results[0], score=None, error="500"), *HALF.results[1:])},
            "119 items scored, not 3,000; 1 error left out",
        ),
    ],
)
def test_the_caveat_names_other_differences(changes, words):
    assert words in standing(replace(HALF, **changes)).caveat
