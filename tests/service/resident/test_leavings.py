"""What the next briefing is told of the work."""

import subprocess

from nezuban.resident.work import leavings
from nezuban_memory.archive.erasures import Erasure, add_erasures
from nezuban_memory.briefing.work import read_work
from nezuban_supervisor.drivers.holdings import Todo
from nezuban_supervisor.processes.identity import ProcessId
from nezuban_supervisor.processes.sweep import Work
from nezuban_supervisor.rollover.state import Trigger
from tests.service.resident.desk import Desk


def next_briefing(desk):
    desk.restart(Trigger.SCHEDULE)
    leavings.complete(desk.resident)
    return read_work(desk.resident.folder)


def test_a_spared_process_is_called_running_for_as_long_as_it_is(make_resident):
    desk = Desk(make_resident())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"PATH": "/bin"}) as server:
        leavings.note_processes(desk.resident, [Work(ProcessId.of(server.pid), "serve")])
        for _ in range(2):
            desk.prompted("a day's talk")
            assert next_briefing(desk).running == ("serve",)

    state = next_briefing(desk)

    assert (state.running, state.ended) == ((), ("serve",))


def test_the_todo_list_of_a_session_with_a_forgotten_turn_is_left_out(make_resident, clock):
    desk = Desk(make_resident())
    desk.signals.in_session("s1", None)
    desk.prompted("a secret plan")
    desk.signals.held.todos = {"1": Todo("the secret step", "pending")}
    desk.resident.folder.create()
    add_erasures(desk.resident.folder, [Erasure((1,), ("s1",), clock(), clock())])

    assert next_briefing(desk) is None
