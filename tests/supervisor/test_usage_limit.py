from datetime import UTC, datetime

import pytest

from nezuban_supervisor.usage_limit import read_reset

SAID_AT = datetime(2026, 12, 31, 20, 0, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("words", "by"),
    [
        ("You've hit your limit · resets 11pm", "2026-12-31 23:01"),
        ("resets 8pm", "2026-12-31 20:01"),
        ("resets 3:30am", "2027-01-01 03:31"),
        ("resets 9am (Asia/Tokyo)", "2027-01-01 00:01"),
        ("resets Jan 5, 3pm (Nowhere/Land)", "2027-01-05 15:01"),
        ("Try again at Jan 1st, 2027 4:48 AM.", "2027-01-01 04:49"),
        ("│ Access resets at │\n│ 12:05 AM UTC. │", "2027-01-01 00:06"),
    ],
)
def test_the_reset_is_the_end_of_the_next_such_minute(words, by):
    assert read_reset(words, SAID_AT, UTC) == datetime.fromisoformat(f"{by}Z").timestamp()


@pytest.mark.parametrize("words", ["", "Try again later.", "resets 15pm", "resets Foo 5, 3pm"])
def test_other_words_give_no_time(words):
    assert read_reset(words, SAID_AT, UTC) is None
