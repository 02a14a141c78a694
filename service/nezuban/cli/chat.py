"""The `chat` command, which talks with a companion at the terminal."""

import sys
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass, field

import click
from msgspec.structs import asdict

from nezuban.app.personas import persona_folder
from nezuban.cli.common import json_option, name_argument, print_json, printable
from nezuban.cli.persona import refuse_to_residents
from nezuban.config.load import load_config
from nezuban.errors import EXPECTED, UsageError, explain
from nezuban.home import Home
from nezuban_memory.companion.chat import Answer, Companion, Event, Recalling
from nezuban_memory.distillation.schema import questions_waiting
from nezuban_memory.engines.chain import Activity, Piece
from nezuban_memory.files import as_text
from nezuban_memory.limits import MESSAGE

_HELP = "/engine NAME, /persona NAME, /quit"
_STOPPED = {"loop": "Stopped: it was repeating itself.", "length": "Cut off at reply_tokens."}


@click.command()
@name_argument
@click.option("--message", "-m", help='Send this one message and end; "-" reads standard input.')
@click.option("--engine", help="Use this engine, not the usual ones.")
@json_option
def chat(name: str | None, message: str | None, engine: str | None, *, as_json: bool) -> int:
    """Talk with a companion.

    Each line is a message. /engine NAME and /persona NAME switch; Ctrl-C stops a reply; /quit or
    Ctrl-D leaves.
    """
    refuse_to_residents()
    if as_json and message is None:
        raise UsageError("cannot print a whole chat as JSON. Give one message with -m.")
    session = _Session(_open(name, engine), engine)
    if message == "-":
        message = as_text(MESSAGE.read(sys.stdin.buffer, "standard input"))
    if message is None:
        session.converse()
    else:
        session.exchange(message, as_json=as_json)
    session.finish()
    return int(session.failed and not sys.stdin.isatty())


def _open(name: str | None, engine: str | None) -> Companion:
    from nezuban.app.engines import companion

    home = Home.find()
    config = load_config(home, thorough=False)
    return companion(config, persona_folder(home, config, name), engine)


def _aside(text: str) -> None:
    click.secho(printable(text), err=True, dim=True)


@dataclass
class _Session:
    companion: Companion
    engine: str | None
    failed: bool = False
    tending: list[Future[list[str]]] = field(default_factory=list)
    mid_line: bool = False

    def converse(self) -> None:
        if live := sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 - it gives `input` line editing
            self._greet()
        while True:
            try:
                line = input("> " * live).lstrip("\ufeff").strip()
            except (EOFError, KeyboardInterrupt):
                return
            if line == "/quit":
                return
            try:
                self._take(line)
            except KeyboardInterrupt:
                self._tell("Stopped. Your message is kept.")
            except EXPECTED as error:
                self.failed = True
                self._tell(f"nezuban: {explain(error)}")

    def exchange(self, text: str, *, as_json: bool = False) -> None:
        with closing(self.companion.say(text)) as events:
            for event in events:
                if not as_json:
                    self._show(event)
                elif isinstance(event, Answer):
                    print_json(asdict(event))
        self._collect([each for each in self.tending if each.done()])
        self.tending.append(self.companion.tend_in_background())

    def finish(self) -> None:
        self._collect(list(self.tending))

    def _take(self, line: str) -> None:
        command, _, word = line.partition(" ")
        if command == "/engine":
            self.companion = _open(self.companion.folder.name, word.strip() or None)
            self.engine = word.strip() or None
            self._greet()
        elif command == "/persona":
            self.companion = _open(word.strip() or None, self.engine)
            self._greet()
        elif line == "/help":
            _aside(_HELP)
        elif line:
            self.exchange(line)

    def _greet(self) -> None:
        folder = self.companion.folder
        _aside(f"{folder.name}, through {self.companion.engines[0].name}.\n{_HELP}")
        if questions_waiting(folder):
            _aside(f"It has questions: nezuban questions list -r {folder.name}")

    def _show(self, event: Event) -> None:
        match event:
            case Piece(text):
                click.echo(printable(text), nl=False)
                self.mid_line = True
            case Recalling(left_out=count) if count:
                self._tell(f"Older turns that do not fit this engine: {count}.")
            case Activity("failed", engine, reason):
                self._tell(f"{engine}: {reason}.")
            case Activity("waiting", engine, _, seconds):
                self._tell(f"Trying {engine} again in {seconds:.0f} s.")
            case Answer(stopped=stopped):
                self._tell(_STOPPED.get(stopped or "", ""))

    def _tell(self, text: str) -> None:
        if self.mid_line:
            click.echo()
            self.mid_line = False
        if text:
            _aside(text)

    def _collect(self, ended: list[Future[list[str]]]) -> None:
        for each in ended:
            self.tending.remove(each)
            for fault in each.result():
                self._tell(f"The summary or mood must wait: {fault}")
