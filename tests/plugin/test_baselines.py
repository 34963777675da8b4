import json

from PIL import Image

from tests.support.project import knows, number


def test_workers_and_hash_seeds_change_no_byte(project):
    project.serve(lambda call: f"Answer: {len(call.text) % 4 + 2}")
    details = [{"says": "answer"}, {"says": "cat"}]
    project.write_suite({"counting": 4}, answer=lambda n: n + 2, easy_wrong=details)
    suites = ("--pb-suite=synthetic-qa", "--pb-suite=mine.jsonl", "--pb-per-category=4")
    project.setenv(PYTHONHASHSEED=1)
    serial = project.record("-n0", "--pb-baseline=a", *suites)
    project.setenv(PYTHONHASHSEED=2)
    spread = project.record("-n4", "--pb-baseline=b", *suites)

    assert serial.report["suites"] == spread.report["suites"]
    assert list(serial.rows) == list(spread.rows)
    for suite in ("synthetic-qa", "mine"):
        assert (
            project.baseline(suite, "a").read_bytes() == project.baseline(suite, "b").read_bytes()
        )


def test_stored_scores_are_not_trusted(project):
    project.write_suite()
    project.serve(knows(wrong=range(12)))
    project.record()
    # As an older, kinder judge would have left it: the same replies, all credited.
    header, *lines = map(json.loads, project.baseline().read_text().splitlines())
    kind = [line | {"score": 1, "must_right": [True]} if "id" in line else line for line in lines]
    project.baseline().write_text("".join(json.dumps(row) + "\n" for row in [header, *kind]))

    run = project.run("--pb-gate=items")

    assert run.code == 0
    assert "That moved 12 of 16 scores" in run.text


def test_settings_may_differ_and_are_listed(project):
    project.write_suite()
    project.serve()
    project.record("--pb-baseline=kept/prod")

    run = project.run("--pb-baseline=kept/prod", "--pb-model=next", "--pb-max-image-side=16")

    assert run.code == 0
    assert "Differs from the baseline in model: model -> next" in run.text
    assert "Differs from the baseline in max_image_side: 1024 -> 16" in run.text
    assert "Question" not in (project.path / "kept/prod/mine.jsonl").read_text()


def test_an_overwritten_image_is_asked_again_and_counts_as_changed(project):
    project.write_suite(id=None)
    endpoint = project.serve()
    project.record("--pb-revision=v1")
    endpoint.calls.clear()
    Image.new("RGB", (32, 32), "white").save(project.path / "3.png")

    run = project.run("--pb-revision=v1")

    assert [number(call) for call in endpoint.calls] == [3]
    assert "on 15 items. Left out: 1 changed item." in run.text


def test_a_run_without_media_has_a_baseline_of_its_own(project):
    project.write_suite()
    endpoint = project.serve()
    project.record("--pb-revision=v1")
    sighted = project.baseline().read_bytes()
    endpoint.calls.clear()

    assert project.run("--pb-no-media", "--pb-revision=v1").failed_gates == {"mine/overall"}
    assert [call.files for call in endpoint.calls] == [[]] * 16
    project.record("--pb-no-media")
    assert project.baseline().read_bytes() == sighted


def test_a_runs_results_replay_to_the_same_scores(project):
    project.write_suite()
    project.serve(knows(wrong={2, 3}))
    first = project.record()
    predictions = first.folder / "results.jsonl"
    replay = ("--backend=replay", f"--pb-predictions={predictions}", "--pb-baseline=model")

    again = project.run(*replay, "-n2")
    assert again.code == 0
    assert again.report["suites"]["mine"]["overall"]["score"] == 14 / 16

    predictions.write_text("".join(predictions.read_text().splitlines(keepends=True)[1:]))
    short = project.run(*replay)
    assert (short.code, short.rows["q0"]["score"]) == (1, None)


def test_a_model_no_better_than_the_prior_is_pointed_out(project):
    project.write_suite(answer=lambda n: 0 if n < 8 else n)
    project.serve(lambda call: "0" if number(call) < 8 else knows()(call))

    run = project.run("--pb-gate=off")

    assert "No better than the blind prior in: counting." in run.text
    assert run.report["suites"]["mine"]["categories"]["counting"]["blind"] == 1
