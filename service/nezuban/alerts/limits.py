"""How often alerts may go. No I/O."""

from collections.abc import Sequence

from nezuban.alerts.outbox import Alert
from nezuban.notice_texts import TURN_ENDS, Kind

DAY = 86400.0
# For each channel, in any 24 hours. ntfy.sh allows 250, and failed tries may count too.
DAILY = 180
DAILY_PUSHES = 540  # a push service has no such limit, so this only stops a fault that runs away
# Past this many troubles, a key gets one a day, so that noisy ones leave room for a new trouble.
DAILY_WITH_REPEATS = 90
# Each of these is news of its own, so `spacing` holds none back. They stop at this share of the
# day's alerts: ends of turns leave room for dialogs, and dialogs for a new trouble.
PROMPT_SHARES = {Kind.BLOCKED: 8 / 9} | dict.fromkeys(TURN_ENDS, 2 / 3)
_LINK_SPACING = 60.0  # an old link is of no use while the new one waits
_BACKOFF = (2.0, 10.0, 60.0, 300.0, 900.0, 3600.0)


def allowed_at(alert: Alert, sent: Sequence[Alert], spacing: float, daily: int = DAILY) -> float:
    """The earliest time for an alert, given those that its channel has sent."""
    kind = alert.notice.kind
    if kind in PROMPT_SHARES:
        return _room_at(sent, round(daily * PROMPT_SHARES[kind]))
    if kind is Kind.LINK:
        spacing = min(spacing, _LINK_SPACING)
    bounds = [_room_at(sent, daily)]
    if own := [other.tried_at for other in sent if other.key == alert.key]:
        troubles = [other for other in sent if other.notice.kind not in PROMPT_SHARES]
        bounds.append(max(own) + spacing)
        bounds.append(min(_room_at(troubles, DAILY_WITH_REPEATS), max(own) + DAY))
    return max(bounds)


def _room_at(sent: Sequence[Alert], most: int) -> float:
    """When fewer than `most` of these will lie within the last day."""
    times = sorted((alert.tried_at for alert in sent), reverse=True)
    return times[most - 1] + DAY if len(times) >= most else 0


def backoff(failures: int) -> float:
    return _BACKOFF[min(failures, len(_BACKOFF)) - 1]
