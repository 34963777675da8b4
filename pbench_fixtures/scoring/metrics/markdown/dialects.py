"""A page as a model or a person wrote it, to HTML in which none of its text is lost."""

from __future__ import annotations

import re

import cmarkgfm
from cmarkgfm.cmark import Options

_STAND_INS = {"<": "\ue000", "*": "\ue001", "[": "\ue002"}
"""For characters that are text where they stand, and that a parser would take for markup."""
RESTORED = {ord(stand_in): text for text, stand_in in _STAND_INS.items()}

_PAGE_FENCE = re.compile(r"^(`{3,}|~{3,})[ \t]*(?:markdown|md)[ \t]*\n", re.I | re.M)
_HTML_FENCE = re.compile(
    r"^```html[ \t]*\n(\s*<(?:table|!doctype|html)\b[^`]*+)(?:```|\Z)", re.I | re.M
)
_WHOLE_FENCE = re.compile(
    r"\A(`{3,}|~{3,})(?:html|text|txt|plaintext)?[ \t]*\n(.*)\n\1\Z", re.I | re.S
)
_LEAD = re.compile(r"\A(?:sure|certainly|here is|here's|below is)\b.{0,200}\s*\n(?=```|~~~)", re.I)
_SIGN_OFF = re.compile(
    r"(?<=```)\s*\n(?:anything else|let me know|i hope|hope this).{0,200}\Z", re.I
)
_FRONT_MATTER = re.compile(r"\A---\n(?:[a-z_]+:.*\n)+---\n")
_LAYOUT_TAGS = re.compile(r"<\|(ref|det)\|>[^<]*<\|/\1\|>")

_WHOLE_HTML = re.compile(
    r"\A\s*<(?:!doctype|html|body)\b(?:(?!</html>).)*+(?:</html>\s*)?\Z", re.I | re.S
)
_BLOCK_TAGS = "t[rdh]|thead|tbody|tfoot|table|li|[uo]l|div|p|h[1-6]"
_BEFORE_A_TAG = re.compile(rf"(?<=>)\s++(?=</?(?:{_BLOCK_TAGS})\b)")
_AFTER_A_TABLE = re.compile(r"(</(?:table|html)>[ \t]*\n)(?=[^<\s])")
_CLOSED = re.compile(r"</([A-Za-z]\w*)>")
_ANGLE = re.compile(
    r"""<(?!!--|!doctype|https?://)
    (?:/?(\w+)(?:\s+(?:[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>]+)|checked|disabled|nowrap))*\s*/?>)?""",
    re.I | re.X,
)
_NEVER_CLOSED = re.compile(rf"{_BLOCK_TAGS}|br|hr|img|input|col|meta|link|html|body|head", re.I)

_REWRITES = (
    (re.compile(r"^([ \t]*)[\u2022\u25cf\u25aa\u25e6][ \t]*", re.M), r"\1- "),
    (re.compile(r"^([ \t]*)(?=[\u2610-\u2612])", re.M), r"\1- "),
    (re.compile(r"^[ \t]*\[(?=\^)", re.M), _STAND_INS["["]),
    (re.compile(r"(?<=\d)\*(?=\d)"), _STAND_INS["*"]),
    (re.compile(r"\\\(([^\n]{1,500}?)\\\)"), r"$\1$"),
    (re.compile(r"\\\[(?=[^\]]{0,500}[=^\\][^\]])(.{1,1000}?)\\\]", re.S), r"$$\1$$"),
)
_RULE_OF_A_TABLE = re.compile(r"(?=.*\|)[ \t|:]*-[- \t|:]*")
_PIPE = re.compile(r"(?<!\\)\|")


def as_html(page: str) -> str:
    text = _unwrapped(page.encode(errors="replace").decode().replace("\r\n", "\n").strip())
    closed = {name.lower() for name in _CLOSED.findall(text)}

    def tag_or_text(found: re.Match[str]) -> str:
        name = (found[1] or "").lower()
        is_tag = name in closed or _NEVER_CLOSED.fullmatch(name)
        return found[0] if is_tag else _STAND_INS["<"] + found[0][1:]

    text = _ANGLE.sub(tag_or_text, text)
    if _WHOLE_HTML.match(text):
        return text
    # Markdown takes an indented tag for code, and the line after a tag for more HTML.
    text = _AFTER_A_TABLE.sub("\\1\n", _BEFORE_A_TAG.sub("\n", text))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    html: str = cmarkgfm.markdown_to_html_with_extensions(
        _with_whole_tables(text), Options.CMARK_OPT_UNSAFE, ["table", "strikethrough"]
    )
    return html


def _unwrapped(text: str) -> str:
    """Without the fences, remarks and notes on layout that models put around a page."""
    text = _SIGN_OFF.sub("", _LEAD.sub("", text))
    first, *fenced = _PAGE_FENCE.split(text)
    parts = [first]
    for fence, rest in zip(fenced[::2], fenced[1::2], strict=True):
        inside, is_closed, after = rest.rpartition(f"\n{fence}")
        parts += [inside, after] if is_closed else [rest]
    text = "\n\n".join(parts).strip()
    if (whole := _WHOLE_FENCE.match(text)) and f"\n{whole[1]}" not in whole[2]:
        text = whole[2]
    return _LAYOUT_TAGS.sub("", _FRONT_MATTER.sub("", _HTML_FENCE.sub("\\1\n", text)))


def _with_whole_tables(text: str) -> str:
    """A table's header must be as wide as its rule and its widest row, or cells are dropped."""
    lines = text.split("\n")
    end = 0
    for place, line in enumerate(lines):
        if place > end and "|" in lines[place - 1] and _RULE_OF_A_TABLE.fullmatch(line):
            end = place + 1
            while end < len(lines) and "|" in lines[end]:
                end += 1
            header = _cells(lines[place - 1])
            width = max(len(_cells(row)) for row in (lines[place - 1], *lines[place + 1 : end]))
            indent = line[: len(line) - len(line.lstrip())]
            lines[place - 1] = f"{indent}|{'|'.join(header)}|" + " |" * (width - len(header))
            lines[place] = f"{indent}|" + "---|" * width
    return "\n".join(lines)


def _cells(row: str) -> list[str]:
    return _PIPE.split(row.strip().removeprefix("|").removesuffix("|"))
