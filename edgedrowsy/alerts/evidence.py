"""Whether something has been seen for long enough, lately."""

import math
from collections import deque

from edgedrowsy.camera.timeline import SLACK_S

LEAST_SHARE = 0.1  # Of the window: one second in ten. Glimpses are no supervision.


class Evidence:
    """Keeps only the newest spells that add up to enough; the oldest says when that runs out."""

    def __init__(self, window_s: float) -> None:
        self._window_s = max(window_s, 10 * SLACK_S)  # It holds at least the present frame.
        self._least_s = LEAST_SHARE * self._window_s
        self._earlier: deque[tuple[float, float]] = deque()  # The start and end of each spell.
        self._earlier_s = 0.0
        self._start = self._end = -math.inf  # The newest spell.

    def add(self, now: float, frame_s: float) -> None:
        """A frame that showed it. A spell's first frame counts by half, and so errs on alerting."""
        if now - self._end > frame_s + SLACK_S:
            if self._end > self._start:
                self._earlier.append((self._start, self._end))
                self._earlier_s += self._end - self._start
                self._drop_surplus(self._least_s)
            self._start = now - 0.5 * frame_s
        self._end = now

    def _drop_surplus(self, needed_s: float) -> None:
        earlier = self._earlier
        while earlier and self._earlier_s - (length_s := earlier[0][1] - earlier[0][0]) >= needed_s:
            earlier.popleft()
            self._earlier_s -= length_s

    def lacking_since(self, now: float) -> float | None:
        """None while the window holds enough, or has yet to fill; else since when it is thin."""
        last, start = self._end, self._start
        needed_s = self._least_s - (last - start if last > start else 0.0)
        if needed_s <= 0:
            enough_from = last - self._least_s
        else:
            self._drop_surplus(needed_s)
            if self._earlier_s < needed_s:
                return 0.0 if now > self._window_s - SLACK_S else None
            start, last = self._earlier[0]
            enough_from = start + self._earlier_s - needed_s
        return last if now - enough_from > self._window_s - SLACK_S else None
