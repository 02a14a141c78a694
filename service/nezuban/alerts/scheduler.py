"""Decides which alerts go now, and keeps the record of how each went. It sends nothing itself."""

import math
import os
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from nezuban.alerts import limits
from nezuban.alerts.dispatch import START_UP, Job
from nezuban.alerts.links import link_of, page_of
from nezuban.alerts.message import compose
from nezuban.alerts.notices import Notice, Notices
from nezuban.alerts.outbox import Alert, Fate, Outbox
from nezuban.alerts.push.subscriptions import push_channels
from nezuban.alerts.watching import was_watched
from nezuban.config.channels import Channel, Push
from nezuban.config.model import Config
from nezuban.config.quiet_hours import is_quiet
from nezuban.home import Home
from nezuban.notice_texts import Kind
from nezuban_memory.errors import MemoryFaultError

# These tell of something that happened, which stays true when the notice has closed.
_EVENTS = frozenset({Kind.SAVED, Kind.PROFILE, Kind.RESCUED, Kind.STATE_DB, Kind.REPORT})
_SHELF_LIFE = 2 * limits.DAY  # of an alert whose notice is not open
_FAILING = 3
_LONGEST_REST = 60.0  # timers stop while the machine sleeps


class _Route(Struct):
    channel: Channel
    failures: int = 0
    error: str | None = None
    retry_at: float = 0
    closed_until: float = 0  # by the server's own word


def _is_same(one: Notice, other: Notice) -> bool:
    """An agent may report the end of one turn twice, at different times."""
    return one.turn == other.turn if one.turn else one.at == other.at


