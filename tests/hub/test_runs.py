"""Both benchmarks as users run them."""

import pytest

from pbench_fixtures.suites import perceptionrubrics
from pbench_fixtures.suites.perceptionbench.hub import FILE, REPOSITORY, REVISION
from tests.hub.rows import DOMAINS, caption, jsonl, parquet, picture, question, questions, uri
from tests.support.judge import judge_environment, judging, real_calls

WIDE = picture(0, (1500, 700))


def counts_dots(call):
    return f"Answer: {int(call.text.partition('picture ')[2].partition('?')[0]) % 7}"


def asked(endpoint, index):
    return next(call for call in endpoint.calls if f"picture {index}?" in call.text)


def test_a_baseline_from_the_hub_gates_a_run_from_a_local_copy(project, start_hub):
    rows = questions(40)
    rows[0] = question(0, image=[uri(WIDE)])
    rows[1] = question(1, image=[uri(WIDE)], hint="Coordinates are in pixels.")
    rows[2] = question(2, image=[uri(picture(2)), uri(picture(9))], problem="picture 2?<|image_2|>")
    start_hub(REPOSITORY, REVISION, {REVISION: {FILE: jsonl(rows)}})
    model = project.serve(counts_dots)

    recorded = project.record("--pb-suite=perceptionbench", "--pb-per-category=2")
    assert sorted(recorded.rows, key=int) == [str(n) for n in range(20)]
    assert recorded.report["suites"]["perceptionbench"]["overall"]["score"] == 1
    for words in ("CC BY-NC 4.0", "Stage 1", "stage 2", "20 items scored, not 3,000"):
        assert words in " ".join(recorded.text.split())
    assert asked(model, 0).images[0].width == 1024
    assert asked(model, 1).files == [WIDE]
    assert "Coordinates" not in asked(model, 1).text
    assert asked(model, 2).files == [picture(9), picture(2)]

    (project.path / "copy.parquet").write_bytes(parquet(rows))
    model.respond = lambda call: "Answer: 99"
    worse = project.run("--pb-suite=perceptionbench:copy.parquet", "--pb-per-category=2")
    assert worse.code == 1
    change = worse.report["suites"]["perceptionbench"]["overall"]["change"]
    assert (change["n"], change["delta"], change["regressed"]) == (20, -1, True)


def test_the_published_protocol_sends_every_item_whole_to_an_llm_judge(project, serve):
    rows = [question(n, "ocr_error") for n in range(14)]
    rows[0]["image"] = [uri(WIDE)]
    (project.path / FILE).write_bytes(jsonl(rows))
    model, judge = project.serve(counts_dots), serve(judging())
    project.setenv(**judge_environment(judge))

    project.record(f"--pb-suite=perceptionbench:{FILE}", "--pb-protocol=published")
    assert (len(model.calls), len(real_calls(judge))) == (14, 14)
    assert {call.body["max_tokens"] for call in model.calls} == {65_536}
    assert asked(model, 0).files == [WIDE]


def test_the_official_predictions_file_is_judged_against_rubrics_from_the_hub(
    project, serve, start_hub
):
    files = {"data/test-00000-of-00001.parquet": parquet([caption(n) for n in range(14)])}
    start_hub(perceptionrubrics.REPOSITORY, "2" * 40, {"2" * 40: files})
    # One caption of each domain passes the gate and half of its Easy-Wrong rubrics.
    texts = ["A dog on a leash in a park."] * 7 + ["A cat on a leash, on a bench in a park."] * 7
    extras = {"reasoning_content": "Perhaps a dog by a bench.", "usage": {"total_tokens": 9}}
    predictions = [
        {"id": f"pr_{n:06}", "prediction": f"Picture {n}. {text}", **extras}
        for n, text in enumerate(texts)
    ]
    (project.path / "predictions.jsonl").write_bytes(jsonl(predictions))
    judge = serve(judging())
    project.setenv(**judge_environment(judge))

    outcome = project.record(
        "--backend=replay", "--pb-predictions=predictions.jsonl", "--pb-suite=perceptionrubrics"
    )
    assert len(real_calls(judge)) == 14
    assert outcome.rows["pr_000000"]["easy_wrong"] == [True, False]
    assert outcome.rows["pr_000007"]["must_right"] == [False, True]
    report = outcome.report["suites"]["perceptionrubrics"]
    assert report["overall"]["score"] == pytest.approx(0.25)
    assert set(report["categories"]) == set(DOMAINS)
    assert "replies came from a file" in " ".join(outcome.text.split())
