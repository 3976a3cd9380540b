"""Finds quick dips of the lids. It needs no shut level, so the shut level can be learnt from it."""

import math
from typing import NamedTuple

from edgedrowsy.driver.closures import CLOSURE_S

# Shares of the distance just before the dip, since a driver who looks down still blinks.
_START_DROP = 0.2
_BLINK_DEPTH = 0.33
_RECOVERY = 0.4  # Of the depth.

_LEAST_DEPTH = 0.25  # Of the driver's range: noise on shut eyes is large only in proportion.
_FORGET_S = 0.3  # Lids that sink more slowly than this are following the gaze.


class Dip(NamedTuple):
    start: float
    end: float
    trough: float  # Of the narrower eye.


class DipFinder:
    def __init__(self) -> None:
        self._peak = self._bottom = self._trough = 0.0
        self._start: float | None = None
        self._seen_at = -math.inf

    @property
    def dipping(self) -> bool:
        return self._start is not None

    def update(self, distance: float, narrower: float, full_range: float, now: float) -> Dip | None:
        """Returns a dip that is deep and short enough for a blink, once the lids are back up."""
        elapsed_s, self._seen_at = now - self._seen_at, now
        if elapsed_s > 0.3 or (self._start is not None and now - self._start >= CLOSURE_S):
            self._peak, self._start = distance, None
        elif self._start is None:
            if distance >= self._peak:
                self._peak = distance
            elif distance > (1 - _START_DROP) * self._peak:
                self._peak += (distance - self._peak) * elapsed_s / (elapsed_s + _FORGET_S)
            else:
                self._start, self._bottom, self._trough = now - 0.5 * elapsed_s, distance, narrower
        elif distance < self._bottom:
            self._bottom, self._trough = distance, min(self._trough, narrower)
        elif distance - self._bottom > _RECOVERY * (depth := self._peak - self._bottom):
            start, self._start, peak, self._peak = self._start, None, self._peak, distance
            if depth > max(_BLINK_DEPTH * peak, _LEAST_DEPTH * full_range):
                return Dip(start, now, self._trough)
        return None
