"""The `prune` command, which asks which blocks of a conversation to start afresh from."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from nezuban.app import pruning
from nezuban.cli.briefing import aside, next_option, save_option, tell_kept
from nezuban.cli.common import duration, json_option, memory_option, print_json, printable
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban_memory.budget import one_line
from nezuban_memory.errors import BadInputError
from nezuban_memory.files import as_text, read_text
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import CONVERSATION
from nezuban_memory.masking import mask
from nezuban_memory.pruning.injections import find_orders
from nezuban_memory.pruning.splitting import METHODS, Method, Split, split_session, split_talk
from nezuban_memory.pruning.transplant import OWN_MEMORY_WARNING, Transplant, parse_keep, transplant
from nezuban_supervisor.rollover.state import Order


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, allow_dash=True))
@memory_option
@click.option("--session", metavar="ID", help="An archived session, or `latest`.")
@click.option("--split", "method", type=click.Choice(METHODS), help="Default: the first that fits.")
@click.option("--keep", metavar="BLOCKS", help="As in 2,5-7.")
@click.option("--agenda", metavar="TEXT", help="What the new conversation is for.")
@save_option
@next_option
@click.option("--restart", is_flag=True, help="Flush now, then restart the resident on it.")
@click.option("--timeout", callback=duration, metavar="TIME", help="As for flush-now.")
@click.option("--force", is_flag=True, help="As for flush-now.")
@json_option
def prune(  # noqa: PLR0913 - one argument for each option
    file: Path | None,
    *,
    folder: MemoryFolder,
    session: str | None,
    method: Method | None,
    keep: str | None,
    agenda: str | None,
    save: bool,
    as_next: bool,
    restart: bool,
    timeout: float | None,
    force: bool,
    as_json: bool,
) -> int:
    """Start afresh from chosen parts of a conversation.

    It is read from FILE, --session or standard input. Without --keep, its blocks are listed, and
    at a terminal you are asked.
    """
    if (force or timeout) and not restart:
        raise UsageError("--force and --timeout are for a restart. Add --restart.")
    split = _split(folder, file, session, method)
    asking = sys.stdin.isatty() and not as_json
    if keep is None and not asking:
        if agenda or save or as_next or restart:
            raise UsageError("no block was chosen. Add --keep, as in --keep 2,5-7.")
        _list(split, as_json=as_json)
        return 0
    kept = _ask_blocks(split) if keep is None else parse_keep(keep, len(split.blocks))
    if agenda is None and asking:
        agenda = click.prompt("Agenda", err=True)
    made = transplant(folder, split.blocks, kept, agenda or "")
    if restart:
        _report(made, split, as_json=as_json)
        if asking and keep is None:
            click.confirm(f"Restart {folder.name} on this?", abort=True, err=True)
        return _restart(folder, made, Order(timeout=timeout, force=force), as_json=as_json)
    path, now = None, datetime.now(UTC)
    if as_next:
        path = pruning.set_next(Home.find(), folder, made, now).path
    elif save:
        path = pruning.save(folder, made, now)
    if as_json:
        print_json(msgspec.structs.asdict(made) | {"path": path, "next": as_next})
    else:
        click.echo(printable(made.prompt))
        _report(made, split, as_json=False)
        tell_kept(folder, path, as_next=as_next)
    return 0


def _split(
    folder: MemoryFolder, file: Path | None, session: str | None, method: Method | None
) -> Split:
    if session is not None:
        if file:
            raise UsageError("cannot prune a file and a session at once. Name one.")
        return split_session(folder, session, method)
    if file and str(file) != "-":
        if file.suffix.lower() == ".jsonl":
            raise UsageError(
                f"cannot split {file}: it is a transcript. Run `nezuban import` on it, "
                "and prune with --session."
            )
        return split_talk(read_text(file, CONVERSATION), method)
    if sys.stdin.isatty():
        aside("Paste the conversation, then press\nCtrl-D on an empty line.")
    return split_talk(as_text(CONVERSATION.read(sys.stdin.buffer, "standard input")), method)


def _list(split: Split, *, as_json: bool, err: bool = False) -> None:
    texts = list(map(mask, split.blocks))
    if as_json:
        blocks = [
            {"number": n, "text": t, "orders": find_orders(t)} for n, t in enumerate(texts, 1)
        ]
        print_json({"method": split.method, "blocks": blocks})
        return
    lines = []
    for number, text in enumerate(texts, 1):
        lines.append(f"{number:>3} {one_line(text, 80)} ({len(text):,})")
        lines += [f"    ! like an order: {phrase}" for phrase in find_orders(text)]
    lines.append(f"Split by {split.method}." + " Choose with --keep." * (not err))
    click.echo(printable("\n".join(lines)), err=err)


def _ask_blocks(split: Split) -> list[int]:
    _list(split, as_json=False, err=True)
    while True:
        try:
            return parse_keep(click.prompt("Keep (as in 2,5-7)", err=True), len(split.blocks))
        except BadInputError as error:
            aside(str(error))


def _report(made: Transplant, split: Split, *, as_json: bool) -> None:
    if not as_json:
        aside(f"Kept {len(made.kept)} of {len(split.blocks)} blocks, {made.share:.0%} of the text.")
        aside(f"Size: {made.size:,} characters.")
        for order in made.orders:
            aside(f"Like an order, in {order.block}: {order.phrase}")
        aside(OWN_MEMORY_WARNING)


def _restart(folder: MemoryFolder, made: Transplant, order: Order, *, as_json: bool) -> int:
    from nezuban.app.rollovers import exit_status
    from nezuban.cli import records

    progress = None if as_json else records.StepPrinter()
    done = pruning.restart_on(
        Home.find(), folder, made, order, progress=progress, on_refused=_tell_taken_back
    )
    if as_json:
        print_json(msgspec.structs.asdict(made) | {"path": done.path, "rollover": done.rollover})
    elif done.rollover:
        records.tell(folder.name, done.rollover)
    else:
        aside(f"Queued. {folder.name} starts on {done.path}")
    if done.taken_back:
        _tell_taken_back(done.path)
    return exit_status(done.rollover) if done.rollover else 0


def _tell_taken_back(path: Path) -> None:
    aside(f"The start was taken back. Its text: {path}")
