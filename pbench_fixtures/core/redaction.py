"""Keeps credentials out of every text that pbench shows or stores."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pbench_fixtures.core.conversations import ShownMessage
from pbench_fixtures.core.items import PYTHON_SUITE, Rubric
from pbench_fixtures.core.logprobs import Token
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Check, Result
from pbench_fixtures.core.settings import Endpoint, ModelSpec, Settings
from pbench_fixtures.core.text import one_line, well_formed
from pbench_fixtures.core.tool_calls import ToolCall, read_calls

HIDDEN = "[secret]"
_TELLING_LENGTH = 8
_CREDENTIAL_NAME = re.compile(
    r"(?:keys?|key.?id|token|auth|authorization|cookie|signature|\bsig|jwt)$"
    r"|secret|passw(?:or)?d|credential",
    re.IGNORECASE,
)
_SETTING_NAME = re.compile(
    r"(?:\b|_)(?:bos|eos|pad|unk|sep|stop|start|end|image|video)_token$|cache_key$", re.IGNORECASE
)
# Headers and query fields that say which application or version is calling.
_PUBLIC_NAME = re.compile(r"(?:title|referr?er|user-agent|version|beta|type)$", re.IGNORECASE)
_IN_A_QUERY = re.compile(r"""(?<=[?&])([\w-]{1,40})=[^&\s"'\\]+""")
_RANDOM_LOOKING = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w+/=.~-]{20,}")
# Keys such as EMPTY, anything and 1234, for servers that check none. A reply may well say them.
_is_plain = re.compile(r"[A-Za-z]{1,12}|\d{1,12}").fullmatch


class Redactor:
    def __init__(self, *models: ModelSpec | Endpoint | None) -> None:
        specs = [each for each in models if isinstance(each, ModelSpec)]
        given = [each for each in models if isinstance(each, Endpoint)]
        given += [spec.endpoint for spec in specs if spec.endpoint]
        credentials = [found for endpoint in given for found in _credentials(endpoint)]
        credentials += [found for spec in specs for found in _credentials_in(spec.options)]
        # A user's own backend may read the same variables.
        credentials += [os.environ.get(name, "").strip() for name in ("PB_API_KEY", "PB_JUDGE_KEY")]
        unknown = [value for endpoint in given for _, value in _private_fields(endpoint)]
        self._in_messages = _spellings([*credentials, *filterfalse(_is_plain, unknown)])
        self._in_replies = _spellings(filterfalse(_is_plain, credentials))

    @classmethod
    def of(cls, settings: Settings) -> Redactor:
        return cls(settings.model_spec, settings.judge.model)

    def message(self, text: str) -> str:
        """For a text that is not scored, and so can also lose what only might be a credential."""
        for secret in self._in_messages:
            text = text.replace(secret, HIDDEN)
            # A text that was cut short may end in the start of one.
            start = text.rfind(secret[:_TELLING_LENGTH]) if "..." in text else -1
            if start >= 0 and secret.startswith(cut := text[start:].partition("...")[0]):
                text = text[:start] + HIDDEN + text[start + len(cut) :]
        # A server's error may quote a picture's signed URL.
        return well_formed(_IN_A_QUERY.sub(_hide_credential, text))

    def reply(self, reply: Reply, item_texts: Iterable[str] = ()) -> Reply:
        """What the item itself says is no secret, and its score may depend on it."""
        public = list(item_texts) if self._in_replies else []
        text = self._scored_text(reply.text, public)
        # Tokens would spell out what was hidden. They also cover thinking, which the text lacks.
        gives_away = text != reply.text or self._spells_secret(reply.logprobs)
        return replace(
            reply,
            text=text,
            logprobs=() if gives_away else reply.logprobs,
            tool_calls=self._calls(reply.tool_calls, public),
            finish_reason=one_line(self.message(reply.finish_reason)),
            served_model=one_line(self.message(reply.served_model)),
            system_fingerprint=one_line(self.message(reply.system_fingerprint)),
        )

    def result(self, result: Result) -> Result:
        """Covers what the user's code put into it: reasons, texts, questions and rubrics."""
        if not (self._in_messages or result.error):
            return result
        is_code = result.suite == PYTHON_SUITE
        rubrics = (str(check.rubric) for check in result.checks)
        public = [] if is_code else [result.question, *rubrics]

        def hidden(text: str) -> str:
            return self._scored_text(text, public)

        def check_of(check: Check) -> Check:
            rubric = check.rubric
            if rubric and not rubric.is_code:
                rubric = Rubric(rubric.kind, tuple(map(hidden, rubric.values)))
            return replace(
                check,
                verdict=replace(check.verdict, reason=self.message(check.verdict.reason)),
                rubric=rubric,
                text=check.text and hidden(check.text),
                asked=check.asked and (hidden(check.asked[0]), check.asked[1]),
                tool_calls=self._calls(check.tool_calls, public),
            )

        def message_of(message: ShownMessage) -> ShownMessage:
            parts = (hidden(part) if isinstance(part, str) else part for part in message.parts)
            return ShownMessage(message.role, tuple(parts), self._calls(message.tool_calls, public))

        # The model's own replies were covered as they arrived.
        reply = result.reply
        return replace(
            result,
            reply=self.reply(reply, public) if reply and result.from_elsewhere else reply,
            error=result.error and self.message(result.error),
            question=hidden(result.question),
            conversation=tuple(map(message_of, result.conversation)),
            measured=result.measured and hidden(result.measured),
            must_right=tuple(map(check_of, result.must_right)),
            easy_wrong=tuple(map(check_of, result.easy_wrong)),
        )

    def _spells_secret(self, tokens: Sequence[Token]) -> bool:
        """Also its start, where the tokens end, and among those that were not chosen."""
        chosen = "".join(token.text for token in tokens)
        spelled = "\n".join([chosen, *(text for token in tokens for text in token.top)])
        return any(secret[:_TELLING_LENGTH] in spelled for secret in self._in_replies)

    def _calls(self, calls: Iterable[ToolCall], public: list[str]) -> tuple[ToolCall, ...]:
        def hidden(call: ToolCall) -> dict[str, str]:
            texts = {"name": call.name, "arguments": call.arguments_text, "id": call.id}
            texts["extra_content"] = json.dumps(call.extra_content)
            return {name: self._scored_text(text, public) for name, text in texts.items()}

        return read_calls([hidden(call) for call in calls])

    def _scored_text(self, text: str, item_texts: Iterable[str]) -> str:
        if found := [secret for secret in self._in_replies if secret in text]:
            public = "\n".join(item_texts).casefold()
            for secret in (each for each in found if each.casefold() not in public):
                # A short one may be part of a word, as sk-1 is of task-1.
                edge = r"\w" if len(secret) < 8 else "(?!)"
                text = re.sub(f"(?<!{edge}){re.escape(secret)}(?!{edge})", HIDDEN, text)
        return text


