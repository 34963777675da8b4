"""Small logs in the shapes that other harnesses write."""

import json
import sys
from pathlib import Path

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

GOOD = [1] * 40
BAD = [0] * 12 + [1] * 28
"""Items 0 to 19 are "ocr" and the rest "counting"."""


def category(n):
    return "ocr" if n < 20 else "counting"


def write_lines(name, rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def lmms_rows(scores):
    return [
        {
            "doc_id": n,
            "target": f"['word{n}']",
            "filtered_resps": [f"word{n}" if score else f"other{n}"],
            "token_counts": [{"output_tokens": 3}],
            "doc_hash": "same",
            "accuracy": {"question_type": category(n), "score": score, "pred": "AB"[not score]},
            "input": f"What is on sign{n}?\nAnswer briefly.",
        }
        for n, score in enumerate(scores)
    ]


def lmms(name, scores, edit=lambda row: row):
    return write_lines(name, [edit(row) for row in lmms_rows(scores)])


def lm_eval(name, scores):
    rows = [
        {
            "doc_id": n,
            "doc": {"question": f"What is on sign{n}?", "subject": category(n), "level": 1},
            "target": str(n),
            "arguments": {"gen_args_0": {"arg_0": "Q: ..."}},
            "resps": [["7"]],
            "filtered_resps": ["7"],
            "filter": "none",
            "metrics": ["exact_match"],
            "exact_match": float(score),
        }
        for n, score in enumerate(scores)
    ]
    return write_lines(name, rows)


def table_rows(scores):
    return [
        {"id": n, "category": category(n), "score": score, "prediction": f"word{n}"}
        for n, score in enumerate(scores)
    ]


def table(name, scores):
    return write_lines(name, table_rows(scores))


def csv(name, scores):
    """As a German Excel saves it."""
    lines = [f"{n};{category(n)};{score:.1f}".replace(".", ",") for n, score in enumerate(scores)]
    Path(name).write_text("\r\n".join(["ID;Category;Score", *lines]), encoding="utf-8-sig")
    return name


def vlmevalkit(name, scores, failed=()):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["question", "A", "B", "answer", "category", "index", "prediction", "hit"])
    for n, score in enumerate(scores):
        reply = "Failed to obtain answer via API. Error 500" if n in failed else "AB"[not score]
        book.active.append([f"Is it sign{n}?", "None", None, "A", category(n), n, reply, score])
    book.save(name)
    return name


def vqa(name, rows):
    """Each row is the accepted answers, the reply, and its `eval_match`."""
    cells = [
        {"index": n, "answer": str(answers), "prediction": reply, "eval_match": str(match)}
        | {"eval_score": 0.5}
        for n, (answers, reply, match) in enumerate(rows)
    ]
    return write_lines(name, cells)


PLAIN = (1, "A. cat", "Match Log: A. cat. ")
JUDGED = (1, "A feline", "Match Log: A. ")
UNMATCHED = (
    0,
    "Some feline",
    "Match Log: Failed in Prefetch, no GPT-based answer matching under `exact_matching` policy.. ",
)


def matched(name, rows):
    """Each row is VLMEvalKit's hit, the reply, and its note on the match."""
    cells = [
        {"index": n, "hit": hit, "prediction": reply, "log": note}
        for n, (hit, reply, note) in enumerate(rows)
    ]
    return write_lines(name, cells)


def inspect_sample(n, value, epoch=1):
    picture = {"type": "image", "image": "attachment://1"}
    text = {"type": "text", "text": f"What is on sign{n}?"}
    content = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": f"word{n}"}]
    return {
        "id": n,
        "epoch": epoch,
        "input": [{"role": "user", "content": [picture, text]}],
        "target": f"word{n}",
        "output": {"choices": [{"message": {"content": content}, "stop_reason": "stop"}]},
        "scores": {"match": {"value": value}},
        "metadata": {"category": category(n)},
    }


def inspect_samples(scores):
    return [inspect_sample(n, "IC"[score]) for n, score in enumerate(scores)]


def write_inspect(
    name, samples, *, ids=None, epochs=1, status="success", task="evals/signs", reduced=None
):
    """`reduced` has each reducer's value for each sample."""
    dataset = {"sample_ids": list(ids or {sample["id"] for sample in samples})}
    spec = {"task": task, "model": "mock/m", "dataset": dataset, "config": {"epochs": epochs}}
    header = {"version": 2, "status": status, "eval": spec}
    reductions = [
        {
            "scorer": "match",
            "reducer": reducer,
            "samples": [{"sample_id": n, "value": value} for n, value in enumerate(values)],
        }
        for reducer, values in (reduced or {}).items()
    ]
    spec["config"]["epochs_reducer"] = list(reduced or ["mean"])
    if name.endswith(".json"):
        Path(name).write_text(json.dumps(header | {"samples": samples, "reductions": reductions}))
        return name
    with zipfile.ZipFile(name, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr(
            "_journal/start.json" if status == "started" else "header.json", json.dumps(header)
        )
        archive.writestr("reductions.json", json.dumps(reductions))
        for sample in samples:
            place = f"samples/{sample['id']}_epoch_{sample['epoch']}.json"
            archive.writestr(place, json.dumps(sample))
    return name


def inspect(name, scores):
    return write_inspect(name, inspect_samples(scores))
