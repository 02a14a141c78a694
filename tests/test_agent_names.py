"""Only an agent's description and its own modules name it. Other code reads the description."""

import ast
from pathlib import Path

import pytest

from nezuban_common.agents import known
from nezuban_common.agents.description import Agent

ROOT = Path(__file__).parents[1]
DESCRIPTIONS = "common/nezuban_common/agents/known.py"
CONSTANTS = {name: each.name for name, each in vars(known).items() if isinstance(each, Agent)}
EXCEPTIONS = {
    ("service/nezuban/cli/group.py", "demo"),  # the command of that name
}


def agents_named(source):
    """By a string that is its name and no more, or by the constant that holds its description."""
    named = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(value=str(name)) | ast.keyword(arg=name) if name in known.AGENTS:
                named.add(name)
            case ast.alias(name=name) | ast.Attribute(attr=name) if name in CONSTANTS:
                named.add(CONSTANTS[name])
    return named


def test_no_other_code_names_an_agent():
    sources = [path.relative_to(ROOT) for path in ROOT.glob("*/nezuban*/**/*.py")]
    found = {
        (str(path), agent)
        for path in sources
        for agent in agents_named((ROOT / path).read_text())
        if agent not in path.with_suffix("").parts and str(path) != DESCRIPTIONS
    }

    assert len(sources) > 100
    assert found == EXCEPTIONS


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ('host.name == "codex"', {"codex"}),
        ('kind in {"claude", "ollama"}', {"claude"}),
        ('SIZES = {"gemini": 1, "grok": 2}', {"gemini", "grok"}),
        ("SIZES = dict(gemini=1)", {"gemini"}),
        ('match agent:\n case "cursor": pass', {"cursor"}),
        ("from nezuban_common.agents.known import AGENTS, CLAUDE", {"claude"}),
        ("agent is known.OPENCODE", {"opencode"}),
        ('cursor = say("Install claude or codex.")  # or gemini', set()),
    ],
)
def test_the_check_tells_a_name_in_code_from_one_in_prose(source, named):
    assert agents_named(source) == named
