"""Show the progress and the result of an import of transcripts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from nezuban.cli.common import counted, laid_out
from nezuban_memory.archive.importing import Imported
from nezuban_memory.limits import TRANSCRIPT_LINE


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """A `progress` for `import_transcripts`. It draws on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Importing", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def tell_imported(imported: Imported, *, err: bool = False) -> None:
    """Say what was added and what was left out: on standard error, with `err`."""

    def warn(text: str, indent: int = 0) -> None:
        click.secho(laid_out(text, indent), fg="yellow", err=err)

    added = f"Added {counted(imported.turns, 'turn')} from {counted(len(imported.files), 'file')}."
    click.echo(laid_out(added, 0), err=err)
    for file in imported.files:
        if file.bad_lines:
            warn(f"! {file.path}: {counted(file.bad_lines, 'bad line')} left out.")
        if file.long_lines:
            warn(f"{file.long_lines:,} of them over {TRANSCRIPT_LINE}. {TRANSCRIPT_LINE.advice}", 2)
        if file.damaged:
            warn(f"! {file.path}: it is cut short or damaged. Only its first part was read.")
        if file.unfinished:
            warn(f"! {file.path}: its last line is half written. Import it again.")
    for reason in imported.skipped:
        warn(f"! {reason}")
