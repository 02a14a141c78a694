"""Follows a resident's carried lines, for its status and its notice."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from msgspec import Struct

from nezuban.allowance import allowance_of
from nezuban.errors import EXPECTED
from nezuban.notice_texts import Kind
from nezuban.resident.notices import Board
from nezuban.resident.resident import Resident
from nezuban_memory.briefing.compose import LinesFit, lines_fit
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.carry.records import Change
from nezuban_memory.strata.files import stratum_stamps

_RULES_SHOWN_FOR = timedelta(days=7)


class CarriedNews(Struct, frozen=True):
    """The few changes that `status` shows."""

    rule_changes: tuple[Change, ...] = ()
    rollover_changes: tuple[Change, ...] = ()
    overflowing: bool | None = None  # some lines are left out of the briefing; None if unknown


class CarriedWatch:
    """Reads the lines again only if a stratum, a setting or the day has changed."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._seen: object = None
        self.news = CarriedNews()

    def review(self, board: Board, rollover_strata: Sequence[str]) -> None:
        with suppress(*EXPECTED):  # the briefing and `doctor` name what cannot be read
            self._read(rollover_strata)
        if self.news.overflowing:
            board.post(Kind.LINES)
        elif self.news.overflowing is not None:
            board.close(Kind.LINES)

    def _read(self, rollover_strata: Sequence[str]) -> None:
        resident, today = self._resident, self._resident.now().date()
        stamps = hash(frozenset(stratum_stamps(resident.folder).items()))
        state = (stamps, resident.settings, today, rollover_strata)
        if state == self._seen:
            return
        carried = read_carried(resident.folder)
        self.news = CarriedNews(
            rule_changes=tuple(
                change
                for change in reversed(carried.changes)
                if change.kind == "rule"
                and not change.by_person
                and today - change.date < _RULES_SHOWN_FOR
            ),
            rollover_changes=carried.changes_in(rollover_strata),
            overflowing=bool(carried.changes and fit_of(resident).left_out),
        )
        self._seen = state


def fit_of(resident: Resident) -> LinesFit:
    """How the lines stand to their room. If they cannot be read, nothing is asked about them."""
    allowance = allowance_of(resident.settings, resident.kit.driver)
    with suppress(*EXPECTED):
        return lines_fit(resident.folder, allowance.budget, allowance.limit)
    return LinesFit()
