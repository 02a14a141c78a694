"""Pairs an agent's name with its driver and its screen rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from nezuban_common.agents.known import describe_agent
from nezuban_supervisor.drivers.base import Driver
from nezuban_supervisor.drivers.traits import read_traits
from nezuban_supervisor.screen.rules import RuleSet, load_rules


@dataclass(frozen=True)
class Kit:
    """The driver and the screen rules of one kind of agent."""

    driver: Driver
    rules: RuleSet


def driver_class(agent: str) -> type[Driver]:
    """The class that the agent's description names, or the one that drives by rules alone."""
    named = describe_agent(agent).driver
    kind: type[Driver] = resolve_name(named) if named else Driver
    return kind


def load_kit(
    agent: str,
    *,
    folder: Path | None = None,
    rules: str | None = None,
    inline: Mapping[str, object] | None = None,
) -> Kit:
    """`folder` holds the user's rules files; `rules` borrows another agent's."""
    rule_set = load_rules(rules or agent, folder=folder, inline=inline or None)
    kind = driver_class(agent)
    return Kit(kind(read_traits(rule_set.launch, kind.defaults)), rule_set)
