"""How much of the last minute the eyes were seen, and shut."""

from collections import deque

from edgedrowsy.drowsiness.clock import TICKS_PER_S

WINDOW_TICKS = 60 * TICKS_PER_S
ENOUGH_TICKS = 10 * TICKS_PER_S


class Coverage:
    """Keeps running totals, tick by tick, so that any window is a difference of whole numbers."""

    def __init__(self) -> None:
        self._totals = deque([(0, 0)] * (WINDOW_TICKS + 1), maxlen=WINDOW_TICKS + 1)

    def add_unseen(self, ticks: int) -> None:
        self._totals.extend([self._totals[-1]] * min(ticks, WINDOW_TICKS))

    def add_seen(self, shut: bool) -> None:
        seen_total, shut_total = self._totals[-1]
        self._totals.append((seen_total + 1, shut_total + shut))

    def read(self, silent_s: float = 0.0) -> tuple[float, float, bool]:
        """Coverage, PERCLOS, and whether that is enough for the model, `silent_s` from now."""
        seen, shut = self._totals[-1]
        oldest = min(int(silent_s * TICKS_PER_S), WINDOW_TICKS) if silent_s else 0
        seen_before, shut_before = self._totals[oldest]
        seen -= seen_before
        return seen / WINDOW_TICKS, (shut - shut_before) / (seen or 1), seen >= ENOUGH_TICKS
