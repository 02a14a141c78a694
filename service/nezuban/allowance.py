"""How long a resident's briefing may be, from its settings and what its agent takes."""

from dataclasses import dataclass

from nezuban.config.load import load_config
from nezuban.config.model import ResidentConfig
from nezuban.home import Home
from nezuban_memory.briefing.parts import most_parts, text_within
from nezuban_supervisor.drivers.base import Driver
from nezuban_supervisor.drivers.traits import Traits

_LEAST_TO_SPLIT = 4000  # a smaller part would be mostly its own headings


@dataclass(frozen=True)
class Allowance:
    """Sizes in UTF-16 units.

    `budget` is the usual briefing, and the carried lines and the newest stratum may take it to
    `limit`. An agent that is briefed by hooks gets it in up to `parts` of `part_size` each.
    """

    budget: int
    limit: int
    parts: int
    part_size: int


def allowance_of(settings: ResidentConfig, driver: Driver) -> Allowance:
    traits = driver.traits
    limit = min(settings.briefing_limit, max(traits.budget, traits.capacity))
    budget = min(traits.budget, limit)
    if not driver.briefs_by_hooks:
        return Allowance(budget, limit, 1, limit)
    if limit == budget or budget < _LEAST_TO_SPLIT:
        return Allowance(budget, budget, 1, traits.budget)
    return Allowance(budget, text_within(limit, budget), most_parts(limit, budget), budget)


def load_allowance(home: Home, name: str) -> Allowance:
    """The same, from the config as it now is."""
    settings = load_config(home, thorough=False).residents.get(name) or ResidentConfig(agent="none")
    if not settings.has_pane:
        return allowance_of(settings, Driver(Traits()))
    from nezuban_supervisor.drivers.registry import load_kit

    kit = load_kit(settings.agent, folder=home.agents, rules=settings.rules, inline=settings.screen)
    return allowance_of(settings, kit.driver)
