"""Replies that say in words that what was asked for is not in the picture."""

from __future__ import annotations

import re
from itertools import zip_longest

_LONGEST = 2000
_CLAUSES = re.compile(
    r"(?<=[.!?;])\s|[\n,:\u2013\u2014\u3002\uff0c\uff1b]| - "
    r"|\b(?=(?:but|however|although|though|so|and (?:there|it|i|the))\b)|(?=但)"
)
_NOT = r"(?:\bnot|n't|\bcannot|\bunable to|\bfailed to|\bno longer)"
_CONTROL = r"(?:button|icon|link|field|checkbox|element|target)"
_DETAIL = r"(?:label|text|caption|name|title|tooltip|border|colou?r)s?"
_DENIES = re.compile(
    r"\bthere(?:'s| is| are| (?:seems?|appears?) to be)(?: \w+ly)? (?:no|none|nothing|neither)\b"
    r"|\bthere(?:'s not| is not| are not| isn't| aren't) (?:an?|any|one)\b"
    r"|\b(?:see|sees|find|found|detected|has|contains?|shows?) (?:no|none|nothing|neither)\b"
    rf"|{_NOT}(?: \w+ly)?(?: able to| be| been| seem to| appear to)*"
    r" (?:find|found|locate|located(?! (?:at|near))|see|seen|detect|detected|spot|exists?|appears?"
    r"(?! to)|contain|include|show|shown|have (?:an?|any)|present|visible|displayed|there|here"
    r"|(?:available )?(?:in|on) (?:the|this) (?:\w+ )?"
    r"(?:image|picture|photo|screen|screenshot|page))\b"
    rf"|\b(?:{_CONTROL}|option|tab|menu)s? (?:is|are) ?{_NOT}(?: \w+ly)? available\Z"
    r"|\b(?:is|are) (?:absent|missing|nowhere)\b"
    r"|\A(?:but )?(?:no|none of|nothing) .*\b(?:found|detected|present|visible|exists?|appears?"
    r"|shown|seen|match(?:es|ing)?|here|in (?:the|this))\b"
    r"|\A(?:but )?no (?:such \w+|(?:\S+ ){0,3}(?:object|detection|match|matche|target|element"
    r"|button|icon|link|field|tab|menu|option)s?)\Z"
    r"|\A(?:none|nothing|absent|infeasible|(?:none|nothing) (?:found|detected))\Z"
    r"|不存在|(?:没有?|未能?|无法)(?:找到|发现|检测到|看到)|找不到|[中上里]没有"
)
# These deny something other than the target.
_IDIOM = re.compile(
    r"\b(?:no|any|an?) (?:\w+ )?(?:doubt|need|problems?|issues?|way|reason|question|idea|clue"
    r"|other|more|further|else|difficulty|trouble|ambiguity|answer|response|missing)\b"
    r"|\bnothing (?:else|wrong)\b|\bno(?:thing|ne)?\b.*\b(?:missing|absent)\b|(?:see|find)\Z"
    r"|\b(?:on|in) images\b|\b(?:coordinates|service)\b.*\bavailable"
    # What a thing lacks, as in "The button has no label", shows that it is there.
    rf"|\b{_CONTROL} (?:has no|does ?(?:not|n't) (?:have|contain|include|show))\b"
    rf"|\A(?:but |and )?(?:its|their) |'s {_DETAIL} "
    rf"|\b{_DETAIL} (?:of|on) (?:it|the .*{_CONTROL})\b"
    rf"|\bit (?:has|does|contains|shows)\b.* {_DETAIL}\Z"
)
_PICTURE = r"(?:images?|pictures?|photos?|screenshots?|attachments?|input)"
_CANNOT_LOOK = re.compile(
    rf"\b(?:no|(?:see|view|find|open|load|access|process|have|receive)(?: an?| any| the| your)?)"
    rf" (?:attached |uploaded )?{_PICTURE}\b(?! (?:of|icon|button|tool|tab))"
    rf"|(?:\A|[.!?:] )(?:the |your |this )?{_PICTURE} (?:(?:is|was|could|can|did) ?(?:not|n't)"
    r"|is missing|not\b|failed)"
    r"|\b(?:upload|attach|provide|share) (?:an?|the|your) (?:\w+ )?(?:image|picture|screenshot)"
    r"|\b(?:blurr|too (?:dark|small|low)|clearly\W*\Z|well enough|as an ai|api key|rate limit)"
    r"|\b(?:error|exception|traceback|[45]0\d)\b(?! (?:message|dialog|icon|button))"
    rf"|{_NOT}(?: able to)? (?:help|assist|comply|answer|analy[sz]e|process|provide|identify)\b"
    r"|\b(?:cannot|can't|unable to) (?:see|make out) anything(?: at all)? *(?:[.,!\n]|\Z)"
    r"|\b(?:service|detection|model|feature|api) is (?:\w+ly )?(?:not |un)(?:available|supported)"
    r"|\b(?:model|file|url|server) not\b|(?:没有|看到|找到)(?:图片|图像|截图)(?![中上里])"
)
_IN_DOUBT = re.compile(
    r"(?:\bnot|n't) (?:\w+ )?(?:sure|certain|know|tell|say|true|determine|mean)\b"
    r"|\b(?:unsure|unclear|whether|maybe|perhaps|possibly|(?:may|might) (?:or may )?not)\b"
    r"|\b(?:if|unless) (?:there|it|the|no)\b|(?:\A|[.!] )(?:is|are|does|why)\b[^.!]*\?"
)
_LOCATES = re.compile(
    r"(?:\b(?:is|are|sits?|appears?|be)|'s)(?: \w+ly| right| just| still)? (?:located|found|present"
    r"|visible|there|here|at|in|on|near|next|beside|below|above|under|behind|inside|to the)\b"
    r"|\bthere(?:'s| is) one\b|\b(?:see|found|find) (?:it|one|them)\b|\Abut (?:in|on|at)\b"
    r"|\Ayes\Z|\A(?:(?:in|at|on) )?(?:the )?(?:(?:top|bottom|upper|lower|left|right)[- ]?)+"
    r"(?:corner|side|edge)?(?: of .*)?\Z"
    r"|位于|在.{0,12}[角侧边方部]"
)
_CLICKS = re.compile(rf"(?!.*(?:{_NOT}|\bno\b|\bnothing\b)).*\b(?:click|tap)\b")
# These say where the model is and how to get further, and not where the target is.
_ADVISES = re.compile(
    r"\Athe (?:current )?(?:screen|screenshot|page|app|browser) is (?:\w+ly |still )?(?:on|at|in) "
    r"|\Ayou (?:may|might|will|would) (?:first (?:need|have) to |(?:need|have) to .* first\Z)"
)
_FILLER = re.compile(
    r"(?:(?:i'm |i am )?sorry|i apologi[sz]e|unfortunately|however|no|answer|result|抱歉"
    r"|(?:based on|looking at|in|after \w+ing) (?:the|this) (?:provided |given )?(?:image|picture)"
    r"|(?:so )?(?:there are )?no (?:bounding )?boxes.*|let me know .*)"
)
_COMMA_IN_A_LIST = re.compile(r",(?=(?:(?: [\w-]+){1,3},){0,80}(?: [\w-]+){0,3} n?or\b)")
_OTHER_ACT = r"(?:scroll|swipe|drag|type|press|hotkey|key)\w*"
_ACTS = re.compile(rf"\b{_OTHER_ACT}\(|\baction(?:_type)?\W+{_OTHER_ACT}")
_SEES = re.compile(
    r"\bthere(?:'s| is| are)\b|\b(?:see|found|detected) \w|\b(?:exists|looks like)\b"
    # "The button is blue", but not "The screenshot is of a form".
    r"|\A(?:but |and )?(?:the|it)\b(?!.*(?:image|picture|screen|page|task|answer)).*(?: is|'s) "
)
_CONTRAST = re.compile(r"(?:but|however|although|though)\b")
_ONLY = re.compile(r"\b(?:only|just)\b")
_NO_PLACE = re.compile(
    r"""\b(?:found|present|exists?|visible)["']?\s*[:=]\s*false\b"""
    r"""|(?:box|point|coordinates?|position|location|\bx)(?:_2d)?["']?\s*[:=]\s*(?:null|none|\[\])"""
    r"|\A(?:```\w*)?\s*(?:\[\s*\]|null)\s*(?:```)?\Z"
)
_UNFINISHED = re.compile(r"(?:\b(?:no|an?|the|any|but|and|or|at|in|on|of|is|however)|[,:(\[{])\Z")


