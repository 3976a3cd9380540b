"""A quantile of the newest values of a stream."""

from bisect import bisect_left, insort
from collections import deque


class RollingQuantile:
    def __init__(self, share: float, kept: int, start: float = 0.0, copies: int = 0) -> None:
        """It begins as if `start` had been added `copies` times."""
        self._share, self._kept = share, kept
        self._sorted = [start] * copies
        self._arrived = deque(self._sorted)
        self.value = start

    def add(self, value: float) -> None:
        if len(self._arrived) >= self._kept:
            del self._sorted[bisect_left(self._sorted, self._arrived.popleft())]
        self._arrived.append(value)
        insort(self._sorted, value)
        self.value = self._sorted[int(self._share * len(self._sorted))]

    def __len__(self) -> int:
        return len(self._sorted)
