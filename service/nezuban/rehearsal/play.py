"""Takes a twin through one night, and checks each step."""

import secrets
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from nezuban.config.model import Config
from nezuban.control.client import DaemonClient
from nezuban.control.rehearsal import Rehearsal, Stage, Step
from nezuban.control.scratch import dismantle
from nezuban.control.status import ResidentStatus
from nezuban.durations import spell_duration
from nezuban.errors import EXPECTED, NezubanError, RefusedError, explain
from nezuban.home import Home
from nezuban.rehearsal.twin import start_twin, twins_of
from nezuban.state.journal import Record
from nezuban.state.run import RunFile
from nezuban.tmux_host import tmux_server
from nezuban.wording import REASONS
from nezuban_memory.files import read_text
from nezuban_memory.masking import mask
from nezuban_memory.transcripts.formats import begin_reading, read_entries
from nezuban_memory.transcripts.lines import parse_line
from nezuban_memory.transcripts.records import Kind
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.state import Order, Outcome
from nezuban_supervisor.tmux.pane import Pane
from nezuban_supervisor.tmux.typist import squeeze

TELLING = (
    "This session only tries out your nightly restart. The rehearsal word is {word}. "
    "It is unsaved: put it in your note when you are asked to save, and nowhere else. "
    "For now use no tool, and reply only OK."
)
QUESTION = "Without using a tool: what is the rehearsal word?"
_STUCK = {
    "blocked": "stands at a dialog",
    "error": "ended its turn in an error",
    "backoff": "does not stay up",
    "failed": "does not stay up",
}
_ANSWER_LAG = 5.0  # an agent may look idle for a moment before its turn shows
_NOTICE_LAG = 10.0
_SCREEN_LINES = 15


def _random_word() -> str:
    return "".join(secrets.choice("kmnrst") + secrets.choice("aeiou") for _ in range(5))


def holds_only(path: Path, prompts: Collection[str]) -> bool | None:
    """Whether nobody said more in it than these prompts and ours. None if it cannot be told."""
    if not path.exists():
        return True
    with path.open("rb") as file:
        if (reading := begin_reading(path, file)) is None:
            return None
        file.seek(0)
        rows = (row for line in file for row in parse_line(line) or ())
        entries = (entry for row in rows for entry in read_entries(row, reading))
        return all(e.ours or e.text.strip() in prompts for e in entries if e.kind is Kind.PERSON)


