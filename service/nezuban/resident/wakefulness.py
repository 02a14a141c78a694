"""A resident's use of the Mac's power controls."""

from typing import Literal

from nezuban.resident.resident import Resident
from nezuban_supervisor.processes import power


def may_start(resident: Resident) -> bool:
    """False during a dark wake. Ask only when timed work is due."""
    return power.GATE.is_open(resident.clock(), resident.uptime())


def stay_awake(resident: Resident, work: Literal["rollover", "routine"], *, needed: bool) -> None:
    """Call at each look while the work goes on."""
    power.AWAKE.set((resident.household.home.root, resident.name, work), needed=needed)
