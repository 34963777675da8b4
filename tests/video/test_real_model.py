"""Real weights, downloaded by name, on a real clip."""

import json

from pbench_fixtures import evaluate


def test_a_small_model_answers_a_question_on_video(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clip = real_data / "perception_test" / "video_76_sampled_frames.mp4"
    row = {"id": "cups", "video": str(clip), "question": "How many cups are on the table?"}
    (tmp_path / "mine.jsonl").write_text(json.dumps(row | {"answer": 3}))

    run = evaluate(
        "local",
        model="HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
        model_option=["processor.do_image_splitting=false"],
        suite="mine.jsonl",
        frames=2,
        max_tokens=12,
        gate="off",
    )

    assert run, str(run)
    assert (run.metrics["mine/overall/n"], run.metrics["mine/overall/score"]) == (1, 1)
