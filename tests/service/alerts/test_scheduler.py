"""Whole days of notices, on a real state.db and a clock that the test turns."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from nezuban.alerts.limits import DAILY, DAY
from nezuban.alerts.notices import Notices, Occasion
from nezuban.alerts.outbox import Outbox, stored_alerts
from nezuban.alerts.scheduler import AlertScheduler
from nezuban.config.load import parse_config
from nezuban.daemon.logs import open_log
from nezuban.home import Home
from nezuban.notice_texts import Kind
from nezuban.state.store import Store

ZONE = ZoneInfo("America/New_York")


class Office:
    def __init__(self, folder):
        self.home = Home(folder)
        self.now = datetime(2026, 3, 7, 23, 30, tzinfo=ZONE).timestamp()  # DST starts tonight
        self.store = Store(self.home.state)
        self.store.execute("PRAGMA synchronous = OFF")
        self.tries = []

    def start(self, table=""):
        self.notices = Notices(self.store, open_log(self.home.log), lambda: self.now)
        self.scheduler = AlertScheduler(Outbox(self.store, self.home.root), self.notices)
        self.notices.on_post = self.scheduler.accept
        self.configure(table)

    def configure(self, table="", channel="command = ['tell']"):
        text = f'timezone = "{ZONE}"\n[alerts]\n{channel}\n{table}'
        self.scheduler.configure(parse_config(self.home, text))

    def run(self, seconds=0, error=None):
        """Let time pass, with every try ending the same way."""
        end = self.now + seconds
        while True:
            jobs, rest = self.scheduler.take(self.now)
            for alert, job in jobs:
                self.tries.append((datetime.fromtimestamp(self.now, ZONE), job.message))
                self.scheduler.conclude(alert, error, self.now)
            if not jobs:
                if self.now >= end:
                    return
                self.now = min(end, self.now + rest)

    def kinds(self):
        return [message.kind for _, message in self.tries]

    def fates(self):
        return [alert.fate for alert in stored_alerts(self.store)]


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path)
    yield made
    made.store.close()


def test_a_condition_that_flaps_all_day_is_told_once_an_hour_through_restarts(office):
    for minute in range(0, 24 * 60, 2):
        if minute % 100 == 0:
            office.start()
        office.notices.post("main", Kind.LOGIN)
        office.run(60)
        office.notices.close("main", Kind.LOGIN)
        office.run(59.9)
    assert 23 <= len(office.tries) <= 24
    assert len(office.fates()) <= 50


def test_noise_stays_within_the_daily_limit_and_leaves_room_for_a_new_trouble(office):
    office.start('spacing = "0"')
    for number in range(150):
        office.notices.post("noisy", Kind.FAULT, error=number)
        office.run(1)
    assert len(office.tries) == 90
    office.notices.post("main", Kind.LOGIN)
    office.run()
    assert office.kinds()[-1] == "login"
    for number in range(120):
        office.notices.post(f"r{number}", Kind.NOT_UP)
    office.run()
    assert len(office.tries) == DAILY
    office.now += DAY
    office.run()
    assert office.kinds().count("not_up") == 120


@pytest.mark.parametrize("hours", ["23:00-07:00", "23 to 7", "２３：００〜０７：００"])
def test_quiet_hours_hold_alerts_and_what_ended_meanwhile_is_not_told(office, hours):
    office.start(f'quiet_hours = "{hours}"\nsaved = true')
    office.notices.post("main", Kind.LOGIN)
    office.notices.post("main", Kind.BLOCKED)
    office.notices.post("main", Kind.RESCUED, reason="no_note")
    office.notices.post("main", Kind.SAVED, outcome="saved")
    office.run(3600)
    office.notices.close("main", Kind.BLOCKED, Kind.RESCUED)
    office.start(f'quiet_hours = "{hours}"\nsaved = true')
    office.run(DAY)
    assert office.kinds() == ["login", "rescued", "saved"]
    assert {f"{at:%H:%M %Z}" for at, _ in office.tries} == {"07:00 EDT"}
    assert office.tries[0][1].body.startswith("[03-07 23:30] The login of main")
    assert office.fates() == ["sent", "over", "sent", "sent"]


def test_only_the_newest_link_is_sent_and_none_that_has_dropped(office):
    office.start('link = true\nquiet_hours = "23:00-00:00"')
    for name, number in (("main", 1), ("main", 2), ("other", 3)):
        office.notices.post(name, Kind.LINK, link=f"https://link.example/{number}")
        office.run(1)
    office.notices.post("other", Kind.NO_LINK)
    office.run(3600)
    assert [(m.kind, m.link) for _, m in office.tries] == [
        ("link", "https://link.example/2"),
        ("no_link", ""),
    ]


def test_news_and_conversation_go_only_when_asked_for(office):
    office.start()
    office.notices.post("main", Kind.SAVED, outcome="saved")
    office.notices.post("main", Kind.LINK, link="https://link.example/1")
    office.notices.post("main", Kind.BLOCKED, detail="private words")
    office.run()
    office.configure("detail = true")
    office.notices.post("main", Kind.TRUST, detail="private words")
    office.run()
    office.notices.post("main", Kind.LOGIN, detail="private words")
    office.configure("detail = false")
    office.run()
    assert office.kinds() == ["blocked", "trust", "login"]
    assert ["private words" in m.body for _, m in office.tries] == [False, True, False]


def test_a_small_change_to_the_profile_goes_only_when_asked_for(office):
    office.start()
    office.notices.post("main", Kind.PROFILE)
    office.notices.post("main", Kind.QUESTIONS)
    office.run(60)
    assert office.kinds() == ["questions"]
    office.configure("profile = true")
    office.notices.post("main", Kind.PROFILE)
    office.run(60)
    assert office.kinds() == ["questions", "profile"]


def test_a_dead_channel_is_tried_seldom_and_then_gets_what_still_matters(office):
    office.start("saved = true")
    office.notices.post("main", Kind.LOGIN)
    office.notices.post("main", Kind.SAVED, outcome="saved")
    office.run(DAY, error="no network.")
    assert 24 <= len(office.tries) <= 30
    assert office.scheduler.troubles() == ["command: no network."]
    office.run(2 * DAY, error="no network.")
    office.run(3600)
    assert office.fates() == ["sent", "expired"]
    assert office.scheduler.troubles() == []


def test_a_new_channel_hears_of_open_notices_once_and_a_removed_one_gets_nothing(office):
    office.start()
    office.notices.post("main", Kind.LOGIN)
    office.configure(channel="")
    office.run(60)
    assert office.fates() == ["dropped"]
    for _ in range(2):
        office.start()
        office.run(2 * DAY)
    assert office.kinds() == ["login"]


def test_a_sender_that_died_with_its_daemon_is_replaced(office):
    office.start()
    office.notices.post("main", Kind.LOGIN)
    office.scheduler.take(office.now)
    office.start()
    office.run(30)
    assert office.fates() == ["sending"]
    office.run(30)
    assert office.kinds() == ["login"]


def test_the_record_stays_small(office):
    office.start()
    for number in range(260):
        office.notices.post("main", Kind.FAULT, error=f"{number} in caf\udce9")
        office.run(3600)
    assert len(office.tries) == 260
    assert len(office.fates()) == 200


def test_dialogs_and_ends_of_turns_ignore_spacing_and_leave_room_for_what_matters_more(office):
    office.start("finished = true")
    for _ in range(130):
        about = Occasion(office.now - 40, office.now)
        office.notices.post_turn("main", Kind.FINISHED, about, seconds=40)
        office.run(1)
    for _ in range(50):
        office.notices.post("main", Kind.BLOCKED)
        office.run(1)
        office.notices.close("main", Kind.BLOCKED)
    for _ in range(2):
        office.notices.post("main", Kind.LOGIN)
        office.run(3600)
        office.notices.close("main", Kind.LOGIN)
    assert office.kinds() == ["finished"] * 120 + ["blocked"] * 40 + ["login"] * 2
    assert not any(message.news for _, message in office.tries)


def test_a_dialog_is_tried_at_once_after_an_outage_unless_the_server_said_to_wait(office):
    office.start()
    office.notices.post("main", Kind.LOGIN)
    office.run(2000, error="no network.")
    office.notices.post("main", Kind.BLOCKED)
    [(alert, _)], _ = office.scheduler.take(office.now)
    assert alert.notice.kind is Kind.BLOCKED

    office.scheduler.conclude(alert, "busy.", office.now, wait=120)
    office.notices.post("other", Kind.BLOCKED)
    office.tries.clear()
    office.run(119)
    assert office.tries == []
    office.run(2)
    assert office.tries[0][1].resident == "other"
