"""Inspect AI's logs: one JSON document, or a zip file named `.eval` with a file for each sample."""

from __future__ import annotations

import json
import sys
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pbench_fixtures.backends.quirks import finish_of
from pbench_fixtures.core.errors import UsageError, described
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs.rows import Log, LogRow, amount, flattened, text, tokens
from pbench_fixtures.tables.records import field_name
from pbench_fixtures.tables.values import Value, from_python

# Inspect compresses with Zstandard, which zipfile reads from Python 3.14 on.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_GRADES = {"C": "1", "P": "0.5", "I": "0", "N": "0"}
_BUILT_IN = ("includes", "pattern", "answer", "choice", "model_graded_qa", "model_graded_fact")
# These limits depend on the machine or on a person. The others cut off what the model would say.
_OUTSIDE_LIMITS = ("time", "working", "operator")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError)
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError)


def read(path: Path) -> Log | None:
    """None if the file is not Inspect's."""
    try:
        if path.suffix.lower() == ".eval":
            return _read_archive(path)
        if path.suffix.lower() == ".json" and (document := _document(path)):
            return _log(path, document, document.get("samples") or [])
    except (*_DAMAGE, *_WRONG_SHAPE) as error:
        raise UsageError(
            f"{path}: not a readable Inspect AI log ({one_line(described(error))}). "
            "Copy it again, once the evaluation has ended."
        ) from None
    return None


def _document(path: Path) -> dict[str, Any] | None:
    try:
        found = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None  # The reader of tables says where the fault is.
    return found if isinstance(found, dict) and {"eval", "version"} <= found.keys() else None


def _read_archive(path: Path) -> Log:
    with zipfile.ZipFile(path) as archive:
        # A sample that was tried again is in the archive twice, and its name gives the later one.
        names = dict.fromkeys(archive.namelist())
        header = "header.json" if "header.json" in names else "_journal/start.json"
        files = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
        samples = (json.loads(archive.read(name)) for name in files)
        document = json.loads(archive.read(header))
        if "reductions.json" in names:
            document["reductions"] = json.loads(archive.read("reductions.json"))
        return _log(path, document, samples)


def _log(path: Path, header: dict[str, Any], samples: Iterable[dict[str, Any]]) -> Log:
    rows: list[LogRow] = []
    metrics: dict[str, str] = {}
    graded = set(_BUILT_IN)
    for sample in samples:
        values = {name: score["value"] for name, score in (sample.get("scores") or {}).items()}
        graded |= {name for name, value in _flat(values).items() if value in _GRADES}
        scores = _numbers(values)
        metrics |= scores
        rows.append(_row(sample, _flat(sample.get("metadata") or {}) | scores))
    if not rows:
        raise UsageError(f"{path}: has no samples. Run inspect eval without --no-log-samples.")

    spec, status = header["eval"], one_line(header.get("status", "started"))
    epochs = spec.get("config", {}).get("epochs") or max(row.epoch for row in rows)
    logged = {(row.id, row.epoch) for row in rows}
    rows += [
        LogRow(
            "", id, {}, error=f'The sample is not in the log, whose status is "{status}".', epoch=n
        )
        for id in map(_text, spec["dataset"].get("sample_ids") or [])
        for n in range(1, epochs + 1)
        if (id, n) not in logged
    ]
    notes = () if status == "success" else (f'The status of {path.name} is "{status}".',)
    task = _text(spec["task"]).rpartition("/")[2]
    model = _text(spec.get("model"))
    log = Log(path, "Inspect AI", rows, list(metrics), task, model, notes, sorted(graded))
    return _with_reductions(log, header, epochs) if epochs > 1 else log


