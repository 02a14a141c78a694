"""Runs a resident's rollover: journal each step, then carry out its effect."""

import secrets
from collections.abc import Callable

from msgspec.structs import replace

from nezuban.errors import EXPECTED, explain
from nezuban.resident.effects import Effects
from nezuban.resident.resident import Resident
from nezuban.resident.wakefulness import may_start, stay_awake
from nezuban_supervisor.rollover import machine
from nezuban_supervisor.rollover.events import (
    ClearAgent,
    Event,
    Failed,
    Resumed,
    SendPrompt,
    Sight,
    StopAgent,
    Superseded,
)
from nezuban_supervisor.rollover.state import Phase, Policy, Rollover, Trigger
from nezuban_supervisor.screen.rules import State

# Only these can do harm if a killed daemon forgets them.
_NEED_JOURNAL = (SendPrompt, ClearAgent, StopAgent)
_BLIND = Sight(state=State.UNKNOWN, reachable=False)


class RolloverRunner:
    """Holds the newest rollover, finished or not."""

    def __init__(
        self,
        resident: Resident,
        effects: Effects,
        on_end: Callable[[Rollover], None],
        on_step: Callable[[], object] = lambda: None,
    ) -> None:
        self._resident = resident
        self._effects = effects
        self._on_end = on_end
        self._on_step = on_step
        self.newest = next(iter(resident.journal.newest(1)), None)
        self._unjournalled = False

    @property
    def active(self) -> Rollover | None:
        return self.newest if self.newest and self.newest.phase is not Phase.DONE else None

    def take_up(self) -> None:
        if self.active:
            self._resident.log.info("rollover resumed", id=self.active.id, step=self.active.phase)
            self._feed(Resumed())

    def amend(self, policy: Policy) -> None:
        if self.active and self.active.phase is Phase.WAITING:
            self.newest = replace(self.active, policy=policy)

    def cancel(self) -> None:
        self._feed(Superseded())

    def begin(self, trigger: Trigger, policy: Policy) -> Rollover:
        self.cancel()
        identifier = f"{self._resident.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        rollover = self.newest = machine.begin(identifier, trigger, policy, self._resident.clock())
        stay_awake(self._resident, "rollover", needed=True)
        self._journal(rollover)
        return rollover

    def order(self, trigger: Trigger, policy: Policy) -> Rollover:
        """Begin a rollover, or join one under way that does the same."""
        if (active := self.active) and active.phase is not Phase.BRIEFING:
            alike = (policy.after, policy.resume) == (active.policy.after, active.policy.resume)
            asked = active.phase is Phase.FLUSHING and alike and not active.policy.by_clock
            if active.policy == policy or (asked and not policy.rescue and policy.patience):
                return active
        return self.begin(trigger, policy)

    def advance(self, prepare: Callable[[Rollover, Sight], bool]) -> None:
        """Go on until there is something to wait for. `prepare` may act on each sight first."""
        while before := self.active:
            try:
                sight = self._effects.see(before)
                if prepare(before, sight):
                    sight = self._effects.see(before)
            except Exception:
                self._feed(_BLIND)  # so that its time runs out even if it never sees again
                raise
            if sight.alive and self._waits_for_wake(before):
                stay_awake(self._resident, "rollover", needed=False)
                return
            self._feed(sight)
            if self.newest and len(self.newest.steps) == len(before.steps):
                return

    def _waits_for_wake(self, rollover: Rollover) -> bool:
        """The lid may have been closed while the rollover waited for the person to leave."""
        waiting = rollover.phase is Phase.WAITING and rollover.policy.by_clock
        return waiting and not may_start(self._resident)

    def catch_up_journal(self) -> None:
        if self._unjournalled and self.newest:
            self._journal(self.newest)

    def _feed(self, event: Event) -> None:
        while old := self.active:
            new, effects = machine.step(old, event, self._resident.clock())
            fault = None
            if (new.phase, new.busy_seen, new.obstacle) != (old.phase, old.busy_seen, old.obstacle):
                fault = self._journal(new)
            if new.phase is Phase.DONE:
                self._on_end(new)
            self.newest = new
            stay_awake(self._resident, "rollover", needed=new.phase is not Phase.DONE)
            self._on_step()
            if not effects:
                return
            (effect,) = effects
            if fault and isinstance(effect, _NEED_JOURNAL):
                event = Failed(fault)
            else:
                event = self._effects.perform(new, effect)

    def _journal(self, rollover: Rollover) -> str | None:
        """Returns why it could not be written."""
        resident = self._resident
        resident.log.info(
            "rollover",
            id=rollover.id,
            trigger=rollover.trigger,
            step=rollover.phase,
            outcome=rollover.outcome,
            reason=rollover.reason or rollover.obstacle,
            error=rollover.error,
        )
        try:
            resident.save_run()
            resident.journal.write(rollover)
            resident.save()
        except EXPECTED as error:
            self._unjournalled = True
            return explain(error)
        self._unjournalled = False
        return None
