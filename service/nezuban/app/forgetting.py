"""Erases turns from the archive, and finds where else in the home their text may be."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from nezuban.home import Home
from nezuban_memory.archive.catching_up import catch_up
from nezuban_memory.archive.scope import Scope
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.forgetting.forget import Forgotten, forget


def forget_turns(  # noqa: PLR0913 - where, which turns, and how
    home: Home,
    folder: MemoryFolder,
    scope: Scope,
    turns: Sequence[str],
    *,
    dry_run: bool,
    confirm: Callable[[int], None] | None = None,
) -> Forgotten:
    """Erase the turns. `confirm` first gets their number, and raises to keep them."""
    with suppress(MemoryFaultError):  # a turn that is not archived yet would come in afterwards
        catch_up(folder, datetime.now(UTC))
    if confirm and not dry_run:
        confirm(forget(folder, scope, turns=turns, dry_run=True).turns)
    elsewhere = [*home.run_of(folder.root.name).rglob("*"), home.state, Path(f"{home.state}-wal")]
    return forget(folder, scope, turns=turns, dry_run=dry_run, elsewhere=elsewhere)


def has_run(home: Home, folder: MemoryFolder) -> bool:
    """Whether an agent has been started on this memory, and may still know what was erased."""
    return (home.run_of(folder.root.name) / "run.json").exists()
