"""Says what state a screen is in. Only a recognised box makes it idle, a draft or an error."""

import re
from dataclasses import dataclass
from functools import partial

from nezuban_supervisor.screen.box import Box, Layout, find_box
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.rules import Cause, Region, Rule, RuleSet, State

__all__ = ["Box", "Reading", "classify"]

_NEAR_ROWS = 6


@dataclass(frozen=True)
class Reading:
    """A state, the name of the rule that gave it, and the line that the rule matched."""

    state: State
    rule: str
    cause: Cause | None = None
    box: Box | None = None
    detail: str = ""
    above: str = ""  # the text over the box
    inserting: bool = False  # a vi-like editor shows that it is in insert mode
    mode: str | None = None  # the permission mode that is shown beside the box
    explanation: str = ""  # with a cause, all of the region in which the rule found it


def classify(rules: RuleSet, screen: Screen) -> Reading:
    layout = find_box(rules.boxes, screen)
    box = layout.box if layout else None
    regions = _regions(rules, screen, layout)
    footer = regions.get(Region.FOOTER, "")
    frame = _frame(screen, layout) if layout and rules.modes else ""
    reading = partial(
        Reading,
        box=box,
        above=regions.get(Region.ABOVE, ""),
        inserting=bool(rules.insert_mode and rules.insert_mode.search(footer)),
        mode=next((name for name, sign in rules.modes.items() if sign.search(frame)), None),
    )
    for rule in rules.rules:
        if rule.region in regions and _possible(rule, box):
            for pattern in rule.pattern:
                if match := pattern.search(regions[rule.region]):
                    return reading(
                        rule.state,
                        rule.name,
                        rule.cause,
                        detail=_line_of(match),
                        explanation=match.string if rule.cause else "",
                    )
    if box is None:
        return Reading(State.UNKNOWN, "no_box")
    if _empty(box):
        return reading(State.IDLE, "empty_box")
    return reading(State.DRAFT, "text_in_box")


def _frame(screen: Screen, layout: Layout) -> str:
    """What is drawn around the box, without the text in it."""
    rows = screen.rows[len(layout.above) :]
    return "\n".join(row for row in rows if row not in layout.box.rows)


def _empty(box: Box) -> bool:
    return box.whole and not box.text


def _possible(rule: Rule, box: Box | None) -> bool:
    if rule.state in {State.IDLE, State.ERROR}:
        return box is not None and _empty(box)
    return rule.state is not State.DRAFT or box is not None


def _regions(rules: RuleSet, screen: Screen, layout: Layout | None) -> dict[Region, str]:
    regions: dict[Region, tuple[str, ...]] = {
        Region.SCREEN: screen.rows,
        Region.TITLE: (screen.title.strip(),),
    }
    if layout is None:
        regions[Region.DIALOG] = _from_last(rules.dialog_start, screen.rows)
        regions[Region.NEAR] = tuple(row for row in screen.rows if row)[-_NEAR_ROWS:]
    else:
        worded = [row for row in layout.above if row.strip(" ─━═╭╮┌┐")]
        regions[Region.ABOVE] = layout.above
        regions[Region.LAST] = _from_last(rules.entry_start, layout.above)
        regions[Region.BOX] = layout.box.rows
        regions[Region.FOOTER] = layout.footer
        regions[Region.NEAR] = (*worded[-1:], *layout.footer)
    return {region: "\n".join(rows).strip("\n") for region, rows in regions.items()}


def _from_last(start: re.Pattern[str] | None, rows: tuple[str, ...]) -> tuple[str, ...]:
    if start:
        for number in reversed(range(len(rows))):
            if start.match(rows[number]):
                return rows[number:]
    return rows


def _line_of(match: re.Match[str]) -> str:
    """The whole of the line on which the match, or its group `detail`, begins."""
    start = match.start("detail" if match.groupdict().get("detail") else 0)
    line = match.string[match.string.rfind("\n", 0, start) + 1 :].lstrip().partition("\n")[0]
    return " ".join(line.strip(" │┃").split())
