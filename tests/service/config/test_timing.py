from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from nezuban.errors import UsageError
from nezuban.timing import parse_timing

ZONE = ZoneInfo("America/New_York")


def moment(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE).timestamp()


NOW = moment("2027-01-08 12:00")  # a Friday


@pytest.mark.parametrize(
    ("written", "first"),
    [
        ("07:00", "2027-01-09 07:00"),
        ("７：００", "2027-01-09 07:00"),
        ("0 7 * * MON-FRI", "2027-01-11 07:00"),
        (" 30m ", "2027-01-08 12:30"),
        ("Every 2 hours", "2027-01-08 14:00"),
        ("３０分ごと", "2027-01-08 12:30"),
        ("2027-02-01 09:00", "2027-02-01 09:00"),
        ("2027/2/1 9:00", "2027-02-01 09:00"),
        ("2027-02-01T14:00:00Z", "2027-02-01 09:00"),
        ("2027-02-01T23:00+09:00", "2027-02-01 09:00"),
        ("2027年2月1日 9:00", "2027-02-01 09:00"),
        ("tomorrow at 9:00", "2027-01-09 09:00"),
        ("明日の9:00", "2027-01-09 09:00"),
    ],
)
def test_the_ways_of_writing_a_time(written, first):
    timing = parse_timing(written, ZONE, NOW)

    assert timing.first_after(NOW) == moment(first)
    assert parse_timing(timing.text, ZONE, NOW + 10 * 86400) == timing


@pytest.mark.parametrize(
    "written",
    [
        "",
        "off",
        "soon",
        "7",
        "25:00",
        "0 7 * *",
        "61 * * * *",
        "0s",
        "2027-02-01",
        "2027-02-30 09:00",
    ],
)
def test_a_bad_one_is_refused_with_good_ones(written):
    with pytest.raises(UsageError) as raised:
        parse_timing(written, ZONE, NOW)

    examples = str(raised.value).partition("Write")[2].split('"')[1::2]
    assert len({parse_timing(example, ZONE, NOW) for example in examples}) == 5


@pytest.mark.parametrize(
    ("written", "night", "slots"),
    [
        ("02:30", "2027-03-14", 1),
        ("01:30", "2027-11-07", 1),
        ("0 * * * *", "2027-03-14", 5),
        ("0 * * * *", "2027-11-07", 7),
        ("1h", "2027-11-07", 7),
    ],
)
def test_the_nights_of_a_clock_change(written, night, slots):
    timing, midnight = parse_timing(written, ZONE, NOW), moment(night)

    passed = timing.passed(timing.first_after(midnight), moment(f"{night} 06:00"))

    assert passed.slots == slots
