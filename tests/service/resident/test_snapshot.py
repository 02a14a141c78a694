"""What other threads see of a resident."""

import pytest
from msgspec.structs import replace

from nezuban.activity import transitions
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.snapshot import describe
from nezuban.resident.triggers import crash_policy
from nezuban.state.queue import Message
from nezuban_supervisor.rollover.state import Phase, Rollover, Trigger


def test_a_snapshot_does_not_follow_the_loop(make_resident):
    loop = ResidentLoop(make_resident())
    resident, snapshot = loop.resident, loop.snapshot
    before = describe(snapshot)

    resident.marks.paused = True
    resident.queue.add(Message("hello"))
    resident.run.apply(transitions.found_turn)

    assert (describe(snapshot), snapshot.run.activity.changes) == (before, 0)
    after = describe(loop.publish())
    assert (after.paused, after.queued) == (True, 1)


@pytest.mark.parametrize(
    ("phase", "by_clock", "silent_for", "quiet"),
    [
        (Phase.DONE, False, 60, True),
        (Phase.DONE, False, 59, False),
        (Phase.WAITING, True, 60, True),
        (Phase.WAITING, False, 60, False),  # somebody is following it
        (Phase.FLUSHING, True, 60, False),
        (Phase.BRIEFING, True, 60, False),
    ],
)
def test_a_quiet_moment_has_no_talk_and_no_rollover_at_work(
    make_resident, clock, phase, by_clock, silent_for, quiet
):
    snapshot = ResidentLoop(make_resident()).snapshot
    policy = replace(crash_policy(restart=True), by_clock=by_clock)
    rollover = Rollover(id="night", trigger=Trigger.SCHEDULE, policy=policy, phase=phase)
    sight = replace(snapshot.sight, spoke_at=clock() - silent_for)

    assert replace(snapshot, rollover=rollover, sight=sight).is_quiet is quiet
