"""How a run stands, for any process to read."""

from datetime import date, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from nezuban_common.errors import Coded
from nezuban_memory.distillation.chunks import pending_chunks
from nezuban_memory.distillation.lock import is_running
from nezuban_memory.distillation.schema import open_profile, questions_waiting
from nezuban_memory.distillation.settings import DistillSettings
from nezuban_memory.folder import MemoryFolder

Step = Literal["chunk", "merge", "observe", "diary", "profile", "preferences", "rate"]
STEPS_AFTER_CHUNKS = 6


class Progress(msgspec.Struct, frozen=True):
    """The latest run. `done` and `total` count steps; `interrupted` means that it was killed."""

    state: Literal["running", "done", "failed", "interrupted"]
    started: datetime
    done: int
    total: int
    step: Step | None = None
    day: date | None = None
    error: str | None = None
    code: Coded | None = None  # of the error


class Standing(msgspec.Struct, frozen=True):
    """What waits. A night runs if it is `enough`; when it is `much`, a run is worth suggesting."""

    chunks: int
    turns: int
    enough: bool
    much: bool
    questions: int
    run: Progress | None


def standing(
    folder: MemoryFolder, settings: DistillSettings, now: datetime, most: int | None = None
) -> Standing:
    """With `most`, counting stops at so many turns, which are much however few their chunks."""
    chunks = pending_chunks(folder, settings.silence, now, most)
    turns = sum(len(chunk.turns) for chunk in chunks)
    return Standing(
        chunks=len(chunks),
        turns=turns,
        enough=turns == most or len(chunks) >= settings.least_chunks,
        much=turns == most or len(chunks) >= settings.suggest_chunks,
        questions=questions_waiting(folder),
        run=read_progress(folder),
    )


def read_progress(folder: MemoryFolder) -> Progress | None:
    """Cheap enough to poll."""
    was_running = is_running(folder)
    with open_profile(folder) as conn:
        row = conn.execute("SELECT record FROM progress").fetchone()
    if row is None:
        return None
    progress = msgspec.json.decode(row[0], type=Progress)
    if progress.state == "running" and not (was_running or is_running(folder)):
        return replace(progress, state="interrupted")
    return progress


def write_progress(folder: MemoryFolder, progress: Progress) -> None:
    with open_profile(folder, create=True) as conn:
        conn.execute("REPLACE INTO progress VALUES (1, ?)", (msgspec.json.encode(progress),))
