"""The real daemon, with a clock for each resident that the soak can set, and a quick patrol.

When a machine's clock jumps, the times that tmux and the file system report jump with it.
So those are moved by the offset that held at their moment.
"""

import dataclasses
import sys
from functools import cache
from pathlib import Path

import wcwidth  # noqa: F401 - the daemon loads it at the first wide draft, which is no leak
from msgspec.structs import replace

from benchmarks.soak.clock import Clock
from nezuban.cli import main
from nezuban.daemon import main as daemon
from nezuban.daemon import roster
from nezuban_supervisor.drivers import spool
from nezuban_supervisor.tmux import pane

real_resident, real_spooled, real_facts = roster.Resident, spool.spooled, pane.parse_facts


@cache
def clock_of(name):
    return Clock(Path(name, "clock").resolve())


def resident(household, name, config):
    return real_resident(dataclasses.replace(household, clock=clock_of(name).now), name, config)


def spooled(folder, signals):
    for event, at in real_spooled(folder, signals):
        yield event, at + clock_of(folder.parent.name).offset_at(at + 0.01)  # a file's time lags


def facts(line):
    found = real_facts(line)
    if not found.resident:
        return found

    def moved(second):
        return second and int(second + clock_of(found.resident).offset_at(second + 0.999))

    return replace(found, output_at=moved(found.output_at), keys_at=moved(found.keys_at))


if __name__ == "__main__":
    roster.Resident, spool.spooled, pane.parse_facts = resident, spooled, facts
    daemon.PATROL = 0.5
    sys.argv[1:] = ["daemon"]
    main()
