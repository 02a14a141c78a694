"""Decisions that the person types to the resident, such as `approve 3` or `却下 4`."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime

from nezuban_memory.errors import MemoryFaultError
from nezuban_memory.folder import MemoryFolder

_LONGEST = 300
_VERBS = {"approve": True, "承認": True, "reject": False, "却下": False}
_CLAUSE = re.compile(
    rf"({'|'.join(_VERBS)})[\s:]*+(#?[0-9]{{1,9}}(?>(?:(?:[\s,、]|and|と)+#?[0-9]{{1,9}})*))"
    r"(?>(?:[\s,、;]|[.。!](?![0-9]))*)"
)


@dataclass(frozen=True)
class DecisionResult:
    """What became of one id. `text` says what was done, or why nothing was."""

    done: bool
    text: str


def is_decision(text: str) -> bool:
    """Whether the whole message is a decision. A sentence that only holds one is not."""
    return bool(_decisions(text))


def apply_message(folder: MemoryFolder, text: str, now: datetime) -> list[str]:
    """As `decide`, but returns only a line for each id, done or refused."""
    return [result.text for result in decide(folder, text, now)]


def decide(folder: MemoryFolder, text: str, now: datetime) -> list[DecisionResult]:
    """Carry a decision out as the person."""
    from nezuban_memory.ledger.candidates import approve, reject
    from nezuban_memory.ledger.render import outcome

    decisions = _decisions(text)
    results = []
    for number, approving in decisions:
        done = False
        try:
            if (number, not approving) in decisions:
                line = f"cannot both approve and reject {number}. Say one of the two."
            elif approving:
                line = outcome(approve(folder, number, now, channel="message"), approved=True)
                done = True
            else:
                line = outcome(reject(folder, number, now), approved=False)
                done = True
        except MemoryFaultError as error:
            line = str(error)
        except OSError as error:
            line = (
                f"cannot decide on {number}: {error.strerror}. "
                f"Check that {folder.ledger} can be read, and send it again."
            )
        results.append(DecisionResult(done, line))
    return list(dict.fromkeys(results))


def _decisions(text: str) -> list[tuple[int, bool]]:
    if len(text) > _LONGEST:
        return []
    rest = unicodedata.normalize("NFKC", text).strip().lower()
    decisions = []
    while found := _CLAUSE.match(rest):
        decisions += [(int(n), _VERBS[found[1]]) for n in re.findall("[0-9]+", found[2])]
        rest = rest[found.end() :]
    return [] if rest else list(dict.fromkeys(decisions))