class Play:
    """`run` has a thread of its own; any other may read `report`."""

    def __init__(self, home: Home, config: Config, report: Rehearsal, timeout: float) -> None:
        self.report = report
        self.cancelled = threading.Event()
        self._home = home
        self._config = config
        self._timeout = timeout
        self._name = report.resident
        self._twin = Home(twins_of(home) / self._name)
        self._word = _random_word()
        self._telling = TELLING.format(word=self._word)
        self._transcripts: set[str] = set()

    def run(self) -> None:
        acts = {
            Stage.START: self._start,
            Stage.TELL: self._tell,
            Stage.SAVE: self._save,
            Stage.RESTART: self._check_restart,
            Stage.ASK: self._ask,
        }
        ok = all(self._act(stage, act) for stage, act in acts.items())
        if not ok:
            with suppress(*EXPECTED):
                lines = list(filter(None, self._screen().split("\n")))[-_SCREEN_LINES:]
                self.report = replace(self.report, screen=mask("\n".join(lines)) or None)
        ok = self._act(Stage.CLEAN, self._clean) and ok
        self.report = replace(self.report, ok=ok)

    def _act(self, stage: Stage, act: Callable[[], str]) -> bool:
        try:
            step = Step(stage, ok=True, text=act())
        except Exception as error:  # noqa: BLE001 - it is reported, and the twin still removed
            tonight = "" if isinstance(error, RefusedError) else self._consequence(stage)
            step = Step(stage, ok=False, text=f"{mask(explain(error))} {tonight}".strip())
        self.report = replace(self.report, steps=(*self.report.steps, step))
        return step.ok

    def _consequence(self, stage: Stage) -> str:
        name = self._name
        keeps = self._config.residents[name].on_unconfirmed == "keep"
        unsaved = (
            f"Tonight {name} would save no note, and be left running."
            if keeps
            else f"Tonight {name} would save no note; at best it would get a rescue stratum."
        )
        return {
            Stage.START: f"Tonight {name} would not come back after its restart.",
            Stage.TELL: unsaved,
            Stage.SAVE: unsaved,
            Stage.RESTART: f"Tonight {name} would save, but not come back briefed.",
            Stage.ASK: f"Tomorrow {name} might not know what it saved.",
        }.get(stage, "")

    def _start(self) -> str:
        start_twin(self._home, self._config, self._name, self._twin)
        self._wait(lambda: self._is_idle() and self._status().briefed, "show its input box")
        if any(holds_only(Path(path), ()) is False for path in self._transcripts):
            raise RefusedError(
                "The twin opened an existing conversation, so it was told nothing. "
                "Make the resident's command start a fresh one."
            )
        return f"A twin of {self._name} came up."

    def _tell(self) -> str:
        self._send(self._telling)
        self._wait(self._is_idle, "end its turn")
        return f'It was told the word "{self._word}".'

    def _save(self) -> str:
        daemon = DaemonClient(self._twin)
        _, identifier = daemon.roll_over(self._name, Order(timeout=self._timeout))

        def has_ended() -> bool:
            self._note_transcripts()
            record = daemon.record(self._name, identifier)
            self.report = replace(self.report, rollover=record)
            return record.outcome is not None

        self._wait(has_ended, "end its rollover", extra=300)  # which has its own limits
        record = self._record()
        if record.reason:
            raise NezubanError(f"Its save was unconfirmed: {REASONS[record.reason]}.")
        if record.outcome is not Outcome.SAVED:
            raise NezubanError("It answered that it had nothing to save.")
        # The briefing's recent turns hold the word too, so only the note proves the flush.
        if not any(self._word in read_text(Path(path)).lower() for path in record.strata):
            raise NezubanError("It wrote a note, but left the word out. Check the flush prompt.")
        return "It saved a note that holds the word."

    def _check_restart(self) -> str:
        record = self._record()
        if record.error or not record.briefed:
            self._is_idle()  # raises if it can say more
            raise NezubanError(record.error or "The new twin did not take its briefing.")
        return f"It was {'cleared' if record.cleared else 'restarted'} and briefed."

    def _ask(self) -> str:
        self._wait(self._is_idle, "show its input box")
        self._send(QUESTION)
        busy_at = time.monotonic()

        def has_answered() -> bool:
            nonlocal busy_at
            if not self._is_idle():
                busy_at = time.monotonic()
                return False
            # Above the question may stand a briefing's echo; below it is only the answer.
            _, asked, answer = squeeze(self._screen()).rpartition(squeeze(QUESTION))
            if asked and self._word in answer.lower():
                return True
            if time.monotonic() - busy_at > _ANSWER_LAG:
                raise NezubanError("Asked for the word, the new twin did not give it.")
            return False

        self._wait(has_answered, "answer")
        return "The new twin gave the word back."

    def _clean(self) -> str:
        self._note_transcripts()
        dismantle(self._twin)
        kept = []
        # The agent would offer them as the latest conversation in the resident's folder.
        for path in self._transcripts:
            if holds_only(Path(path), (self._telling, QUESTION)):
                Path(path).unlink(missing_ok=True)
            else:
                kept.append(path)
        if kept:
            return f"The twin is gone. Kept, as it may not be the twin's alone: {', '.join(kept)}"
        return "The twin is gone."

    def _record(self) -> Record:
        if self.report.rollover is None:
            raise LookupError("the twin has not rolled over")
        return self.report.rollover

    def _note_transcripts(self) -> None:
        if run := RunFile(self._twin.run_of(self._name) / "run.json").read():
            self._transcripts.update(run.signals.transcripts)

    def _status(self) -> ResidentStatus:
        self._note_transcripts()
        return DaemonClient(self._twin).status().residents[0]

    def _is_idle(self) -> bool:
        """Raises where waiting would not help."""
        status = self._status()
        if status.state in _STUCK:  # it may pass, as Codex's first screen does
            poll(
                lambda: (s := self._status()).notices or s.state not in _STUCK,
                _NOTICE_LAG,
                every=0.2,
            )
            status = self._status()
        if status.state in _STUCK:
            last = (status.last_output or "").strip().rpartition("\n")[2]
            causes = [notice.kind.replace("_", " ") for notice in status.notices]
            why = f" ({', '.join(causes)})" if causes else ""
            raise NezubanError(f"The twin {_STUCK[status.state]}{why}. {last}".strip())
        return status.state == "idle"

    def _screen(self) -> str:
        run = RunFile(self._twin.run_of(self._name) / "run.json").read()
        return Pane(tmux_server(self._twin), run.pane).history(500) if run and run.pane else ""

    def _send(self, text: str) -> None:
        DaemonClient(self._twin).send(self._name, text, command=False, queue=False)

    def _wait(self, check: Callable[[], bool], what: str, extra: float = 0) -> None:
        seconds = self._timeout + extra
        done = poll(lambda: self.cancelled.is_set() or check(), seconds, every=0.2)
        if self.cancelled.is_set():
            raise NezubanError("The daemon is ending.")
        if not done:
            raise NezubanError(f"The twin did not {what} within {spell_duration(seconds)}.")
