"""Load and word the ways of working: the preferences that an agent is always told."""

import sqlite3
from collections.abc import Sequence

from nezuban_memory.budget import units
from nezuban_memory.distillation.preference_kinds import guess_kind
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates

_IN_FORCE = """
    SELECT text, category, kind FROM preferences LEFT JOIN evidence ON preference = id
    WHERE (kind = 'way' OR kind ISNULL) AND NOT waiting
    AND NOT EXISTS (SELECT 1 FROM changes WHERE replaces = preferences.id AND state = 'waiting')
    GROUP BY id ORDER BY edited DESC, max(stated) DESC, count(chunk) DESC, id DESC
"""


def load_ways(conn: sqlite3.Connection) -> list[str]:
    """The firmest first: edited, then stated, then often seen. None whose reversal waits."""
    rows = conn.execute(_IN_FORCE)
    return [text for text, category, kind in rows if (kind or guess_kind(text, category)) == "way"]


def fitting_ways(ways: Sequence[str], room: int) -> list[str]:
    """A line for each that fits whole. Half a way of working could say the opposite."""
    lines = []
    for way in ways:
        line = f"- {disarm(way)}"
        if units(line) < room:
            lines.append(line)
            room -= units(line) + 1
    return lines


def ways_text(words: Templates, lines: Sequence[str]) -> str:
    return "\n".join([words.say("profile_ways"), fence("\n".join(lines))]) if lines else ""
