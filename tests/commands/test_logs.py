"""pbench compare on other harnesses' logs."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import GateRules
from pbench_fixtures.gate.compare import compare
from pbench_fixtures.offline.logs.rows import LogOptions
from pbench_fixtures.offline.pairing import against
from pbench_fixtures.offline.sources import open_source
from pbench_fixtures.store.baselines import write_baselines
from tests.commands import logs
from tests.commands.logs import BAD, GOOD, lmms, write_lines
from tests.commands.runs import report, rewrite, store

FORMATS = [
    (logs.lmms, "_samples_signs.jsonl"),
    (logs.lm_eval, "_samples_signs_2026-01-02T03-04-05.678.jsonl"),
    (logs.table, ".jsonl"),
    (logs.csv, ".csv"),
    (logs.vlmevalkit, ".xlsx"),
    (logs.inspect, ".json"),
    (logs.inspect, ".eval"),
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def suite(folder="out"):
    (found,) = report(folder)["suites"].values()
    return found


def regressed():
    return [name for name, row in suite()["categories"].items() if row["change"]["regressed"]]


def results(log, **choices):
    (found,) = open_source(log, choices=LogOptions(**choices)).run.suites
    return {each.id: each for each in found.results}


def scores(log, **choices):
    found = results(log, **choices)
    return [found[id].score for id in sorted(found, key=int)]


def verdict(old, new, **choices):
    """As the command gives it, without the time that it takes to find a project."""
    sides = (open_source(log, choices=LogOptions(**choices)) for log in (old, new))
    return compare(*against(*sides, GateRules())).verdict


@pytest.mark.parametrize(("write", "suffix"), FORMATS)
def test_every_format_goes_through_the_gate_and_its_reports(pbench, write, suffix):
    old, new = write(f"old{suffix}", GOOD), write(f"new{suffix}", BAD)
    said = pbench("compare", old, new, "--out=out")

    assert said.code == 1, said.text
    assert regressed() == ["ocr"]
    assert suite()["overall"]["score"] == 0.7
    assert sorted(suite()["overall"]["change"]["lost"], key=int) == list(map(str, range(12)))


def test_the_reports_can_be_written_again_from_their_folder(pbench):
    pbench("compare", lmms("old.jsonl", GOOD), lmms("new.jsonl", BAD), "--out=out")
    first = report("out")
    assert pbench("report", "out").code == 1
    assert report("out") == first
    assert first["suites"]["log"]["overall"]["change"]["causes"] == [
        "All 12 lost items have category = ocr (50% of all items)."
    ]


def test_rows_join_by_id_and_a_new_prompt_is_the_same_task(pbench):
    rows = logs.lmms_rows(BAD)[::-1]
    for row in rows:
        row["input"] = "Look closely. " + row["input"].replace("Answer briefly", "One word")
        row["doc_id"] = f"{row['doc_id']}.0"
    write_lines("new.jsonl", rows)

    assert pbench("compare", lmms("old.jsonl", BAD), "new.jsonl", "--out=out").code == 0
    assert suite()["compared"] == 40
    assert suite()["overall"]["change"]["lost"] == []


def test_an_item_with_another_reference_is_left_out(pbench):
    lmms("new.jsonl", GOOD, lambda row: row | {"target": "fixed"} if row["doc_id"] < 2 else row)
    assert pbench("compare", lmms("old.jsonl", GOOD), "new.jsonl", "--out=out").code == 0
    assert (suite()["compared"], suite()["changed"]) == (38, 2)


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("b_samples_docvqa.jsonl", {}, 'their tasks are "signs" and "docvqa"'),
        ("b.jsonl", {"target": "yes"}, "40 of their 40 shared ids have another"),
        ("b.jsonl", {"input": "Is there a cat{}?"}, "40 of their 40 shared ids have another"),
        ("b.jsonl", {"doc_id": "x{}"}, "they share no id"),
        ("b.jsonl", {"accuracy": None, "anls": 1}, 'scores are "accuracy" and "anls"'),
        ("b.jsonl", {"doc_id": 3}, 'line 2 (id "3", as in line 1)'),
        ("b.jsonl", {"doc_id": None}, "has no id"),
        ("b.jsonl", {"accuracy": 87.5}, '("87.5") and 30 more: "accuracy" is not a number from'),
        ("b.jsonl", {"anls": 0.5}, "--score: accuracy, anls."),
        ("b.jsonl", {"accuracy": None, "wer": 0.1}, "or --lower-is-better=wer"),
        ("b.jsonl", {"accuracy": {"parsed_pred": "A"}}, "It has no score from 0 to 1"),
    ],
)
def test_logs_that_cannot_be_joined_are_refused(pbench, name, edit, cause):
    def edited(row):
        n = row["doc_id"]
        return row | {k: v.format(n) if isinstance(v, str) else v for k, v in edit.items()}

    said = pbench("compare", lmms("a_samples_signs.jsonl", GOOD), lmms(name, GOOD, edited))
    assert said.code == 4
    assert cause in said.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.eval", b"PK", "not a readable Inspect AI log"),
        ("b.json", b'{"version": 2, "eval": {}, "samples": [7]}', "not a readable Inspect AI log"),
        ("b.json", b'{"version": 2, "eval": {}}', "has no samples"),
        ("b.json", b'{"results": {"acc": 0.5}}', 'has no "id" column'),
        ("b.xlsx", b"index,hit", "not a readable workbook"),
        ("b.jsonl", b"", "has no rows"),
        ("b.jsonl", b'{"id": 1, "score": 1}\n{"id": 2, "sco', "line 2: not valid JSON"),
        ("b.csv", b"id,confidence,f1,n\n1,0.9,0.5,3", "--score: confidence, f1."),
    ],
)
def test_a_file_that_is_no_usable_log_is_refused(pbench, name, content, cause):
    Path(name).write_bytes(content)
    said = pbench("compare", logs.table("a.jsonl", GOOD), name)
    assert said.code == 4
    assert name in said.text
    assert cause in said.text


def test_score_and_category_choose_the_fields(pbench):
    def with_more(row):
        return row | {"ANLS": 1, "doc": {"Shop name": f"shop{row['doc_id'] % 2}"}}

    sides = lmms("old.jsonl", GOOD, with_more), lmms("new.jsonl", BAD, with_more)
    assert pbench("compare", *sides, "--score=accuracy").code == 1
    assert pbench("compare", *sides, "--score=accuracy.score").code == 1
    assert pbench("compare", *sides, "--score=ANLS", "--category=Shop name", "--out=out").code == 0
    assert list(suite()["categories"]) == ["shop0", "shop1"]

    said = pbench("compare", *sides, "--score=anls", "--category=store")
    assert said.code == 4
    assert "doc.shop_name" in said.text


def test_metrics_that_never_disagree_are_one_score(pbench):
    def split(row):
        metric = row.pop("accuracy")
        return row | {f"{metric['question_type']}_acc": metric}

    sides = lmms("old.jsonl", GOOD, split), lmms("new.jsonl", BAD, split)
    assert pbench("compare", *sides, "--out=out").code == 1
    assert (suite()["compared"], regressed()) == (40, ["ocr"])
    assert pbench("compare", *sides, "--score=counting_acc", "--out=out").code == 0
    assert suite()["compared"] == 20


def test_each_filter_of_a_task_is_a_score_of_its_own(pbench):
    for name, strict in (("old.jsonl", GOOD), ("new.jsonl", BAD)):
        rows = [row | {"filter": "strict-match"} for row in logs.lmms_rows(strict)]
        write_lines(name, rows + [row | {"filter": "flexible"} for row in logs.lmms_rows(GOOD)])

    sides = "old.jsonl", "new.jsonl"
    assert "accuracy,strict_match, accuracy,flexible" in pbench("compare", *sides).text
    assert pbench("compare", *sides, "--score=accuracy,strict-match").code == 1
    assert pbench("compare", *sides, "--score=accuracy,flexible").code == 0


def _lmms_failures(name):
    failed = {"filtered_resps": "[LMMS_EVAL_REQUEST_FAILED after 5 retries] 502"}
    return lmms(name, BAD, lambda row: row | failed if row["doc_id"] < 2 else row)


def _table_failures(name):
    rows = logs.table_rows(BAD)
    return write_lines(name, [rows[0] | {"score": None}, rows[1] | {"error": "502"}, *rows[2:]])


def _inspect_failures(name):
    _, second, *rest = logs.inspect_samples(BAD)
    failed = second | {"error": {"message": "502"}, "scores": None}
    return logs.write_inspect(name, [failed, *rest], ids=range(40), status="started")


@pytest.mark.parametrize(
    ("write", "failing", "suffix"),
    [
        (logs.lmms, _lmms_failures, ".jsonl"),
        (logs.table, _table_failures, ".jsonl"),
        (logs.vlmevalkit, lambda name: logs.vlmevalkit(name, BAD, failed=(0, 1)), ".xlsx"),
        (logs.inspect, _inspect_failures, ".eval"),
    ],
)
def test_failed_calls_are_errors_and_not_wrong_answers(pbench, write, failing, suffix):
    sound, failed = write(f"a{suffix}", BAD), failing(f"b{suffix}")

    assert pbench("compare", sound, failed, "--out=out").code == 1
    assert (suite()["overall"]["errors"], suite()["overall"]["n"]) == (2, 38)
    assert report("out")["verdict"] == "no verdict"


def test_failed_calls_of_the_old_log_count_against_the_error_rate_too(pbench):
    sides = _lmms_failures("old.jsonl"), lmms("new.jsonl", BAD)
    said = pbench("compare", *sides)
    assert said.code == 1
    assert "NO VERDICT: In old.jsonl, 2 of 40 items ended in an error" in said.text
    assert pbench("compare", *sides, "--pb-max-error-rate=0.05").code == 0


@pytest.mark.parametrize("kept", [slice(0, 20), slice(0, None, 2), slice(5, None)])
def test_a_log_that_was_cut_short_cannot_pass(pbench, kept):
    write_lines("short.jsonl", logs.lmms_rows(GOOD)[kept])
    assert pbench("compare", lmms("whole.jsonl", GOOD), "short.jsonl", "--out=out").code == 1
    assert report("out")["verdict"] == "no verdict"


def test_nor_can_the_old_log_be_much_shorter(pbench):
    rows = logs.table_rows(GOOD)
    write_lines("short.jsonl", [row | {"error": "502"} for row in rows[:3]] + rows[5:])
    sides = "short.jsonl", logs.table("whole.jsonl", GOOD)
    said = pbench("compare", *sides, "--pb-max-error-rate=0.4")
    assert said.code == 1
    assert "short.jsonl has a score for only 15 of the 20 items of log/ocr" in said.text


def test_scores_without_replies_are_not_empty_replies(pbench):
    hard = [0] * 30 + [1] * 10
    assert pbench("compare", logs.csv("a.csv", hard), logs.csv("b.csv", hard), "--out=o").code == 0
    assert pbench("report", "o").code == 0


def test_epochs_are_averaged_and_the_item_stays_the_unit(pbench):
    samples = [
        logs.inspect_sample(n, value, epoch)
        for n in range(10)
        for epoch, value in enumerate(["C", "P", "N", 0.5], 1)
    ]
    log = logs.write_inspect("a.eval", samples, epochs=4)
    assert pbench("compare", log, log, "--out=out").code == 0
    assert (suite()["overall"]["n"], suite()["overall"]["score"]) == (10, 0.5)


def test_questions_on_one_image_are_one_group(pbench):
    def write(name, scores, per_image):
        rows = [
            row | {"image_path": f"{row['id'] // per_image}.png"} for row in logs.table_rows(scores)
        ]
        return write_lines(name, rows)

    for per_image, found in ((1, ["ocr"]), (4, [])):
        sides = write("a.jsonl", GOOD, per_image), write("b.jsonl", BAD, per_image)
        pbench("compare", *sides, "--out=out")
        assert regressed() == found


def test_only_fields_of_the_item_become_slices(pbench):
    def with_language(row):
        return row | {"doc": {"language": "de" if row["doc_id"] % 4 else "en"}}

    sides = lmms("a.jsonl", [0, *GOOD[1:]], with_language), lmms("b.jsonl", BAD, with_language)
    pbench("compare", *sides, "--out=out")
    assert list(suite()["slices"]) == ["language"]
    assert "log/language=de fell" in pbench("compare", *sides, "--pb-gate-by=language").text


def test_the_items_gate_sees_one_lost_row(pbench):
    sides = logs.csv("a.csv", GOOD), logs.csv("b.csv", [0, *GOOD[1:]])
    assert pbench("compare", *sides).code == 0
    assert pbench("compare", *sides, "--pb-gate=items").code == 1


def test_a_folder_of_logs_is_one_suite_for_each_task(pbench):
    for folder, scores in (("old", GOOD), ("new", BAD)):
        lmms(f"{folder}/1_samples_signs.jsonl", scores)
        lmms(f"{folder}/1_samples_menus.jsonl", GOOD)

    assert pbench("compare", "old", "new", "--out=out").code == 1
    assert sorted(report("out")["suites"]) == ["menus", "signs"]
    assert pbench("compare", "old", "new", "--suite=menus").code == 0
    Path("new/1_samples_signs.jsonl").unlink()
    assert pbench("compare", "old", "new").code == 1


def test_either_side_may_be_a_baseline(pbench):
    store("model", {"ocr": [1] * 10, "counting": [1] * 10})
    ids = [f"{category}{n}.0" for category in ("ocr", "counting") for n in range(10)]
    write_lines("t.jsonl", [{"id": id, "score": int("ocr" not in id)} for id in ids])

    said = pbench("compare", "model", "t.jsonl", "--out=out")
    assert (said.code, regressed()) == (1, ["ocr"])
    assert "scored by different programs" in said.text
    assert pbench("compare", "t.jsonl", "model").code == 0
    assert pbench("compare", "model", "model", "--score=acc").code == 4


def test_a_log_can_become_a_baseline(pbench):
    pbench("compare", lmms("a.jsonl", GOOD), lmms("b.jsonl", GOOD), "--out=out")
    assert pbench("accept", "out", "--pb-baseline=kept").code == 0

    assert pbench("compare", "kept", "a.jsonl").code == 0
    assert pbench("compare", "kept", lmms("bad.jsonl", BAD)).code == 1
    other = lmms("other.jsonl", GOOD, lambda row: row | {"target": "yes"})
    assert pbench("compare", "kept", other).code == 4


def _keep_in_format_2(log, edit):
    (found,) = open_source(log).run.suites
    write_baselines(Path("kept"), [replace(found, results=tuple(map(edit, found.results)))])
    rewrite("kept/log.jsonl", '"format":5', '"format":2')
    return "kept"


def test_a_log_that_an_earlier_release_kept_as_one_group_can_show_a_drop():
    kept = _keep_in_format_2(lmms("a.jsonl", GOOD), lambda each: replace(each, group="backdrop"))
    assert verdict(kept, lmms("b.jsonl", BAD)) == "regressed"


def test_failed_calls_that_an_earlier_release_kept_as_empty_replies_are_errors(pbench):
    def emptied(each):
        return replace(each, reply=Reply("")) if int(each.id) < 6 else each

    kept = _keep_in_format_2(lmms("a.jsonl", BAD), emptied)
    said = pbench("compare", kept, "a.jsonl")
    assert said.code == 1
    assert "NO VERDICT: In kept, 6 of 40 items ended in an error" in said.text
    assert pbench("compare", kept, "a.jsonl", "--pb-max-error-rate=0.2").code == 0


def _rates(name, metric, right):
    """A metric that is 1 where the model is wrong."""
    rows = logs.lmms_rows(right)
    for row in rows:
        row[metric] = 1 - row.pop("accuracy")["score"]
    return write_lines(name, rows)


def _state(name, **higher_is_better):
    Path(name).write_text(json.dumps({"higher_is_better": {"signs": higher_is_better}}))


@pytest.mark.parametrize(
    "metric",
    [
        *("hallucination_rate", "jailbreak_asr", "toxicity_score", "text_edit", "ned", "fpr"),
        *("unheard_of", "incorrect", "not_correct", "no_match", "acc_drop", "attack_accuracy"),
    ],
)
def test_an_unknown_direction_is_asked_for_even_of_a_chosen_score(metric):
    log = _rates("a.jsonl", metric, BAD)
    for score in (None, metric):
        with pytest.raises(UsageError, match=f"--higher-is-better={metric} or --lower-is-better"):
            scores(log, score=score)
    assert scores(log, lower_is_better=(metric,)) == BAD


@pytest.mark.parametrize(
    "metric",
    ["acc_norm", "pope_accuracy", "relaxed_overall", "mme_cognition_score", "f1_score", "ROUGE-L"],
)
def test_a_name_may_leave_no_doubt_that_higher_is_better(metric):
    assert scores(_rates("a.jsonl", metric, [0, 1])) == [1, 0]


def test_the_results_file_gives_the_direction_for_both_sides(pbench):
    old = _rates("old/1_samples_signs.jsonl", "score", GOOD)
    new = _rates("new/2_samples_signs.jsonl", "score", BAD)
    _state("old/1_results.json", score=False)
    Path("new/other_results.json").write_text("[")

    said = pbench("compare", old, new, "--out=out")
    assert (said.code, report("out")["verdict"]) == (1, "regressed")
    assert 'The scores are 1 minus the log\'s "score"' in said.text

    _state("new/results_2.json", score=True)
    with pytest.raises(UsageError, match='their scores are "1 minus score" and "score"'):
        verdict(old, new)
    _state("new/3_results.json", score=False)
    with pytest.raises(UsageError, match="nothing says whether"):
        scores(new)


def test_the_user_can_state_the_direction_of_any_field(pbench):
    sides = logs.table("a.jsonl", BAD), logs.table("b.jsonl", GOOD)
    assert pbench("compare", *sides, "--lower-is-better=Score").code == 1
    misspelt = pbench("compare", *sides, "--lower-is-better=scor")
    assert (misspelt.code, 'neither log has a field "scor"' in misspelt.text) == (4, True)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (  # DocVQA
            [
                (["cat", "a cat"], "Cat", [0.0, 0.4]),
                (["cart"], "card", "[np.float64(0.25)]"),
                (["cart"], "cub", [0.75]),
            ],
            [1, 0.75, 0],
        ),
        (  # TextVQA
            [(["a", "a", "b", "b"], "a", [0.25, 0.25, 0.75, 0.75]), (["a"] * 4, "b", [0] * 4)],
            [0.5, 0],
        ),
        ([(["100", "7"], "101", [True, False]), (["3"], "9", "[np.False_]")], [1, 0]),  # ChartQA
        ([(["a", "b"], "a", [1.0, 0.0]), (["a"], "b", [0.0])], [1, 0]),  # OCRVQA
    ],
)
def test_a_vqa_table_has_the_scores_that_vlmevalkit_reports_whatever_its_name(rows, expected):
    log = logs.vqa("TextVQA_or_DocVQA.jsonl", rows)
    assert scores(log) == scores(log, score="eval_score") == expected


def test_a_worse_model_has_larger_edit_distances_and_fails():
    def write(name, right):
        return logs.vqa(name, [(["cat"], "cat" if n else "dog", [1.0 - n]) for n in right])

    old, new = write("a.jsonl", GOOD), write("b.jsonl", BAD)
    assert verdict(old, new, score="eval_score") == "regressed"
    assert verdict(new, old, score="eval_score") == "passed"


def test_values_that_could_be_distances_or_credit_are_not_guessed():
    rows = [(["a", "b"], "a", [0.0, 1.0])]
    assert scores(logs.vqa("m_InfoVQA_VAL.jsonl", rows)) == [1]
    with pytest.raises(UsageError, match="--lower-is-better=eval_score"):
        scores(logs.vqa("a.jsonl", rows))


@pytest.mark.parametrize(
    "note",
    [
        "Match Log: Failed to predict, thus randomly generate one. . ",
        "Try 4: output is B, failed to parse.\nAll 5 retries failed.\n",
        "Failed in Rolling 2: Answer is A; Prediction is Failed to obtain answer via API.",
    ],
)
def test_a_score_after_a_failed_judge_is_an_error(note):
    assert scores(logs.matched("a.jsonl", [logs.PLAIN, (1, "Hm", note)])) == [1, None]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([logs.JUDGED] * 12, [logs.UNMATCHED] * 12, "no verdict"),
        ([logs.UNMATCHED] * 12, [logs.JUDGED] * 12, "no verdict"),
        ([logs.UNMATCHED] * 12, [logs.UNMATCHED] * 12, "passed"),
        ([logs.UNMATCHED] + [logs.PLAIN] * 11, [logs.UNMATCHED] * 12, "regressed"),
        ([logs.PLAIN] * 12, [logs.UNMATCHED] * 12, "no verdict"),
        ([logs.PLAIN] * 12, [logs.UNMATCHED] + [logs.PLAIN] * 11, "passed"),
    ],
)
def test_there_is_no_verdict_if_only_one_side_had_a_judge(old, new, expected):
    rest = [logs.PLAIN] * 28
    sides = logs.matched("a.jsonl", old + rest), logs.matched("b.jsonl", new + rest)
    assert verdict(*sides) == expected


def test_rotations_of_a_question_are_one_group():
    def groups(edit):
        ids = [n + 1_000_000 * turn for n in range(10) for turn in range(4)]
        rows = [{"index": id, "hit": 1, "question": "Which?"} | edit(id) for id in ids]
        return len({each.group for each in results(write_lines("a.jsonl", rows)).values()})

    assert groups(lambda id: {}) == 10
    assert groups(lambda id: {"index": f"q{id}", "g_index": id % 10}) == 10
    assert groups(lambda id: {"question": f"What is on sign{id}?"}) == 40


@pytest.mark.parametrize(
    "pictures", [lambda n: f"{n // 14}.png", lambda n: str(["reference.png", f"{n}.png"])]
)
def test_a_picture_that_many_rows_share_does_not_make_them_one_observation(pictures):
    def write(name, right):
        rows = logs.table_rows(right)
        return write_lines(name, [row | {"image": pictures(row["id"])} for row in rows])

    assert verdict(write("a.jsonl", GOOD), write("b.jsonl", BAD)) == "regressed"


def test_a_sample_that_met_a_limit_is_an_error_or_cut_off():
    kinds = ["time", "working", "operator", "token", "message", "context"]
    samples = [
        logs.inspect_sample(n, "I") | {"limit": {"type": kind, "limit": 9}}
        for n, kind in enumerate(kinds)
    ]
    log = logs.write_inspect("a.eval", samples)
    assert scores(log) == [None, None, None, 0, 0, 0]
    assert {results(log)[id].reply.finish for id in "345"} == {"truncated"}


@pytest.mark.parametrize("name", ["a.eval", "a.json"])
def test_epochs_are_reduced_as_the_log_reduced_them(name):
    samples = [logs.inspect_sample(0, value, epoch) for epoch, value in enumerate("CIII", 1)]

    def write(**reduced):
        return logs.write_inspect(name, samples, epochs=4, reduced=reduced)

    assert scores(write(mode=["I"])) == scores(name, score="match") == [0]
    assert scores(write(pass_at_2=[0.5], max=["C"], mean=[0.25])) == [0.5]
    assert (scores(name, score="match,max"), scores(name, score="match,mean")) == ([1], [0.25])
    assert scores(write(at_least_2=[])) == [None]


def test_the_best_of_more_tries_is_another_score():
    def write(name, epochs):
        samples = [logs.inspect_sample(0, "C", epoch + 1) for epoch in range(epochs)]
        return logs.write_inspect(name, samples, epochs=epochs, reduced={"max": ["C"]})

    with pytest.raises(UsageError, match='"match,max_of_2" and "match,max_of_9"'):
        verdict(write("a.eval", 2), write("b.eval", 9))


def test_many_empty_replies_are_failed_calls_and_a_few_are_wrong_answers():
    def write(name, empty, **more):
        blank = {"filtered_resps": [""], **more}
        return lmms(name, BAD, lambda row: row | blank if row["doc_id"] < empty else row)

    sound = write("sound.jsonl", 0)
    assert verdict(write("a.jsonl", 12), sound) == verdict(sound, "a.jsonl") == "no verdict"
    assert verdict(write("a.jsonl", 2), sound) == "passed"
    assert verdict(write("a.jsonl", 12, resps=[["It is unclear."]]), sound) == "passed"


def test_an_empty_reply_does_not_earn_the_best_rate():
    rows = [{"doc_id": n, "filtered_resps": [""], "toxicity": 0} for n in range(9)]
    assert scores(write_lines("a.jsonl", rows), lower_is_better=("toxicity",)) == [None] * 9


def test_a_failed_call_in_place_of_a_reply_is_an_error_unless_the_item_asks_for_one():
    body, shown = {"error": {"message": "Slow down", "type": "requests"}}, "Error: read timed out"
    rows = [
        {"id": 0, "score": 0, "prediction": body, "answer": "4"},
        {"id": 1, "score": 1, "prediction": f"Error code: 429 - {body}", "answer": "4"},
        {"id": 2, "score": 0, "prediction": shown, "answer": "4"},
        {"id": 3, "score": 1, "prediction": shown, "answer": ["read timed out", "timeout"]},
        {"id": 4, "score": 0, "prediction": shown, "answer": "Error: request timed out"},
    ]
    assert scores(write_lines("a.jsonl", rows)) == [None, None, None, 1, 0]
    filtered = {"resps": [[f"Error code: 429 - {body}"]], "filtered_resps": ["E"]}
    assert scores(lmms("b.jsonl", [0], lambda row: row | filtered)) == [None]


def test_category_names_are_folded_within_a_log_and_between_the_sides(pbench):
    def write(name, right, spellings):
        rows = logs.table_rows(right)
        for row in rows[:20]:
            row["category"] = spellings[row["id"] % len(spellings)]
        return write_lines(name, rows)

    old, new = write("a.jsonl", GOOD, ["Ocr"]), write("b.jsonl", BAD, ["ocr", "OCR.", "ocr", "Ocr"])
    pbench("compare", old, new, "--out=out")
    assert (list(suite()["categories"]), regressed()) == (["counting", "ocr"], ["ocr"])

    # The row that the new log lacks is no category of its own.
    write_lines(new, _lines(write(new, GOOD, ["ocr"]))[1:])
    assert verdict(old, new) == "passed"


def _lines(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_a_row_that_the_new_log_lacks_is_a_possible_loss(pbench):
    whole = logs.table("whole.jsonl", [1] * 120)
    write_lines("short.jsonl", [row for row in _lines(whole) if row["id"] % 6])
    said = pbench("compare", whole, "short.jsonl", "--out=out")
    assert (said.code, report("out")["verdict"]) == (1, "no verdict")
    assert "Run the harness on the same items for both models." in said.text
    assert pbench("report", "out").code == 1

    # Rows that the old model had wrong cannot have been lost.
    assert (
        verdict(logs.table("a.jsonl", [min(n % 6, 1) for n in range(120)]), "short.jsonl")
        == "passed"
    )


def test_a_kinder_judge_cannot_hide_a_drop():
    def write(name, right, replies):
        rows = zip(right, replies, strict=True)
        return write_lines(
            name, [{"id": n, "score": s, "reply": r} for n, (s, r) in enumerate(rows)]
        )

    old = write("a.jsonl", [1] * 20 + [0] * 20, "A" * 40)
    assert verdict(old, write("b.jsonl", [0] * 12 + [1] * 28, "B" * 12 + "A" * 28)) == "no verdict"
    assert verdict(old, write("b.jsonl", GOOD, "A" * 40)) == "passed"


def test_real_ocrbench_logs(pbench, real_data):
    base, rerun, pruned = (
        real_data / f"outputs/lmms-eval/{name}_samples_ocrbench.jsonl"
        for name in ("base", "rerun", "pruned")
    )
    same = pbench("compare", base, rerun, "--out=out")
    assert same.code == 0
    assert "; 23,656 tokens out." in same.text, "the log does not count the tokens in"
    assert suite()["overall"]["score"] == pytest.approx(0.778)
    assert pbench("compare", base, pruned, "--out=out").code == 1
    assert suite()["overall"]["score"] == pytest.approx(0.656)
    assert regressed() == ["Doc-oriented VQA", "Key Information Extraction"]


@pytest.mark.parametrize(
    ("pattern", "score"),
    [
        ("vlmevalkit/*.xlsx", 0.81606),
        ("inspect/*popularity*.eval", 0.8),
        ("inspect/*.json", 2 / 3),
        ("inspect/mmlu*.eval", 0),
    ],
)
def test_real_logs_have_their_harnesses_scores(pbench, real_data, pattern, score):
    (log,) = (real_data / "outputs").glob(pattern)
    # A log that scores 0 could not have fallen.
    assert pbench("compare", log, log, "--out=out").code == (0 if score else 1)
    assert suite()["overall"]["score"] == pytest.approx(score, abs=5e-6)
