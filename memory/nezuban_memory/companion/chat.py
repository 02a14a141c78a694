"""One turn of talk with a companion, as a stream of events."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from msgspec import Struct

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.turns import Message, load_messages
from nezuban_memory.companion.conversation import (
    Behaviour,
    close_turn,
    exchanges_after,
    load_mind,
    open_turn,
)
from nezuban_memory.companion.prompting import dialogue, fitting, system_prompt
from nezuban_memory.companion.settings import ChatSettings
from nezuban_memory.companion.summary_and_mood import MindUpdater
from nezuban_memory.distillation.calls import Account, Clock, real_time
from nezuban_memory.distillation.preferences import PER_MESSAGE, Preference, load_preference
from nezuban_memory.distillation.profile import load_profile
from nezuban_memory.distillation.relevance import relevant_tastes
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.traces import add_trace
from nezuban_memory.distillation.ways_of_working import fitting_ways, load_ways
from nezuban_memory.engines.chain import Activity, Chain, Piece, Reply
from nezuban_memory.engines.fitting import FRAME, size
from nezuban_memory.engines.protocol import Engine, Request
from nezuban_memory.engines.threads import in_background
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask

_WAYS_SHARE = 16  # of the room in bytes, as characters


class Recalling(Struct, frozen=True, tag="recalled"):
    """The message is stored as `turn`. `left_out` older turns did not fit the engine's context."""

    turn: str
    behaviour: Behaviour
    preferences: tuple[Preference, ...]
    left_out: int


class Answer(Struct, frozen=True, tag="answer"):
    """The whole reply, now stored. A count is None where the engine gave none."""

    turn: str
    text: str
    engine: str
    input_tokens: int | None
    output_tokens: int | None
    stopped: Literal["length", "loop"] | None


Event = Recalling | Activity | Piece | Answer


class ErasedError(MemoryFaultError):
    """The persona, or the turn, was erased while the engine worked."""

    def __init__(self) -> None:
        super().__init__("the reply is dropped: its conversation was erased meanwhile.")
        self.coded("chat_erased")


def _check_kept(folder: MemoryFolder) -> None:
    """Another process may erase the persona during a call. A write would bring its folder back."""
    if not folder.root.exists():
        raise ErasedError


class _ChatAccount(Account):
    def record(self, engine: str, seconds: float, reply: Reply | None, error: str | None) -> None:
        _check_kept(self.folder)
        super().record(engine, seconds, reply, error)


@dataclass
class Companion:
    """All state lies in the folder, so another process or engine can take the next turn."""

    folder: MemoryFolder
    engines: Sequence[Engine]
    settings: ChatSettings
    traces: bool = True
    clock: Clock = real_time
    _left_out: int = 0
    _tending: threading.Lock = field(default_factory=threading.Lock)

    def say(self, text: str) -> Generator[Event, None, None]:
        """Ends with an `Answer`, or raises. Closing it stops the engine; the message is kept."""
        text = mask(text.strip().encode(errors="replace").decode())
        if not text:
            raise BadInputError("cannot send an empty message. Write something.").coded(
                "chat_empty"
            )
        chain = self._chain()
        request, turn, recalling = self._prepare(text, chain.room)
        yield recalling
        with closing(chain.stream(request)) as events:
            reply = yield from events
        with open_archive(self.folder) as conn:
            if load_messages(conn, turn)[:1] != (Message("person", mask(text)),):
                raise ErasedError
            close_turn(conn, turn, reply.text, self.clock(), reply.stopped)
        if self.traces:
            with open_profile(self.folder, create=True) as conn:
                add_trace(conn, self.clock(), "chat", (request, reply))
        tokens = reply.input_tokens, reply.output_tokens
        yield Answer(recalling.turn, reply.text, reply.engine, *tokens, reply.stopped)

    def tend(self) -> list[str]:
        """Call after an answer. Returns what failed, which is tried again after the next."""
        faults = []
        with self._tending:
            updater = MindUpdater(
                self.folder, self._chain(), self.settings, self.traces, self.clock
            )
            left_out, self._left_out = self._left_out, 0
            for work in (partial(updater.fold, left_out), updater.read_mood):
                try:
                    _check_kept(self.folder)
                    work()
                except MemoryFaultError as error:
                    faults.append(str(error))
        return faults

    def tend_in_background(self) -> Future[list[str]]:
        """`tend` in a thread that does not hold up the process's end."""
        return in_background(self.tend)

    def _chain(self) -> Chain:
        return Chain(self.engines, _ChatAccount(self.folder, "chat", self.clock))

    def _prepare(self, text: str, room: int) -> tuple[Request, int, Recalling]:
        with open_profile(self.folder) as conn:
            conn.execute("BEGIN")  # one view, whatever is deleted meanwhile
            profile, mind = load_profile(conn), load_mind(conn)
            found = relevant_tastes(conn, text, PER_MESSAGE)
            preferences = tuple(load_preference(conn, number) for number in found)
            ways = fitting_ways(load_ways(conn), room // _WAYS_SHARE)
        now = self.clock().astimezone(self.folder.zone)
        system = system_prompt(self.folder, profile, mind, preferences, ways=ways, today=now.date())
        room -= size(system) + size(text) + 2 * FRAME
        if room < 0:
            raise BadInputError(
                f"cannot send this message: with the persona it is {-room:,} bytes over the "
                "engine's context. Shorten one of them, or raise the engine's \"context\"."
            ).coded("chat_long")
        with open_archive(self.folder) as conn:
            turn = open_turn(conn, text, now)
            earlier = exchanges_after(conn, mind.summarised)[:-1]
        kept = fitting(earlier, room)
        self._left_out = len(earlier) - len(kept)
        recalling = Recalling(f"t{turn}", mind.behaviour, preferences, self._left_out)
        return Request(system, dialogue(kept, text)), turn, recalling
