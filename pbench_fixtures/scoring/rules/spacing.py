"""Spaces around punctuation, which models and transcribers set as they like."""

import re
from functools import lru_cache

_TOKEN = re.compile(r"( *)(\w+|\S)")
_LONGEST = 200


def respaced(text: str, reference: str) -> str:
    """The text, with the reference's own spacing wherever it differs from it only in that."""
    if len(reference) > _LONGEST or not re.search(r"[^\w\s]", reference):
        return text
    gaps, pattern = _pattern(reference)
    return pattern.sub(lambda found: "".join(map(str.__add__, gaps, found.groups())), text)


@lru_cache(maxsize=256)
def _pattern(reference: str) -> tuple[list[str], re.Pattern[str]]:
    tokens = list(_TOKEN.finditer(reference))
    parts = []
    for token in tokens:
        before, after = reference[: token.start()], reference[token.start(2) :]
        parts.append(f"{_gap(before, token[1], after)}({re.escape(token[2])})")
    pattern = re.compile(rf"(?<!\w){''.join(parts)}(?!\w)", re.IGNORECASE)
    return [token[1] for token in tokens], pattern


def _gap(before: str, gap: str, after: str) -> str:
    """A pattern for the spaces that may stand where the reference has `gap`."""
    if not before or (before[-1].isalnum() and after[0].isalnum()):
        return gap
    # "2 , 500" is 2,500 as a tokenizer writes it, but "2, 500" is two numbers.
    if re.search(r"\d ?[.,]$", before) and after[0].isdigit():
        return gap or "(?:(?<= [.,]) )?"
    if before[-1].isdigit() and re.match(r"[.,]\d", after):
        return gap or "(?: (?=[.,] ))?"
    # -4 is not the bullet "- 4".
    return "" if not gap and (before in ("-", ".") or after == "-") else " {0,2}"
