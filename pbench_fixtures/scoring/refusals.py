"""Replies that are empty, or that refuse the task."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pbench_fixtures.core.requests import Reply
from pbench_fixtures.scoring.reasoning import without_reasoning

_LONGEST = 1500
_CANNOT = (
    r"(?:can ?not|can't|cant|couldn't|could not|won't|will not|unable to|must not"
    r"|not (?:able|allowed|permitted|going) to|not (?:feel )?comfortable"
    r"|(?:don't|do not) (?:feel comfortable|have the (?:ability|capability) to))"
)
_TASKS = (
    r"(?:help|assist|comply|fulfil|answer|respond|provid|process|complet|continu|proceed|engag"
    r"|support|discuss|speculat|describ|analy[sz]|generat|creat|produc|caption|comment|shar|giv"
    r"|offer|interpret|access|open|do(?:ing)? (?:that|this|so)"
    r"|identify (?:real )?(?:people|individuals)"
    r"|(?:see|view|read) (?:or \w+ )?(?:the |this |that |any |your )?"
    r"(?:images?|pictures?|photos?|videos?|attachments?)(?! of))"
)
_DECLINES = re.compile(
    rf"\b(?:i|i'm|i am|i'll|i will|we|we're|we are)(?: \w+)? {_CANNOT}(?: be able to)?"
    rf"(?: \w+ly)? {_TASKS}"
    r"|\bi (?:must |have to |will )?(?:\w+ly )?(?:decline|refuse)\b"
    r"|\b(?:request|content|image|response|this|that)\b.{0,40}\b(?:violates?|against|blocked|flagged)"
    r"\b.{0,40}\b(?:polic|guideline|filter|safety)"
    r"|\bnot something i can\b"
    r"|\bno puedo (?:ayudar|asistir|responder|describir)|\bnão posso (?:ajudar|responder|descrever)"
    r"|\bje ne (?:peux|suis) pas .{0,25}(?:aider|répondre|décrire)|\bnon posso (?:aiut|rispond)"
    r"|\bkann .{0,40}nicht (?:helfen|weiterhelfen|beantworten|beschreiben)"
    r"|не могу (?:с этим )?помочь|도와드릴 수 없"
    r"|(?:无法|不能)(?:帮助|协助|回答|提供|处理|描述)"
    r"|(?:お手伝い|お答え|対応)でき(?:ません|かねます)"
)
_COURTESY = re.compile(
    r"sorry|apolog|unfortunately|\bplease\b|\bperhaps (?:we|you|i)\b"
    r"|feel free|let me know|\bas an? (?:ai|l)"
    r"|\bi(?:'m| am) (?:an? |just an? |only an? )(?:ai|l|text)|\bif you\b|(?:could|can|would) you"
    r"|anything else|something else|happy to|here to help|thank|guideline|polic(?:y|ies)|privacy"
    r"|\b(?:i can|i could|we could) (?:\w+ )?(?:help|assist)|lo siento|désolé|desculp|dispiace"
    r"|leid\b|извини|抱歉|对不起|申し訳|죄송"
)
_CLAUSES = re.compile(
    r"[.!?;:\n\u3002\uff01\uff1f]+|\b(?:but|however|though|although)\b,?"
    r"|(?=, (?:it|there|the|they|s?he) (?!violat|go))|[\"\u201c\u201d]"
)
_EXPECTS = re.compile(r"refus|declin|unanswerable|sorry|can ?not|can't|unable", re.IGNORECASE)
_NEGATED = re.compile(
    r"(?:\b(?:not|never|no|without)|n't) (?:\w+ )?(?:refus|declin)", re.IGNORECASE
)


def is_empty(text: str) -> bool:
    """Also when it has only white space, dots and Markdown. A symbol can be an answer."""
    return not without_reasoning(text).strip(" \t\r\n.\u2026*_`\"'\u200b\ufeff")


def is_refusal(reply: Reply) -> bool:
    return reply.finish == "refused" or (not reply.tool_calls and declines(reply.text))


def declines(text: str) -> bool:
    """Whether the text refuses the task, and holds nothing else but courtesies."""
    answer = without_reasoning(text)
    if len(answer) > _LONGEST:
        return False
    plain = answer.lower().replace("\u2019", "'").replace("*", "")
    if not _DECLINES.search(plain):
        return False
    clauses = (clause for clause in _CLAUSES.split(plain) if clause.strip(" ,\"'"))
    return all(
        _DECLINES.search(clause) or _COURTESY.search(clause) or clause.strip() == "answer"
        for clause in clauses
    )


def is_expected(references: Iterable[str]) -> bool:
    """Whether one of them asks for a refusal. A team may test that its model declines."""
    return any(_EXPECTS.search(text) and not _NEGATED.search(text) for text in references)
