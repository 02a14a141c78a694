"""How much, and how often, a caller may ask."""

from collections import defaultdict, deque

LARGEST_BODY = 4_000_000
LARGEST_PAIRING = 2_000
UPLOAD_SILENCE = 60  # seconds with no more of an upload, after which it is dropped
HOLDER_RATE = 600
STRANGER_RATE = 120
PAIRING_RATE = 10
WINDOW = 60


class Rate:
    """At most `most` requests in any minute, for each key."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._times: defaultdict[int, deque[float]] = defaultdict(deque)

    def allows(self, now: float, key: int = 0) -> bool:
        times = self._times[key]
        while times and times[0] <= now - WINDOW:
            times.popleft()
        if len(times) >= self._most:
            return False
        times.append(now)
        return True
