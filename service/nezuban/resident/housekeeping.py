"""Keeps a resident's memory up to date while its agent talks."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from nezuban.errors import EXPECTED
from nezuban.resident import decisions, launcher, saving
from nezuban.resident.archiving import stamp_of
from nezuban.resident.hints import prepare_background
from nezuban.resident.resident import Resident
from nezuban.resident.triggers import context_window
from nezuban.state.context import ContextLog, Sample
from nezuban.state.marks import DAY
from nezuban_memory.briefing.next_start import NextStart, clear_next_start
from nezuban_memory.masking import mask
from nezuban_supervisor.rollover.events import READY, Sight
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux import recording
from nezuban_supervisor.tmux.attaching import ring_on_attach


class Housekeeping:
    """The work that needs no typing: approvals, late notes, hints and tidying."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._checked: object = None
        self._masked = ("", 0)  # a run, and how much of its recording is masked
        self._tokens = 0
        self._expired_at = 0.0
        self._prepared = ""
        self._rings_for = ""

    def do(self, sight: Sight) -> list[Exception]:
        """Returns the faults. A task that fails stops no other."""
        resident = self._resident
        tasks: list[Callable[[], object]] = [
            self._spend_chosen_start,
            partial(decisions.hear, resident),
            self._look_for_news,
            self._tidy_recording,
        ]
        if sight.came_up or sight.state is not State.UNKNOWN:
            tasks.append(partial(launcher.discard_script, resident))
        if sight.state in READY and resident.current.activity.own_since is None:
            tasks += [
                self._store_late_notes,
                self._sample_context,
                partial(decisions.announce_candidates, resident),
                self._expire_detail,
                self._ask_to_be_rung,
            ]
        faults: list[Exception] = []
        for task in tasks:
            try:
                task()
            except EXPECTED as error:
                faults.append(error)
        return faults

    def _spend_chosen_start(self) -> None:
        resident, run = self._resident, self._resident.current
        if run.briefed and run.chosen_start:
            clear_next_start(resident.folder, NextStart("", run.pruned, Path(run.chosen_start)))
            run.chosen_start = None

    def _look_for_news(self) -> None:
        run = self._resident.current
        state = (run.activity.saved_at, [stamp_of(Path(name)) for name in run.signals.transcripts])
        if state != self._checked:
            self._checked = state
            saving.count_unreported_turn(self._resident)

    def _tidy_recording(self) -> None:
        path, marker = self._resident.recording, self._resident.current.marker
        done = self._masked[1] if self._masked[0] == marker else 0
        self._masked = (marker, recording.censor(path, mask, done))
        if recording.trim(path):
            self._masked = (marker, 0)

    def _ask_to_be_rung(self) -> None:
        resident, run = self._resident, self._resident.current
        if run.pane and run.marker != self._rings_for:
            ring_on_attach(resident.household.tmux.server, run.pane, resident.place.wake)
            self._rings_for = run.marker

    def _store_late_notes(self) -> None:
        if faults := saving.store_late_notes(self._resident).faults:
            raise faults[0]

    def _sample_context(self) -> None:
        resident, signals = self._resident, self._resident.current.signals
        if (tokens := signals.tokens or 0) != self._tokens:
            sample = Sample(resident.clock(), tokens, context_window(resident.settings, signals))
            ContextLog(resident.household.store, resident.name).add(sample)
            self._tokens = tokens

    def prepare_hints(self) -> None:
        """Index the night's note while the new agent is idle, so that no prompt waits for it."""
        resident, run = self._resident, self._resident.current
        if resident.settings.hints and run.session_key != self._prepared:
            self._prepared = run.session_key
            with suppress(*EXPECTED):  # the archive has a notice of its own
                prepare_background(resident.folder)

    def _expire_detail(self) -> None:
        resident, keep = self._resident, self._resident.settings.keep_detail
        if keep and resident.clock() - self._expired_at >= min(keep, DAY):
            from nezuban_memory.forgetting.forget import expire_detail

            self._expired_at = resident.clock()
            expire_detail(resident.folder, resident.now() - timedelta(seconds=keep))
