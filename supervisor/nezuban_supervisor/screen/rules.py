"""An agent's screen rules: the built-in file, then the user's file, then the config's table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from nezuban_common.agents.known import AGENTS
from nezuban_supervisor.errors import BadSettingError
from nezuban_supervisor.screen.box import BoxShape
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.files import BUILT_IN, read_file, rules_files
from nezuban_supervisor.screen.table import Table, suggest


class State(StrEnum):
    """What a screen shows."""

    IDLE = "idle"
    BUSY = "busy"
    DRAFT = "draft"
    BLOCKED = "blocked"
    ERROR = "error"
    UNKNOWN = "unknown"


class Cause(StrEnum):
    """Why an agent is blocked or failed, where only its person can mend that."""

    LOGIN = "login"
    USAGE_LIMIT = "usage_limit"
    TRUST = "trust"


class Region(StrEnum):
    """The part of a screen that a rule reads."""

    SCREEN = "screen"
    TITLE = "title"
    ABOVE = "above"
    LAST = "last"
    BOX = "box"
    FOOTER = "footer"
    NEAR = "near"
    DIALOG = "dialog"


_PRIORITY = {
    State.BLOCKED: 500,
    State.UNKNOWN: 400,
    State.BUSY: 300,
    State.ERROR: 200,
    State.DRAFT: 100,
    State.IDLE: 100,
}


@dataclass(frozen=True)
class Rule:
    """Where any of the patterns is found in the region, the screen is in this state."""

    name: str
    pattern: tuple[re.Pattern[str], ...]
    state: State
    region: Region = Region.NEAR
    priority: int | None = None
    cause: Cause | None = None

    @property
    def rank(self) -> int:
        return _PRIORITY[self.state] if self.priority is None else self.priority


@dataclass(frozen=True)
class RuleSet:
    """All that is known of one agent's screens. The rules stand highest priority first."""

    agent: str
    boxes: tuple[BoxShape, ...] = ()
    rules: tuple[Rule, ...] = ()
    entry_start: re.Pattern[str] = re.compile(r"\S")
    dialog_start: re.Pattern[str] | None = None
    ignore: tuple[re.Pattern[str], ...] = ()
    launch: dict[str, object] = field(default_factory=dict)
    insert_mode: re.Pattern[str] | None = None
    modes: dict[str, re.Pattern[str]] = field(default_factory=dict)  # the first that fits counts
    free_choice: re.Pattern[str] | None = None
    done_choice: re.Pattern[str] | None = None
    hidden_lines: re.Pattern[str] | None = None

    def steady(self, screen: Screen) -> str:
        """The plain text, less the parts that tick by themselves."""
        text = screen.text
        for pattern in self.ignore:
            text = pattern.sub("", text)
        return text


_Record = TypeVar("_Record", bound=Rule | BoxShape)
_REQUIRED = {Rule: ("pattern", "state"), BoxShape: ("prompt",)}
_MARKS = (
    "entry_start",
    "dialog_start",
    "insert_mode",
    "free_choice",
    "done_choice",
    "hidden_lines",
)
_SHORT_RULES = (State.BUSY, State.BLOCKED, State.ERROR)
_TABLES = ("boxes", "rules", "modes", "launch")
_TOP_KEYS = ("prompt", "placeholder", *_SHORT_RULES, *_MARKS, "ignore", *_TABLES)


def known_agents(folder: Path | None = None) -> list[str]:
    """The names that `load_rules` takes."""
    bare = (agent.name for agent in AGENTS.values() if agent.needs_screen_rules)
    return sorted({*bare, *rules_files(BUILT_IN), *rules_files(folder)})