class AlertScheduler:
    """Not for two threads at once. Without `home` it knows of no device."""

    def __init__(self, outbox: Outbox, notices: Notices, home: Home | None = None) -> None:
        self.config = Config()
        self._home = home
        self._devices: dict[str, Push] = {}
        self._outbox = outbox
        self._notices = notices
        self._routes: dict[str, _Route] = {}
        self._inherited = [alert for alert in outbox.alerts if alert.fate is Fate.SENDING]

    def configure(self, config: Config) -> None:
        """A channel that is new hears of the notices that are open; one that changed is retried."""
        self.config = config
        self._follow_channels()
        for notice in self._notices.all():
            self.accept(notice)

    @property
    def has_channels(self) -> bool:
        return bool(self._routes)

    def devices(self) -> dict[str, Push]:
        """Read at each use, since other processes change them. A full disk leaves the last list."""
        if self._home:
            with suppress(MemoryFaultError):
                self._devices = push_channels(self._home, self.config)
        return self._devices

    def _follow_channels(self) -> None:
        self._routes = {
            name: old if (old := self._routes.get(name)) and old.channel == new else _Route(new)
            for name, new in {**self.config.alerts.channels(), **self.devices()}.items()
        }

    def accept(self, notice: Notice) -> None:
        settings = self.config.alerts
        if not settings.wants(notice.kind):
            return
        kept = notice if settings.detail else replace(notice, detail="")
        self._follow_channels()
        for name in self._routes:
            alert = Alert(os.urandom(8).hex(), name, kept)
            alike = [other for other in self._outbox.alerts if other.key == alert.key]
            if any(_is_same(o.notice, notice) and o.fate is not Fate.DROPPED for o in alike):
                continue
            self._outbox.put(alert)
            for other in alike:
                if other.fate is Fate.WAITING:
                    self._outbox.remove(other)

    def take(self, now: float) -> tuple[list[tuple[Alert, Job]], float]:
        """What to send now, at most one a channel, and the seconds until the next look."""
        self._outbox.write()
        self._follow_inherited(now)
        if any(alert.fate is Fate.WAITING for alert in self._outbox.alerts):
            self._follow_channels()
        self._weed(now)
        alerts, settings = self._outbox.alerts, self.config.alerts
        waiting = [alert for alert in alerts if alert.fate is Fate.WAITING]
        rests = [
            _LONGEST_REST if waiting or self._outbox.is_behind else math.inf,
            0.5 if self._inherited else math.inf,
        ]
        if not waiting or is_quiet(settings.quiet_hours, now, self.config.zone):
            return [], min(rests)
        busy = {alert.channel for alert in alerts if alert.fate is Fate.SENDING}
        jobs = []
        # The least tried goes first, so that one which a server refuses holds up no other.
        for alert in sorted(waiting, key=lambda alert: alert.attempts):
            if alert.channel in busy:
                continue
            if (due := self._due(alert, alerts)) > now:
                rests.append(due - now)
            elif not self._holds(alert.notice, now):
                self._settle(alert, Fate.OVER)
            else:
                busy.add(alert.channel)
                jobs.append((alert, self._begin(alert, now)))
        return jobs, min(rests)

    def _due(self, alert: Alert, alerts: list[Alert]) -> float:
        """The first try of a dialog or a turn's end does not wait out a failure of an hour ago."""
        route = self._routes[alert.channel]
        sent = [a for a in alerts if a.channel == alert.channel and a.fate is Fate.SENT]
        daily = limits.DAILY_PUSHES if isinstance(route.channel, Push) else limits.DAILY
        pressing = alert.notice.kind in limits.PROMPT_SHARES and not alert.attempts
        return max(
            route.closed_until if pressing else route.retry_at,
            limits.allowed_at(alert, sent, self.config.alerts.spacing, daily),
        )

    def conclude(self, alert: Alert, error: str | None, now: float, wait: float = 0) -> None:
        """`wait` is the pause that the channel's server asked for."""
        alert.error = error
        self._settle(alert, Fate.WAITING if error else Fate.SENT)
        if not error:
            self.mend(alert.channel)
        elif route := self._routes.get(alert.channel):
            route.failures += 1
            route.error = error
            route.retry_at = now + max(wait, limits.backoff(route.failures))
            route.closed_until = now + wait

    def mend(self, name: str) -> None:
        """The channel was seen to work."""
        if route := self._routes.get(name):
            self._routes[name] = _Route(route.channel)

    def troubles(self) -> list[str]:
        """What is wrong with each channel that keeps failing."""
        return [f"{name}: {r.error}" for name, r in self._routes.items() if r.failures >= _FAILING]

    def _follow_inherited(self, now: float) -> None:
        """A sender outlives its daemon, and leaves a receipt if it got through."""
        for alert in list(self._inherited):
            if os.path.exists(self._outbox.receipt(alert.id)):  # noqa: PTH110 - it never raises
                alert.error = None
                self._settle(alert, Fate.SENT)
            elif abs(now - alert.tried_at) > self.config.alerts.timeout + START_UP:
                self._settle(alert, Fate.WAITING)
            else:
                continue
            self._inherited.remove(alert)

    def _weed(self, now: float) -> None:
        settings = self.config.alerts
        newest = {alert.key: alert for alert in self._outbox.alerts}
        for alert in self._outbox.alerts:
            notice = alert.notice
            if alert.fate is not Fate.WAITING:
                continue
            if newest[alert.key] is not alert:
                self._outbox.remove(alert)
            elif alert.channel not in self._routes or not settings.wants(notice.kind):
                self._settle(alert, Fate.DROPPED)
            elif now - notice.at > _SHELF_LIFE and not self._notices.is_open(notice):
                self._settle(alert, Fate.EXPIRED)
        counted = max(limits.DAY, settings.spacing)
        self._outbox.prune(
            lambda alert: (
                self._notices.is_open(alert.notice)
                or (alert.fate is Fate.SENT and now - alert.tried_at < counted)
            )
        )

    def _holds(self, notice: Notice, now: float) -> bool:
        if notice.kind in {Kind.FINISHED, Kind.TURN_FAILED}:
            return not (self._home and was_watched(self._home, notice.resident, notice.at, now))
        if notice.kind is Kind.LINK:
            return all(
                other.kind is not Kind.NO_LINK for other in self._notices.of(notice.resident)
            )
        return notice.kind in _EVENTS or self._notices.is_open(notice)

    def _begin(self, alert: Alert, now: float) -> Job:
        settings, notice = self.config.alerts, alert.notice
        message = compose(
            notice,
            link=link_of(self.config, notice),
            detail=settings.detail,
            now=now,
            zone=self.config.zone,
        )
        message = replace(message, page=page_of(self.config, notice.resident, notice.kind))
        alert.attempts += 1
        alert.tried_at = now
        self._settle(alert, Fate.SENDING)
        receipt = str(self._outbox.receipt(alert.id))
        return Job(self._routes[alert.channel].channel, message, float(settings.timeout), receipt)

    def _settle(self, alert: Alert, fate: Fate) -> None:
        alert.fate = fate
        if fate not in {Fate.WAITING, Fate.SENDING}:
            alert.notice = replace(alert.notice, detail="")
        self._outbox.put(alert)
