"""Resamples frames, at whatever times they come, to the model's steady clock."""

import math
from typing import Generic, TypeVar

from edgedrowsy.camera.timeline import SLACK_S

TICKS_PER_S = 30
TICKS_PER_STEP = 3
STEPS_PER_S = TICKS_PER_S // TICKS_PER_STEP

LONGEST_INTERVAL_S = 0.35  # Between frames further apart, the eyes were not seen.

Value = TypeVar("Value", float, complex)


class Resampler(Generic[Value]):
    """One value a tick. Across unseen time it holds the last value that was seen."""

    def __init__(self, resting: Value) -> None:
        self._next_tick = 0
        self._value: Value = resting
        self._was_seen, self._at = False, 0.0

    def update(self, value: Value | None, now: float) -> tuple[int, list[Value], Value]:
        """The ticks up to `now`: how many went unseen, then the values seen; and the held value."""
        first, self._next_tick = self._next_tick, math.floor((now + SLACK_S) * TICKS_PER_S) + 1
        held, before, was_seen = self._value, self._at, self._was_seen
        self._at, self._was_seen = now, value is not None
        count = self._next_tick - first
        if value is None:
            return count, [], held
        self._value = value
        if now - before > LONGEST_INTERVAL_S:
            return count - 1, [value], held
        if not was_seen:
            return 0, [value] * count, held
        slope = (value - held) / max(now - before, SLACK_S)
        ticks = range(first, self._next_tick)
        return 0, [value - slope * max(now - tick / TICKS_PER_S, 0.0) for tick in ticks], held
