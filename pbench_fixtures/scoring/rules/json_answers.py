"""The field that holds the answer of a reply in JSON."""

import json
import re

_FENCE = re.compile(r"\A```(?:json)?|```\Z")
_ANSWER = re.compile(r"(?:(?:final|short)[_ ]?)?answer", re.IGNORECASE)
_OUTCOME = re.compile(
    r"(?:final[_ ]?)?(?:result|verdict|decision|prediction|label|choice|status|judge?ment|output)",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"reason|evidence|expla|rationale|justif|thought|analysis|confiden|note|comment|observ|descr",
    re.IGNORECASE,
)


def answer_field(reply: str) -> str:
    """Its "answer", or a field such as "result" if all the others are remarks. Otherwise empty."""
    text = _FENCE.sub("", reply).strip()
    if not text.startswith("{"):
        return ""
    try:
        # As pairs, so that a key that comes twice is seen.
        fields = json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        return ""
    values = [value for key, value in fields if _ANSWER.fullmatch(key)]
    if not values:
        rest = [(key, value) for key, value in fields if not _REMARK.search(key)]
        is_alone = len(dict(rest)) == 1
        values = [value for key, value in rest if is_alone and _OUTCOME.fullmatch(key)]
    if any(isinstance(value, list | tuple) for value in values):
        return ""
    texts = (value if value and isinstance(value, str) else json.dumps(value) for value in values)
    return " or ".join(dict.fromkeys(texts))
