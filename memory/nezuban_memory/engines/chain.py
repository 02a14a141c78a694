"""Gets one reply from engines in order, with bounded retries. Every call passes through here."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from nezuban_memory.engines.fitting import input_room, request_size
from nezuban_memory.engines.protocol import (
    AttemptError,
    Ending,
    Engine,
    EngineError,
    JunkError,
    Request,
    Said,
    UnusableError,
)
from nezuban_memory.engines.repetition import repeats
from nezuban_memory.engines.stopping import check_stop, pause
from nezuban_memory.masking import mask

LONGEST_WAIT = 120  # an engine that asks for more is passed over
_LOOK_EVERY = 60  # characters between two looks for a loop
_THINK, _THOUGHT = "<think>", "</think>"
_QUOTING = {
    "unreachable",
    "key",
    "not_found",
    "rate",
    "server",
    "rejected",
    "no_program",
    "program",
}


class Activity(Struct, frozen=True, tag="activity"):
    """What is happening now. At `failed`, the pieces so far are void; `seconds` is a wait."""

    state: Literal["asking", "writing", "failed", "waiting"]
    engine: str
    reason: str = ""
    seconds: float = 0


class Piece(Struct, frozen=True, tag="piece"):
    """More of the reply."""

    text: str


class Reply(Struct, frozen=True):
    """`stopped` says why a reply is not whole."""

    text: str
    engine: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    stopped: Literal["length", "loop"] | None = None


class Meter(Protocol):
    """Keeps the account of calls."""

    def admit(self) -> None:
        """Raise `CapError` if there may be no further call."""

    def record(self, engine: str, seconds: float, reply: Reply | None, error: str | None) -> None:
        """Note one call, good or bad."""


Check = Callable[[str], object]
Events = Generator[Activity | Piece, None, Reply]


@dataclass(frozen=True)
class Chain:
    """The first engine, and those to fall back on."""

    engines: Sequence[Engine]
    meter: Meter | None = None
    sleep: Callable[[float], None] = pause

    @property
    def room(self) -> int:
        """The size of request that every engine takes."""
        return min(input_room(engine.settings) for engine in self.engines)

    def ask(self, request: Request, check: Check = str) -> Reply:
        """A whole reply, for which `check` raised no ValueError."""
        events = self.stream(request, check)
        try:
            while True:
                next(events)
        except StopIteration as end:
            reply: Reply = end.value
            return reply

    def stream(self, request: Request, check: Check | None = None) -> Events:
        """With no `check`, a reply that was stopped is returned as such, not tried again."""
        request = _masked(request)
        failures: dict[str, AttemptError] = {}
        for engine in self.engines:
            try:
                return (yield from self._persist(engine, request, check))
            except AttemptError as error:
                failures[engine.name] = error
        raise _no_reply(failures)

    def _persist(self, engine: Engine, request: Request, check: Check | None) -> Events:
        if request_size(request) > input_room(engine.settings):
            raise AttemptError(
                'the input does not fit its context. Raise its "context"', fault="context"
            )
        tries = 0
        while True:
            try:
                return (yield from self._attempt(engine, request, check))
            except AttemptError as error:
                yield Activity("failed", engine.name, mask(str(error)))
                wait = 0 if isinstance(error, JunkError) else min(2**tries, 30)
                wait = wait if error.wait is None else error.wait
                tries += 1
                if not error.again or tries > engine.settings.retries or wait > LONGEST_WAIT:
                    raise
            if wait:
                yield Activity("waiting", engine.name, seconds=wait)
                self.sleep(wait)

    def _attempt(self, engine: Engine, request: Request, check: Check | None) -> Events:
        check_stop()
        if self.meter:
            self.meter.admit()
        yield Activity("asking", engine.name)
        began = time.monotonic()
        reply = None
        fault: str | None = "it was interrupted"
        try:
            reply = yield from _listen(engine, request)
            _judge(reply, check)
        except AttemptError as error:
            check_stop()  # then the call broke off because it was closed
            fault = mask(str(error))
            raise
        else:
            fault = None
            return reply
        finally:
            if self.meter:
                self.meter.record(engine.name, time.monotonic() - began, reply, fault)


def _no_reply(failures: dict[str, AttemptError]) -> EngineError:
    """Its code is the first engine's fault. Its detail has what a server or program itself said."""
    junk = all(isinstance(error, JunkError) for error in failures.values())
    told = " Nor from ".join(f'"{name}": {error}.' for name, error in failures.items())
    error = (UnusableError if junk else EngineError)(mask(f"cannot get a reply from {told}"))
    (name, first), *others = failures.items()
    detail = first.cause if first.fault in _QUOTING else ""
    if others:
        detail = "; ".join(f"{engine}: {each.cause}" for engine, each in failures.items())
    return error.coded(f"engine_{first.fault}", engine=name, detail=mask(detail))


def _listen(engine: Engine, request: Request) -> Events:
    heard = ""
    shown = looked = 0
    with closing(engine.stream(request)) as stream:
        ending = None
        for part in stream:
            if isinstance(part, Ending):
                ending = part
                continue
            heard += part
            text = _spoken(heard)
            if len(text) > shown:
                if not shown:
                    yield Activity("writing", engine.name)
                yield Piece(text[shown:])
                shown = len(text)
            if shown - looked >= _LOOK_EVERY and not request.schema:  # JSON rows are all alike
                looked = shown
                if repeats(text):
                    return Reply(text.strip(), engine.name, stopped="loop")
    if ending is None:
        raise AttemptError("its reply broke off. See the server's log", fault="broke_off")
    text = _spoken(ending.text or heard).strip()
    stopped: Literal["length"] | None = "length" if ending.cut else None
    return Reply(text, engine.name, ending.input_tokens, ending.output_tokens, stopped)


def _spoken(heard: str) -> str:
    """Without the reasoning that some local models put first."""
    text = heard.lstrip()
    if text.startswith(_THINK):
        return text.partition(_THOUGHT)[2].lstrip()
    return "" if _THINK.startswith(text) else text


def _judge(reply: Reply, check: Check | None) -> None:
    if reply.stopped == "length" and (check or not reply.text):
        raise JunkError(
            'its reply was cut off at the limit. Raise its "reply_tokens"', fault="cut_off"
        )
    if not reply.text:
        raise JunkError("its reply was empty. Try another model")
    if check and reply.stopped:
        raise JunkError("its reply kept repeating itself. Try another model")
    try:
        (check or str)(reply.text)
    except ValueError as error:
        raise JunkError(f"its reply cannot be used ({error}). Try another model") from error


def _masked(request: Request) -> Request:
    def clean(text: str) -> str:
        return mask(text).encode(errors="replace").decode()

    messages = tuple(Said(said.role, clean(said.text)) for said in request.messages)
    return replace(request, system=clean(request.system), messages=messages)
