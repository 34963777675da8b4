"""`qwen2.5` units are pixels of the image as the processor really resized it."""

import json
from functools import partial

from pbench_fixtures import evaluate
from pbench_fixtures.backends.local.model import Model
from tests.local.tiny import picture
from tests.support.conversations import write


def test_the_processors_size_stays_with_the_reply(checkpoint, tmp_path, monkeypatch):
    def rows(report):
        return list(map(json.loads, (report.folder / "results.jsonl").read_text().splitlines()))

    def suite(rubric):
        return [write("mine.jsonl", {"question": "Where?", "image": "a.png", "must_right": rubric})]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_bytes(picture(1, (400, 200)).data)
    # The tiny processor makes 80 by 32 pixels of it. A random network never names their centre.
    monkeypatch.setattr(Model, "_text", lambda *_: "(40, 16)")
    local = partial(evaluate, "local", model=str(checkpoint("qwen2_5_vl").folder), max_tokens=1)
    centre = {"metric": "point", "answer": [199, 99, 201, 101]}

    local(suite=suite({"says": "40"}), coordinates="qwen2.5", baseline="old", record=True)
    report = local(suite=suite(centre), coordinates="qwen2.5", baseline="old")

    assert [(row["score"], row["reused"]) for row in rows(report)] == [(1, True)]
    assert report.metrics["mine/overall/delta"] == 0
    predictions = report.folder / "results.jsonl"
    replayed = evaluate("replay", suite=suite(centre), predictions=predictions, gate="off")
    assert rows(replayed)[0]["score"] == 1
    # Other units are not the processor's business.
    assert rows(local(suite=suite(centre), gate="off"))[0]["coordinates"]["sent"] == [400, 200]