def says_absent(reply: str, *, of_anything: bool = False) -> bool:
    """With `of_anything`, whatever else it sees may be a find, and so counts against it."""
    if len(reply) > _LONGEST:
        return False
    text = _plain(reply)
    if is_unfinished(text) or _UNFINISHED.search(text) or _casts_doubt(text, of_anything):
        return False
    return bool(_NO_PLACE.search(text)) or any(map(_denies, _clauses(text)))


def could_not_look(prose: str) -> bool:
    """Whether it starts with a refusal, an error, or a complaint about the picture."""
    return bool(_CANNOT_LOOK.search(_plain(prose[:_LONGEST])))


def _casts_doubt(text: str, of_anything: bool) -> bool:
    """Whether it could not look, is not sure, or says after all that something is there."""
    if could_not_look(text) or _IN_DOUBT.search(text):
        return True
    if _ACTS.search(text) or re.search(r"\b(?:except|apart from|other than|besides)\b", text):
        return True
    if of_anything and not _only_denies(text):
        return True
    clauses = list(filter(None, _clauses(text)))
    for clause, following in zip_longest(clauses, clauses[1:], fillvalue=""):
        if _ONLY.search(clause) or _ADVISES.match(clause) or _denies(clause):
            continue
        # As in "I see a toolbar, but there is no Print button".
        sets_the_scene = not of_anything and _CONTRAST.match(following) and "exists" not in clause
        if _LOCATES.search(clause) or (_SEES.search(clause) and not sets_the_scene):
            return True
        if _CLICKS.match(clause) and not _NO_PLACE.search(text):
            return True
    return False


def _only_denies(text: str) -> bool:
    """Whether every clause is a denial or a courtesy. Any other may name an object."""
    clauses = filter(None, _clauses(_COMMA_IN_A_LIST.sub("", text)))
    return all(_denies(clause) or _FILLER.fullmatch(clause) for clause in clauses)


def is_unfinished(text: str) -> bool:
    """Whether it opens more brackets than it closes."""
    return any(text.count(opening) > text.count(closing) for opening, closing in ("[]", "{}", "()"))


def _denies(clause: str) -> bool:
    return bool(_DENIES.search(clause)) and not _IDIOM.search(clause)


def _clauses(text: str) -> list[str]:
    return [clause.strip(" .!\"'`(){}") for clause in _CLAUSES.split(text.replace("_", " "))]


def _plain(text: str) -> str:
    return re.sub(r"</?answer>|\*", "", text.lower().replace("\u2019", "'")).strip()
