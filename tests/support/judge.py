"""A scripted LLM judge for the loopback endpoint: `serve(judging())`."""

import json
from dataclasses import dataclass

from pbench_fixtures.scoring.screening import KNOWN

_KNOWN = {(case.question, case.reply) for cases in KNOWN.values() for case, _ in cases}


@dataclass
class Asked:
    """One rubric as the judge was shown it. It has either `answers` or a `statement`."""

    question: str
    options: dict
    reply: str
    answers: list
    statement: str | None


def asked(call):
    data = json.loads(call.text)
    return [
        Asked(
            data["question"],
            data.get("options", {}),
            data["reply"],
            rubric.get("accepted_answers", []),
            rubric.get("statement"),
        )
        for rubric in data["rubrics"]
    ]


def literally(rubric):
    """Passes a reply that contains an accepted answer, or the last word of the statement.

    A statement with "not" in it passes when that word is absent.
    """
    reply = rubric.reply.lower()
    if rubric.statement is None:
        return any(answer.lower() in reply for answer in rubric.answers)
    words = rubric.statement.lower().rstrip(".").split()
    return (words[-1] in reply) != ("not" in words)


def verdicts(*outcomes):
    return json.dumps({"verdicts": [{"reason": "scripted", "pass": each} for each in outcomes]})


def judging(decide=literally):
    """A responder that gives each rubric the verdict `decide(Asked)`."""
    return lambda call: verdicts(*map(decide, asked(call)))


def is_screening(call):
    """Whether it is one of the cases with known verdicts that a judge gets first."""
    first = asked(call)[0]
    return (first.question, first.reply) in _KNOWN


def after_screening(respond):
    """A responder that gets the known cases right, and leaves the rest to `respond`."""
    return lambda call: (judging() if is_screening(call) else respond)(call)


def real_calls(endpoint):
    return [call for call in endpoint.calls if not is_screening(call)]


def judge_environment(endpoint, model="test-judge", key="judge-key"):
    return {"PB_JUDGE_BASE": endpoint.url, "PB_JUDGE_MODEL": model, "PB_JUDGE_KEY": key}
