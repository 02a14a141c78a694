"""L1 summaries by an engine, for older turns that are long enough to gain by one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from nezuban_memory.archive.schema import open_archive
from nezuban_memory.archive.turns import load_messages
from nezuban_memory.budget import one_line
from nezuban_memory.distillation.calls import Account, Clock, real_time
from nezuban_memory.distillation.chunks import spoken_lines
from nezuban_memory.distillation.date_lines import date_line
from nezuban_memory.distillation.lock import sole_run
from nezuban_memory.distillation.schema import open_profile
from nezuban_memory.distillation.settings import SummarySettings
from nezuban_memory.engines.chain import Chain
from nezuban_memory.engines.fitting import FRAME, pack, size
from nezuban_memory.engines.protocol import CapError, Engine, Request, Said, UnusableError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import disarm, fence
from nezuban_memory.prompts.templates import load_templates

MOST_FAILURES = 3
_SHORTEST = 100
_LONGEST = 1000


class Summarised(Struct, frozen=True):
    """`failed` are this run's, with the last `error`; `given_up` are tried no more."""

    turns: int = 0
    failed: tuple[str, ...] = ()
    error: str | None = None
    left: int = 0
    given_up: int = 0


@dataclass(frozen=True)
class Summariser:
    """A turn that it cannot summarise keeps the summary that it has."""

    folder: MemoryFolder
    engines: Sequence[Engine]
    settings: SummarySettings
    clock: Clock = real_time

    def run(self) -> Summarised:
        """Newest first, until the cap or three failures. An engine that is down raises."""
        account = Account(self.folder, "summaries", self.clock, self.settings.calls_per_night)
        chain = Chain(self.engines, account)
        done, failed, error = 0, [], None
        with sole_run(self.folder, "summarise"):
            for turn, opening in self._due():
                try:
                    self._summarise(chain, turn)
                except CapError:
                    break
                except UnusableError as fault:
                    failed.append(f"t{turn}")
                    self._note(turn, opening, error := str(fault))
                    if len(failed) == MOST_FAILURES:
                        break
                else:
                    done += 1
                    self._note(turn, opening, None)
        with open_profile(self.folder) as conn:
            query = "SELECT count(*) FROM summaries WHERE error NOTNULL AND failures >= ?"
            (given_up,) = conn.execute(query, (MOST_FAILURES,)).fetchone()
        return Summarised(done, tuple(failed), error, len(self._due()), given_up)

    def _due(self) -> list[tuple[int, int]]:
        with open_profile(self.folder) as conn:
            query = "SELECT turn, opening FROM summaries WHERE error ISNULL OR failures >= ?"
            settled = set(conn.execute(query, (MOST_FAILURES,)))
        with open_archive(self.folder) as conn:
            rows = conn.execute(
                "SELECT id, opening, (SELECT total(length(body)) FROM entries"
                " WHERE turn = turns.id AND layer = 2) FROM turns WHERE spoken"
                " AND session IN (SELECT id FROM sessions WHERE NOT subagent)"
                " ORDER BY position DESC, id DESC LIMIT -1 OFFSET ?",
                (self.settings.keep_turns,),
            )
            return [
                (turn, opening)
                for turn, opening, length in rows
                if length * self.settings.length >= _SHORTEST and (turn, opening) not in settled
            ]

    def _summarise(self, chain: Chain, turn: int) -> None:
        words = load_templates(self.folder)
        with open_archive(self.folder) as conn:
            lines = [disarm(line) for line in spoken_lines(words, load_messages(conn, turn))]
            began = conn.execute("SELECT time FROM turns WHERE id = ?", (turn,)).fetchone()
        if began is None:  # it was forgotten meanwhile
            return
        dated = date_line(words, datetime.fromtimestamp(began[0], self.folder.zone).date())
        length = min(int(sum(map(len, lines)) * self.settings.length), _LONGEST)
        room = chain.room - size(words.say("summarise_turn") + dated) - 2 * FRAME - 100
        pieces = pack(lines, max(room, _SHORTEST))
        system = words.say("summarise_turn", length=max(length // len(pieces), 40))
        system += f"\n\n{dated}"
        replies = [chain.ask(Request(system, (Said("user", fence(each)),))) for each in pieces]
        summary = one_line(mask(" ".join(reply.text for reply in replies)), length * 3 // 2)
        with open_archive(self.folder) as conn:
            conn.execute("UPDATE turns SET summary = ? WHERE id = ? AND spoken", (summary, turn))

    def _note(self, turn: int, opening: int, error: str | None) -> None:
        with open_profile(self.folder, create=True) as conn:
            conn.execute(
                "INSERT INTO summaries VALUES (?1, ?2, ?3 NOTNULL, ?3) ON CONFLICT"
                " DO UPDATE SET failures = failures + excluded.failures, error = excluded.error",
                (turn, opening, error),
            )
