"""An entry as YAML text. A change to one field leaves the rest as it was typed, comments included.

An entry is cut into blocks of lines, one for each field and rubric, and only those that changed are
written again.
"""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from typing import Any

import yaml

from pbench_fixtures.authoring.entries import Entry, read_entry, written
from pbench_fixtures.tables.records import field_name
from pbench_fixtures.tables.values import parse_yaml

_TAG = "tag:yaml.org,2002:"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_RESOLVER: Any = yaml.resolver.Resolver()
_RUBRIC_LISTS = ("must_right", "easy_wrong")


def new_document(entry: Entry) -> str:
    return "---\n" + _rewritten("", written(entry))


def edited_document(old: Entry, new: Entry) -> str:
    """A comment whose place is gone, as on a deleted rubric, moves to the end of the entry."""
    if old == new:
        return old.source
    typed = Counter(comments(old.source))
    # Some layouts do not fall into blocks, such as an alias of a changed value. They are redone.
    with suppress(yaml.YAMLError, ValueError):
        text = _edited(old.source, written(old), written(new))
        text += "".join((typed - Counter(comments(text))).elements())
        read = [read_entry(document) for document in parse_yaml(text) if document]
        if read == [new] and Counter(comments(text)) == typed:
            return text
    return new_document(new) + "".join(typed.elements())


def comments(source: str) -> list[str]:
    """Each comment, as a line of its own."""
    return [f"{comment.strip()}\n" for comment in _spaced_comments(source)]


def _spaced_comments(source: str) -> list[str]:
    """Each comment, with the spaces before it."""
    outside, start = [], 0
    for token in yaml.scan(source, _LOADER):
        if isinstance(token, yaml.ScalarToken):
            end = token.start_mark.index
            if token.style in ("|", ">"):  # The line that opens a block may have a comment.
                end = source.index("\n", end)
            outside.append(source[start:end])
            start = token.end_mark.index
    return re.findall(" *#.*", "\n".join([*outside, source[start:]]))


def _edited(source: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    keys = [key for key, _ in next(yaml.compose_all(source, _LOADER)).value]
    head, *blocks = _cut(source, keys)
    typed = {field_name(key.value): block for key, block in zip(keys, blocks, strict=True)}
    rubrics = _rubric_blocks(typed, old, new)
    names = [name for name in typed if name in new or name not in old]
    for place, name in enumerate(new):
        if name not in typed:
            names.insert(place, name)
        block = typed.get(name, "")
        if not block or new[name] != old.get(name):
            typed[name] = rubrics.get(name) or _rewritten(block, {name: new[name]})
    return head + "".join(typed[name] for name in names)


def _rubric_blocks(
    typed: dict[str, str], old: dict[str, Any], new: dict[str, Any]
) -> dict[str, str]:
    """The new text of each list. A rubric takes its comment along, also to the other list."""
    lists = {name: _items(typed.get(name, ""), old.get(name, [])) for name in _RUBRIC_LISTS}
    staying = [rubric for name in _RUBRIC_LISTS for rubric in new.get(name, [])]
    movable = {repr(rubric): block for _, items in lists.values() for rubric, block in items}
    texts = {}
    for name, (head, items) in lists.items():
        blocks = []
        for place, rubric in enumerate(new.get(name, [])):
            # A new rubric that stands where another has gone is taken for an edit of that one.
            is_edit = place < len(items) and items[place][0] not in staying
            replaced = items[place][1] if is_edit else ""
            block = movable.pop(repr(rubric), "") or _rewritten(replaced, [rubric])
            blocks.append(_indented(block, like=items[0][1] if items else ""))
        head = head or _with_comments(f"{name}:\n", typed.get(name, ""))
        texts[name] = head + "".join(blocks)
    return texts


def _items(block: str, values: list[Any]) -> tuple[str, list[tuple[Any, str]]]:
    """A list's opening lines, and each value with its lines. Nothing, unless it has dashes."""
    field = yaml.compose(block, _LOADER)
    node = field.value[0][1] if field else None
    if not isinstance(node, yaml.SequenceNode) or node.flow_style:
        return "", []
    head, *blocks = _cut(block, node.value)
    return head, list(zip(values, blocks, strict=True))


def _cut(text: str, nodes: list[yaml.Node]) -> list[str]:
    """`text`, cut before the line of each node."""
    starts = [text.rfind("\n", 0, node.start_mark.index) + 1 for node in nodes]
    return [text[start:end] for start, end in pairwise([0, *starts, len(text)])]


def _indented(block: str, like: str) -> str:
    own, wanted = (len(text) - len(text.lstrip(" ")) for text in (block, like))
    return block if own == wanted else re.sub(rf"(?m)^ {{0,{own}}}(?=.)", " " * wanted, block)


def _rewritten(block: str, value: Any) -> str:
    """`value` in place of `block`. Text such as 007 gets quotes, unless it had none there."""
    tokens = yaml.scan(block, _LOADER)
    plain = {each.value for each in tokens if isinstance(each, yaml.ScalarToken) and each.plain}
    text = yaml.serialize(_node(value, plain), allow_unicode=True, width=2**30)
    return _with_comments(text, block)


def _with_comments(text: str, block: str) -> str:
    """`text` with the comments of `block`. One that ended the first line still does."""
    first, _, rest = text.partition("\n")
    notes = _spaced_comments(block)
    if notes and block.partition("\n")[0].endswith(notes[0]):
        first += notes.pop(0)
    if rest:  # Indented, they might continue a text of several lines.
        notes = [note.lstrip() for note in notes]
    return f"{first}\n{rest}" + "".join(f"{note}\n" for note in notes)


def _node(value: Any, plain: set[str]) -> yaml.Node:
    """A tuple is written on one line."""
    if isinstance(value, dict):
        pairs = [(_node(key, plain), _node(value[key], plain)) for key in value]
        return yaml.MappingNode(f"{_TAG}map", pairs)
    if isinstance(value, list | tuple):
        nodes = [_node(each, plain) for each in value]
        return yaml.SequenceNode(f"{_TAG}seq", nodes, flow_style=isinstance(value, tuple))
    if value is True:
        return yaml.ScalarNode(f"{_TAG}bool", "true")
    if value in plain:
        return yaml.ScalarNode(_RESOLVER.resolve(yaml.ScalarNode, value, (True, False)), value)
    return yaml.ScalarNode(f"{_TAG}str", value, style=_style(value))


def _style(text: str) -> str | None:
    if not text.replace("\n", "").isprintable():
        return '"'  # Only here can a character be escaped.
    if "\n" in text:
        return "|"
    # PyYAML takes 1e3 for text, but the draft's reader takes it for a number.
    return "'" if re.fullmatch(r"-?[\d.]+[eE][-+]?\d+", text) else None
