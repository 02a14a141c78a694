"""Keeps a resident's memory up to date while its agent talks."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from nezuban.errors import EXPECTED
from nezuban.resident import decisions, safekeeping
from nezuban.resident.hints import prepare_background
from nezuban.resident.resident import Resident
from nezuban.resident.triggers import context_window
from nezuban.state.context import ContextLog, Sample
from nezuban.state.marks import DAY
from nezuban_memory.briefing.next_start import NextStart, clear_next_start
from nezuban_supervisor.rollover.events import READY, Sight
from nezuban_supervisor.tmux import recording


class Chores:
    """None of them touches the pane."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._archived: object = None
        self._tokens = 0
        self._expired_at = 0.0
        self._prepared = ""

    def do(self, sight: Sight) -> None:
        resident, run = self._resident, self._resident.current
        if run.briefed and run.chosen_start:
            clear_next_start(resident.folder, NextStart("", run.pruned, Path(run.chosen_start)))
            run.chosen_start = None
        decisions.hear(resident)
        progress = (run.signals.transcripts[-1:], run.signals.offset)
        if progress != self._archived:
            self._archived = progress
            safekeeping.archive_turns(resident)
        recording.trim(resident.recording)
        if sight.state in READY and run.own_since is None:
            late = safekeeping.store_late_notes(resident)
            self._sample_context()
            decisions.announce_candidates(resident)
            self._expire_detail()
            if late.faults:
                raise late.faults[0]

    def _sample_context(self) -> None:
        resident, signals = self._resident, self._resident.current.signals
        if (tokens := signals.tokens or 0) != self._tokens:
            sample = Sample(resident.clock(), tokens, context_window(resident.settings, signals))
            ContextLog(resident.household.store, resident.name).add(sample)
            self._tokens = tokens

    def prepare_hints(self) -> None:
        """Index the night's note while the new agent is idle, so that no prompt waits for it."""
        resident, run = self._resident, self._resident.current
        if (
            resident.settings.hints
            and (session := f"{run.marker} {run.cleared_by}") != self._prepared
        ):
            self._prepared = session
            with suppress(*EXPECTED):  # the archive has a notice of its own
                prepare_background(resident.folder)

    def _expire_detail(self) -> None:
        resident, keep = self._resident, self._resident.settings.keep_detail
        if keep and resident.clock() - self._expired_at >= min(keep, DAY):
            from nezuban_memory.archive.forget import expire_detail

            self._expired_at = resident.clock()
            expire_detail(resident.folder, resident.now() - timedelta(seconds=keep))
