"""What a server says when it gives no reply, in the forms that providers have for it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from pbench_fixtures.backends.quirks import MODERATED, Meaning, meaning_of


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    codes: frozenset[str] = frozenset()
    """The error's type, code and param, which say more reliably than its message what it is."""
    retry_after: float | None = None
    """The seconds that the server asks to be left alone."""

    @property
    def meaning(self) -> Meaning:
        return meaning_of(self.status, self.codes, self.message)


def json_or_text(text: str) -> Any:
    """The text itself, if it is not JSON."""
    try:
        # Unlike msgspec, this takes the half surrogate pair of a reply cut mid-character.
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()


def read_failure(status: int | None, data: Any) -> Failure:
    """`status` is None where the error came inside a 200."""
    if isinstance(data, list) and data:
        data = data[0]
    error = (data.get("error") or data) if isinstance(data, dict) else data
    if not isinstance(error, dict):
        return Failure(status or 502, str(error) or "an empty response")
    code = str(error.get("code"))
    status = status or (int(code) if re.fullmatch("[45][0-9][0-9]", code) else 502)
    message = str(error.get("message") or error.get("detail") or error)
    codes = {str(error[name]).lower() for name in ("type", "code", "param") if error.get(name)}
    retry_after = None
    # Google's errors have details.
    for detail in error["details"] if isinstance(error.get("details"), list) else ():
        match detail:
            case {"reason": str(reason)}:
                codes.add(reason.lower())
            case {"retryDelay": str(delay)} if re.fullmatch(r"[0-9]+(\.[0-9]+)?s", delay):
                retry_after = float(delay.removesuffix("s"))
    # OpenRouter's have metadata, which may hold the error of the provider behind it.
    match error.get("metadata"):
        case {"reasons": reasons} if reasons:
            codes.add(MODERATED)
        case {"raw": raw} if raw:
            raw = json_or_text(raw.removeprefix("data:")) if isinstance(raw, str) else raw
            cause = read_failure(status, raw)
            message, retry_after = f"{message}: {cause.message}", cause.retry_after
            codes |= cause.codes
    return Failure(status, message, frozenset(codes), retry_after)
