"""Changes config.toml, keeping its comments and order."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import tomlkit

from nezuban.config.load import load_config, parse_config
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_common.toml_reader import plain_key
from nezuban_memory.files import locked, read_text, write_atomic


@contextmanager
def editing(home: Home) -> Iterator[tomlkit.TOMLDocument]:
    """The file is replaced only if what results is a good config."""
    home.create()
    with locked(home.root):
        load_config(home, thorough=False)
        document = tomlkit.parse(read_text(home.config) if home.config.exists() else "")
        yield document
        text = tomlkit.dumps(document)
        try:
            parse_config(home, text)
        except UsageError as error:
            if str(error) == _fault_of(home):  # it was there before this change
                error.coded("config_file", detail=str(error))
            raise
        write_atomic(home.config.resolve(), text)  # it may be a link into a dotfiles folder


def _fault_of(home: Home) -> str:
    try:
        load_config(home)
    except UsageError as error:
        return str(error)
    return ""


def add_resident(home: Home, name: str, settings: Mapping[str, object]) -> None:
    with editing(home) as document:
        _residents(document)[name] = dict(settings)


def remove_resident(home: Home, name: str) -> None:
    with editing(home) as document:
        del _residents(document)[name]


def set_keys(home: Home, path: Sequence[str], values: Mapping[str, object]) -> None:
    """Change the table at `path`. None takes a key out."""
    with editing(home) as document:
        table: Any = document
        for name in path:
            table = table.setdefault(as_written(table, name), tomlkit.table())
        for name, value in values.items():
            if value is None:
                table.pop(as_written(table, name), None)
            else:
                table[as_written(table, name)] = value


def _residents(document: tomlkit.TOMLDocument) -> Any:  # noqa: ANN401 - any of tomlkit's tables
    return document.setdefault(
        as_written(document, "residents"), tomlkit.table(is_super_table=True)
    )


def as_written(table: Mapping[str, object], name: str) -> str:
    """The file may spell a key in capitals, or with hyphens."""
    if name in table:
        return name
    return next((key for key in table if plain_key(key) == name), name)
