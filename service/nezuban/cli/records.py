"""Puts a rollover's record into words, while it runs and after it has ended."""

import sys

from nezuban.cli.common import printable, say, when
from nezuban.state.journal import Record
from nezuban.wording import REASONS, STEPS
from nezuban_supervisor.rollover.state import Outcome, Phase


class StepPrinter:
    """Prints each step of a rollover once, as it begins, if the output is a terminal."""

    def __init__(self) -> None:
        self._last: Record | None = None

    def __call__(self, _name: str, record: Record) -> None:
        last = self._last if self._last and self._last.id == record.id else None
        self._last = record
        if not sys.stdout.isatty():
            return
        shown = len(last.steps) if last else 0
        for place, step in enumerate(record.steps[shown:], shown):
            # A flush that fails ends by way of waiting, though it waits for nothing.
            if step.step in STEPS and not (place and step.step == Phase.WAITING):
                say(f"{step.at:%H:%M:%S} {STEPS[step.step]}")
        if record.waiting_for and not (last and last.waiting_for == record.waiting_for):
            say(f"({REASONS[record.waiting_for]})", indent=9)

    def with_outcome(self, name: str, record: Record) -> None:
        """The same, and at the end how it went, on any output."""
        self(name, record)
        if record.outcome is not None:
            tell(name, record)


def summary(record: Record) -> str:
    begun = f"{when(record.steps[0].at)}, {record.trigger}"
    if record.outcome is None:
        why = f" ({REASONS[record.waiting_for]})" if record.waiting_for else ""
        return f"{begun}: under way. {STEPS[record.steps[-1].step]}{why}"
    parts = [f"{record.outcome} ({record.reason})" if record.reason else record.outcome]
    parts += [
        word for word in ("rescued", "cleared", "restarted", "briefed") if getattr(record, word)
    ]
    if record.stopped and not record.restarted:
        parts.append("stopped")
    return f"{begun}: {', '.join(parts)}"


def tell(name: str, record: Record) -> None:
    if record.reason:
        say(f"Unconfirmed: {REASONS[record.reason]} ({record.reason}).", colour="yellow")
    else:
        words = {Outcome.SAVED: "Saved.", Outcome.NOTHING: "There was nothing to save."}
        say(words.get(record.outcome or Outcome.SKIPPED, "Skipped: another order took its place."))
    for path in record.strata:
        say(f"Stratum: {path}")
    _tell_lines(record)
    for line in work_summary(record):
        say(line)
    if record.restarted or record.cleared:
        done = "cleared" if record.cleared else "restarted"
        say(f"{name} was {done}, {'and briefed' if record.briefed else 'but is not briefed yet'}.")
    elif record.stopped:
        say(f"{name} is stopped.")
    elif record.reason and not record.error:
        say(
            f"{name} was left running. Look with `nezuban screen {name}`, "
            "or add --force to rescue the conversation and go on."
        )
    if record.error:
        say(f"Not finished: {record.error}", colour="red")


def work_summary(record: Record) -> list[str]:
    """What became of the agent's processes, scheduled tasks and permission mode."""
    left = record.left
    lists = {
        "Also ended": left.ended or record.swept,
        "Spared": left.spared or record.spared,
        "Scheduled tasks go on as routines": [f"#{number}" for number in left.taken_over],
        "Mode kept": left.kept_modes,
        "Mode not kept, since it was raised by hand": left.dropped_modes,
    }
    return [printable(f"{label}: {', '.join(items)}") for label, items in lists.items() if items]


def _tell_lines(record: Record) -> None:
    for verb, lines in (("Added", record.lines_added), ("Closed", record.lines_closed)):
        for line in lines:
            why = f" ({line.why})" if line.why else ""
            say(printable(f"{verb} {line.kind} {line.id}: {line.text}{why}"))
    if record.lines_unknown:
        unknown = ", ".join(record.lines_unknown)
        say(f"Ignored under Closed, since no line has that id: {unknown}", colour="yellow")


def lines_summary(record: Record) -> str:
    changes = {
        "added": [line.id for line in record.lines_added],
        "closed": [line.id for line in record.lines_closed],
        "unknown": record.lines_unknown,
    }
    said = "; ".join(f"{verb} {', '.join(ids)}" for verb, ids in changes.items() if ids)
    return said and f"Lines: {said}"
