"""The gate `same`, through `evaluate`."""

import json
from collections import Counter

import pytest

from pbench_fixtures import Reply, evaluate
from pbench_fixtures.core.errors import UsageError
from tests.support.drift import SAME, Scripted, position, write_traffic

KINDS = {"alpha": 6, "plain": 6, "text": 6, "wide": 6}


@pytest.fixture(autouse=True)
def _traffic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_traffic(tmp_path, KINDS)


def gated(old, new, **options):
    recorded = evaluate(old, record=True, **SAME | options)
    assert recorded.passed, recorded
    return evaluate(new, **SAME | options)


def moved(which, to=0.6):
    return lambda n: to if n in which else 0.8


def changed_rows(report):
    gates = json.loads((report.folder / "report.json").read_text())["gates"]
    return {gate["name"] for gate in gates if gate["verdict"] == "changed"}


def test_the_same_model_passes_and_only_a_sample_is_asked_twice():
    old, new = Scripted(), Scripted()

    report = gated(old, new)

    assert report.headline == 'PASSED: no change found against baseline "model", on 24 items.'
    assert (len(old.asked), len(new.asked)) == (48, 24 + 16)


@pytest.mark.parametrize(
    ("which", "words"),
    [
        (range(6), "Only alpha changed. In traffic/alpha: a drift of 0.092 nats over 6 requests"),
        ([*range(12), *range(18, 24)], "Pictures changed, and text alone did not."),
        (range(24), "Text alone changed too"),
    ],
)
def test_the_same_words_with_other_probabilities_are_a_change(which, words):
    report = gated(Scripted(), Scripted(moved(which)))

    assert (report.verdict, report.passed) == ("changed", False)
    assert report.headline.startswith(f"CHANGED: {words}")
    assert '"Yes" went from 80% to 60%' in str(report)
    for text in (str(report), (report.folder / "summary.md").read_text()):
        assert "regress" not in text.lower()


def test_the_limit_is_the_users():
    slightly = moved(range(24), to=0.77)
    assert gated(Scripted(), Scripted(slightly)).verdict == "passed"
    assert evaluate(Scripted(slightly), max_drift=0.001, **SAME).verdict == "changed"


def test_noise_far_above_the_limit_is_no_change_and_is_said():
    noisy = Scripted(noise=0.5)
    report = gated(noisy, noisy)
    assert report.verdict == "passed"
    assert "The endpoint's own noise is 0.0" in report.headline
    noisy.sure = lambda n: 0.2
    assert evaluate(noisy, **SAME).verdict == "changed"


def test_a_server_that_has_become_erratic_does_not_excuse_itself():
    assert gated(Scripted(), Scripted(noise=1.0)).verdict == "changed"


@pytest.mark.parametrize(("times", "verdict"), [(1, "passed"), (3, "changed")])
def test_one_far_request_of_many_counts_if_it_moves_again(tmp_path, times, verdict):
    write_traffic(tmp_path, {"plain": 60})
    new = Scripted(lambda n: 0.45 if n == 7 and new.asked.count(7) <= times else 0.8)

    report = gated(Scripted(), new)

    assert report.verdict == verdict
    assert Counter(new.asked).most_common(1) == [(7, 3)]
    assert ("one request drifts by 0.26 nats" in report.headline) == (verdict == "changed")


def test_a_slip_in_the_baseline_is_no_change_and_hides_none(tmp_path):
    write_traffic(tmp_path, {"plain": 100})
    old = Scripted(lambda n: 0.1 if n == 7 and old.asked.count(7) == 1 else 0.8)
    assert gated(old, Scripted()).verdict == "passed"
    assert evaluate(Scripted(moved([50], 0.45)), **SAME).verdict == "changed"


def test_a_few_replies_of_garbage_are_a_change(tmp_path):
    write_traffic(tmp_path, {"plain": 60})
    report = gated(Scripted(), lambda r: "!" * 40 if r.id in ("r1", "r2") else Scripted()(r))
    assert "2 of 60 replies overrule a sure token, or are no answer" in report.headline


def test_second_replies_that_go_wrong_are_a_change():
    cached = Scripted(lambda n: 0.8 if cached.asked.count(n) == 1 else 0.1)
    assert gated(Scripted(), cached).headline.startswith("CHANGED: In traffic: asked twice")


def test_it_does_not_say_that_requests_are_unchanged_which_it_could_not_compare():
    def model(request):
        assert int(request.id[1:]) < 18
        return Scripted(moved(range(6)))(request)

    report = gated(Scripted(), model, max_error_rate=0.5)
    assert report.headline.startswith("CHANGED: The change is clearest in alpha.")


def test_a_complete_run_is_not_resumed():
    model = Scripted()
    assert evaluate(model, record=True, **SAME).passed
    model.sure = moved(range(24))
    assert evaluate(model, resume=True, **SAME).verdict == "changed"


@pytest.mark.parametrize("logprobs", [True, False])
def test_one_request_with_other_prompt_tokens_is_a_change(logprobs):
    new = Scripted(tokens=lambda n: 100 - (n == 20), logprobs=logprobs)

    report = gated(Scripted(logprobs=logprobs), new)

    assert changed_rows(report) == {"traffic/wide drift", "traffic/overall drift"}
    assert "prompt tokens went from 100 to 99" in str(report)


def test_prompt_tokens_that_a_cache_moves_are_noise():
    def cached():
        model = Scripted(tokens=lambda n: 100 - model.asked.index(n) % 3 - model.asked.count(n))
        return model

    assert gated(cached(), cached(), concurrency=1).verdict == "passed"


