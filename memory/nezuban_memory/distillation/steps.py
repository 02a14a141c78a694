"""One step is one question to an engine. Its reply is stored at once, and never paid for twice."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import msgspec

from nezuban_memory.database import transaction
from nezuban_memory.distillation.calls import Clock
from nezuban_memory.distillation.date_lines import date_line
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.traces import add_trace
from nezuban_memory.engines.chain import Chain, Check
from nezuban_memory.engines.fitting import FRAME, pack, size
from nezuban_memory.engines.protocol import EngineError, Request, Said
from nezuban_memory.engines.structure import S, parse, schema_of
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import Templates

_SLACK = 2 * FRAME + 200  # two messages, their fences and a chunk's tag
_LEAST_ROOM = 400
_ROUNDS = 6


@dataclass
class Steps:
    """A step is named as its template is. Each is told the `day` that is being distilled."""

    folder: MemoryFolder
    words: Templates
    chain: Chain
    clock: Clock
    traces: bool = True
    pause: float = 0
    _fresh: bool = True
    day: date | None = None

    def room(self, step: str, *beside: str) -> int:
        """What is left for the step's material, beside its instructions and those texts."""
        room = self.chain.room - _SLACK - sum(map(size, (self._system(step), *beside)))
        if room < _LEAST_ROOM:
            raise EngineError(
                f"cannot fit the step {step} into the context of every engine chosen. "
                'Raise the smallest "context".'
            ).coded("distill_context")
        return room

    def pieces(self, texts: Sequence[str], room: int) -> list[str]:
        return pack((disarm(mask(text)) for text in texts), room)

    def prose(self, step: str, *material: str) -> str:
        return self._ask(step, Request(self._system(step), _given(material)), str)

    def shaped(self, step: str, shape: type[S], *material: str) -> S:
        request = Request(self._system(step), _given(material), schema_of(shape))
        return parse(self._ask(step, request, lambda text: parse(text, shape)), shape)

    def merge(self, texts: Sequence[str]) -> list[str]:
        pieces = self.pieces(texts, self.room("distill_merge"))
        return [self.prose("distill_merge", fence(piece)) for piece in pieces]

    def condense(self, texts: Sequence[str], room: int) -> str:
        """The texts as one, merged by the engine until they fit. Nothing is dropped unread."""
        for _ in range(_ROUNDS):
            if len(pieces := self.pieces(texts, room)) <= 1:
                return "".join(pieces)
            texts = self.merge(texts)
        raise EngineError(
            "cannot merge the day's notes into the engine's context: its replies stay too long. "
            'Raise its "context", or try another model.'
        ).coded("distill_context")

    def _system(self, step: str) -> str:
        dated = [date_line(self.words, self.day)] if self.day else []
        return "\n\n".join([self.words.say(step), self.words.say("distill_rules"), *dated])

    def _ask(self, step: str, request: Request, check: Check) -> str:
        key = hashlib.sha256(msgspec.json.encode(request)).digest()
        with open_profile(self.folder) as conn:
            if row := conn.execute("SELECT reply FROM steps WHERE key = ?", (key,)).fetchone():
                return str(row[0])
        if self.pause and not self._fresh:
            self.chain.sleep(self.pause)
        self._fresh = False
        reply = self.chain.ask(request, lambda text: check(mask(text)))
        text = mask(reply.text)
        with open_profile(self.folder, create=True) as conn, transaction(conn):
            conn.execute("REPLACE INTO steps VALUES (?, ?)", (key, text))
            if self.traces:
                add_trace(conn, self.clock(), step.removeprefix("distill_"), (request, reply))
        return text


def _given(material: Sequence[str]) -> tuple[Said]:
    return (Said("user", "\n\n".join(material)),)
