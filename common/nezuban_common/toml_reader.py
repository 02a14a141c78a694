"""Parses a user's TOML, and checks its tables against typed records.

Each error names the place of the fault and the next step. It also carries those parts as
attributes, for a kind of file whose messages are worded differently.
"""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from enum import StrEnum
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from nezuban_common.errors import UsageError

_Record = TypeVar("_Record", bound=msgspec.Struct)
_POSITION = re.compile(r"line (\d+), column (\d+)")
_CURLY = {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'"}


class SettingError(UsageError, ValueError):
    """A wrong key or value, with its place in the file."""


class TomlSyntaxError(SettingError):
    """The text is not TOML."""


class UnknownKeyError(SettingError):
    """A table has a key that its record lacks."""

    def __init__(self, place: str, key: str, known: Collection[str], hint: str = "") -> None:
        hint = hint or suggestion(plain_key(key), known)
        super().__init__(f'{_heading(place)} has no key "{key}". {hint}')
        self.place, self.key, self.known = place, key, known


class WrongValueError(SettingError):
    """A value is not of its key's type."""

    def __init__(self, place: str, value: object, wanted: str) -> None:
        super().__init__(f"{place}: {_quoted(value)} will not do. Write {wanted}.")
        self.place, self.wanted = place, wanted


class UnreadableValueError(SettingError):
    """A value's parser refused it, in words of its own."""

    def __init__(self, place: str, why: str) -> None:
        super().__init__(f"{place}: {why}")
        self.place, self.why = place, why


class WrongChoiceError(SettingError):
    """A value is none of its key's choices."""

    def __init__(self, place: str, value: object, choices: Collection[str]) -> None:
        hint = suggestion(str(value).strip(), choices)
        super().__init__(f"{place}: {_quoted(value)} is not a choice. {hint}")
        self.place, self.choices = place, choices
        self.coded("choice", field=_last_key(place))


def parse_toml(text: str, *, fix: str, lead: str = "") -> dict[str, Any]:
    """The text's tables. A syntax error reads `lead`, the parser's words, and then `fix`."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise TomlSyntaxError(f"{lead}{error}. {lookalike(text, error) or fix}.") from error
    except ValueError as error:  # a number with too many digits
        raise TomlSyntaxError(f"{lead}{error}. {fix}.") from error
    except RecursionError as error:
        raise TomlSyntaxError("its brackets are nested too deeply. Take them out.") from error


def lookalike(text: str, error: tomllib.TOMLDecodeError) -> str | None:
    """The fix for a character that only looks right, as phones and Japanese input put in.

    The line may hold a secret, so none of it is quoted.
    """
    position = _POSITION.search(str(error))
    if position is None:
        return None
    line, column = map(int, position.groups())
    found = text.split("\n")[line - 1][column - 1 : column]
    plain = _CURLY.get(found) or unicodedata.normalize("NFKC", found)
    if plain == found or not plain.isascii():
        return None
    wanted = "space" if plain == " " else plain
    return f"Replace the {unicodedata.name(found).lower()} there with a plain {wanted}"


def plain_key(key: str) -> str:
    """The key as a record spells it: in lower case, with underscores."""
    return key.lower().replace("-", "_")


def did_you_mean(wrong: str, right: Iterable[str], *, cutoff: float) -> str | None:
    """Asks after the nearest right word, if its likeness, from 0 to 1, reaches `cutoff`."""
    from difflib import get_close_matches

    nearest = get_close_matches(wrong.lower(), list(right), n=1, cutoff=cutoff)
    return f'Did you mean "{nearest[0]}"?' if nearest else None


def suggestion(wrong: str, right: Iterable[str]) -> str:
    """The next step for a wrong word: the nearest right one, or else all of them."""
    choices = sorted(right)
    return did_you_mean(wrong, choices, cutoff=0.5) or f"Choose from: {', '.join(choices)}."


class ValueType(msgspec.Struct, frozen=True):
    """How one kind of file writes values of one type.

    `parse` turns what is written into the value. It returns None to refuse it, or raises
    ValueError with its own words. msgspec then checks the value against `check`. A refusal
    tells the user to write `wanted`, and has the `code`.
    """

    wanted: str
    check: Any = Any
    parse: Callable[[Any], object] = lambda value: value
    code: str = "value"


class Reader(msgspec.Struct, frozen=True, kw_only=True):
    """Checks the tables of one kind of file.

    `types` is keyed by a field's type, or by the label of an `Annotated` one. With `any_spelling`,
    a key may have capitals and hyphens. An optional field of a type in `can_be_off` takes "off".
    """

    types: Mapping[object, ValueType]
    any_spelling: bool = False
    can_be_off: Collection[object] = ()

    def record(self, kind: type[_Record], table: object, place: str = "") -> _Record:
        """The table as a record. `place` is its dotted path in the file."""
        if not isinstance(table, dict):
            raise SettingError(f"{place} must be a table. Write [{place}] above its keys.")
        fields = msgspec.structs.fields(kind)
        values = self.fields({field.name: field.type for field in fields}, table, place)
        for field in fields:
            if field.required and field.name not in values:
                raise SettingError(f'{_heading(place)} lacks "{field.name}". Add it.')
        return kind(**values)

    def fields(
        self, kinds: Mapping[str, Any], table: Mapping[str, object], place: str = ""
    ) -> dict[str, Any]:
        """The values that the table gives, each checked against the type of its key."""
        values = {}
        for written, value in table.items():
            key = plain_key(written) if self.any_spelling else written
            if key not in kinds:
                raise UnknownKeyError(place, written, list(kinds))
            if key in values:
                raise SettingError(f'{_heading(place)} gives "{key}" twice. Keep one.')
            values[key] = self._value(kinds[key], value, f"{place}.{key}".lstrip("."))
        return values

    def _value(self, kind: Any, value: object, place: str) -> object:  # noqa: ANN401 - any type
        if get_origin(kind) in {UnionType, Union}:
            kind = get_args(kind)[0]
            if kind in self.can_be_off and str(value).lower() in {"off", "false"}:
                return None
        origin, arguments = get_origin(kind), get_args(kind)
        if kind in self.types:
            return _checked(self.types[kind], value, place)
        if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
            return self.record(kind, value, place)
        if isinstance(kind, type) and issubclass(kind, StrEnum):
            return kind(_choice(self._value(str, value, place), list(kind), place))
        if origin is Literal:
            return _choice(value, arguments, place)
        return value if kind is Any else self._compound(kind, value, place)

    def _compound(self, kind: object, value: object, place: str) -> object:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is dict and isinstance(value, dict):
            return {key: self._value(arguments[1], v, f"{place}.{key}") for key, v in value.items()}
        if origin is tuple and isinstance(value, list):
            return tuple(self._value(arguments[0], item, place) for item in value)
        return _checked(self.types[arguments[1] if origin is Annotated else origin], value, place)


def _checked(kind: ValueType, written: object, place: str) -> object:
    try:
        value = kind.parse(written)
    except ValueError as error:
        unreadable = UnreadableValueError(place, str(error))
        raise unreadable.coded(kind.code, field=_last_key(place)) from error
    if value is not None:
        with suppress(msgspec.ValidationError):
            return msgspec.convert(value, kind.check)
    raise WrongValueError(place, written, kind.wanted).coded(kind.code, field=_last_key(place))


def _choice(value: object, choices: Collection[str], place: str) -> str:
    if (plain := str(value).strip().lower()) not in choices:
        raise WrongChoiceError(place, value, choices)
    return plain


def _last_key(place: str) -> str:
    return place.rpartition(".")[2]


def _heading(place: str) -> str:
    return f"[{place}]" if place else "the top level"


def _quoted(value: object) -> str:
    import json  # only an error quotes a value

    return json.dumps(value, ensure_ascii=False, default=str)
