"""Says how a rules file writes each type of value, and words what is wrong with a table of it."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Any, TypeVar, cast

from msgspec import Meta

from nezuban_common.toml_reader import (
    Reader,
    UnknownKeyError,
    UnreadableValueError,
    ValueType,
    WrongChoiceError,
    WrongValueError,
    did_you_mean,
)
from nezuban_supervisor.errors import BadSettingError

_Choice = TypeVar("_Choice", bound=StrEnum)
_Value = TypeVar("_Value")


def _pattern(value: object) -> re.Pattern[str] | None:
    if not isinstance(value, str) or not value:
        return None
    try:
        return re.compile(unicodedata.normalize("NFC", str(value)), re.MULTILINE)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise ValueError(
            f"'{value}' is not a regular expression ({error}). "
            "Put a backslash before a sign that stands for itself."
        ) from None


def _patterns(value: object) -> tuple[re.Pattern[str] | None, ...] | None:
    items = value if isinstance(value, list | tuple) else [value]
    usable = items and all(isinstance(item, str) and item for item in items)
    return tuple(map(_pattern, items)) if usable else None


_READER = Reader(
    types={
        str: ValueType("some text in quotes", Annotated[str, Meta(min_length=1)]),
        int: ValueType("a whole number, 0 or more, without quotes", Annotated[int, Meta(ge=0)]),
        bool: ValueType("true or false, without quotes", bool),
        re.Pattern[str]: ValueType("some text in quotes", parse=_pattern),
        tuple[re.Pattern[str], ...]: ValueType(
            "a pattern in quotes, or a list of them", parse=_patterns
        ),
    }
)


def suggest(word: str, choices: Collection[str]) -> str:
    """The next step for a wrong word: the nearest right one, or else all of them."""
    return did_you_mean(word, choices, cutoff=0.6) or f"Use one of: {', '.join(choices)}."


@dataclass(frozen=True)
class Table:
    """Some keys and values, and the words that tell a user where they stand."""

    values: Mapping[str, object]
    source: str
    place: str = ""

    def refuse(self, why: str) -> BadSettingError:
        place = f"in {self.place}, " if self.place else ""
        return BadSettingError(f"cannot use the screen rules in {self.source}: {place}{why}")

    def read(self, kinds: Mapping[str, object]) -> dict[str, Any]:
        """The table's values, each checked against the type of its key."""
        try:
            return _READER.fields(kinds, self.values)
        except UnknownKeyError as error:
            why = f'"{error.key}" is not a key. {suggest(error.key, error.known)}'
        except WrongValueError as error:
            why = f"{error.place} = {self.values[error.place]!r} is wrong. Give {error.wanted}."
        except WrongChoiceError as error:
            word = str(self.values[error.place])
            why = f'"{word}" is not a {error.place}. {suggest(word, error.choices)}'
        except UnreadableValueError as error:
            why = f"{error.place} = {error.why}"
        raise self.refuse(why)

    def allow(self, keys: Collection[str]) -> None:
        self.read(dict.fromkeys(keys, Any))

    def _one(self, key: str, kind: type[_Value]) -> _Value:
        alone = replace(self, values={key: self.values[key]})
        return cast("_Value", alone.read({key: kind})[key])

    def text(self, key: str) -> str:
        return self._one(key, str)

    def number(self, key: str) -> int:
        return self._one(key, int)

    def flag(self, key: str) -> bool:
        return self._one(key, bool)

    def choice(self, key: str, kind: type[_Choice]) -> _Choice:
        return self._one(key, kind)

    def pattern(self, key: str) -> re.Pattern[str]:
        return self._one(key, re.Pattern[str])

    def patterns(self, key: str) -> tuple[re.Pattern[str], ...]:
        """One pattern, or a list of them."""
        return self._one(key, tuple[re.Pattern[str], ...])

    def table(self, key: str) -> Mapping[str, object]:
        value = self.values.get(key, {})
        if not isinstance(value, Mapping):
            raise self.refuse(f"{key} = {value!r} is wrong. Give a table, headed [{key}].")
        return value

    def named_tables(self, key: str) -> dict[str, "Table"]:
        items = self.values.get(key, [])
        if not isinstance(items, list | tuple) or not all(isinstance(i, Mapping) for i in items):
            raise self.refuse(f'"{key}" is not a list of tables. Head each one [[{key}]].')
        tables: dict[str, Table] = {}
        for number, item in enumerate(items, 1):
            unnamed = Table(item, self.source, f"[[{key}]] number {number}")
            if "name" not in item:
                raise unnamed.refuse('"name" is missing. Add one.')
            name = unnamed.text("name")
            if name in tables:
                raise unnamed.refuse(f'the name "{name}" is used twice. Rename one.')
            tables[name] = Table(item, self.source, f'[[{key}]] "{name}"')
        return tables
