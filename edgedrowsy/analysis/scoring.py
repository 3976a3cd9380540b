"""Sets alerts against labelled episodes: misses, false alerts an hour, and delays."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

from edgedrowsy.analysis.tally import AlertSpans, Span
from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.io.labels import Episode
from edgedrowsy.state import Alert, State

# The label that calls for each alert. Any closure alert begins with `microsleep`.
KINDS = {"shut": Alert.MICROSLEEP, "distracted": Alert.DISTRACTED, "drowsy": Alert.DROWSY}
UNSURE = "unsure"
_TOLERANCE_S = 0.25  # Labels are seldom placed more finely.
_Z = statistics.NormalDist().inv_cdf(0.975)


def poisson_interval(count: int) -> tuple[float, float]:
    """95%, by Byar's approximation."""

    def bound(n: int, z: float) -> float:
        return n * (1 - 1 / (9 * n) + z / (3 * math.sqrt(n))) ** 3 if n else 0.0

    return bound(count, -_Z), bound(count + 1, _Z)


def hourly(count: int, hours: float) -> list[float | None]:
    """The rate, and its interval."""
    return [n / hours if hours else None for n in (count, *poisson_interval(count))]


class Drive:
    """What scoring needs of one recording's states."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._spans, self.start, self.end = AlertSpans(), math.inf, math.inf

    def add(self, state: State) -> None:
        self.seconds += max(state.time - self.end, 0.0)
        self.start, self.end = min(self.start, state.time), state.time
        self._spans.add(state)

    def alerts(self) -> list[Span]:
        self._spans.finish(self.end)
        return self._spans.all


class Score:
    """One kind of episode, over any number of recordings."""

    def __init__(self, kind: str, shortest_s: float) -> None:
        """An episode under `shortest_s` may raise its alert, but need not."""
        self.kind, self._shortest_s = kind, shortest_s
        self.hours = 0.0
        self.delays_s: list[float] = []
        self.missed: list[tuple[str, float]] = []  # The recording and the time of each.
        self.false: list[tuple[str, float]] = []

    def add(self, name: str, drive: Drive, episodes: Sequence[Episode]) -> None:
        self.hours += drive.seconds / 3600
        alerts = [(start, end) for kind, start, end in drive.alerts() if kind == KINDS[self.kind]]
        excuses = [episode for episode in episodes if episode.kind in (self.kind, UNSURE)]
        self.false += [
            (name, on)
            for on, _ in alerts
            if not any(e.start - _TOLERANCE_S <= on <= e.end + _TOLERANCE_S for e in excuses)
        ]
        for kind, start, end in excuses:
            if kind == self.kind and end - start > self._shortest_s - SLACK_S:
                onsets = [on for on, off in alerts if on <= end + _TOLERANCE_S and off > start]
                if onsets:
                    self.delays_s.append(max(min(onsets) - start, 0.0))
                else:
                    self.missed.append((name, start))

    def figures(self) -> dict[str, Any]:
        count, delays_s = len(self.false), self.delays_s
        rates = hourly(count, self.hours)
        return {
            "kind": self.kind,
            "episodes": len(delays_s) + len(self.missed),
            "missed": len(self.missed),
            "median_delay_s": statistics.median(delays_s) if delays_s else None,
            "longest_delay_s": max(delays_s, default=None),
            "false_alerts": count,
            "hours": self.hours,
            "false_alerts_per_hour": rates[0],
            "false_alerts_per_hour_95": rates[1:],
            "missed_at": self.missed,
            "false_at": self.false,
        }
