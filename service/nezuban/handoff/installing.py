"""Installs the hooks and slash commands for a host, and removes them."""

import os
import shlex
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from nezuban.errors import NezubanError
from nezuban.handoff import slash_commands
from nezuban.handoff.hook import PROGRAM, fault_file
from nezuban.handoff.host_settings import SCRIPT_NAME, read_settings, with_hooks, without_hooks
from nezuban.handoff.hosts import Host, Moment
from nezuban.handoff.projects import shell_command
from nezuban.handoff.register import Installation, open_register
from nezuban.home import HOME_VARIABLE, RESIDENT_VARIABLE, Home
from nezuban_common.paths import folded, same_path
from nezuban_memory.files import write_atomic

_SCRIPT = """\
#!/bin/sh
# Written by `nezuban hooks install`. Inside a resident it only brings hints, where none come else.
if [ -n "${resident}" ]; then
  hints={runs}/"${resident}/prompt-hook-$1.sh"
  [ "$2" = {prompt} ] && [ "${variable}" = {home} ] && [ -f "$hints" ] && exec /bin/sh "$hints"
  exec cat >/dev/null
fi
umask 077
exec 3>&1
fault=$({variable}={home} {program} "$1" "$2" 2>&1 >&3 3>&-) ||
  printf 'it could not run (%s).' "$fault" >{folder}/"$1".fault
exit 0
"""


class Change(Struct, frozen=True):
    """What was done for one host. `commands` are the slash commands that were added or removed."""

    host: str
    settings: str
    changed: bool
    commands: tuple[str, ...]


def script_path(home: Home) -> Path:
    return home.root / "hooks" / SCRIPT_NAME


def install(home: Home, hosts: Sequence[Host], project: Path | None) -> list[Change]:
    """Every host's file is checked before any is written."""
    home.create()
    with open_register(home) as register:
        known = register.installations()
        plans = []
        for host in hosts:
            path = _as_registered(host.settings_file(project), known)
            current, original = _read(path, known.get(str(path)), adding=True)
            text = with_hooks(path, read_settings(path, original or b""), host, script_path(home))
            plans.append(
                (host, current, Installation(str(path), host.name, original, _bytes(text)))
            )
        write_atomic(script_path(home), _script(home))
        changes = []
        for host, current, plan in plans:
            register.installed(plan)
            if plan.written != current:
                _write(Path(plan.settings), plan.written)
            fault_file(home, host.name).unlink(missing_ok=True)
            commands = _add_commands(home, host, project)
            changes.append(Change(host.name, plan.settings, plan.written != current, commands))
    return changes


def uninstall(home: Home, hosts: Sequence[Host], project: Path | None) -> list[Change]:
    """The archives stay."""
    with open_register(home) as register:
        known = register.installations()
        paths = [_as_registered(host.settings_file(project), known) for host in hosts]
        plans = [_read(path, known.get(str(path)), adding=False) for path in paths]
        changes = []
        for host, path, (current, original) in zip(hosts, paths, plans, strict=True):
            if original is None and current is not None:
                _delete(path.resolve() if path.is_symlink() else path, host.folder(project))
            elif original is not None and original != current:
                _write(path, original)
            register.uninstalled(str(path))
            fault_file(home, host.name).unlink(missing_ok=True)
            commands = _remove_commands(host, project)
            changes.append(Change(host.name, str(path), original != current, commands))
    return changes


def _as_registered(path: Path, known: Iterable[str]) -> Path:
    """On macOS, the same file may have been named in another case or Unicode form."""
    alike = (Path(other) for other in known if folded(other) == folded(str(path)))
    return next((other for other in alike if same_path(other, path)), path)


def _read(
    path: Path, known: Installation | None, *, adding: bool
) -> tuple[bytes | None, bytes | None]:
    """The file as it is, and as it would be without our hooks."""
    if not path.exists():
        return None, None
    current = path.read_bytes()
    if known and known.written == current:
        original = known.original
    elif SCRIPT_NAME.encode() in current:
        original = _bytes(without_hooks(read_settings(path, current)))
    else:
        original = current
    if (adding or original != current) and not os.access(path, os.W_OK):
        raise NezubanError(f"cannot change {path}: it is read-only. Make it writable first.")
    return current, original


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _write(path: Path, data: bytes) -> None:
    """Through a link, as dotfile managers make them, and with the permissions that it had."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
    write_atomic(path.resolve(), data, mode=mode)


def _delete(path: Path, top: Path) -> None:
    """The file, and the folders up to `top` that it leaves empty."""
    path.unlink()
    with suppress(OSError):
        for folder in path.parents:
            if Path(folded(str(folder))).is_relative_to(folded(str(top))):
                folder.rmdir()


def _script(home: Home) -> str:
    return _SCRIPT.format(
        resident=RESIDENT_VARIABLE,
        runs=shlex.quote(str(home.run_of(""))),
        prompt=Moment.PROMPT,
        variable=HOME_VARIABLE,
        home=shlex.quote(str(home.root)),
        program=shlex.join(PROGRAM),
        folder=shlex.quote(str(script_path(home).parent)),
    )


def _add_commands(home: Home, host: Host, project: Path | None) -> tuple[str, ...]:
    """Where the person has a /handoff of their own, ours is /nezuban-handoff."""
    _remove_commands(host, project)
    added = []
    for name in slash_commands.NAMES if host.command_suffix else ():
        for spelling in (name, f"nezuban-{name}"):
            if not slash_commands.is_taken(host, project, spelling):
                text = slash_commands.command_text(host, name, shell_command(home))
                write_atomic(host.command_file(project, spelling), text)
                added.append(f"/{spelling}")
                break
    return tuple(added)


def _remove_commands(host: Host, project: Path | None) -> tuple[str, ...]:
    spellings = [*slash_commands.NAMES, *(f"nezuban-{name}" for name in slash_commands.NAMES)]
    ours = [
        name for name in spellings if slash_commands.is_our_file(host.command_file(project, name))
    ]
    for name in ours:
        _delete(host.command_file(project, name), host.folder(project))
    return tuple(f"/{name}" for name in ours)
