"""Resamples frames, at whatever times they come, to the model's steady clock."""

from typing import Generic, TypeVar

from edgedrowsy.camera.timeline import LONGEST_INTERVAL_S, SLACK_S

TICKS_PER_S = 30
TICKS_PER_STEP = 3
STEPS_PER_S = TICKS_PER_S // TICKS_PER_STEP

Value = TypeVar("Value", float, complex)


class Resampler(Generic[Value]):
    """One value a tick. Across unseen time it holds the last value that was seen."""

    def __init__(self, resting: Value) -> None:
        self._next_tick = 0
        self._value: Value = resting
        self._was_seen, self._at = False, 0.0

    def update(self, value: Value | None, now: float) -> tuple[int, list[Value], Value]:
        """The ticks up to `now`: how many went unseen, then the values seen; and the held value."""
        first, self._next_tick = self._next_tick, int((now + SLACK_S) * TICKS_PER_S) + 1
        held, passed_s, was_seen = self._value, now - self._at, self._was_seen
        self._at, self._was_seen = now, value is not None
        count = self._next_tick - first
        if value is None:
            return count, [], held
        self._value = value
        if passed_s > LONGEST_INTERVAL_S:
            return count - 1, [value], held
        if not was_seen:
            return 0, [value] * count, held
        slope, values = (value - held) / (passed_s if passed_s > SLACK_S else SLACK_S), []
        while first < self._next_tick:
            ago_s, first = now - first / TICKS_PER_S, first + 1
            values.append(value - slope * ago_s if ago_s > 0 else value)
        return 0, values, held
