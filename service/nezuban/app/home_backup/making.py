"""Writes a whole home into one file. The daemon may be running."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from nezuban.app.access import require_person
from nezuban.app.home_backup.settings import secret_keys
from nezuban.config.load import load_config
from nezuban.config.model import Config
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.state.portable import read_states
from nezuban.state.store import Store
from nezuban_memory.backup import Backup, add_memory, describe_backup, register
from nezuban_memory.backup.tarball import WHOLE_HOME, Manifest, new_target, writing
from nezuban_memory.database import CorruptDatabaseError
from nezuban_memory.files import read_text
from nezuban_memory.folder import MemoryFolder

STATE = "state.json"


class HomeBackup(Backup, frozen=True, kw_only=True):
    """`residents` has removed ones too. `keys` names the settings that hold a secret."""

    residents: tuple[str, ...]
    projects: int
    keys: tuple[str, ...]


def back_up_home(home: Home, target: Path | None) -> HomeBackup:
    """Write a new file: `target`, or a dated one in that folder (default: the home's backups/)."""
    require_person("back up every resident", "a resident may read only its own memory")
    config = load_config(home, thorough=False)
    names = sorted({*config.residents, *(path.name for path in folders_in(home.residents))})
    memories = [memory_folder(home, config, name) for name in names]
    projects = [_project(path, config) for path in folders_in(home.projects)]
    if not (memories or projects or home.config.exists()):
        raise UsageError(f"cannot back up {home.root}: it has no config and no memory yet.")
    if target is None or target.is_dir():
        target = new_target(target or home.backups, "home", datetime.now(config.zone))
    manifest = Manifest(WHOLE_HOME, home=str(home.root), user_home=str(Path.home()))
    damaged = []
    with writing(target, manifest) as writer:
        for path in (home.config, *sorted(home.agents.glob("*.toml"))):
            writer.add_file(path, str(path.relative_to(home.root)))
        try:  # before the memory, which then has every stratum and attachment that it names
            writer.add_bytes(_state_of(home), STATE)
        except CorruptDatabaseError:
            damaged.append(home.state.name)
        for folder in (*memories, *projects):
            prefix = f"{folder.root.relative_to(home.root)}/"
            damaged += add_memory(writer, folder, prefix)
            writer.add_file(folder.transcript_list, prefix + folder.transcript_list.name)
    for folder in (*memories, *projects):
        register(folder, [target])
    return HomeBackup(
        **asdict(describe_backup(writer, damaged, memories)),
        residents=tuple(names),
        projects=len(projects),
        keys=tuple(secret_keys(read_text(home.config))) if home.config.exists() else (),
    )


def folders_in(place: Path) -> list[Path]:
    return sorted(path for path in place.glob("[!.]*") if path.is_dir())


def _project(root: Path, config: Config) -> MemoryFolder:
    return MemoryFolder(root, root.name, config.language, config.zone)


def _state_of(home: Home) -> bytes:
    if not home.state.exists():
        return b"{}"
    with closing(Store(home.state)) as store:
        return msgspec.json.encode(read_states(store))
