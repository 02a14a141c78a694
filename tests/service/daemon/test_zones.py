"""The machine's time zone changes under the daemon."""

import time
from datetime import datetime

import pytest

from tests.support.zones import set_zone

HOUR = 3600


@pytest.fixture
def slot(site):
    """Two hours from now, on a machine in UTC."""
    moment = (time.time() + 2 * HOUR) // 60 * 60
    site.env |= set_zone(site.root, "Etc/UTC")
    site.configure(schedule=time.strftime("%H:%M", time.gmtime(moment)), quiet="0s")
    return moment


def next_night(site):
    moment = datetime.fromisoformat(site.status()["next_rollover"])
    return moment.timestamp(), moment.utcoffset().total_seconds() / HOUR


def test_the_night_follows_the_machine_and_each_date_has_one(site, slot):
    site.start().talk("the pump needs a washer")
    assert next_night(site) == (slot, 0)

    set_zone(site.root, "Asia/Tokyo")  # where that time of day is over

    assert site.ended("catch_up")["outcome"] == "saved"
    assert "+09:00" in site.strata()[0]
    assert next_night(site) == (slot + 15 * HOUR, 9)

    site.home.config.write_text("not a config")
    set_zone(site.root, "Etc/UTC")  # where it is still to come

    assert next_night(site) == (slot + 24 * HOUR, 0)


def test_a_zone_in_the_config_stays(site, slot):
    site.config["timezone"] = "UTC"
    site.write_config()
    site.start()

    set_zone(site.root, "Asia/Tokyo")

    assert next_night(site) == (slot, 0)
    assert site.status()["rollover"] is None
