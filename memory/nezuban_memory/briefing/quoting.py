"""Quote a stratum or a turn within its room. A cut spares a note's questions and next step."""

import re

from nezuban_memory.budget import ends, shorten, units
from nezuban_memory.carry.folding import Carried
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates
from nezuban_memory.strata.bullets import without_lines
from nezuban_memory.strata.reading import read_stratum
from nezuban_memory.strata.sections import Row, rows_of, split_ruts

_NEXT_STEP = re.compile(
    r"\bnext (?:steps?|actions?|up)\b|\bnext\W{0,3}[:：]|^\W*(?:up )?next\W*$"
    r"|次の(?:一手|一歩|ステップ|作業|アクション)|次にやる|(?:^|\W)次(?:は|回|[:：])",
    re.IGNORECASE,
)
_LONGEST_STEP = 1000


def note_text(folder: MemoryFolder, name: str, carried: Carried) -> tuple[str, str]:
    """A stratum's text without the lines that are carried apart from it, and its rut forecast."""
    body = mask(read_stratum(folder, folder.strata / name).body)
    if name in carried.numbered:
        body = without_lines(body)
    elif carried.changes:  # earlier notes repeat their questions, closed ones too
        body = without_lines(body, lambda bullet: carried.has_said(bullet.text))
    return split_ruts(body)


class Quoter:
    """Puts text in a fence. If it is over its room, its middle gives way to a command."""

    def __init__(self, folder: MemoryFolder, words: Templates) -> None:
        self._folder = folder
        self._words = words
        self._essentials: dict[str, tuple[str, str]] = {}

    def quote(self, text: str, room: int | None, source: str, **labels: object) -> str:
        text = disarm(text)
        if room is None or units(text) <= room:
            return fence(text, **labels)
        return self._cut(len(text), *ends(text, room), source, labels)

    def quote_note(self, text: str, room: int, source: str, **labels: object) -> str:
        text = disarm(text)
        if units(text) <= room:
            return fence(text, **labels)
        if source not in self._essentials:
            self._essentials[source] = _split_essentials(text)
        rest, essentials = self._essentials[source]
        essentials = shorten(essentials, room) if room > 10 else ""
        head, tail = ends(rest, room - units(essentials) - 2)
        tail = f"{tail}\n\n{essentials}".strip()
        return self._cut(len(text), head, tail, source, labels)

    def _cut(
        self, length: int, head: str, tail: str, source: str, labels: dict[str, object]
    ) -> str:
        command = self._folder.command_line("detail", source)
        cut = self._words.say("cut", count=length - len(head) - len(tail), command=command)
        return "\n".join([fence(head, **labels), cut, *([fence(tail)] if tail else [])])


def _split_essentials(body: str) -> tuple[str, str]:
    """The rest of a note, and its open questions, to-dos and next step."""
    rest: list[str] = []
    essentials: list[str] = []
    step: Row | None = None
    rows = list(rows_of(body))
    standing = sum(len(row.text) for row in rows if row.section == "standing")
    whole = {"questions", "todos", *(["standing"] if standing <= _LONGEST_STEP else [])}
    room = 0
    for row in rows:
        text, before = row.text, ""
        if step and not (room > 0 and _belongs_to(step, row)):
            step = None
        if not (step or row.code or text.startswith(">")) and (found := _NEXT_STEP.search(text)):
            step, room = row, _LONGEST_STEP
            if len(text) > _LONGEST_STEP and row.section not in whole:
                before, text = text[: found.start()], text[found.start() :]
        if row.section in whole:
            essentials.append(row.text)
        elif step:
            essentials.append(text[:room])
            rest += filter(None, [before, text[room:]])
        else:
            rest.append(text)
        room -= len(text)
    return "\n".join(rest).strip(), "\n".join(essentials).strip()


def _belongs_to(step: Row, row: Row) -> bool:
    """Whether the row goes on from the one that names the next step."""
    if row.level:
        return False
    if step.level or step.text.rstrip(" *").endswith((":", "：")):
        return True
    return bool(row.text.strip()) and (row.text[0].isspace() or row.text[0].islower())
