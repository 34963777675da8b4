"""The rule judge: free, offline and deterministic. Where it would have to guess, it says so."""

import re
from functools import cache, lru_cache
from importlib import resources

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import Item, Rubric
from pbench_fixtures.core.results import Case, Verdict
from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.scoring.rules import choices, formulas, numbers, phrases, quantities, yes_no
from pbench_fixtures.scoring.rules.dates import DATES
from pbench_fixtures.scoring.rules.literals import ADDRESSES, SIGNED, TIMES
from pbench_fixtures.scoring.rules.markup import plain
from pbench_fixtures.scoring.rules.negation import is_negated
from pbench_fixtures.scoring.rules.quantities import Quantity
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.reading import answered, cannot_tell
from pbench_fixtures.scoring.rules.reply import ReplyText
from pbench_fixtures.scoring.rules.spacing import respaced
from pbench_fixtures.scoring.rules.words import Passage

__all__ = ["RuleJudge", "answer_type"]

# A short answer is at the start or the end of a reply. Only a loop puts this much in between.
_ENDS = 16_000
_BARE_INTEGER = re.compile(r"(?:Answer: )?(0|[1-9][0-9]{0,2})")
# Each is read for the model's reply, for the blind prior's and for its answer type.
_question = lru_cache(maxsize=16)(Question)


class RuleJudge:
    @property
    def identity(self) -> str:
        return f"rule-{_source_digest()[:8]}"

    def judge(self, case: Case) -> tuple[Verdict, ...]:
        text = without_reasoning(case.reply)
        if not text:
            return (Verdict(False, "no answer"),) * len(case.rubrics)
        reply = cache(lambda: ReplyText(text))
        return tuple(
            _judge_bare_integer(case, text, rubric) or _judge(case, reply(), rubric)
            for rubric in case.rubrics
        )


def answer_type(item: Item) -> str:
    """One of integer, decimal, yes/no, letter, word and phrase."""
    if item.choices:
        return "letter"
    reference = plain(item.answers[0]) if item.answers else ""
    question = _question(item.question, ())
    if choices.parse(reference, question):
        return "letter"
    if yes_no.parse(reference, question) is not None:
        return "yes/no"
    if number := quantities.parse(reference):
        return "integer" if number.is_integer else "decimal"
    return "word" if len(reference.split()) == 1 and "," not in reference else "phrase"


@cache
def _source_digest() -> str:
    """Any change to the rules or metrics makes a new judge, with no version to remember."""
    files = [file for file in resources.files(__name__).iterdir() if file.name.endswith(".py")]
    scoring = resources.files("pbench_fixtures.scoring")
    before_the_rules = ("reasoning", "non_answers", "refusals", "abstentions", "gibberish")
    files += [scoring / f"{name}.py" for name in before_the_rules]
    files.append(resources.files("pbench_fixtures.core") / "reasoning_markers.py")
    for folder in (scoring / "metrics", scoring / "metrics" / "markdown"):
        files += [file for file in folder.iterdir() if file.name.endswith(".py")]
    return digest(sorted(file.read_text(encoding="utf-8") for file in files))


def _judge_bare_integer(case: Case, text: str, rubric: Rubric) -> Verdict | None:
    """What `_judge` finds for a reply in the very form that pbench asks for, without parsing."""
    given = _BARE_INTEGER.fullmatch(text)
    if not given or case.choices or rubric.kind != "answer" or len(rubric.values) > 1:
        return None
    reference = rubric.values[0]
    is_integer = reference.isdecimal() and _BARE_INTEGER.fullmatch(reference)
    return answered(given[1], right=given[1] == reference) if is_integer else None


def _judge(case: Case, reply: ReplyText, rubric: Rubric) -> Verdict:
    if rubric.kind == "statement":
        return cannot_tell("a statement needs an LLM judge")
    if rubric.kind != "answer":
        said = next((phrase for phrase in rubric.values if _says(reply, plain(phrase))), None)
        reason = "not mentioned" if said is None else f'says "{one_line(said, 60)}"'
        return Verdict((said is not None) == (rubric.kind == "says"), reason)
    question = _question(case.question, case.choices)
    reply = reply.ends(_ENDS + sum(map(len, rubric.values)))
    if not any("{" in value and ":" in value for value in rubric.values):
        reply = reply.in_field()
    reply = reply.undecorated("\n".join((*rubric.values, *question.options)))
    verdicts = [_judge_answer(reply, question, plain(value)) for value in rubric.values]
    return _most_favourable(verdicts)


def _most_favourable(verdicts: list[Verdict]) -> Verdict:
    return max(
        verdicts,
        key=lambda verdict: (verdict.passed, not verdict.decided, verdict.may_be_synonym),
        default=cannot_tell("no reference"),
    )


def _says(reply: ReplyText, phrase: str) -> bool:
    words = Passage(phrase)
    if not words:
        return bool(phrase) and phrase in reply.text
    return any(not is_negated(reply.passage, span) for span in reply.passage.find(words))


def _judge_answer(reply: ReplyText, question: Question, reference: str) -> Verdict:
    formula = None if quantities.parse(reference) else formulas.parse(reference)
    if not formula:
        reply = reply.rewritten(respaced(reply.text, reference))
    if reference and reply.text == reference:
        return answered(reference, right=True)
    if letters := choices.parse(reference, question):
        return choices.judge_choice(reply, question, letters)
    if (meaning := yes_no.parse(reference, question)) is not None:
        return yes_no.judge_yes_no(reply, question, meaning)
    if formula:
        return formulas.judge_formula(reply, question, formula)
    for form in (DATES, TIMES, ADDRESSES, SIGNED):
        if verdict := form.judge(reply, question, reference):
            return verdict
    number, sequence = quantities.parse(reference), quantities.parse_list(reference)
    if number and not (sequence and question.asks_for_a_list and "," in reference[-3:]):
        return _judge_number(reply, question, reference, number)
    if sequence:
        return numbers.judge_list(reply, question, sequence)
    verdict = phrases.judge_phrase(reply, question, reference)
    stated = reply.statements[0].text if reply.statements else reply.text
    if verdict.passed and formulas.drops_symbols(stated, reference):
        return cannot_tell("the symbols differ from the reference's")
    return verdict


def _judge_number(reply: ReplyText, question: Question, text: str, number: Quantity) -> Verdict:
    # Long numbers are often written in groups: 1062 9101.
    if len(text) > 3 and text.replace(" ", "").isdigit() and phrases.says_exactly(reply, text):
        return answered(text, right=True)
    verdict = numbers.judge_number(reply, question, number)
    # 3,4 is a decimal or a pair.
    if not verdict.passed and (pair := quantities.parse_list(text)) and number.decimals:
        as_pair = numbers.judge_list(reply, question, pair)
        return as_pair if as_pair.passed else verdict
    return verdict
