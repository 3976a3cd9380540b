"""How much of the time the eyes were seen, and shut: coverage and PERCLOS."""

from collections import deque

from edgedrowsy.driver.thresholds import SHUT_OPENNESS
from edgedrowsy.drowsiness.clock import TICKS_PER_S

WINDOW_TICKS = 60 * TICKS_PER_S
ENOUGH_TICKS = 10 * TICKS_PER_S


class Coverage:
    """Keeps running totals, tick by tick, so that any window is a difference of whole numbers."""

    def __init__(self) -> None:
        self._totals = deque([(0, 0)] * (WINDOW_TICKS + 1), maxlen=WINDOW_TICKS + 1)

    def add(
        self, unseen_ticks: int, seen_ticks: int, openness: float | None, excused: bool
    ) -> None:
        totals = self._totals
        if unseen_ticks:
            totals.extend([totals[-1]] * min(unseen_ticks, WINDOW_TICKS))
        while seen_ticks and openness is not None:
            (seen, shut), seen_ticks = totals[-1], seen_ticks - 1
            totals.append((seen + 1, shut + (openness < SHUT_OPENNESS and not excused)))

    def last_minute(self, silent_s: float = 0.0) -> tuple[int, float]:
        """The ticks seen and their PERCLOS, `silent_s` from now."""
        oldest = min(int(silent_s * TICKS_PER_S), WINDOW_TICKS) if silent_s else 0
        return self._since(self._totals[oldest])

    def whole_drive(self) -> tuple[int, float]:
        return self._since((0, 0))

    def _since(self, totals: tuple[int, int]) -> tuple[int, float]:
        (seen_before, shut_before), (seen, shut) = totals, self._totals[-1]
        return seen - seen_before, (shut - shut_before) / (seen - seen_before or 1)
