"""The daemon's main thread: signals, the control socket and a slow patrol."""

import os
import resource
import select
import signal
import threading
import time
from contextlib import ExitStack, suppress

from nezuban.alerts.notices import DAEMON, Notices
from nezuban.config.load import load_config
from nezuban.control.lock import take_lock
from nezuban.daemon.control import ControlSocket
from nezuban.daemon.logs import open_log
from nezuban.daemon.operations import Operations
from nezuban.daemon.rehearsals import Rehearsals
from nezuban.daemon.roster import Roster
from nezuban.home import Home
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Household
from nezuban.state.store import open_or_replace
from nezuban.tmux_host import MANAGED_VARIABLE, TmuxHost
from nezuban.units.watchdog import ENDED_BY_SIGNAL, Watchdog, trim_output
from nezuban_supervisor.errors import TmuxError

PATROL = 60.0  # also what notices a slot that was slept through
_ENDING = {signal.SIGTERM, signal.SIGINT}
_HANDLED = (*_ENDING, signal.SIGHUP, signal.SIGUSR1)


def run_daemon(home: Home) -> None:
    """Runs until SIGTERM, which leaves the agents alive."""
    managed = bool(os.environ.get(MANAGED_VARIABLE))
    if managed:
        trim_output()
    signals, bell = os.pipe()
    os.set_blocking(bell, False)
    signal.set_wakeup_fd(bell)
    for number in _HANDLED:
        signal.signal(number, lambda *_: None)
    config = load_config(home)
    tmux = TmuxHost(home)
    home.create()
    take_lock(home)
    panes = None
    with suppress(TmuxError):  # each loop reports it
        panes = tmux.panes()
    _allow_open_files(len(config.residents))
    log = open_log(home.log)
    watchdog = Watchdog(log)
    store, damaged = open_or_replace(home.state)
    notices = Notices(store, log)
    notices.language = config.language
    notices.close(DAEMON, Kind.STATE_DB)
    if damaged:
        notices.post(DAEMON, Kind.STATE_DB, path=damaged)
    log.info("daemon started", pid=os.getpid())
    going_down = threading.Event()

    def shut_down() -> None:
        going_down.set()
        threading.Timer(0.1, os.write, (bell, bytes([signal.SIGTERM]))).start()  # after the reply

    with ExitStack() as stack:
        roster = Roster(Household(home, store, tmux, notices, log, time.time), config)
        stack.callback(roster.close)
        if panes is not None:
            roster.review_unkept(panes)
        rehearsals = Rehearsals(home)
        stack.callback(rehearsals.close)
        control = ControlSocket(home.control_socket, Operations(roster, rehearsals, shut_down), log)
        stack.callback(control.close)
        watchdog.ready()
        _serve(roster, control, signals, watchdog)
    if going_down.is_set():
        with suppress(TmuxError):
            if all(facts.dead for facts in tmux.panes().values()):
                tmux.server.run("kill-server")
    log.info("daemon stopped")
    if managed and not going_down.is_set():
        raise SystemExit(ENDED_BY_SIGNAL)


def _serve(roster: Roster, control: ControlSocket, signals: int, watchdog: Watchdog) -> None:
    interval = min(PATROL, watchdog.interval)
    patrol_at = time.monotonic() + interval
    while True:
        poller = select.poll()
        for descriptor in (signals, control.fileno()):
            poller.register(descriptor, select.POLLIN)
        ready = dict(poller.poll(max(0, patrol_at - time.monotonic()) * 1000))
        received = set(os.read(signals, 64)) if signals in ready else set()
        if received & _ENDING:
            return
        try:
            if control.fileno() in ready:
                control.accept()
            if signal.SIGHUP in received:
                roster.reload(force=True)
            if received or time.monotonic() >= patrol_at:
                patrol_at = time.monotonic() + interval
                watchdog.feed({name: t.round_began for name, t in roster.threads.items()})
                roster.household.home.create()
                control.mend()
                roster.patrol()
        except Exception:
            roster.household.log.exception("patrol failed")
            time.sleep(1)


def _allow_open_files(residents: int) -> None:
    """MacOS allows 256 by default, and each resident needs a few."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 256 + 16 * residents
    if 0 < soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
