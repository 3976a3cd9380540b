"""Finds quick dips of the lids. It needs no baseline, so the baseline can be learnt from it."""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

from edgedrowsy.camera.timeline import LONGEST_INTERVAL_S, SLACK_S
from edgedrowsy.driver import thresholds as th

_RECENT_SAMPLES = 15


class Dip(NamedTuple):
    start: float
    end: float
    trough: float  # Of the narrower eye.
    blink: bool  # Deep enough to report. Otherwise it is only a sign of life.
    level: float | None  # Of a sure blink: where the lids stood before it.


class DipFinder:
    def __init__(self) -> None:
        self.start: float | None = None  # Of the dip that is going on.
        self._peak = self._bottom = self._trough = 0.0
        self._seen_at = self._sample_at = -math.inf
        self._recent: deque[float] = deque(maxlen=_RECENT_SAMPLES)

    def update(self, distance: float, narrower: float, full_range: float, now: float) -> Dip | None:
        """Returns a dip that was short enough for a blink, once the lids are back up."""
        elapsed_s, self._seen_at = now - self._seen_at, now
        if now > self._sample_at:
            self._sample_at = now + th.SAMPLE_EVERY_S - SLACK_S
            self._recent.append(distance)
        start = self.start
        if elapsed_s > LONGEST_INTERVAL_S or (start is not None and now - start >= th.CLOSURE_S):
            self._peak, self.start = distance, None
        elif start is None:
            if distance >= self._peak:
                self._peak = distance
            elif distance > (1 - th.DIP_START) * self._peak:
                self._peak += (distance - self._peak) * elapsed_s / (elapsed_s + th.DIP_FORGET_S)
            else:
                self.start, self._bottom, self._trough = now - 0.5 * elapsed_s, distance, narrower
        elif distance < self._bottom:
            self._bottom, self._trough = distance, min(self._trough, narrower)
        elif distance - self._bottom > th.DIP_RECOVERY * (depth := self._peak - self._bottom):
            self.start, peak, self._peak = None, self._peak, distance
            least = th.LEAST_DEPTH * full_range
            sure = self._steady_level(least) if now - start > th.SURE_BLINK_S else None
            return Dip(start, now, self._trough, depth > max(th.DIP_DEPTH * peak, least), sure)
        return None

    def _steady_level(self, least_depth: float) -> float | None:
        """The lids' recent level, if the dip stands well clear of their scatter about it."""
        level = median(self._recent)
        depth = level - self._bottom
        # The range may be someone else's, which is what a sure blink is there to show.
        if depth < max(th.DIP_DEPTH * level, min(least_depth, th.LEAST_DROP)):
            return None
        scatter = median([abs(distance - level) for distance in self._recent])
        return level if depth > th.SURE_BLINK_DEVIATIONS * scatter else None
