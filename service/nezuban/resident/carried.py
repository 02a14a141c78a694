"""Follows a resident's carried lines, for its status and its notice."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from nezuban.allowance import allowance_of
from nezuban.errors import EXPECTED
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Resident
from nezuban_memory.briefing.compose import LinesFit, lines_fit
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.carry.records import Change
from nezuban_memory.strata.files import stratum_stamps

_RULES_SHOWN_FOR = timedelta(days=7)


class CarriedWatch:
    """Keeps only the few changes that `status` shows. Any thread may read them."""

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._seen: object = None
        self.rule_changes: tuple[Change, ...] = ()
        self.rollover_changes: tuple[Change, ...] = ()

    def review(self, rollover_strata: Sequence[str]) -> None:
        """Read the lines again if a stratum, a setting or the day has changed."""
        resident, today = self._resident, self._resident.now().date()
        with suppress(*EXPECTED):  # the briefing and `doctor` name what cannot be read
            stamps = hash(frozenset(stratum_stamps(resident.folder).items()))
            state = (stamps, resident.settings, today, rollover_strata)
            if state == self._seen:
                return
            carried = read_carried(resident.folder)
            self.rollover_changes = carried.changes_in(rollover_strata)
            self.rule_changes = tuple(
                change
                for change in reversed(carried.changes)
                if change.kind == "rule"
                and not change.by_person
                and today - change.date < _RULES_SHOWN_FOR
            )
            if carried.changes and fit_of(resident).left_out:
                resident.post(Kind.LINES)
            else:
                resident.close(Kind.LINES)
            self._seen = state


def fit_of(resident: Resident) -> LinesFit:
    """How the lines stand to their room. If they cannot be read, nothing is asked about them."""
    allowance = allowance_of(resident.settings, resident.kit.driver)
    with suppress(*EXPECTED):
        return lines_fit(resident.folder, allowance.budget, allowance.limit)
    return LinesFit()
