"""Markdown, LaTeX and typographic variants, reduced to plain text."""

import html
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import regex

_VARIANTS = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "−": "-", "‐": "-", "‑": "-", "⁄": "/", "`": ""}
    | {"\u200b": "", "\ufeff": "", "\xad": "", "\r": "", "º": "°"}
    | {"٫": ".", "٬": ",", "\xa0": " ", "\u2009": " ", "\u202f": " ", "\u3000": " "}
    | {"⋅": "×", "∗": "×"}
    # NFKC alone would read 3½ as 31/2, and 3² as 32.
    | {part: " " + unicodedata.normalize("NFKC", part).replace("⁄", "/") for part in "¼½¾⅓⅔⅛"}
)
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ]+")
_COMMANDS = {
    "alpha": "α", "beta": "β", "gamma": "γ", "theta": "θ", "lambda": "λ", "omega": "ω",
    "infty": "∞",
    "pi": "π", "sqrt": "√", "times": "×", "cdot": "×", "div": "÷", "circ": "°", "degree": "°",
    "approx": "≈", "pm": "±", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "neq": "≠",
    "rightarrow": "→", "to": "→", "left": "", "right": "", "quad": " ", "displaystyle": "",
}  # fmt: skip
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it)|operatorname) ?\{([^{}]*)\}", r"\1"),
        (r"(?<=\d)\{,\}(?=\d)", ","),
        (r"(\{|\$|\\\()- ", r"\1-"),
        (r"\\[dt]?frac ?(\d) ?(\d)", r"\\frac{\1}{\2}"),
        (r"\^ ?(?:\{ ?\\circ ?\}|\\circ)", "°"),
        (r"\\[()\[\],;! ]|\\(?=[%$*_#&])", " "),
        # A pair of dollar signs is math, unless the second starts a price.
        (r"\$\$?([^$\n]{1,200})\$\$?(?!\d)", r"\1"),
        (r"(?<=[\d)]) ?\* ?(?=[\d(])(?<![)]\*)", " × "),
        (r"([\d)]|\b[a-z])(?:\*\*| \*\* )(?=-?\d)", r"\1^"),
        (r"([\d)}π]|\b[a-z]|\bpi)(?:\*| \* )(?=[\d(√π]|[a-z]\b|\\?(?:sqrt|pi\b))", r"\1×"),
        (r"\*+|__+|(?m:^#+ )", ""),
    ]
]
_GROUP = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
_FRACTION = re.compile(rf"\\[dt]?frac ?{_GROUP} ?{_GROUP}")
_FACTOR = r"(?:[\d.,]+|[^\W\d]|√ ?\d+|√ ?\{[^{}]*\})"
_NUMERATOR = re.compile(rf"-?(?:\d+ ?(?![\d.,]))?{_FACTOR}")
_DENOMINATOR = re.compile(_FACTOR)
_DEEPEST_FRACTION = 3
_COMMAND = re.compile(r"\\([a-z]+)")
_RUN = re.compile(r"\S{1,200}")
_INLINE = "a|b|i|u|em|strong|span|code|mark|font|small|sub"
_BLOCK = "p|div|br|hr|li|ul|ol|h[1-6]|pre|table|thead|tbody|tr|html|body"
_ATTRIBUTES = r"(?: [\w-]+=[^<>]{0,200})? ?/?"
_UNDECORATING: list[tuple[str, str | Callable[[Any], str]]] = [
    (r"~~[^~\n]{1,200}~~|<(s|del)>[^<]{0,200}</\1>", ""),
    (rf"</?(?:{_INLINE}){_ATTRIBUTES}>", ""),
    (rf"</?(?:{_BLOCK}){_ATTRIBUTES}>", "\n"),
    (r"</t[dh]>\s{0,20}(?=<t[dh])", ": "),
    (rf"</?t[dh]{_ATTRIBUTES}>", ""),
    (r"&#?\w{2,8};", lambda entity: html.unescape(entity[0])),
    (r"^```\w{1,12}$(?=\n.)", ""),
    (r"\[([^\[\]\n]{1,200})\]\((?:https?|mailto):[^()\s]{1,400}\)", r"\1"),
    # Not the absolute value |x|.
    (r"^\|(?= |[^|\n]*\|.)(.*)\|$", lambda row: ": ".join(map(str.strip, row[1].split("|")))),
    (r"^> (?![-\d])", ""),
    (r"[\p{Extended_Pictographic}\p{Emoji_Modifier}][\ufe0f\u200d]*", " "),
]
_DECORATIONS = [
    (regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE), replacement)
    for pattern, replacement in _UNDECORATING
]


def undecorated(text: str, expected: str) -> str:
    """Without HTML, tables, links and emoji, unless the `expected` answer has the like."""
    for pattern, replacement in _DECORATIONS:
        if not pattern.search(expected, concurrent=False):
            text = pattern.sub(replacement, text, concurrent=False)
    return text


def plain(text: str) -> str:
    text = text.translate(_VARIANTS)
    if not text.isascii():
        text = _SUPERSCRIPT.sub(lambda run: "^" + run[0].replace("⁻", "-"), text)
        # In short runs, because normalizing takes quadratic time on a pile of combining marks.
        text = _RUN.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _COMMAND.sub(lambda command: _COMMANDS.get(command[1], command[0]), text)
    for _ in range(_DEEPEST_FRACTION):
        text = _FRACTION.sub(_with_a_slash, text)
    return text.strip()


def _with_a_slash(fraction: re.Match[str]) -> str:
    """A LaTeX fraction, with the brackets and spaces that keep its meaning."""
    top, bottom = fraction[1].strip(), fraction[2].strip()
    top = top if _NUMERATOR.fullmatch(top) else f"({top})"
    bottom = bottom if _DENOMINATOR.fullmatch(bottom) else f"({bottom})"
    before = fraction.string[max(0, fraction.start() - 5) : fraction.start()]
    after = fraction.string[fraction.end() : fraction.end() + 2]
    is_operand = re.search(r"(?:[/÷^√]|\\[a-z]+) ?$", before) or after.lstrip().startswith("^")
    if is_operand or (top.startswith("-") and re.search(r"[\d)}] ?$", before)):
        return f"({top}/{bottom})"
    return (
        " " * before[-1:].isalnum() + f"{top}/{bottom}" + " " * bool(re.match(r"[\w(√\\]", after))
    )
