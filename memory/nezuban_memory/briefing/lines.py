"""The briefing's part on the carried lines."""

import itertools
from collections.abc import Collection, Sequence

from nezuban_memory.budget import units
from nezuban_memory.carry.records import Line
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates
from nezuban_memory.strata.records import SECTIONS

_OUTSIZED = 500
_DATED = len(" 2026-07-16 \n")


def line_row(line: Line) -> str:
    return disarm(f"{line.id} {line.date} {line.text}")


def in_briefing_order(lines: Sequence[Line]) -> list[Line]:
    """By kind, and then newest first."""
    return [line for kind in SECTIONS for line in reversed(lines) if line.kind == kind]


class LinesPart:
    """The open lines, and those of them that have been given room."""

    def __init__(self, folder: MemoryFolder, words: Templates, lines: Sequence[Line]) -> None:
        self._folder = folder
        self._words = words
        self.lines = in_briefing_order(lines)
        self._sizes = [len(line.id) + _DATED + units(disarm(line.text)) for line in self.lines]
        self.shown: list[Line] = []
        self.text = self._render(self.shown)

    def size(self, kinds: Collection[str] = SECTIONS) -> int:
        """The room that all lines of these kinds need, beyond what the part takes with none."""
        rows = sum(n for line, n in zip(self.lines, self._sizes, strict=True) if line.kind in kinds)
        present = {line.kind for line in self.lines}
        return rows + sum(self._frame(kind) for kind in present if kind in kinds)

    def fill(self, room: int) -> None:
        """Show lines in their order, as far as they fit. An outsized one bars no other."""
        self.shown = []
        for line, size in zip(self.lines, self._sizes, strict=True):
            opens = not self.shown or self.shown[-1].kind != line.kind
            if (cost := size + (self._frame(line.kind) if opens else 0)) <= room:
                self.shown.append(line)
                room -= cost
            elif size < _OUTSIZED:
                break
        self.text = self._render(self.shown)

    def _frame(self, kind: str) -> int:
        return units(self._block(kind, [])) + 1

    def _block(self, kind: str, lines: list[Line]) -> str:
        return self._words.say(f"carried_{kind}") + "\n" + fence("\n".join(map(line_row, lines)))

    def _render(self, shown: list[Line]) -> str:
        if not self.lines:
            return ""
        parts = [self._words.say("carried")]
        kinds = itertools.groupby(shown, lambda line: line.kind)
        parts += (self._block(kind, list(lines)) for kind, lines in kinds)
        if left := len(self.lines) - len(shown):
            command = self._folder.command_line("carry list")
            parts.append(self._words.say("carried_more", count=left, command=command))
        return "\n".join(parts)
