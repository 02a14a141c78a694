"""The daemon's main thread: signals, the control socket and a slow patrol."""

import os
import select
import signal
import threading
import time
from contextlib import ExitStack, suppress

from structlog.typing import FilteringBoundLogger

from nezuban.alerts.notices import DAEMON, Notices
from nezuban.config.load import load_config
from nezuban.control.lock import take_lock
from nezuban.daemon.control import ControlSocket
from nezuban.daemon.logs import open_log
from nezuban.daemon.operations import Operations
from nezuban.daemon.rehearsals import Rehearsals
from nezuban.daemon.roster import Roster
from nezuban.daemon.upgrade import UpgradeWatch, code_stamp, restart
from nezuban.home import Home
from nezuban.notice_texts import Kind
from nezuban.resident.resident import Household
from nezuban.state.store import open_or_replace
from nezuban.tmux_host import MANAGED_VARIABLE, TmuxHost
from nezuban.units.watchdog import ENDED_BY_SIGNAL, Watchdog, trim_output
from nezuban_supervisor.errors import TmuxError
from nezuban_supervisor.processes import power
from nezuban_supervisor.processes.open_files import allow_open_files

PATROL = 60.0  # also what notices a slot that was slept through
_WHILE_UPGRADING = 5.0
_ENDING = {signal.SIGTERM, signal.SIGINT}
_HANDLED = (*_ENDING, signal.SIGHUP, signal.SIGUSR1)


def run_daemon(home: Home) -> None:
    """Runs until SIGTERM, which leaves the agents alive."""
    environment, code = dict(os.environ), code_stamp()
    managed = bool(environment.get(MANAGED_VARIABLE))
    if managed:
        trim_output()
    signals, bell = _catch_signals()
    config = load_config(home)
    tmux = TmuxHost(home)
    home.create()
    take_lock(home)
    allow_open_files(256 + 16 * len(config.residents))  # before a tmux server inherits the limit
    panes = None
    with suppress(TmuxError):  # each loop reports it
        panes = tmux.panes()
    log = open_log(home.log)
    watchdog = Watchdog(log)
    household = _open_household(home, tmux, log, config.language)
    log.info("daemon started", pid=os.getpid())
    going_down = threading.Event()

    def shut_down() -> None:
        going_down.set()
        threading.Timer(0.1, os.write, (bell, bytes([signal.SIGTERM]))).start()  # after the reply

    with ExitStack() as stack:
        stack.callback(power.AWAKE.close)
        roster = Roster(household, config)
        stack.callback(roster.close)
        if panes is not None:
            roster.review_unkept(panes)
        rehearsals = Rehearsals(home)
        stack.callback(rehearsals.close)
        control = ControlSocket(home.control_socket, Operations(roster, rehearsals, shut_down), log)
        stack.callback(control.close)
        watchdog.ready()

        def is_quiet() -> bool:
            return roster.is_quiet() and not (control.is_serving or rehearsals.is_playing)

        upgrade = UpgradeWatch(home, household.notices, code, is_quiet)
        upgraded = _serve(roster, control, signals, watchdog, upgrade)
    if upgraded and not _ENDING & _received(signals):
        log.info("daemon restarts for new code")
        restart(home, environment)
    if going_down.is_set():
        with suppress(TmuxError):
            if all(facts.dead for facts in tmux.panes().values()):
                tmux.server.run("kill-server")
    log.info("daemon stopped")
    if managed and not going_down.is_set():
        raise SystemExit(ENDED_BY_SIGNAL)


def _catch_signals() -> tuple[int, int]:
    """Returns the two ends of a pipe, to which each signal's number is written."""
    signals, bell = os.pipe()
    os.set_blocking(signals, False)
    os.set_blocking(bell, False)
    signal.set_wakeup_fd(bell)
    for number in _HANDLED:
        signal.signal(number, lambda *_: None)
    return signals, bell


def _received(signals: int) -> set[int]:
    with suppress(BlockingIOError):
        return set(os.read(signals, 64))
    return set()


def _open_household(
    home: Home, tmux: TmuxHost, log: FilteringBoundLogger, language: str
) -> Household:
    store, damaged = open_or_replace(home.state)
    notices = Notices(store, log)
    notices.language = language
    notices.close(DAEMON, Kind.STATE_DB)
    if damaged:
        notices.post(DAEMON, Kind.STATE_DB, path=damaged)
    return Household(home, store, tmux, notices, log, time.time)


def _serve(
    roster: Roster, control: ControlSocket, signals: int, watchdog: Watchdog, upgrade: UpgradeWatch
) -> bool:
    """True if it ended for new code, and not for a signal."""
    interval = min(PATROL, watchdog.interval)
    patrol_at = time.monotonic() + interval
    while True:
        poller = select.poll()
        for descriptor in (signals, control.fileno()):
            poller.register(descriptor, select.POLLIN)
        ready = dict(poller.poll(max(0, patrol_at - time.monotonic()) * 1000))
        received = _received(signals)
        if received & _ENDING:
            return False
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
                power.AWAKE.review()
                if upgrade.should_restart():  # before the patrol wakes any loop
                    return True
                if upgrade.is_pending:
                    patrol_at = min(patrol_at, time.monotonic() + _WHILE_UPGRADING)
                roster.patrol()
        except Exception:
            roster.household.log.exception("patrol failed")
            time.sleep(1)
