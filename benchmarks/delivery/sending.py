"""Sends the seed's messages to a real agent, one turn at a time, and has each judged."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.delivery.judge import Attempt, Outcome, Verdict, judge
from benchmarks.delivery.stage import stage
from benchmarks.delivery.turns import Turn, turn_of
from benchmarks.messages import Message, message
from nezuban.errors import NezubanError
from nezuban_supervisor.polling import poll
from tests.support.site import DEADLINE, Site
from tests.support.stubs.server import Stub

MESSAGES_PER_AGENT = 50  # every request holds the whole history, and the stub keeps them all
ARRIVAL = 15.0  # seconds for a message that was called sent to reach the model
STRAGGLER = 2.0  # and for one that should not come: a refused one, or the last one again


@dataclass(frozen=True)
class Batch:
    """What one agent process was sent."""

    tmux_version: str
    verdicts: list[Verdict]


def deliver(
    agent: str, seed: int, numbers: Iterable[int], tmux: Path | None = None
) -> Iterator[Batch]:
    """After a fault or a jammed box the next message goes to a fresh agent."""
    waiting = deque(numbers)
    while waiting:
        with stage(agent, tmux) as (site, stub):
            version = site.tmux("display", "-p", "#{version}").strip()
            sender, fit = Sender(site, stub), True
            while fit and waiting and len(sender.attempts) < MESSAGES_PER_AGENT:
                fit = sender.send(message(seed, waiting.popleft(), site.work))
            verdicts = judge(sender.finish())
        yield Batch(version, verdicts)


class Sender:
    def __init__(self, site: Site, stub: Stub) -> None:
        self.site, self.stub = site, stub
        self.attempts: list[Attempt] = []
        self._seen = len(stub.requests())

    def send(self, message: Message) -> bool:
        """False if this agent should get no more."""
        self._add_stragglers()
        refusal = None
        try:
            self.site.call("send", name="main", text=message.text, command=False, queue=False)
        except NezubanError as error:
            refusal = str(error)
        came = poll(self._has_news, ARRIVAL if refusal is None else STRAGGLER, every=0.02)
        idle = poll(self._is_idle, DEADLINE if came else 0)
        attempt = Attempt(message, refusal, self._take_turns(), self.site.screen())
        self.attempts.append(attempt)
        return idle and judge([attempt])[0].outcome in {Outcome.INTACT, Outcome.REFUSED}

    def finish(self) -> list[Attempt]:
        poll(self._has_news, STRAGGLER)
        self._add_stragglers()
        return self.attempts

    def _add_stragglers(self) -> None:
        if self.attempts and (late := self._take_turns()):
            last = self.attempts[-1]
            self.attempts[-1] = replace(last, turns=last.turns + late, screen=self.site.screen())

    def _has_news(self) -> bool:
        return len(self.stub.requests()) > self._seen

    def _is_idle(self) -> bool:
        answered = all(request.ended for request in self.stub.requests())
        return answered and self.site.status()["state"] == "idle"

    def _take_turns(self) -> tuple[Turn, ...]:
        requests = self.stub.requests()[self._seen :]
        self._seen += len(requests)
        return tuple(turn_of(request.body) for request in requests if not request.tool_results)
