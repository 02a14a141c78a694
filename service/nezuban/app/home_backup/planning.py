"""Checks an unpacked backup of a home, and works out the config that a restore will leave."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import tomlkit

from nezuban.app.home_backup.making import STATE, folders_in
from nezuban.app.home_backup.paths import Move
from nezuban.app.home_backup.settings import lookup, merge_configs, move_paths
from nezuban.config.edit import as_written
from nezuban.config.load import load_config, parse_config
from nezuban.config.model import Config
from nezuban.config.strata import outside_strata
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.state.portable import PortableState
from nezuban_common.paths import same_path
from nezuban_memory.backup import check_memory
from nezuban_memory.backup.tarball import foreign_member
from nezuban_memory.errors import BadInputError
from nezuban_memory.files import read_bytes, read_text, write_atomic


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`text` is the new config.toml, and `here` the config as it was, if it was valid."""

    text: str
    config: Config
    here: Config
    states: dict[str, PortableState]
    renamed: dict[str, str]  # residents here that the backup has under another name
    kept: list[str]  # settings and rules files that stay, though the backup's differ
    strata_moved: list[str]  # residents whose `strata` folder is not here


def plan_restore(copy: Home, source: Path, move: Move) -> Plan:
    """Changes nothing but `copy`, the unpacked backup."""
    home = move.home
    states = _check(copy, source)
    theirs = tomlkit.parse(_config_text(copy, source))
    move_paths(theirs, move)
    backed_up = parse_config(copy, tomlkit.dumps(theirs), thorough=False)
    try:
        here = load_config(home, thorough=False)
        ours = tomlkit.parse(read_text(home.config) if home.config.exists() else "").unwrap()
    except UsageError:  # a restore is one way to repair it, and a copy is kept
        here, ours = Config(), {}
    renamed = _renamed(home, here, backed_up)
    tables = lookup(ours, "residents")
    for old, new in renamed.items():
        tables[new] = tables.pop(old)
    strata_moved = [name for name in backed_up.residents if _lacks_strata(copy, backed_up, name)]
    strata_moved = [name for name in strata_moved if not lookup(tables, name, "strata")]
    for name in strata_moved:
        table = lookup(theirs, "residents", name)
        del table[as_written(table, "strata")]
    text, kept = merge_configs(theirs, ours)
    kept += _overlay_rules(home, copy)
    try:
        config = parse_config(copy, text)
    except UsageError as error:
        fault = str(error).removeprefix(f"cannot use {copy.config}: ")
        raise BadInputError(
            f"cannot restore {source}: its config, with the one here, is invalid: {fault}"
        ) from error
    return Plan(
        text=text,
        config=config,
        here=here,
        states=states,
        renamed=renamed,
        kept=kept,
        strata_moved=strata_moved,
    )


def _check(copy: Home, source: Path) -> dict[str, PortableState]:
    memories = [*folders_in(copy.residents), *folders_in(copy.projects)]
    state = copy.root / STATE
    for path in filter(Path.is_file, copy.root.rglob("*")):
        is_rules = path.parent == copy.agents and path.suffix == ".toml"
        if not (path in {copy.config, state} or is_rules or set(memories) & set(path.parents)):
            raise foreign_member(source, str(path.relative_to(copy.root)))
    for memory in memories:
        check_memory(memory, source)
    try:
        data = state.read_bytes() if state.exists() else b"{}"
        return msgspec.json.decode(data, type=dict[str, PortableState])
    except msgspec.DecodeError as error:
        raise BadInputError(
            f"cannot restore {source}: its {STATE} cannot be read ({error}). "
            "Upgrade nezuban, or use another backup."
        ) from error


def _config_text(copy: Home, source: Path) -> str:
    try:
        load_config(copy, thorough=False)
    except UsageError as error:
        fault = str(error).replace(str(copy.config), "its config")
        raise BadInputError(
            f"cannot restore {source}: {fault} If a newer nezuban wrote it, upgrade nezuban."
        ) from error
    return read_text(copy.config) if copy.config.exists() else ""


def _renamed(home: Home, here: Config, backed_up: Config) -> dict[str, str]:
    """`up` calls its first resident "main", whatever that folder's resident was called before."""
    renamed: dict[str, str] = {}
    for old, ours in here.residents.items():
        alike = [
            name
            for name, theirs in backed_up.residents.items()
            if ours.dir and theirs.dir and same_path(theirs.dir, ours.dir)
        ]
        free = [
            name
            for name in alike
            if name not in {*here.residents, *renamed.values()}
            and not home.memory_of(name).exists()
        ]
        if free and old not in alike:
            renamed[old] = min(free, key=lambda n: backed_up.residents[n].agent != ours.agent)
    return renamed


def _lacks_strata(copy: Home, config: Config, name: str) -> bool:
    """A backup must not choose a folder outside the home to write in, so it has to be whole."""
    place = outside_strata(copy, config, name)
    notes = (copy.memory_of(name) / "strata").glob("*")
    return place is not None and not (
        place.is_dir() and all((place / n.name).exists() for n in notes)
    )


def _overlay_rules(home: Home, copy: Home) -> list[str]:
    """Put this home's rules files over the backup's. Returns those that differed."""
    differing = []
    for path in sorted(home.agents.glob("*.toml")):
        theirs, data = copy.agents / path.name, read_bytes(path)
        if theirs.exists() and theirs.read_bytes() != data:
            differing.append(str(path.relative_to(home.root)))
        write_atomic(theirs, data)
    return differing
