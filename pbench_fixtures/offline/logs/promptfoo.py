"""The results that `promptfoo eval --output` writes, as one JSON document or as JSON Lines.

A file holds a run for each pair of a prompt and a provider, and a row for each test of each run.
"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from pbench_fixtures.backends.failed_calls import is_failed_call
from pbench_fixtures.backends.quirks import finish_of
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError, described
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs.rows import Log, LogRow, amount, flattened, text, tokens
from pbench_fixtures.tables.values import from_python

_Result: TypeAlias = Mapping[str, Any]

_FAILED_CALL = 2
"""A `failureReason`. A failed assertion has 1, and sets `error` too."""
_LONGEST_VALUE = 2000
_SET_WHILE_RUNNING = re.compile(r"__.*|_conversation|sessionId")
# Only some graders mark their failures, and older releases marked none.
_GRADER_FAILED = re.compile(
    r"No output$|No embedding|Embedding not found|Could not extract JSON from"
    r"|[\w -]{,40} produced (a )?malformed response|Error parsing output|Invariant failed"
)
_OWN_CODE = ("javascript", "python", "ruby")
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read(path: Path, part: str) -> Log | None:
    """None if the file is not promptfoo's. `part` is a run's number, provider or prompt label."""
    try:
        results = _results(path)
        return None if results is None else _log(path, _one_run(path, results, part))
    except _WRONG_SHAPE as error:
        raise UsageError(
            f"{path}: not readable as promptfoo's results ({one_line(described(error))}). "
            "Write it again with promptfoo eval --output results.json."
        ) from None


def _results(path: Path) -> list[_Result] | None:
    suffix = path.suffix.lower()
    if suffix not in (".json", ".jsonl"):
        return None
    with path.open("rb") as file:
        try:
            first = json.loads(file.read() if suffix == ".json" else file.readline())
        except (ValueError, RecursionError):
            return None  # The reader of tables says where the fault is.
        match first:
            case {"results": {"version": _, "results": list(rows)}}:
                return rows
            case {"version": _, "stats": _, "results": list(rows)}:  # From its Node API.
                return rows
            case {"promptIdx": _, "testIdx": _, "success": _}:
                return [first, *(json.loads(line) for line in file if line.strip())]
    return None


def _one_run(path: Path, results: Sequence[_Result], part: str) -> list[_Result]:
    if not results:
        raise UsageError(f"{path}: has no results. Give the output of an evaluation that ran.")
    by_prompt: defaultdict[str, list[_Result]] = defaultdict(list)
    for result in results:
        by_prompt[_number(result)].append(result)
    runs = []
    for _, rows in sorted(by_prompt.items()):
        # A test may name a provider of its own, which then answers it in every run.
        providers = dict.fromkeys(_provider(row) for row in rows if not _has_own_provider(row))
        runs += [
            [row for row in rows if _provider(row) == name]
            + [row for row in rows if _has_own_provider(row) and _provider(row) != name]
            for name in providers
        ] or [rows]
    numbered = [run for run in runs if _number(run[0]) == part]
    found = numbered or [run for run in runs if not part or part in _names(run[0])]
    if len(found) == 1:
        return found[0]
    cause = f'"#{one_line(part)}" names {len(found)} of its runs' if part else "holds several runs"
    listed = "".join(f"\n  {_described(run[0])}" for run in runs[:50])
    raise UsageError(
        f"{path}: {cause}, and a side must be one prompt on one provider. Add its number, provider "
        f"or prompt label to the file's name, as in {path.name}#0:{listed}"
    )


def _number(result: _Result) -> str:
    """Before `promptIdx`, only its label told a prompt from the others."""
    return str(result.get("promptIdx", _prompt(result)))


def _provider(result: _Result) -> str:
    provider = result["provider"]
    return provider if isinstance(provider, str) else str(provider.get("label") or provider["id"])


def _has_own_provider(result: _Result) -> bool:
    return bool(_test(result).get("provider"))


def _prompt(result: _Result) -> str:
    prompt = result.get("prompt") or {}
    return str(prompt.get("label") or prompt.get("display") or "")


def _names(result: _Result) -> tuple[str, ...]:
    provider = result["provider"]
    id = provider if isinstance(provider, str) else provider["id"]
    return id, _provider(result), _prompt(result)


def _described(result: _Result) -> str:
    number, provider, prompt = _number(result), _provider(result), _prompt(result)
    return f'#{one_line(number, 60)}  {one_line(provider, 80)}, "{one_line(prompt, 60)}"'


def _log(path: Path, results: Sequence[_Result]) -> Log:
    # Tests may share their variables and check different things. Those that share all are repeats.
    tests: defaultdict[str, set[str]] = defaultdict(set)
    for result in results:
        tests[digest(_variables(result))].add(_whole_test(result))
    rows = []
    seen: Counter[str] = Counter()
    for number, result in enumerate(results, 1):
        id = digest(_variables(result))
        id = (_whole_test(result) if len(tests[id]) > 1 else id)[:12]
        seen[id] += 1
        rows.append(_row(f"test {result.get('testIdx', number)}", id, seen[id], result))
    # A grader may fail a reply and still give it full marks. The user must then say which counts.
    hides_failures = any(
        row.fields.get("success") == "false" and row.fields.get("score") in ("1", "1.0")
        for row in rows
    )
    first = results[0]
    return Log(
        path,
        "promptfoo",
        rows,
        ["score", "success"] if hides_failures else ["score"],
        model=one_line(_provider(first)),
        merits=("score", "success"),
        part=f"{_number(first)} {_provider(first)}",
    )


def _test(result: _Result) -> Mapping[str, Any]:
    return result.get("testCase") or {}


def _variables(result: _Result) -> dict[str, Any]:
    """As the test has them. The row's own may hold what an earlier reply stored."""
    variables = _test(result).get("vars") or result.get("vars") or {}
    return {
        name: value for name, value in variables.items() if not _SET_WHILE_RUNNING.fullmatch(name)
    }