def holds_credentials(endpoint: Endpoint) -> bool:
    return any(_credentials(endpoint)) or any(_private_fields(endpoint))


def public_url(url: str) -> str:
    parts = urlsplit(url)
    path = "/".join(HIDDEN if _is_token(part) else part for part in parts.path.split("/"))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def public_json(fields: Mapping[str, Any]) -> str:
    """JSON without the credentials in it."""
    return json.dumps(_public(fields), sort_keys=True, ensure_ascii=False)


def _public(value: Any, name: str = "") -> Any:
    if isinstance(value, list | tuple):
        return [_public(each, name) for each in value]
    if isinstance(value, Mapping) and not _is_credential(name):
        return value if _is_schema(name) else {k: _public(v, str(k)) for k, v in value.items()}
    return HIDDEN if any(_credentials_in(value, name)) else value


def _credentials(endpoint: Endpoint) -> Iterator[str]:
    yield endpoint.key
    yield from _credentials_in(endpoint.url)
    yield from filter(_is_token, urlsplit(endpoint.url).path.split("/"))
    yield from _credentials_in(endpoint.extra_body)
    for name, value in _private_fields(endpoint):
        if _is_credential(name) or _RANDOM_LOOKING.search(value):
            yield from _credentials_in(value, "key")


def _private_fields(endpoint: Endpoint) -> list[tuple[str, str]]:
    fields = [*endpoint.headers.items(), *parse_qsl(urlsplit(endpoint.url).query)]
    return [(name, value) for name, value in fields if not _PUBLIC_NAME.search(name)]


def _credentials_in(value: Any, name: str = "") -> Iterator[str]:
    """In the value of a field with this name, at any depth."""
    if isinstance(value, list | tuple):
        for each in value:
            yield from _credentials_in(each, name)
    elif isinstance(value, Mapping) and not _is_schema(name):
        for key, each in value.items():
            yield from _credentials_in(each, name if _is_credential(name) else str(key))
    elif isinstance(value, str):
        if _is_credential(name):
            yield value
            yield value.rpartition(" ")[2]  # The token of "Bearer <token>".
        with suppress(ValueError):
            # A service account's file is passed as one string.
            yield from _credentials_in(json.loads(value) if value.startswith("{") else None)
            yield from _credentials_in_url(value) if re.match(r"\w+://", value) else ()
    # An option that is all digits was read as a number. Token ids and counts are shorter.
    elif isinstance(value, int) and value >= 10**6 and _is_credential(name):
        yield str(value)


def _credentials_in_url(text: str) -> Iterator[str]:
    url = urlsplit(text)
    if url.username or url.password:
        user, password = unquote(url.username or ""), unquote(url.password or "")
        yield from (user, password, base64.b64encode(f"{user}:{password}".encode()).decode())
    yield from (value for name, value in parse_qsl(url.query) if _is_credential(name))


def _hide_credential(field: re.Match[str]) -> str:
    return f"{field[1]}={HIDDEN}" if _is_credential(field[1]) else field[0]


def _is_token(segment: str) -> bool:
    """Some gateways take the key as a part of the path. A deployment's name has shorter words."""
    return bool(_RANDOM_LOOKING.search(segment) and re.search(r"[A-Za-z\d]{12}", segment))


def _is_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name)) and not _SETTING_NAME.search(name)


def _is_schema(name: str) -> bool:
    """In a JSON schema, "password" is a field for the model to fill in."""
    return name == "properties"


def _spellings(secrets: Iterable[str]) -> list[str]:
    """As URLs, JSON and shell commands quote them. The longest come first."""
    spellings = {
        spelling
        for secret in secrets
        if len(secret) >= 4
        for escaped in (secret, json.dumps(secret)[1:-1])
        for spelling in (escaped, quote(secret, safe=""), escaped.replace("'", "'\"'\"'"))
    }
    return sorted(spellings, key=len, reverse=True)
