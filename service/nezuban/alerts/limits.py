"""How often alerts may go. No I/O."""

from collections.abc import Sequence

from nezuban.alerts.outbox import Alert
from nezuban.notice_texts import Kind

DAY = 86400.0
# For each channel, in any 24 hours. ntfy.sh allows 250, and failed tries may count too.
DAILY = 180
# Past this many, a key gets one a day, so that noisy ones leave room for a new trouble.
DAILY_WITH_REPEATS = 90
_LINK_SPACING = 60.0  # an old link is of no use while the new one waits
_BACKOFF = (2.0, 10.0, 60.0, 300.0, 900.0, 3600.0)


def allowed_at(alert: Alert, sent: Sequence[Alert], spacing: float) -> float:
    """The earliest time for an alert, given those that its channel has sent."""
    if alert.notice.kind is Kind.LINK:
        spacing = min(spacing, _LINK_SPACING)
    times = sorted((other.tried_at for other in sent), reverse=True)
    bounds = [0.0]
    if len(times) >= DAILY:
        bounds.append(times[DAILY - 1] + DAY)
    if own := [other.tried_at for other in sent if other.key == alert.key]:
        bounds.append(max(own) + spacing)
        if len(times) >= DAILY_WITH_REPEATS:
            bounds.append(min(times[DAILY_WITH_REPEATS - 1], max(own)) + DAY)
    return max(bounds)


def backoff(failures: int) -> float:
    return _BACKOFF[min(failures, len(_BACKOFF)) - 1]
