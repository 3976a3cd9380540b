"""Sets `drowsy` against drivers' own ratings, after summaries of EU 2021/1341's validation."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from edgedrowsy.analysis.scoring import Drive, hourly
from edgedrowsy.io.labels import Rating
from edgedrowsy.state import Alert

MAY_WARN, MUST_WARN = 7, 8  # KSS.
_Z = statistics.NormalDist().inv_cdf(0.95)  # The lower end of a two-sided 90% interval.


def _sleepy_spells(ratings: Sequence[Rating]) -> Iterator[tuple[float, float, float]]:
    """For each run of 7 or more that reaches 8: from when and until when a warning is in time.

    That is from the rating before the run, to the one after its first 8. Then that 8's own time.
    """
    times = [-math.inf, *(rating.time for rating in ratings), math.inf]
    for _, run in groupby(enumerate(ratings), lambda pair: pair[1].kss >= MAY_WARN):
        indices = [index for index, _ in run]
        if due := [index for index in indices if ratings[index].kss >= MUST_WARN]:
            yield times[indices[0]], times[due[0] + 2], ratings[due[0]].time


class Validation:
    """Any number of recordings, of any number of drivers."""

    def __init__(self) -> None:
        self._warned: dict[str, list[bool]] = defaultdict(list)  # Of each driver's spells.
        self._awake_s = 0.0
        self._apart_s: list[float] = []
        self._missed: list[tuple[str, float]] = []
        self._false: list[tuple[str, float]] = []

    def add(self, name: str, drive: Drive, ratings: Sequence[Rating]) -> None:
        ratings = sorted(ratings)
        warnings = [(on, off) for kind, on, off in drive.alerts() if kind == Alert.DROWSY]
        outcomes = self._warned[ratings[0].driver]
        for start, end, due in _sleepy_spells(ratings):
            outcomes.append(any(on <= end and off > start for on, off in warnings))
            if not outcomes[-1]:
                self._missed.append((name, due))
        for before, after in pairwise(ratings):
            self._apart_s.append(after.time - before.time)
            if max(before.kss, after.kss) < MAY_WARN:
                self._awake_s += max(min(after.time, drive.end) - max(before.time, drive.start), 0)
                self._false += [(name, on) for on, _ in warnings if before.time <= on < after.time]

    def figures(self) -> dict[str, Any]:
        drivers = {
            driver: {
                "spells": len(outcomes),
                "warned": sum(outcomes),
                "sensitivity": statistics.fmean(outcomes) if outcomes else None,
            }
            for driver, outcomes in self._warned.items()
        }
        shares = [statistics.fmean(outcomes) for outcomes in self._warned.values() if outcomes]
        mean, bound = statistics.fmean(shares) if shares else None, None
        if mean is not None and len(shares) > 1:
            bound = max(mean - _Z * statistics.pstdev(shares) / math.sqrt(len(shares)), 0.0)
        rate, *interval = hourly(len(self._false), self._awake_s / 3600)
        return {
            "drivers": drivers,
            "sleepy_drivers": len(shares),
            "mean_sensitivity": mean,
            "sensitivity_lower_bound_90": bound,
            "false_warnings": len(self._false),
            "awake_hours": self._awake_s / 3600,
            "false_warnings_per_hour": rate,
            "false_warnings_per_hour_95": interval,
            "median_rating_interval_s": statistics.median(self._apart_s) if self._apart_s else None,
            "missed_at": self._missed,
            "false_at": self._false,
        }
