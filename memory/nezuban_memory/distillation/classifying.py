"""Ask the engine for the kind of each preference that was stored without one."""

from contextlib import suppress

from nezuban_memory.database import transaction
from nezuban_memory.distillation.reply_shapes import Ways
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.steps import Steps
from nezuban_memory.engines.fitting import size
from nezuban_memory.engines.protocol import EngineError
from nezuban_memory.prompts.fence import fence

_PER_CALL = 40
_CALLS_PER_RUN = 10


def sort_preferences(steps: Steps) -> None:
    """Newest first. Call it when no day is half done, because it clears the stored replies.

    A failure is in the account of calls, and stops nothing: the guess holds until the next run.
    """
    with suppress(EngineError):
        for _ in range(_CALLS_PER_RUN):
            with open_profile(steps.folder) as conn:
                query = "SELECT id, text FROM preferences WHERE kind ISNULL ORDER BY 1 DESC LIMIT ?"
                rows = conn.execute(query, (_PER_CALL,)).fetchall()
            if not rows:
                return
            _sort(steps, rows)


def _sort(steps: Steps, rows: list[tuple[int, str]]) -> None:
    lines = [f"{place}. {text}" for place, (_, text) in enumerate(rows, 1)]
    room = steps.room("distill_sort")
    while len(lines) > 1 and size("\n".join(lines)) > room:
        lines.pop()
    ways = steps.shaped("distill_sort", Ways, fence("\n".join(lines))).ways
    with open_profile(steps.folder) as conn, transaction(conn):
        for place, (number, _) in enumerate(rows[: len(lines)], 1):
            conn.execute(
                "UPDATE preferences SET kind = ? WHERE id = ? AND kind ISNULL",
                ("way" if place in ways else "taste", number),
            )
        conn.execute("DELETE FROM steps")
