"""Says what became of each message, from what the model received. Uses none of nezuban's code."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from benchmarks.delivery.sameness import Forgiven, differences
from benchmarks.delivery.turns import Turn
from benchmarks.messages import Message

MOST_REFUSED = 0.01


class Outcome(StrEnum):
    INTACT = "intact"
    REFUSED = "refused"
    LOST = "called sent but never arrived"
    DOUBLED = "doubled"
    CHANGED = "changed"
    ATTACHED = "attached"
    REFUSED_BUT_ARRIVED = "refused but arrived"

    @property
    def is_fault(self) -> bool:
        return self not in {Outcome.INTACT, Outcome.REFUSED}


@dataclass(frozen=True)
class Attempt:
    """One `send`, and the turns that began between it and the next."""

    message: Message
    refusal: str | None
    turns: tuple[Turn, ...]
    screen: str = ""


@dataclass(frozen=True)
class Verdict:
    attempt: Attempt
    outcome: Outcome
    arrived: tuple[Turn, ...]
    forgiven: frozenset[Forgiven] = frozenset()


def judge(attempts: Sequence[Attempt]) -> list[Verdict]:
    """For the attempts on one agent, in order."""
    arrivals: list[list[Turn]] = [[] for _ in attempts]
    for index, attempt in enumerate(attempts):
        for turn in attempt.turns:
            for owner in _owners(turn, attempts[: index + 1]):
                arrivals[owner].append(turn)
    return [_verdict(a, tuple(turns)) for a, turns in zip(attempts, arrivals, strict=True)]


def passes(verdicts: Sequence[Verdict]) -> bool:
    outcomes = [verdict.outcome for verdict in verdicts]
    few_refused = outcomes.count(Outcome.REFUSED) <= MOST_REFUSED * len(outcomes)
    return few_refused and not any(outcome.is_fault for outcome in outcomes)


def _owners(turn: Turn, so_far: Sequence[Attempt]) -> list[int]:
    """A turn may be an earlier message that came late, or one left in the box joined to this."""
    newest = len(so_far) - 1
    for index in range(newest, -1, -1):
        if differences(so_far[index].message.text, turn.text) is not None:
            return [index]
    rest = turn.text.replace(so_far[newest].message.text.strip(), "", 1)
    joined = [
        index
        for index, earlier in enumerate(so_far[:newest])
        if earlier.refusal is not None and differences(earlier.message.text, rest) is not None
    ]
    return [*joined[-1:], newest]


def _verdict(attempt: Attempt, arrived: tuple[Turn, ...]) -> Verdict:
    found = [differences(attempt.message.text, turn.text) for turn in arrived]
    if attempt.refusal is not None:
        outcome = Outcome.REFUSED_BUT_ARRIVED if arrived else Outcome.REFUSED
    elif not arrived:
        outcome = Outcome.LOST
    elif any(turn.attached for turn in arrived):
        outcome = Outcome.ATTACHED
    elif None in found:
        outcome = Outcome.CHANGED
    elif len(arrived) > 1:
        outcome = Outcome.DOUBLED
    else:
        return Verdict(attempt, Outcome.INTACT, arrived, found[0])
    return Verdict(attempt, outcome, arrived)
