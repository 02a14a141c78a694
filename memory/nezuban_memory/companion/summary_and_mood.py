"""Update a companion's rolling summary and its reading of the mood, between turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.budget import one_line
from nezuban_memory.companion.conversation import (
    Behaviour,
    Exchange,
    exchanges_after,
    load_mind,
    read_mind,
)
from nezuban_memory.companion.prompting import fitting
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.database import transaction
from nezuban_memory.distillation.calls import Clock
from nezuban_memory.distillation.chunks import spoken_lines
from nezuban_memory.distillation.date_lines import day_name
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.traces import add_trace
from nezuban_memory.engines.chain import Chain
from nezuban_memory.engines.fitting import FRAME, pack, size
from nezuban_memory.engines.protocol import Request, Said
from nezuban_memory.engines.structure import parse, schema_of
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import load_templates

_SLACK = 2 * FRAME + 100
_LEAST_ROOM = 200


class _Mood(Struct, frozen=True):
    mood: Annotated[str, Meta(pattern=r"\w")]
    behaviour: Behaviour


@dataclass(frozen=True)
class MindUpdater:
    """Asks the engine for a new summary or mood, and stores it.

    A result is dropped if its turns were forgotten, or handled by another updater, meanwhile.
    """

    folder: MemoryFolder
    chain: Chain
    settings: ChatSettings
    traces: bool
    clock: Clock

    def fold(self, crowded_out: int) -> None:
        """Fold if enough turns have gathered, or some no longer fit the engine's context."""
        mind, settings = read_mind(self.folder), self.settings
        exchanges = self._after(mind.summarised)
        older = len(exchanges) - settings.keep_turns
        count = max(crowded_out, older // settings.fold_turns * settings.fold_turns)
        if not (folded := exchanges[:count]):
            return
        system = load_templates(self.folder).say("chat_fold", length=settings.summary_length)
        summary = mind.summary
        for piece in self._pieces(folded, size(system) + 3 * settings.summary_length):
            material = f"{fence(summary, part='summary')}\n{fence(piece, part='turns')}"
            request = Request(system, (Said("user", material),))
            reply = self.chain.ask(request)
            summary = one_line(mask(reply.text), settings.summary_length)
        with open_profile(self.folder, create=True) as conn, transaction(conn):
            same = load_mind(conn).summary == mind.summary
            if same and self._after(mind.summarised)[: len(folded)] == folded:
                conn.execute(
                    "UPDATE rolling_summary SET text = ?, through = ?", (summary, folded[-1].time)
                )
                if self.traces:
                    add_trace(conn, self.clock(), "fold", (request, reply), (mind.summary, summary))

    def read_mood(self) -> None:
        mind, every = read_mind(self.folder), self.settings.mood_turns
        if every is None or len(unread := self._after(mind.mood_read)) < every:
            return
        system = load_templates(self.folder).say("chat_mood")
        read = fitting(unread[-every:], self.chain.room - size(system) - _SLACK) or unread[-1:]
        latest = self._pieces(read, size(system))[-1]
        request = Request(system, (Said("user", fence(latest)),), schema_of(_Mood))
        reply = self.chain.ask(request, lambda text: parse(text, _Mood))
        found = parse(reply.text, _Mood)
        with open_profile(self.folder, create=True) as conn, transaction(conn):
            if self._after(mind.mood_read)[: len(unread)] == unread:
                row = unread[-1].time, one_line(mask(found.mood), 100), found.behaviour
                conn.execute("REPLACE INTO moods VALUES (?,?,?)", row)
                if self.traces:
                    difference = mind.behaviour, found.behaviour
                    add_trace(conn, self.clock(), "mood", (request, reply), difference)

    def _after(self, time: float) -> list[Exchange]:
        with open_archive(self.folder) as conn:
            return exchanges_after(conn, time)

    def _pieces(self, exchanges: Sequence[Exchange], beside: int) -> list[str]:
        """Each day's turns stand under its date."""
        words, lines, last = load_templates(self.folder), [], None
        for exchange in exchanges:
            if (day := datetime.fromtimestamp(exchange.time, self.folder.zone).date()) != last:
                lines.append(day_name(words, last := day))
            lines += spoken_lines(words, exchange.messages)
        return pack(map(disarm, lines), max(self.chain.room - beside - _SLACK, _LEAST_ROOM))
