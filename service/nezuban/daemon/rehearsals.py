"""The daemon's rehearsals: at most one of each resident at a time."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from nezuban.config.model import Config
from nezuban.control.rehearsal import Rehearsal
from nezuban.control.scratch import dismantle
from nezuban.control.status import ResidentStatus
from nezuban.errors import EXPECTED, NezubanError, RefusedError
from nezuban.home import Home
from nezuban.rehearsal.twin import check_separable, check_trusted, twins_of
from nezuban.resident.loop import ResidentLoop
from nezuban.resident.snapshot import describe

if TYPE_CHECKING:
    from nezuban.rehearsal.play import Play

_CLOSING_TIME = 15.0


class Rehearsals:
    """Removes at its start any twin that a killed daemon left."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._plays: dict[str, tuple[Play, threading.Thread]] = {}
        for root in twins_of(home).glob("*"):
            with suppress(*EXPECTED):
                dismantle(Home(root))

    def begin(self, config: Config, loop: ResidentLoop, timeout: float) -> None:
        from nezuban.rehearsal.play import Play

        live, name = describe(loop.snapshot), loop.snapshot.name
        check_separable(name, config.residents[name])
        check_trusted(self._home, loop.snapshot.place, config.residents[name].agent)
        with self._lock:
            if name in self._plays and self.report(name).ok is None:
                raise RefusedError(f"a rehearsal of {name} is under way. Try again after it.")
            report = Rehearsal(resident=name, warnings=_warnings(live))
            play = Play(self._home, config, report, timeout)
            thread = threading.Thread(target=play.run, name=f"{name} twin", daemon=True)
            self._plays[name] = play, thread
            thread.start()

    @property
    def is_playing(self) -> bool:
        return any(thread.is_alive() for _, thread in list(self._plays.values()))

    def report(self, name: str) -> Rehearsal:
        if name not in self._plays:
            raise NezubanError("the daemon was restarted during the rehearsal. Run it again.")
        return self._plays[name][0].report

    def close(self) -> None:
        plays = list(self._plays.values())
        for play, _ in plays:
            play.cancelled.set()
        for _, thread in plays:
            thread.join(_CLOSING_TIME)


def _warnings(live: ResidentStatus) -> tuple[str, ...]:
    name = live.name
    found = [notice.text for notice in live.notices]
    if live.state == "stopped":
        found.append(f"{name} is stopped, so it has no night. Run `nezuban start {name}`.")
    elif live.paused:
        found.append(f"The schedule of {name} is paused. Run `nezuban unpause {name}`.")
    elif live.next_rollover is None:
        found.append(f"{name} has no rollover ahead. Set its `schedule` in config.toml.")
    if live.state not in {"idle", "busy", "draft", "starting", "stopped"} and not live.notices:
        found.append(f"The state of {name} is {live.state}. Look with `nezuban screen {name}`.")
    return tuple(found)
