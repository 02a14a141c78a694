from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from nezuban.state.marks import Marks
from nezuban_supervisor.schedule import parse_schedule

TOKYO, YORK = ZoneInfo("Asia/Tokyo"), ZoneInfo("America/New_York")
FIRST, LAST = ZoneInfo("Etc/GMT-14"), ZoneInfo("Etc/GMT+12")


def at(day, hour, zone):
    return datetime(2027, 1, day, hour, tzinfo=zone).timestamp()


def follow(marks, text, zone, now, was=None):
    schedule = parse_schedule(text, zone)
    marks.follow(text, zone, schedule, now, was=was)
    return schedule


@pytest.mark.parametrize(
    ("old", "new"), [(TOKYO, YORK), (YORK, TOKYO), (FIRST, LAST), (LAST, FIRST)], ids=str
)
def test_each_date_has_one_night_whenever_the_machine_moves(old, new):
    start = at(10, 12, old)
    for move in range(24, 48):
        marks, dates = Marks(), []
        for hour in range(120):
            now = start + hour * 3600
            schedule = follow(marks, "04:00", old if hour < move else new, now)
            if slot := marks.take_slot(schedule, now):
                first, today = (datetime.fromtimestamp(t, schedule.zone) for t in (slot, now))
                # Slots that are all overdue count as one.
                dates += range(first.day, (today - timedelta(hours=4)).day + 1)
        assert dates == list(range(11, 11 + len(dates)))
        assert len(dates) >= 4


def test_a_skipped_night_stays_the_one_that_is_skipped():
    marks, now = Marks(), at(10, 12, TOKYO)
    marks.skipped_slot = marks.next_slot(follow(marks, "04:00", TOKYO, now))

    assert marks.next_slot(follow(marks, "04:00", YORK, now)) == at(12, 4, YORK)


def test_an_hourly_schedule_neither_waits_nor_catches_up():
    for old, new in [(TOKYO, YORK), (YORK, TOKYO)]:
        marks, now = Marks(), at(10, 12, old)
        follow(marks, "0 * * * *", old, now)
        assert marks.next_slot(follow(marks, "0 * * * *", new, now)) == now + 3600


def test_zones_without_names_are_followed_while_the_daemon_runs():
    east, west = (timezone(timedelta(hours=hours), "local") for hours in (9, -5))
    marks, now = Marks(), at(10, 5, east)
    follow(marks, "04:00", east, now)

    assert marks.next_slot(follow(marks, "04:00", west, now, was=east)) == at(11, 4, west)


def test_a_new_schedule_has_missed_no_slot():
    marks = Marks(schedule="04:00 Asia/Tokyo", last_slot=at(1, 4, TOKYO))

    assert marks.next_slot(follow(marks, "05:00", YORK, at(10, 12, YORK))) == at(11, 5, YORK)
