"""Carries out the rollover machine's effects. Each may be asked for twice."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from nezuban.activity import transitions
from nezuban.errors import EXPECTED, explain
from nezuban.resident import decisions, launcher, saving
from nezuban.resident.archiving import Archiver
from nezuban.resident.carried import fit_of
from nezuban.resident.delivery import drafts
from nezuban.resident.delivery.messages import review_queue
from nezuban.resident.delivery.sender import PromptSender
from nezuban.resident.resident import Resident
from nezuban.resident.routines import carry_on
from nezuban.resident.watcher import Watcher
from nezuban.resident.work import leavings
from nezuban_memory.briefing.next_start import pending_start
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.prompts.catalog import flush_prompt
from nezuban_memory.saving.notes import inspect_note, says_nothing, store_note
from nezuban_supervisor.drivers.base import MODE, PLAN, Delivery
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.polling import poll
from nezuban_supervisor.processes.sweep import stop_and_sweep
from nezuban_supervisor.rollover.events import (
    READY,
    ClearAgent,
    Effect,
    Event,
    Failed,
    Note,
    NotSent,
    SendPrompt,
    Sent,
    Sight,
    StartAgent,
    Started,
    StopAgent,
    Stopped,
    Stored,
    StoreNote,
    Turn,
    WriteRescue,
)
from nezuban_supervisor.rollover.state import After, Phase, Reason, Rollover, Trigger
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.typist import squeeze

_JUST_SEEN = 120.0


class Effects:
    """Looks at the agent for the machine, and acts on it."""

    def __init__(
        self, resident: Resident, watcher: Watcher, sender: PromptSender, archiver: Archiver
    ) -> None:
        self._resident = resident
        self._watcher = watcher
        self._sender = sender
        self._archiver = archiver

    def see(self, rollover: Rollover) -> Sight:
        resident = self._resident
        if rollover.phase is not Phase.FLUSHING or resident.run is None:
            sight = self._watcher.look()
            return replace(sight, draft_held=bool(drafts.held(resident)))
        sight = self._watcher.look(flushing=True)
        signals = resident.current.signals
        signalled = rollover.note in signals.our_prompt
        turn = signals.our_turn if signalled else Turn.NONE
        saving.write_refused_note(resident, resident.folder.inbox / rollover.note)
        note = Note.TEXT  # if it cannot be read, storing it says why
        with suppress(MemoryFaultError):
            note = Note(inspect_note(resident.folder.inbox / rollover.note).value)
        said_nothing = signalled and says_nothing(signals.our_reply)
        if not signalled and sight.alive and sight.reachable and sight.state in READY:
            said_nothing = note is Note.ABSENT and self._sender.answered_nothing()
            if self._watcher.reading.rule == "interrupted":
                turn = Turn.INTERRUPTED
        return replace(sight, turn=turn, note=note, said_nothing=said_nothing)

    def perform(self, rollover: Rollover, effect: Effect) -> Event:
        try:
            return self._carry_out(rollover, effect)
        except Exception as error:
            if not isinstance(error, EXPECTED):
                self._resident.log.exception("effect failed")
            if isinstance(error, TmuxError) and isinstance(effect, SendPrompt):
                return NotSent(Reason.UNKNOWN_SCREEN, typed=True)
            return Failed(explain(error))

    def _carry_out(self, rollover: Rollover, effect: Effect) -> Event:
        match effect:
            case SendPrompt(note):
                return self._ask(self._resident.folder.inbox / note)
            case StoreNote(note, partial):
                return self._store(self._resident.folder.inbox / note, partial=partial)
            case WriteRescue(reason):
                return self._rescue(rollover, reason)
            case ClearAgent():
                return self._clear(rollover)
            case StopAgent():
                return self._stop(rollover)
            case StartAgent(resume):
                crashed = rollover.trigger is Trigger.CRASH
                launcher.start(self._resident, resume, after_crash=crashed)
                saving.count_outside_session(self._resident, resume)
                return Started(saving.keep_briefing(self._resident, rollover.id))

    def _ask(self, note: Path) -> Sent | NotSent:
        resident, run = self._resident, self._resident.run
        if run is None:
            return NotSent(Reason.DIED)
        resident.folder.create()
        prompt = flush_prompt(resident.folder, note, crowded=fit_of(resident).crowded)
        if note.exists() or self._sender.already_sent(prompt):
            return Sent()
        saving.store_late_notes(resident)
        leavings.read_repository(resident)
        resident.kit.driver.expect_note(resident.place, note)
        run.apply(transitions.asked_to_save, run.turns, resident.clock())
        return self._sender.submit(prompt, ours=True)

    def _store(self, note: Path, *, partial: bool) -> Stored:
        resident = self._resident
        stratum = store_note(resident.folder, note, resident.now(), "partial" if partial else None)
        if (run := resident.run) and not partial:
            run.apply(transitions.stored_note)
        return Stored(str(stratum) if stratum else None)

    def _rescue(self, rollover: Rollover, reason: Reason) -> Stored:
        resident, run = self._resident, self._resident.run
        sight = self._watcher.look()
        if run and run.rescued_by and run.rescued_by[0] == rollover.id:
            return Stored(run.rescued_by[1])
        if run is None:
            return Stored(None)
        saving.count_unreported_turn(resident)
        has_pane = self._watcher.facts is not None
        # What was said since the last look at a pane that is gone has not been counted.
        uncounted = not has_pane and run.came_up and resident.kit.driver.by_pane_alone
        if not sight.alive and not run.has_unsaved and not uncounted:
            return Stored(None)
        saving.store_late_notes(resident)
        why = rollover.trigger if rollover.trigger is Trigger.FROZEN else reason
        return Stored(saving.rescue(resident, rollover.id, why, has_pane=has_pane))

    def _clear(self, rollover: Rollover) -> Started | Failed:
        resident, run = self._resident, self._resident.current
        signals = run.signals
        if run.cleared_by != rollover.id:
            if run.pruned or pending_start(resident.folder):
                return Failed("cannot clear the session: its next start takes a new process.")
            self._archiver.finish_session()
            leavings.before_clearing(resident)
            launcher.write_briefing(resident)
            sessions = len(signals.sessions)
            driver = resident.kit.driver
            if driver.plan_command and signals.permissions.get(MODE) == PLAN:
                run.owes_plan = True  # a new session leaves it
            sent = self._sender.submit(driver.as_command(driver.traits.clear or ""), ours=True)
            by_hook = run.activity.delivery is Delivery.HOOK

            def is_new() -> bool:
                self._watcher.look()
                return len(signals.sessions) > sessions

            if isinstance(sent, NotSent) or (by_hook and not poll(is_new, 15, every=0.1)):
                return Failed("cannot clear the session: the agent did not begin a new one.")
            if run.owes_plan:
                poll(lambda: resident.typist.read().mode not in {PLAN, None}, 10, every=0.1)
                signals.permissions.pop(MODE, None)
            run.cleared_by = rollover.id
            run.apply(transitions.cleared_session)
        return Started(saving.keep_briefing(resident, rollover.id))

    def _stop(self, rollover: Rollover) -> Stopped:
        resident, run = self._resident, self._resident.run
        if rollover.trigger is Trigger.STOP:
            resident.marks.stopped = True
        if run is None:
            return Stopped()
        sight = self._watcher.look()
        if sight.alive and rollover.policy.after is not After.STOP:
            launcher.check_startable(*resident.next_start())
        self._keep_draft(alive=sight.alive)
        if not run.ending:
            run.cut_off = carry_on.at_stop(resident, rollover, sight)
        leavings.read_repository(resident)
        run.ending = True
        try:
            resident.save()
        except EXPECTED:
            run.ending = resident.marks.stopped = False
            raise
        tmux = resident.household.tmux.process
        swept = stop_and_sweep(
            run.process,
            run.marker,
            protected=[tmux.pid] if tmux else [],
            spare=resident.settings.spare,
            just_seen=resident.clock() - self._watcher.seen_alive_at < _JUST_SEEN,
            on_found=lambda found: leavings.note_processes(resident, found),
        )
        strata = self._gather_last_words(rollover)
        left = leavings.settle(resident, sight.cause)
        with suppress(*EXPECTED):
            resident.save()  # which deletes the last events of its hooks
        resident.run = None
        resident.save()
        with suppress(OSError):
            resident.recording.unlink(missing_ok=True)
            launcher.discard_script(resident)
        return Stopped(swept.ended, swept.spared, strata, left)

    def _keep_draft(self, *, alive: bool) -> None:
        resident, run = self._resident, self._resident.current
        shown = alive and self._watcher.reading.state is State.DRAFT
        text = (resident.typist.read_draft() if shown else None) or run.activity.draft
        if squeeze(text):
            drafts.hold(resident, text)

    def _gather_last_words(self, rollover: Rollover) -> tuple[str, ...]:
        """A prompt can arrive after the last look, or pass for the flush's own output."""
        resident, run = self._resident, self._resident.current
        resident.kit.driver.listen(resident.place, run.signals, 0)
        with suppress(*EXPECTED):  # a message that it took at the last must not go again
            review_queue(resident)
        decisions.hear(resident)
        self._archiver.finish_session()
        strata = saving.store_late_notes(resident).strata
        if run.came_up and not run.signals.heard:
            with suppress(TmuxError):
                if resident.pane.look()[0].keys_at != run.activity.keys_seen:
                    run.apply(transitions.found_turn)
        if saving.misses_talk(run) and (run.came_up or run.signals.heard):
            key = f"{rollover.id}-late"
            has_pane = not (run.signals.heard or resident.kit.driver.by_pane_alone)
            strata.append(saving.rescue(resident, key, Reason.ACTIVE, has_pane=has_pane))
        return tuple(strata)
