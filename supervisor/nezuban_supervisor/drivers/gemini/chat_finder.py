"""Finds the chat log of one Gemini CLI process, though others may run in the same folder.

The first log is named for the session id given at launch. /clear and /resume move on to another.
The project's logs.json goes on listing this process's prompts under the first id, so the new log
is the one in which the next of those prompts turns up.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from nezuban_supervisor.drivers.base import Placement
from nezuban_supervisor.drivers.gemini.config import gemini_home, read_json
from nezuban_supervisor.drivers.gemini.listening import prompt_of
from nezuban_supervisor.drivers.rows import Row, parse, table, time_of
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.drivers.start_record import StartRecord
from nezuban_supervisor.drivers.tail import new_rows

_LOGGED_WITHIN = 120.0  # a prompt reaches the chat log once a model has been chosen for it


class ChatFinder:
    """Reads logs.json only when it has changed."""

    def __init__(self) -> None:
        self._version: object = None
        self._typed: list[Row] = []

    def find(
        self, place: Placement, signals: Signals, start: StartRecord
    ) -> tuple[str, str] | None:
        """A session's id and its log, where that is not the one being followed."""
        with suppress(OSError, msgspec.DecodeError):
            if not signals.transcripts:
                return _first_chat(place, start)
            return self._next_chat(Path(signals.transcripts[-1]), signals, start)
        return None

    def _next_chat(
        self, current: Path, signals: Signals, start: StartRecord
    ) -> tuple[str, str] | None:
        typed = self._typed_in(current.parent.with_name("logs.json"), start.session)
        after_command = False
        for entry in typed:
            text, at = str(entry.get("message")), time_of(entry)
            if at <= max(start.at, signals.turn_at):
                continue
            if text.startswith("/"):
                after_command = True
            elif after_command:
                for chat in current.parent.glob("session-*.jsonl"):
                    if chat != current and chat.stat().st_mtime > at - 1 and _has(chat, text, at):
                        return str(_header(chat).get("sessionId", "")), str(chat)
        return None

    def _typed_in(self, path: Path, session: str) -> list[Row]:
        stat = path.stat()
        version = (path, session, stat.st_mtime_ns, stat.st_size)
        if version != self._version:
            entries = msgspec.json.decode(path.read_bytes(), type=list[Row])
            self._typed = [entry for entry in entries if entry.get("sessionId") == session]
            self._version = version
        return self._typed


def _first_chat(place: Placement, start: StartRecord) -> tuple[str, str] | None:
    """The log of the session named at launch, once this process has written to it."""
    home = gemini_home(place)
    projects = table(read_json(home / "projects.json").get("projects"))
    project = projects.get(str(place.folder.resolve()))
    if not (start.session and project):
        return None
    chats = (home / "tmp" / str(project) / "chats").glob(f"session-*-{start.session[:8]}.jsonl")
    headers = {chat: _header(chat) for chat in chats}
    own = [chat for chat in headers if headers[chat].get("sessionId") == start.session]
    # Reopening a session makes an empty log of the same id, and goes on in the oldest.
    oldest = min(own, key=lambda chat: str(headers[chat].get("startTime")), default=None)
    return (start.session, str(oldest)) if oldest and oldest.stat().st_mtime > start.at else None


def _header(chat: Path) -> Row:
    with chat.open("rb") as file:
        return table(parse(file.readline()))


def _has(chat: Path, text: str, at: float) -> bool:
    return any(
        0 <= time_of(row) - at < _LOGGED_WITHIN and prompt_of(row).startswith(text)
        for row in new_rows(Signals(transcripts=[str(chat)]))
    )