def _whole_test(result: _Result) -> str:
    test = _test(result)
    return digest(_variables(result), test.get("description"), _expected(test))


def _expected(test: Mapping[str, Any]) -> str:
    """What a test or a set of assertions checks, so that a change to it is not the model's."""
    parts = [_text(test.get("type")), _text(test.get("value"))]
    parts += [f"{name} {test[name]}" for name in ("threshold", "weight") if name in test]
    parts.append("; ".join(map(_expected, test.get("assert") or [])))
    return " ".join(filter(None, parts))


def _row(place: str, id: str, epoch: int, result: _Result) -> LogRow:
    test, error = _test(result), _error(result)
    variables = {name: _short(value) for name, value in _variables(result).items()}
    fields = {"vars": variables, "metadata": test.get("metadata") or {}}
    if not error:
        fields["named_scores"] = result.get("namedScores") or {}
        fields |= {"score": result["score"], "success": result["success"]}
    return LogRow(
        place,
        id,
        {"score": "", "success": ""} | flattened({k: from_python(v) for k, v in fields.items()}),
        question="\n".join(f"{name}: {value}" for name, value in variables.items()),
        reference=_expected(test),
        reply=None if error else _reply(result),
        error=error,
        epoch=epoch,
    )


def _reply(result: _Result) -> Reply:
    response = result.get("response") or {}
    usage, finish = response.get("tokenUsage") or {}, finish_of(_text(response.get("finishReason")))
    milliseconds = None if response.get("cached") else amount(_text(result.get("latencyMs")))
    return Reply(
        _text(response.get("output")),
        finish if finish and finish != "error" else "stop",
        tokens(_text(usage.get("prompt"))),
        tokens(_text(usage.get("completion"))),
        None if milliseconds is None else milliseconds / 1000,
    )


def _error(result: _Result) -> str | None:
    response, grading = result.get("response") or {}, result.get("gradingResult")
    if result.get("failureReason") == _FAILED_CALL or response.get("error") or not grading:
        cause = response.get("error") or result.get("error") or "The reply was not graded."
        return one_line(_text(cause), 1000)
    if finish_of(reason := _text(response.get("finishReason"))) == "error":
        return f'The reply ended with finish reason "{one_line(reason)}".'
    for grade in _grades(grading):
        if _is_dead_grader(grade):
            cause = one_line(_text(grade.get("reason")), 300)
            return f"A grader failed, so the score is not the model's: {cause}"
    if grading.get("reason") == "No assertions":
        return "The test has no assertions, so promptfoo passes it whatever the reply."
    return None


def _grades(grading: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield grading
    for component in filter(None, grading.get("componentResults") or []):
        yield from _grades(component)


def _is_dead_grader(grade: Mapping[str, Any]) -> bool:
    if (grade.get("metadata") or {}).get("graderError"):
        return True
    kind = _text((grade.get("assertion") or {}).get("type")).removeprefix("not-")
    # A user's own code words its reasons as it likes, and a sum repeats those of its parts.
    if kind in _OWN_CODE or grade.get("componentResults"):
        return False
    reason = _text(grade.get("reason"))
    return bool(_GRADER_FAILED.match(reason)) or is_failed_call(reason)


def _short(value: object) -> str:
    """A picture in base64 becomes its digest, which still tells which tests share it."""
    whole = _text(value)
    if len(whole) <= _LONGEST_VALUE and not whole.startswith("data:"):
        return whole
    return f"{whole[:40]}... ({digest(whole)})"


def _text(value: object) -> str:
    return text(from_python(value))
