"""The briefing's text, given what is to be on it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from nezuban_memory.archive.turns import Turn
from nezuban_memory.briefing.index import index_lines
from nezuban_memory.briefing.lines import LinesPart
from nezuban_memory.briefing.quoting import Quoter, note_text
from nezuban_memory.budget import one_line, shorten, units
from nezuban_memory.carry.folding import Carried
from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates
from nezuban_memory.strata.catalog import Card

# The most of the budget that each reserved part may take.
_AGENDA_SHARE = 0.16
_RUT_SHARE = 0.08
_INDEX_SHARE = 0.08
_GLIMPSE = 240


@dataclass
class Page:
    """All that could be said, newest first, and how much of it has been given room.

    `rooms` maps a stratum's place in `strata` to the room for its text. A `chat` can run no
    commands. `work`, `collation`, `ledger` and `profile` are parts that are ready as they stand.
    The parts' shares count from `budget`, and the whole may take `stretch` more. `last` is the
    place in `turns` of the one that is the agenda.
    """

    folder: MemoryFolder
    words: Templates
    budget: int
    agenda: str
    chat: bool = False
    collation: str = ""
    ledger: str = ""
    profile: str = ""
    strata: list[Card] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    rooms: dict[int, int] = field(default_factory=dict)
    turns_shown: int = 0
    only_named: set[int] = field(default_factory=set)
    stretch: int = 0
    last: int = 0
    carried: Carried = field(default_factory=Carried)
    lines: LinesPart | None = None
    lines_room: int = 0
    work: str = field(default="", kw_only=True)
    _split: dict[int, tuple[str, str]] = field(default_factory=dict)
    _indexes: dict[frozenset[int], str] = field(default_factory=dict)

    @cached_property
    def _quoter(self) -> Quoter:
        return Quoter(self.folder, self.words)

    @property
    def ceiling(self) -> int:
        return self.budget + self.stretch

    @property
    def agenda_room(self) -> int:
        return int(self.budget * _AGENDA_SHARE) * 2

    def text(self) -> str:
        return _joined(self._all())

    def fitted(self) -> str:
        """Where even the reserved parts are too long, whole ones go, so that no fence is cut."""
        parts = self._all()
        while len(parts) > 1 and units(_joined(parts)) > self.ceiling:
            del parts[-2 if len(parts) > 3 else -1]
        return shorten(_joined(parts), self.ceiling)

    def body_size(self, place: int) -> int:
        return units(disarm(self._parts(place)[0]))

    def is_cut(self, place: int) -> bool:
        return self.body_size(place) > self.rooms[place]

    def _all(self) -> list[str]:
        rules = self.words.say("rules", name=self.folder.name)
        parts = [
            f"#\n{rules}" if rules.startswith("{") else rules,  # a hook's "{" would open JSON
            "\n\n".join(self._agenda()),
            self.work,
            self.lines.text if self.lines else "",
            *self._strata(),
            self.collation,
            self.ledger,
            self.profile,
            *self._turns(),
            *self._index(),
            "" if self.chat else self._commands(),
        ]
        return list(filter(None, parts))

    def spare(self) -> int:
        return self.ceiling - units(self.text())

    def _agenda(self) -> Iterator[str]:
        room = int(self.budget * _AGENDA_SHARE)
        if self.agenda:
            yield f"{self.words.say('agenda')}\n{shorten(self.agenda, self.agenda_room)}"
        elif self.turns:
            yield self.words.say("agenda_last_turn")
            whole = self.turns_shown > self.last and self.last not in self.only_named
            yield self._turn(self.turns[self.last], None if whole else room)
        else:
            has_past = self.strata or self.carried.changes
            default = self.words.say("agenda_from_strata" if has_past else "agenda_first")
            yield f"{self.words.say('agenda')}\n{default}"

    def _strata(self) -> Iterator[str]:
        if self.rooms:
            yield self.words.say("strata")
        forecasts = []
        for place, room in sorted(self.rooms.items()):
            stratum = self.strata[place]
            name = stratum.name
            body, ruts = self._parts(place)
            title = one_line(stratum.title, 100)
            mark = one_line(stratum.mark, 20)
            yield self._quoter.quote_note(
                body, room, name, date=stratum.date, title=title, mark=mark
            )
            if ruts:
                share = int(self.budget * _RUT_SHARE)
                forecasts.append(self._quoter.quote(ruts, share, name, date=stratum.date))
        if forecasts:
            yield self.words.say("ruts")
            yield from forecasts

    def _parts(self, place: int) -> tuple[str, str]:
        if place not in self._split:
            name = self.strata[place].name
            try:
                self._split[place] = note_text(self.folder, name, self.carried)
            except (MemoryFaultError, OSError):  # it has gone since it was listed
                self._split[place] = "", ""
                self.unreadable.append(name)
        return self._split[place]

    def _turns(self) -> Iterator[str]:
        places = [place for place in range(self.turns_shown) if self.agenda or place != self.last]
        if places:
            yield self.words.say("turns")
        for place in places:
            yield self._turn(self.turns[place], _GLIMPSE if place in self.only_named else None)
        told = self.turns_shown + (not self.agenda and self.turns_shown == self.last)
        if told < len(self.turns) and not self.chat:
            before = ("--before", self.turns[told - 1].id) if told else ()
            yield self.words.say("more_turns", command=self.folder.command_line("recall", *before))

    def _turn(self, turn: Turn, room: int | None) -> str:
        said = [
            f"{self.words.say(message.role)}: {message.text.strip()}" for message in turn.messages
        ]
        when = f"{turn.time:%Y-%m-%d %H:%M}"
        text = self._quoter.quote("\n".join(said), room, turn.id, turn=turn.id, time=when)
        if turn.tools and not self.chat:
            command = self.folder.command_line("detail", turn.id)
            text += "\n" + self.words.say("turn_detail", count=turn.tools, command=command)
        return text

    def _index(self) -> Iterator[str]:
        shown = frozenset(self.rooms)
        if len(self.strata) > len(shown):
            if shown not in self._indexes:
                others = [each for place, each in enumerate(self.strata) if place not in shown]
                room = int(self.budget * _INDEX_SHARE)
                self._indexes[shown] = index_lines(others, self.words, room)
            lines = self._indexes[shown]
            yield f"{self.words.say('index', folder=self.folder.strata)}\n{fence(lines)}"
        if self.unreadable:
            names = disarm(one_line(", ".join(self.unreadable), 200))
            yield self.words.say("unreadable", names=names)

    def _commands(self) -> str:
        line = self.folder.command_line
        return self.words.say(
            "commands",
            recall=line("recall"),
            recall_full=line("recall", "--level", "l2"),
            detail=line("detail", "ID"),
            search=line("search", "WORDS"),
            collate=line("strata collate", "WORD,WORD"),
        )


def _joined(parts: list[str]) -> str:
    return "\n\n".join(parts) + "\n"
