"""The [launch] table of a rules file: how to start an agent and what its box accepts."""

from collections.abc import Mapping

import msgspec

from nezuban_common.toml_reader import did_you_mean
from nezuban_supervisor.errors import BadSettingError


class Traits(msgspec.Struct, frozen=True, kw_only=True):
    """docs/agents.md explains each field."""

    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    resume: tuple[str, ...] = ()
    multiline: bool = False
    clear: str | None = None
    command_prefixes: tuple[str, ...] = ("/", "!")
    command_words: tuple[str, ...] = ("exit", "quit")
    budget: int = 9500
    capacity: int = 40_000  # Linux allows one argument 128 KB, and Japanese takes three bytes
    first_step: str | None = None


def read_traits(table: Mapping[str, object], defaults: Traits) -> Traits:
    known = Traits.__struct_fields__
    for key in table:
        if key not in known:
            hint = did_you_mean(key, known, cutoff=0)
            raise BadSettingError(f'[launch] has no key "{key}". {hint}')
    stated = {"capacity": table["budget"]} if "budget" in table else {}
    try:
        return msgspec.convert({**msgspec.structs.asdict(defaults), **stated, **table}, Traits)
    except msgspec.ValidationError as error:
        raise BadSettingError(f"cannot read [launch]: {error}. See docs/agents.md.") from error
