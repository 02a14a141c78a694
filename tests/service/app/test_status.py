"""Status with the daemon up, and with it down."""

import pytest
from msgspec.structs import replace

from nezuban.app.status import known_status, live_status
from nezuban.config.load import load_config
from nezuban.control.client import NoDaemonError


def states(status):
    return {resident.name: resident.state for resident in status.residents}


def test_with_the_daemon_down_the_config_tells_who_there_is(site):
    site.configure("main")
    site.configure("notes", agent="none")

    status = known_status(site.home)

    assert (status.daemon_pid, states(status)) == (0, {"main": "unknown", "notes": "stopped"})
    with pytest.raises(NoDaemonError):
        live_status(site.home)


def test_a_given_config_decides_who_is_listed_and_a_broken_file_is_not_read(site):
    site.configure("main")
    site.start()
    config = load_config(site.home)
    other = replace(config, residents={"new": config.residents["main"]})
    site.home.config.write_text("not toml")

    assert list(states(known_status(site.home))) == ["main"]
    assert known_status(site.home).daemon_pid == site.daemon.pid
    assert states(known_status(site.home, other)) == {"new": "unknown"}
