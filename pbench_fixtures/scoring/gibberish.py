"""What a broken model writes: loops, special tokens, undecodable bytes and token salad."""

from __future__ import annotations

import json
import re
import unicodedata
from string import ascii_lowercase

from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.scoring.rules.vocabulary import FRAMING, FUNCTION_WORDS

SHORTEST_LOOP = 3
# Codes, boxes and rows of a grid repeat their numbers.
_SHORTEST_LOOP_OF_NUMBERS = 20
_ENDS = 2000
_STRAY_WORDS = 2
_PHRASE_WORDS = 5
_MOST_DISTINCT_WORDS = 40
_NEUTRAL = FUNCTION_WORDS | FRAMING
_EMPTY_WORDS = _NEUTRAL | set(ascii_lowercase)

_SPECIAL_TOKEN = re.compile(
    r"<[|\uff5c][^<>\n]{1,60}[|\uff5c]>"
    r"|</?(?:unk|pad|s|[be]os|eo[dtp]|sep|cls|mask|image|img|unused\d{1,5}|0x[0-9a-f]{2}"
    r"|[a-z]{2,12}(?:_[a-z0-9]{1,12}){1,5})>"
    r"|\[/?(?:unk|pad|cls|sep|g?mask|[be]os|inst|img|(?:unused|pad|control_)\d{1,6})\]"
    r"|[\ufffd\u2047\x00-\x08\x0e-\x1a\x7f]|\u00ef\u00bf\u00bd"
)
_CUT_TOKEN = re.compile(r"^[^<>\[\]\s]{0,40}[>\]]|[<\[][^<>\[\]\s]{0,40}$")
_SYMBOL_LOOP = re.compile(r"((?:[^\w\s]|_){1,8}?)(?: ?\1){2,}")
_LOOP = re.compile(r"(.{1,80}?)\1{2,}")
# Python's \w leaves out the vowel signs of Arabic, Indic and Thai words.
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0eff])"
_RUN_OF_LETTERS = re.compile(rf"{_LETTER}+")
# Scripts without spaces are cut into pieces of a word's usual length.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0eff]{1,5}|[^ \u3040-\u9fff\u0e00-\u0eff]+")
# A Markdown table's header, an HTML table's cell, or a coordinate such as <loc_12>.
_DATA = re.compile(r"\w[^\n]{0,200}\n[ |:]{0,4}-{3,80}[ :]{0,2}\||<t[dh][ >]|<(?:loc|seg)_?\d+>")
_WRITTEN_TOGETHER = dict.fromkeys(("HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "HALFWIDTH"), "CJK")


def is_gibberish(reply: str) -> bool:
    return stray_words(reply) is not None


def stray_words(reply: str, shortest_loop: int = SHORTEST_LOOP) -> str | None:
    """The word or two beside the gibberish in a reply. None if the reply is not gibberish."""
    text = without_reasoning(reply)
    if _is_data(text):
        return None
    ends = [text] if len(text) <= 2 * _ENDS else [text[:_ENDS], text[-_ENDS:]]
    if len(set(ends[0].split())) > _MOST_DISTINCT_WORDS and not _SPECIAL_TOKEN.search(ends[0]):
        return "" if _is_salad(ends[0]) else None
    if _is_salad(ends[0]):
        return ""
    parts = [_without_junk(" ".join(end.casefold().split()), shortest_loop) for end in ends]
    stray = " ".join(filter(None, (words for words, _ in parts)))
    junk = sum(size for _, size in parts)
    if stray in ("", "answer", "assistant"):
        return "" if junk else None
    words = _WORD.findall(stray)
    says_little = len(words) <= _STRAY_WORDS or _NEUTRAL.issuperset(words)
    # "Sale!!!!" and "A cat</s>" are answers.
    return stray if says_little and junk >= max(12, 2 * len(stray)) else None


def _is_data(text: str) -> bool:
    """JSON, tables and coordinates may repeat a value any number of times."""
    if ("|" in text or "<" in text) and _DATA.search(text[:_ENDS]):
        return True
    inner = text.strip("`").removeprefix("json").strip()
    if not inner.startswith(("{", "[")):
        return False
    try:
        json.loads(inner)
    except (ValueError, RecursionError):
        return False
    return True


def _without_junk(text: str, shortest_loop: int) -> tuple[str, int]:
    """The words outside special tokens and loops, and how many characters those fill."""
    text, tokens = _SPECIAL_TOKEN.subn(" ", text)
    if tokens >= SHORTEST_LOOP:
        text = _CUT_TOKEN.sub("", text)
    words = " ".join(_RUN_OF_LETTERS.findall(text))
    symbols = len(text.replace(" ", "")) if not words else 0
    junk = 4 * tokens + (symbols if symbols >= 8 else 0)
    for run in _SYMBOL_LOOP.finditer(text):
        junk += len(run[0]) if run[0].count(run[1]) >= shortest_loop else 0
    rest, kept = f"{words} ", []
    position = 0
    while loop := _LOOP.search(rest, position):
        end = loop.end()
        if _is_junk(loop[1], len(loop[0]) // len(loop[1]), shortest_loop):
            while end < len(rest) and rest[end] == rest[end - len(loop[1])]:
                end += 1  # The last repeat may be cut short.
            kept.append(f"{rest[position : loop.start()]} ")
            junk += end - loop.start()
        else:
            kept.append(rest[position:end])
        position = end
    return " ".join(f"{''.join(kept)}{rest[position:]}".split()), junk


def _is_junk(unit: str, repeats: int, shortest_loop: int) -> bool:
    """A sentence that says something has still said it if it is then repeated."""
    if not any(map(str.isalpha, unit)):
        return repeats >= _SHORTEST_LOOP_OF_NUMBERS
    if len(unit) == 1 and unit.isascii() and repeats == 3:
        return False  # III, www, AAA.
    words = _WORD.findall(unit)
    telling = [word for word in words if word not in _EMPTY_WORDS]
    is_short = len(words) <= _PHRASE_WORDS or len(telling) <= _STRAY_WORDS
    return is_short and repeats >= shortest_loop


def _is_salad(text: str) -> bool:
    """Tokens drawn at random. A sign in many languages does not mix their scripts in one word."""
    if text.isascii():
        words = _RUN_OF_LETTERS.findall(text.lower())
        return len(words) >= 12 and FUNCTION_WORDS.issuperset(words) and len(set(words)) > 2
    scripts = [_scripts(word) for word in _RUN_OF_LETTERS.findall(text)]
    # Chinese, Japanese and Korean are often written against Latin words.
    mixed = [each for each in scripts if len(each) > 1]
    unusual = [each for each in mixed if each - {"LATIN", "CJK", "HANGUL", "GREEK"}]
    many = len(set().union(*scripts)) >= 4
    return many and len(unusual) >= 2 and len(mixed) >= max(4, len(scripts) / 12)


def _scripts(word: str) -> set[str]:
    if word.isascii():
        return set() if word.isdigit() else {"LATIN"}
    letters = (each for each in unicodedata.normalize("NFKC", word) if each.isalpha())
    names = {unicodedata.name(letter, "").replace("-", " ").partition(" ")[0] for letter in letters}
    return {_WRITTEN_TOGETHER.get(name, name) for name in names}