def load_rules(
    agent: str, *, folder: Path | None = None, inline: Mapping[str, object] | None = None
) -> RuleSet:
    name = agent.lower()
    if name not in (known := known_agents(folder)):
        raise BadSettingError(
            f'cannot read the screens of "{agent}": it has no rules. {suggest(agent, known)}'
        )
    paths = (rules_files(BUILT_IN).get(name), rules_files(folder).get(name))
    layers = [read_file(path) for path in paths if path]
    if inline or not layers:
        layers.append(Table(inline or {}, "the resident's screen table in config.toml"))
    rules = RuleSet(name)
    for layer in layers:
        rules = _overlay(rules, layer)
    if not rules.boxes:
        raise layers[-1].refuse(
            f'nothing says what the input box of "{name}" looks like. '
            "Add its prompt, such as: prompt = '^> '"
        )
    return rules


def _overlay(base: RuleSet, layer: Table) -> RuleSet:
    layer.allow(_TOP_KEYS)
    short = tuple(
        Rule(state.value, layer.patterns(state), state)
        for state in _SHORT_RULES
        if state in layer.values
    )
    rules = _merge(Rule, _on_top(short, base.rules), layer.named_tables("rules"))
    boxes = _on_top(_short_boxes(layer), base.boxes)
    marks: dict[str, Any] = {key: layer.pattern(key) for key in _MARKS if key in layer.values}
    modes = Table(layer.table("modes"), layer.source, "[modes]")
    return replace(
        base,
        modes={**base.modes, **{name: modes.pattern(name) for name in modes.values}},
        boxes=_merge(BoxShape, boxes, layer.named_tables("boxes")),
        rules=tuple(sorted(rules, key=lambda rule: -rule.rank)),
        ignore=base.ignore + (layer.patterns("ignore") if "ignore" in layer.values else ()),
        launch={**base.launch, **layer.table("launch")},
        **marks,
    )


def _short_boxes(layer: Table) -> tuple[BoxShape, ...]:
    """A bare `prompt` counts above a drawn border, or where the cursor waits at it."""
    hint = layer.pattern("placeholder") if "placeholder" in layer.values else None
    if "prompt" not in layer.values:
        if hint:
            raise layer.refuse('"placeholder" has no "prompt" beside it. Add one.')
        return ()
    prompt = layer.pattern("prompt")
    _check_prompt(layer, prompt)
    line = BoxShape("line", prompt, placeholder=hint, dim_placeholder=not hint, holds_cursor=True)
    framed = replace(
        line,
        name="framed",
        holds_cursor=False,
        indent=re.compile(r" ?[│┃]   |  "),
        suffix=re.compile(r"[│┃]$"),
        bottom=re.compile(r" *[╰└╚┗]?[─━═]{10}.*"),
    )
    return framed, line


def _check_prompt(table: Table, prompt: re.Pattern[str]) -> None:
    if prompt.match(""):
        raise table.refuse(
            f"prompt = '{prompt.pattern}' fits every row, so any screen would be typed into. "
            "Give the characters that the prompt starts with."
        )


def _on_top(new: tuple[_Record, ...], old: tuple[_Record, ...]) -> tuple[_Record, ...]:
    names = {record.name for record in new}
    return (*new, *(record for record in old if record.name not in names))


def _merge(
    kind: type[_Record], old: tuple[_Record, ...], tables: Mapping[str, Table]
) -> tuple[_Record, ...]:
    """A table changes the keys that it gives in the record of its name; new records go first."""
    kept = {record.name: record for record in old}
    keys = {each.name: each.type for each in fields(kind)} | {"enabled": bool}
    added = []
    for name, table in tables.items():
        given = table.read(keys)
        enabled = given.pop("enabled", True)
        if "prompt" in given:
            _check_prompt(table, given["prompt"])
        if name in kept and enabled:
            kept[name] = replace(kept[name], **given)
        elif name in kept:
            del kept[name]
        elif missing := [key for key in _REQUIRED[kind] if key not in given]:
            hint = f" Or did you mean to change another? {suggest(name, kept)}" if kept else ""
            raise table.refuse(f'the name is new, so "{missing[0]}" is needed. Add it.{hint}')
        elif enabled:
            added.append(kind(**given))
    return (*added, *kept.values())
