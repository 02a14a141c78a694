"""A run: each day that waits goes through the steps, and is stored whole or not at all."""

import itertools
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from nezuban_common.errors import code_of
from nezuban_memory.database import transaction
from nezuban_memory.distillation.calls import Account, Clock, real_time
from nezuban_memory.distillation.chunks import Chunk, pending_chunks
from nezuban_memory.distillation.classifying import sort_preferences
from nezuban_memory.distillation.commit import Day, commit
from nezuban_memory.distillation.integrating import (
    Proposal,
    Repeat,
    briefed,
    diary_material,
    extract_tastes,
    look_up,
    propose_layers,
)
from nezuban_memory.distillation.lock import sole_run
from nezuban_memory.distillation.observing import merge_notes, observe, write_note
from nezuban_memory.distillation.profile import load_profile
from nezuban_memory.distillation.progress import STEPS_AFTER_CHUNKS, Progress, Step, write_progress
from nezuban_memory.distillation.rating import rate
from nezuban_memory.distillation.schema import open_profile, questions_waiting
from nezuban_memory.distillation.settings import DistillSettings
from nezuban_memory.distillation.steps import Steps
from nezuban_memory.distillation.traces import add_trace
from nezuban_memory.engines.chain import Chain
from nezuban_memory.engines.protocol import Engine
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.templates import load_templates

Watcher = Callable[[Progress], None]


class Distilled(Struct, frozen=True):
    """`applied` counts changes that needed no answer, and `questions` all that now wait."""

    chunks: int = 0
    diaries: tuple[str, ...] = ()
    applied: int = 0
    strengthened: int = 0
    questions: int = 0


@dataclass(frozen=True)
class Distiller:
    """Distils one resident's memory."""

    folder: MemoryFolder
    engines: Sequence[Engine]
    settings: DistillSettings
    traces: bool = True
    clock: Clock = real_time

    def run(self, watcher: Watcher = lambda _: None, *, least: int = 1) -> Distilled:
        """Distils no day with under `least` chunks, unless an earlier run left work half done."""
        folder, settings = self.folder, self.settings
        with sole_run(folder, "distil"):
            chunks = pending_chunks(folder, settings.silence, self.clock())
            with open_profile(folder) as conn:
                begun = conn.execute("SELECT 1 FROM steps").fetchone()
            account = Account(folder, "distill", self.clock, settings.calls_per_night)
            chain = Chain(self.engines, account)
            words = load_templates(folder)
            steps = Steps(folder, words, chain, self.clock, self.traces, settings.pause)
            if len(chunks) < (1 if begun else least):
                sort_preferences(steps)
                return Distilled(questions=questions_waiting(folder))
            days = [list(each) for _, each in itertools.groupby(chunks, lambda chunk: chunk.day)]
            total = len(chunks) + STEPS_AFTER_CHUNKS * len(days)
            progress = Progress("running", self.clock().astimezone(folder.zone), 0, total)
            return _Run(steps, settings, watcher, progress).through(days)


@dataclass
class _Run:
    steps: Steps
    settings: DistillSettings
    watcher: Watcher
    progress: Progress
    result: Distilled = Distilled()  # noqa: RUF009 - frozen
    begun: int = 0

    def through(self, days: list[list[Chunk]]) -> Distilled:
        try:
            for chunks in days:
                start = self.begun
                while not self._distil(chunks):
                    self.begun = start
                self.begun = start + len(chunks) + STEPS_AFTER_CHUNKS
            self.steps.day = None
            sort_preferences(self.steps)
        except MemoryFaultError as error:
            with suppress(MemoryFaultError):
                self._tell(state="failed", error=str(error), code=code_of(error))
            raise
        self._tell(state="done", done=self.progress.total, step=None, day=None)
        return replace(self.result, questions=questions_waiting(self.steps.folder))

    def _distil(self, chunks: list[Chunk]) -> bool:
        """False if the person changed the profile meanwhile. Their change wins: do it again."""
        steps = self.steps
        with open_profile(steps.folder) as conn:
            basis = _basis(conn)
        day = self._work(chunks)
        with open_profile(steps.folder) as conn, transaction(conn):
            if _basis(conn) != basis:
                return False
            diary, applied = commit(conn, day)
            if steps.traces and applied:
                before = "\n".join(f"{p.subject}: {p.before}" for p in applied if p.before)
                after = "\n".join(f"{p.subject}: {p.after}" for p in applied)
                add_trace(conn, steps.clock(), "apply", None, (before, after))
        self.result = Distilled(
            self.result.chunks + len(chunks),
            (*self.result.diaries, f"d{diary}"),
            self.result.applied + len(applied),
            self.result.strengthened + len(day.repeats),
        )
        return True

    def _work(self, chunks: list[Chunk]) -> Day:
        steps, today = self.steps, chunks[0].day
        steps.day = today
        notes = []
        for chunk in chunks:
            self._begin("chunk", today)
            notes.append(write_note(steps, chunk))
        self._begin("merge", today)
        merged = merge_notes(steps, chunks, notes, self.settings.merge)
        self._begin("observe", today)
        reports = observe(steps, chunks, merged)
        with open_profile(steps.folder) as conn:
            profile = load_profile(conn, draft=True)
            in_force = {layer.name: layer.text for layer in load_profile(conn).layers}
            rows = conn.execute("SELECT subject FROM changes WHERE state = 'waiting'")
            waiting = {subject for (subject,) in rows}
        self._begin("diary", today)
        material = briefed(steps, reports, profile)
        diary = steps.prose("distill_diary", *diary_material(steps, material, notes, merged))
        if all(note.fiction for note in notes):
            return Day(chunks, notes, diary, trust_stated=self.settings.confirm != "small")
        self._begin("profile", today)
        layers = propose_layers(steps, material, profile)
        self._begin("preferences", today)
        found = [look_up(steps, taste) for taste in extract_tastes(steps, material, notes)]
        proposals = [layer for layer in layers if layer.subject not in waiting]
        for each in found:
            proposals += [each, *each.further] if isinstance(each, Proposal) else []
        amendments = [
            replace(layer, before=in_force[layer.subject], guarded=True)
            for layer in layers
            if layer.subject in waiting
        ]
        self._begin("rate", today)
        changes, confirm = [*proposals, *amendments], self.settings.confirm
        return Day(
            chunks,
            notes,
            diary,
            proposals,
            amendments,
            repeats=[each for each in found if isinstance(each, Repeat)],
            rating=rate(steps, changes, confirm) if changes else None,
            trust_stated=confirm != "small",
        )

    def _begin(self, step: Step, day: date) -> None:
        self._tell(step=step, day=day, done=self.begun)
        self.begun += 1

    def _tell(self, **news: object) -> None:
        self.progress = replace(self.progress, **news)
        write_progress(self.steps.folder, self.progress)
        self.watcher(self.progress)


def _basis(conn: sqlite3.Connection) -> object:
    """Differs after any edit, deletion or answer."""
    preferences = conn.execute(
        "SELECT count(*), total(waiting), group_concat(iif(edited, text, NULL)) FROM preferences"
    )
    waiting = conn.execute("SELECT id FROM changes WHERE state = 'waiting'").fetchall()
    return load_profile(conn), load_profile(conn, draft=True), preferences.fetchone(), waiting