def _with_reductions(log: Log, header: dict[str, Any], epochs: int) -> Log:
    """Each reducer but the mean adds a field, such as `match,mode`. The first gives the metrics."""
    reductions = header.get("reductions") or (header.get("results") or {}).get("sample_reductions")
    reducers = header["eval"].get("config", {}).get("epochs_reducer") or [
        next((each.get("reducer") or "mean" for each in reductions or []), "mean")
    ]
    reduced: dict[str, dict[str, str]] = {row.id: {} for row in log.rows}
    for reduction in reductions or []:
        if suffix := _suffix(reduction.get("reducer") or reducers[0], epochs):
            for sample in reduction["samples"]:
                scores = _numbers({reduction["scorer"]: sample["value"]})
                fields = reduced.setdefault(_text(sample["sample_id"]), {})
                fields |= {name + suffix: value for name, value in scores.items()}
    main = _suffix(reducers[0], epochs)
    blanks = {name + main: "" for name in log.metrics}
    aliases = {name: name + main for name in log.metrics} | {
        f"{name},{field_name(reducer)}": name + _suffix(reducer, epochs)
        for name in log.metrics
        for reducer in reducers
    }
    rows = [replace(row, fields={**blanks, **row.fields, **reduced[row.id]}) for row in log.rows]
    return replace(log, rows=rows, metrics=list(blanks), aliases=aliases)


def _suffix(reducer: str, epochs: int) -> str:
    """The best of ten tries is another score than the best of two, so its name says which."""
    if reducer == "mean":
        return ""
    grows = reducer.startswith(("max", "at_least"))
    return f",{field_name(reducer)}" + (f"_of_{epochs}" if grows else "")


def _numbers(values: dict[str, Any]) -> dict[str, str]:
    return {name: _GRADES.get(value, value) for name, value in _flat(values).items()}


def _row(sample: dict[str, Any], fields: dict[str, str]) -> LogRow:
    id, epoch = _text(sample["id"]), int(sample.get("epoch", 1))
    output, asked = sample.get("output") or {}, sample.get("input")
    if isinstance(asked, list):
        asked = [part for message in asked for part in _parts(message["content"])]
    reply = None
    if choices := output.get("choices"):
        usage, finish = output.get("usage") or {}, finish_of(_text(choices[0].get("stop_reason")))
        reply = Reply(
            _passage(choices[0]["message"]["content"], sample),
            finish if finish and finish != "error" else "stop",
            tokens(_text(usage.get("input_tokens"))),
            tokens(_text(usage.get("output_tokens"))),
            amount(_text(output.get("time"))),
        )
    if sample.get("limit"):
        reply = replace(reply or Reply(""), finish="truncated")
    return LogRow(
        f"sample {one_line(id)}, epoch {epoch}",
        id,
        fields,
        question=_passage(asked, sample),
        reference=_text(sample.get("target")),
        reply=reply,
        error=_error(sample),
        epoch=epoch,
    )


def _error(sample: dict[str, Any]) -> str | None:
    if failure := sample.get("error"):
        cause = failure.get("message") if isinstance(failure, dict) else failure
        return _text(cause) or "The sample ended in an error."
    limit = sample.get("limit")
    kind = limit.get("type") if isinstance(limit, dict) else limit
    return f'The sample was stopped by its "{kind}" limit.' if kind in _OUTSIDE_LIMITS else None


def _parts(content: Any) -> list[dict[str, Any]]:
    return content if isinstance(content, list) else [{"type": "text", "text": content or ""}]


def _passage(content: Any, sample: dict[str, Any]) -> str:
    """The text of a message, without its pictures and reasoning. Long texts are kept apart."""
    attached = sample.get("attachments") or {}
    texts = (part["text"] for part in _parts(content) if part["type"] == "text")
    return _text("\n".join(attached.get(t.removeprefix("attachment://"), t) for t in texts))


def _text(value: object) -> str:
    return text(from_python(value))


def _flat(fields: dict[str, Any]) -> dict[str, str]:
    values: dict[str, Value] = {name: from_python(value) for name, value in fields.items()}
    return flattened(values)
