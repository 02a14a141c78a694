"""One resident's pane: finding it, reading it, starting a program in it and giving it input."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.tmux.recording import pipe_command
from nezuban_supervisor.tmux.server import HEIGHT, TIMEOUT, WIDTH, TmuxServer

_FORMAT = "\t".join(
    f"#{{{name}}}"
    for name in (
        "pane_id",
        "@resident",
        "@run",
        "pane_pid",
        "pane_dead",
        "window_activity",
        "session_activity",
        "session_created",
        "session_attached",
        "pane_width",
        "pane_height",
        "cursor_x",
        "cursor_y",
        "pane_title",
    )
)
_WIDE = 2000
_FRAME = 8  # rows or columns around the text of a box
# An embedded ESC[201~ would end the paste, and the rest would arrive as keys.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class PaneFacts(Struct, frozen=True):
    """What tmux says of a pane. Times are whole seconds."""

    id: str
    resident: str
    run: str
    pid: int
    dead: bool
    output_at: int
    keys_at: int
    attached: bool
    width: int
    height: int
    cursor: tuple[int, int]
    title: str

    @property
    def small(self) -> bool:
        return self.width < 80 or self.height < 23


def parse_facts(line: str) -> PaneFacts:
    pane, resident, run, *numbers, title = line.split("\t", 13)
    pid, dead, output, keys, created, attached, width, height, x, y = (int(n or 0) for n in numbers)
    keys_at = keys if keys > created else 0
    return PaneFacts(
        pane, resident, run, pid, dead > 0, output, keys_at, attached > 0,
        width, height, (x, y), title,
    )  # fmt: skip


def list_panes(server: TmuxServer) -> dict[str, PaneFacts]:
    """Every resident's pane, by the resident's name."""
    try:
        lines = server.run("list-panes", "-a", "-F", _FORMAT).split("\n")
    except TmuxError as error:
        if "no current target" in str(error):  # a server with no sessions
            return {}
        raise
    return {
        facts.resident: facts for facts in map(parse_facts, filter(None, lines)) if facts.resident
    }


def spawn(
    server: TmuxServer, resident: str, run: str, command: Sequence[str], recording: Path | None
) -> None:
    """Start the command in the resident's pane, so that clients stay, or in a new one.

    The caller has made sure that the pane's last process is gone.
    """
    old = list_panes(server).get(resident)
    target = old.id if old else f"={resident}:"
    if old:
        opening = ["respawn-pane", *([] if old.dead else ["-k"]), "-t", target]  # tmux may lag
    elif resident in server.run("list-sessions", "-F", "#{session_name}").split("\n"):
        opening = ["new-window", "-t", target]
    else:
        opening = ["new-session", "-d", "-s", resident]
    tags = [";", "set", "-p", "-t", target, "@resident", resident]
    tags += [";", "set", "-p", "-t", target, "@run", run]
    # What the last agent was told must not be read as told to this one.
    tags += [";", "clear-history", "-t", target]
    tags += [";", "pipe-pane", "-t", target, *([pipe_command(recording)] if recording else [])]
    server.run(*opening, "--", *command, *tags)


def plain_text(text: str) -> str:
    """The text as it can be pasted: newlines and tabs, and no other control character."""
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


class Pane:
    """A pane addressed by its id, since a name also matches longer names.

    A new server gives out the same ids again. Given `run`, a pane that holds any other run is
    neither read nor typed into.
    """

    def __init__(self, server: TmuxServer, pane_id: str, run: str | None = None) -> None:
        self._server = server
        self._run = run
        self.id = pane_id

    def look(self) -> tuple[PaneFacts, Screen]:
        facts, raw = self._capture("-e")
        return facts, Screen(raw, facts.title, facts.width, facts.cursor)

    def exited_cleanly(self) -> bool:
        return (
            self._server.run("display", "-p", "-t", self.id, "#{pane_dead_status}").strip() == "0"
        )

    def history(self, lines: int) -> str:
        """The screen and what scrolled off it, as plain text."""
        _, text = self._capture("-J", "-S", f"-{lines}")
        return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")

    def _capture(self, *options: str) -> tuple[PaneFacts, str]:
        output = self._server.run(
            "capture-pane", "-p", *options, "-t", self.id,
            ";", "display", "-p", "-t", self.id, _FORMAT,
        )  # fmt: skip
        text, _, last = output.removesuffix("\n").rpartition("\n")
        facts = parse_facts(last)
        if self._run not in {None, facts.run}:
            raise TmuxError(f"cannot read pane {self.id}: its agent is gone. See `nezuban status`.")
        return facts, text

    def fits(self, text: str) -> bool:
        """Whether a box that holds the text would show whole, even in double-width characters."""
        facts, _ = self._capture()
        columns = max(facts.width - _FRAME, 1)
        rows = sum(
            len(line) * (1 if line.isascii() else 2) // columns + 1 for line in text.split("\n")
        )
        return rows <= facts.height - _FRAME

    def paste(self, text: str) -> bool:
        buffer = f"nezuban-{self.id[1:]}"
        return self._guarded(
            f"paste-buffer -p -d -b {buffer} -t {self.id}",
            before=("load-buffer", "-b", buffer, "-", ";"),
            text=plain_text(text),
        )

    def press(self, key: str) -> bool:
        """Press one key; Claude Code 2.0 misreads several that arrive together."""
        return self._guarded(f"send-keys -t {self.id} {key}")

    def _guarded(self, action: str, before: Sequence[str] = (), text: str = "") -> bool:
        """Check and act in one step on the server.

        A paste into a dead pane crashes tmux 3.3, and input given to a suspended server
        would arrive whenever it resumes. Copy mode would swallow an Enter.
        """
        expiry = int(time.time() + TIMEOUT) - 1
        condition = f"#{{&&:#{{==:#{{pane_dead}},0}},#{{e|<:#{{T:@now}},{expiry}}}}}"
        if self._run is not None:
            condition = f"#{{&&:#{{==:#{{@run}},{self._run}}},{condition}}}"
        then = f"copy-mode -q -t {self.id} ; {action} ; display -p sent"
        output = self._server.run(
            "set", "-g", "@now", "%s", ";", *before,
            "if", "-F", "-t", self.id, condition, then, "display -p refused",
            text=text,
        )  # fmt: skip
        return output.strip() == "sent"

    def regain_size(self, facts: PaneFacts) -> bool:
        """Undo the size that a phone, or a killed daemon, left behind. True if it was resized."""
        if (facts.attached or not facts.small) and facts.width != _WIDE:
            return False
        self._resize(WIDTH, HEIGHT)
        return True

    def pin_size(self) -> None:
        """Hold the usual size against an attached phone, whose screen may not show a whole box."""
        self._server.run("resize-window", "-t", self.id, "-x", str(WIDTH), "-y", str(HEIGHT))

    def unpin_size(self) -> None:
        self._server.run("set", "-w", "-u", "-t", self.id, "window-size")

    @contextmanager
    def enlarged(self) -> Iterator[None]:
        self.pin_size()
        try:
            yield
        finally:
            self.unpin_size()

    @contextmanager
    def widened(self, facts: PaneFacts) -> Iterator[None]:
        before = self._server.run(
            "show", "-wv", "-t", self.id, "window-size",
            ";", "resize-window", "-t", self.id, "-x", str(_WIDE),
        )  # fmt: skip
        try:
            yield
        finally:
            if facts.attached and before.strip() == "manual":
                self.pin_size()
            else:
                self._resize(facts.width, facts.height)

    def _resize(self, width: int, height: int) -> None:
        # resize-window pins the size; unpinning lets the next client have its own again.
        self._server.run(
            "resize-window", "-t", self.id, "-x", str(width), "-y", str(height),
            ";", "set", "-w", "-u", "-t", self.id, "window-size",
        )  # fmt: skip

    def close(self) -> None:
        self._server.run("kill-pane", "-t", self.id)
