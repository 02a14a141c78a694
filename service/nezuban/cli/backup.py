"""Commands that copy a whole memory and put it back: `backup` and `restore`."""

from pathlib import Path

import click

from nezuban.app import backups
from nezuban.cli.common import (
    counted,
    json_option,
    memory_option,
    new_memory_option,
    print_json,
    say,
    spell_size,
)
from nezuban_memory.folder import MemoryFolder


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@memory_option
@json_option
def backup(target: Path | None, *, folder: MemoryFolder, as_json: bool) -> None:
    """Copy a resident's whole memory into one file.

    TARGET is a new .tar.gz, or a folder for one. Default: backups/ in the resident's folder. The
    daemon may be running.
    """
    made = backups.back_up(folder, target)
    if as_json:
        print_json(made)
        return
    say(f"Backed up {counted(made.files, 'file')} ({spell_size(made.size)}) to")
    click.echo(made.path)
    for name in made.damaged:
        say(f"! {name} is damaged, and was copied as it is. Keep older backups.", colour="yellow")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@new_memory_option
@json_option
def restore(file: Path, *, folder: MemoryFolder, as_json: bool) -> None:
    """Put a backup back, after backing up what is there.

    Files that the backup lacks stay, such as newer strata, and newer turns are read from the
    transcripts again. The daemon may be running.
    """
    restored = backups.restore(folder, file)
    if as_json:
        print_json(restored)
        return
    say(f"Restored {counted(restored.files, 'file')} into {folder.name}.")
    if restored.previous:
        say("What was there before, with any newer turns, is kept in")
        click.echo(restored.previous)
