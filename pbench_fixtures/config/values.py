"""Option values as the user gave them, read into types with errors that say where they stand."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pbench_fixtures.config.options import BY_NAME, OPTIONS, Option
from pbench_fixtures.core.errors import UsageError

Choice = TypeVar("Choice", bound=str)
T = TypeVar("T")


@dataclass(frozen=True)
class OptionValue:
    """What the user gave for one option. Its methods raise a `UsageError` that names the place."""

    texts: tuple[str, ...] = field(repr=False)
    place: str
    """The flag, variable or ini key."""
    base: Path
    """What relative paths start from."""

    def invalid(self, wanted: str) -> UsageError:
        return UsageError(f'{self.place}: "{self.text()}" is not {wanted}.')

    def text(self) -> str:
        return self.texts[-1]

    def resolve(self, text: str) -> Path:
        return self.base / Path(text).expanduser()

    def path(self) -> Path:
        return self.resolve(self.text())

    def file_text(self) -> str:
        try:
            return self.path().read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            raise self.invalid(f"a readable UTF-8 file ({error})") from None

    def choice(self, choices: Sequence[Choice]) -> Choice:
        if self.text() not in choices:
            raise self.invalid(f"one of {', '.join(choices)}")
        return choices[choices.index(self.text())]

    def switch(self) -> bool:
        text = self.text().lower()
        if text not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise self.invalid("true or false")
        return text in ("true", "yes", "on", "1")

    def number(self, low: float, high: float = math.inf) -> float:
        return self._parsed("a number", low, high, float)

    def whole(self, low: int, high: float = math.inf) -> int:
        return int(self._parsed("a whole number", low, high, int))

    def each(self, parse: Callable[[str], T]) -> tuple[T, ...]:
        """`parse` raises ValueError with what a text should have been."""
        parsed = []
        for text in self.texts:
            try:
                parsed.append(parse(text))
            except ValueError as error:
                raise UsageError(f'{self.place}: "{text}" is not {error}.') from None
        return tuple(dict.fromkeys(parsed))

    def pairs(self, separator: str) -> dict[str, str]:
        pairs = [text.partition(separator) for text in self.texts]
        if not all(key.strip() and found for key, found, _ in pairs):
            # Not quoted: it may be a secret.
            raise UsageError(f"{self.place}: write each one as NAME{separator}VALUE.")
        return {key.strip(): value.strip() for key, _, value in pairs}

    def roles(self, roles: Sequence[str]) -> dict[str, str]:
        """A name for some of these roles, each written as ROLE=NAME."""

        def parse(text: str) -> tuple[str, str]:
            role, _, name = (part.strip() for part in text.partition("="))
            if role not in roles or not name:
                raise ValueError(" or ".join(f"{each}=NAME" for each in roles))
            return role, name

        return dict(self.each(parse))

    def json_object(self) -> dict[str, Any]:
        value = _json_or_text(self.text())
        if not isinstance(value, dict):
            raise UsageError(f'{self.place}: not a JSON object, such as {{"seed": 1}}.')
        return value

    def _parsed(self, kind: str, low: float, high: float, parse: type[float]) -> float:
        try:
            number = parse(self.text())
        except ValueError:
            number = math.nan
        if not low <= number <= high or number == math.inf:
            span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise self.invalid(f"{kind} {span}")
        return number


OptionValues: TypeAlias = Mapping[str, OptionValue]
"""The options that were given, by name."""


def filled(defaults: T, options: OptionValues) -> T:
    """A dataclass, with each field that has the name of a given option read from that option."""
    values = {
        each.name: read(options[each.name])
        for each in fields(defaults)  # type: ignore[arg-type]
        if each.name in options and (read := BY_NAME[each.name].read)
    }
    return replace(defaults, **values)  # type: ignore[type-var]


def model_options(value: OptionValue | None) -> dict[str, Any]:
    pairs = value.pairs("=") if value else {}
    return {name: _json_or_text(text) for name, text in pairs.items()}


def from_arguments(arguments: object, options: Iterable[Option]) -> dict[str, OptionValue]:
    """For a `pbench` command: its flags, which beat the environment."""
    found = {
        option.name: option_value(getattr(arguments, option.key, None), option.flag, Path())
        or from_environment(option, Path())
        for option in options
    }
    return {name: value for name, value in found.items() if value}


def option_value(found: object, place: str, base: Path) -> OptionValue | None:
    listed = found if isinstance(found, list | tuple) else [] if found is None else [found]
    texts = tuple(text for each in listed if (text := str(each).strip()))
    return OptionValue(texts, place, base) if texts else None


def from_environment(option: Option, base: Path) -> OptionValue | None:
    text = os.environ.get(option.variable, "")
    return option_value(text.splitlines() if option.form == "list" else text, option.variable, base)


def from_keywords(keywords: Mapping[str, object]) -> OptionValues:
    """The options of a Python call, which beat those in the environment."""
    if unknown := keywords.keys() - BY_NAME.keys():
        raise TypeError(f'"{min(unknown)}" is not an option. They are: {", ".join(BY_NAME)}.')
    values = {}
    for option in OPTIONS:
        given = keywords.get(option.name)
        if isinstance(given, Mapping) and option.name.endswith("header"):
            given = [f"{name}:{value}" for name, value in given.items()]
        elif isinstance(given, Mapping) and option.form == "list":
            given = [f"{name}={json.dumps(value, default=str)}" for name, value in given.items()]
        elif isinstance(given, Mapping):
            given = json.dumps(given)
        elif isinstance(given, list | tuple) and option.form != "list":
            given = ("/" if option.name == "shard" else ",").join(map(str, given))
        here = Path.cwd()
        if value := option_value(given, option.name, here) or from_environment(option, here):
            values[option.name] = value
    return values


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text