@pytest.mark.parametrize(
    ("which", "verdict"), [((), "passed"), ((0, 1, 9), "passed"), (range(5), "changed")]
)
def test_without_probabilities_it_compares_words_and_says_so(which, verdict):
    report = gated(Scripted(logprobs=False), Scripted(moved(which, 0.3), logprobs=False))

    assert report.verdict == verdict
    assert "only text and token counts were compared" in report.headline


def test_prose_may_be_reworded_in_half_of_the_replies_but_not_in_all():
    def writing(reworded):
        def model(request):
            end = "a bird sits on the fence" if reworded(int(request.id[1:])) else "nothing moves"
            return f"In this picture of a garden {end}"

        return model

    assert gated(writing(lambda n: False), writing(lambda n: n % 2)).verdict == "passed"
    assert evaluate(writing(lambda n: True), **SAME).verdict == "changed"


def test_words_that_always_vary_can_earn_no_pass():
    calls = iter(range(1000))
    report = gated(*[lambda request: f"It is number {next(calls)}"] * 2)
    assert report.verdict == "no verdict"
    assert "--pb-temperature=0" in report.headline


@pytest.mark.parametrize("side", ["baseline", "this run"])
def test_probabilities_on_one_side_are_never_a_weaker_pass(side):
    report = gated(Scripted(logprobs=side == "baseline"), Scripted(logprobs=side != "baseline"))

    assert report.verdict == "no verdict"
    assert f"{side} has log-probabilities" in report.headline
    assert str(report).count("has log-probabilities and") == 1


def test_a_change_wins_over_no_verdict():
    new = Scripted(moved(range(6), 0.3), logprobs=False)
    assert gated(Scripted(), new).verdict == "changed"


def test_a_regression_wins_over_a_change(tmp_path):
    write_traffic(tmp_path, KINDS, must_right=[{"answer": "yes"}])

    assert gated(Scripted(), Scripted(moved(range(24)))).verdict == "changed"
    report = evaluate(Scripted(moved(range(24), 0.2)), **SAME)

    assert report.verdict == "regressed"
    assert "traffic/overall drift" in changed_rows(report)


def test_cut_off_replies_are_normal_unless_they_are_empty():
    def cut(text):
        logprobs = [position({text: 0.9, "An": 0.1})] if text else ()
        return lambda request: Reply(text, "truncated", logprobs=logprobs)

    report = gated(cut("The"), cut("The"))
    assert report.passed
    assert "cut off" not in str(report)
    refused = evaluate(cut(""), record=True, **SAME)
    assert not refused.passed
    assert "Raise --pb-max-tokens" in refused.headline


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "".join(line for line in text.splitlines(True) if '"alpha"' not in line),
        lambda text: text.replace("Request", "Query"),
        lambda text: text.replace('"r2"', '"r92"').replace('"r1"', '"r91"'),
        lambda text: text + text.splitlines()[0].replace("alpha", "new").replace("r0", "r99"),
    ],
)
def test_requests_that_cannot_be_compared_earn_no_pass(tmp_path, edit):
    assert evaluate(Scripted(), record=True, **SAME).passed
    suite = tmp_path / "traffic.jsonl"
    suite.write_text(edit(suite.read_text()))

    assert evaluate(Scripted(), **SAME).verdict == "no verdict"


def test_allowed_errors_cannot_hide_a_category():
    def failing(request):
        assert int(request.id[1:]) >= 6
        return Scripted()(request)

    assert gated(Scripted(), failing, max_error_rate=0.5).verdict == "no verdict"


def test_a_revision_does_not_answer_for_the_server():
    assert gated(Scripted(), Scripted(moved(range(24))), revision="v1").verdict == "changed"


def test_repeats_measure_the_noise_without_further_calls():
    old, new = Scripted(), Scripted(moved(range(6)))
    assert gated(old, new, repeats=2).verdict == "changed"
    assert (len(old.asked), len(new.asked)) == (48, 48)


def test_rules_hold_for_requests_without_references():
    assert gated(Scripted(), Scripted(), require="input_tokens<=100").passed
    assert evaluate(Scripted(), require="input_tokens<=0.5x", **SAME).verdict == "regressed"


def test_a_size_that_is_set_for_other_suites_leaves_the_probes_alone():
    sent = []

    def model(request):
        sent.append(json.dumps(request.messages))
        return "Red"

    for side in (0, 16):
        evaluate(model, suite="probes", per_category=1, gate="off", max_image_side=side)

    assert set(Counter(sent).values()) == {2}


def test_a_gate_on_scores_refuses_them_with_the_remedy():
    with pytest.raises(UsageError, match="--pb-gate=same"):
        evaluate(Scripted(), **SAME | {"gate": "regression"})


@pytest.mark.parametrize("noise", [0, 0.15])
def test_a_clear_change_stops_the_run_early(tmp_path, noise):
    write_traffic(tmp_path, {"plain": 200})
    new = Scripted(lambda n: 0.65, noise=noise)

    report = gated(Scripted(noise=noise), new, stop_early=True)

    assert report.verdict == "changed"
    assert len(new.asked) <= 60
    assert "Stopped early, with a clear change" in str(report)


def test_a_baseline_of_long_replies_is_small_enough_to_commit(tmp_path):
    top = {" word": 0.5, " other": 0.2, " third": 0.1, " fourth": 0.05, " fifth": 0.04}
    wordy = Reply("word", logprobs=[position(top)] * 500)

    assert evaluate(lambda request: wordy, record=True, **SAME).passed

    assert (tmp_path / "baselines/model/traffic.jsonl").stat().st_size < 24 * 3500
