"""The stretches of a trip in which something held."""

import math
from array import array
from bisect import bisect_left, bisect_right


class Spells:
    def __init__(self) -> None:
        self._starts, self._ends = array("d"), array("d")

    def add(self, start: float, end: float) -> None:
        """In order of their ends. Those that it reaches back to become part of it."""
        while self._ends and self._ends[-1] >= start:
            self._ends.pop()
            start = min(start, self._starts.pop())
        self._starts.append(start)
        self._ends.append(end)

    def touching(self, start: float, end: float, least_s: float = 0.0) -> list[tuple[float, float]]:
        """Those that are longer than `least_s`, whole."""
        some = slice(bisect_right(self._ends, start), bisect_left(self._starts, end))
        spells = zip(self._starts[some], self._ends[some], strict=True)
        return [(first, last) for first, last in spells if last - first > least_s]

    def seconds(self, start: float, end: float, least_s: float = 0.0) -> float:
        spells = self.touching(start, end, least_s)
        return math.fsum(min(last, end) - max(first, start) for first, last in spells)
