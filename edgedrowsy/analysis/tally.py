"""A drive's totals, and the spans of its alerts."""

from collections import Counter
from typing import Any

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.driver.closures import SHUT_OPENNESS
from edgedrowsy.drowsiness.clock import LONGEST_INTERVAL_S
from edgedrowsy.state import Alert, EventKind, State

Span = tuple[str, float, float]


class Tally:
    def __init__(self) -> None:
        self.alerts: list[Span] = []
        self.start = self._end = 0.0
        self._frames = 0
        self._since: dict[Alert, float] = {}
        self._seen_s = self._shut_s = self._longest_closure_s = 0.0
        self._counts: Counter[str] = Counter()
        self._seconds: Counter[str] = Counter()
        self._highest_level: int | None = None

    def add(self, state: State) -> list[Span]:
        """Returns the events and alerts that have just ended."""
        if not self._frames:
            self.start = self._end = state.time
        elapsed_s, self._end = state.time - self._end, state.time
        self._frames += 1
        if state.openness is not None and elapsed_s <= LONGEST_INTERVAL_S:
            self._seen_s += elapsed_s
            self._shut_s += elapsed_s * (state.openness < SHUT_OPENNESS)
        if state.level is not None:
            self._highest_level = max(state.level, self._highest_level or 0)
        for alert in state.alerts:
            self._since.setdefault(alert, state.time)
        ended = (
            [*state.events, *self._end_alerts(state.alerts)] if state.events or self._since else []
        )
        return self._count(ended)

    def finish(self) -> list[Span]:
        """A driver still asleep when the recording ends has had a closure too."""
        since, delay_s = self._since.get(Alert.MICROSLEEP), AlertSettings().microsleep_s
        closure: list[Span] = (
            [] if since is None else [(EventKind.CLOSURE, since - delay_s, self._end)]
        )
        return self._count(closure + self._end_alerts(frozenset()))

    def _end_alerts(self, active: frozenset[Alert]) -> list[Span]:
        ended: list[Span] = [
            (a, self._since.pop(a), self._end)
            for a in Alert
            if a in self._since and a not in active
        ]
        self.alerts += ended
        return ended

    def _count(self, spans: list[Span]) -> list[Span]:
        for kind, start, end in spans:
            self._counts[kind] += 1
            self._seconds[kind] += end - start  # type: ignore[assignment]
            if kind == EventKind.CLOSURE:
                self._longest_closure_s = max(self._longest_closure_s, end - start)
        return spans

    def figures(self) -> dict[str, Any]:
        blinks, duration_s = self._counts[EventKind.BLINK], self._end - self.start
        return {
            "frames": self._frames,
            "duration_s": duration_s,
            "unseen_s": max(duration_s - self._seen_s, 0.0),
            "blinks": blinks,
            "blinks_per_minute": 60 * blinks / self._seen_s if self._seen_s else None,
            "mean_blink_s": self._seconds[EventKind.BLINK] / blinks if blinks else None,
            "perclos": self._shut_s / self._seen_s if self._seen_s else None,
            "closures": self._counts[EventKind.CLOSURE],
            "longest_closure_s": self._longest_closure_s,
            "yawns": self._counts[EventKind.YAWN],
            "highest_level": self._highest_level,
            "alerts": {
                a.value: {"count": self._counts[a], "seconds": self._seconds[a]} for a in Alert
            },
        }
