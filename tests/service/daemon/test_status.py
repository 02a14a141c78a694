"""Reading status changes nothing, and an order that the daemon does not know says what to do."""

import signal

import pytest

from nezuban.errors import UsageError
from tests.support.site import until


def test_status_shows_what_the_loop_has_not_seen_and_stores_and_sends_nothing(site):
    site.configure_pane_only()
    site.start()
    run_file = site.home.run_of("main") / "run.json"
    until(lambda: '"own_since":null' in run_file.read_text(), "the loop's rest")
    stored, logged = run_file.read_bytes(), site.home.log.read_bytes()

    site.type("half a thought")
    for _ in range(5):
        site.wait_for("draft")

    assert (run_file.read_bytes(), site.home.log.read_bytes()) == (stored, logged)
    site.daemon.send_signal(signal.SIGUSR1)  # the patrol
    until(lambda: "half a thought" in run_file.read_text())


def test_status_has_the_loop_repair_a_deleted_tmux_socket(site):
    site.configure_pane_only()
    site.start()
    run_file = site.home.run_of("main") / "run.json"
    until(lambda: '"own_since":null' in run_file.read_text(), "the loop's rest")

    site.home.tmux_socket.unlink()
    site.status()

    until(site.home.tmux_socket.exists, seconds=20)  # before any patrol


def test_an_order_from_a_newer_client_says_to_restart_the_daemon(site):
    site.configure(agent="none")
    site.start()

    for operation, arguments in [
        ("add_routine", {}),
        ("_thread", {"name": "main"}),
        ("status", {"verbose": True}),
        ("roll_over", {}),
    ]:
        with pytest.raises(UsageError, match="nezuban service restart"):
            site.call(operation, **arguments)
