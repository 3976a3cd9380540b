"""A drive's totals, and the spans of its alerts."""

from collections import defaultdict
from typing import Any

from edgedrowsy.drowsiness.clock import TICKS_PER_S, Resampler
from edgedrowsy.drowsiness.coverage import Coverage
from edgedrowsy.records import EXCUSED, EventKind
from edgedrowsy.state import Alert, Alerts, State, in_order

Span = tuple[str, float, float]


class AlertSpans:
    def __init__(self) -> None:
        self.all: list[Span] = []
        self._raised_at: dict[Alert, float] = {}

    def add(self, state: State) -> list[Span]:
        """Returns the alerts that have just ended."""
        for alert in state.raised:
            self._raised_at[alert] = state.time
        return self._end(state.cleared, state.time) if state.cleared else []

    def finish(self, time: float) -> list[Span]:
        return self._end(frozenset(self._raised_at), time)

    def _end(self, alerts: Alerts, time: float) -> list[Span]:
        ended: list[Span] = [(a, self._raised_at.pop(a), time) for a in in_order(alerts)]
        self.all += ended
        return ended


class Tally:
    def __init__(self) -> None:
        self.start = self._end = 0.0
        self._spans, self._frames = AlertSpans(), 0
        self.alerts = self._spans.all
        self._clock, self._coverage = Resampler(0.0), Coverage()
        self._shut_since: float | None = None
        self._longest_closure_s = 0.0
        self._counts: dict[str, int] = defaultdict(int)
        self._seconds: dict[str, float] = defaultdict(float)
        self._highest_level: int | None = None

    def add(self, state: State) -> list[Span]:
        """Returns the events and alerts that have just ended."""
        if not self._frames:
            self.start = state.time
        self._end, self._frames = state.time, self._frames + 1
        unseen, seen, _ = self._clock.update(state.openness, state.time - self.start)
        self._coverage.add(unseen, len(seen), state.openness, state.eye_state in EXCUSED)
        if state.level is not None:
            self._highest_level = max(state.level, self._highest_level or 0)
        closure = state.reasons.get(Alert.MICROSLEEP)
        self._shut_since = closure.since if closure else None
        return self._count([*state.events, *self._spans.add(state)])

    def finish(self) -> list[Span]:
        """A driver still asleep when the recording ends has had a closure too."""
        since = self._shut_since
        closure: list[Span] = [] if since is None else [(EventKind.CLOSURE, since, self._end)]
        return self._count(closure + self._spans.finish(self._end))

    def _count(self, spans: list[Span]) -> list[Span]:
        for kind, start, end in spans:
            self._counts[kind] += 1
            self._seconds[kind] += end - start
            if kind == EventKind.CLOSURE:
                self._longest_closure_s = max(self._longest_closure_s, end - start)
        return spans

    def figures(self) -> dict[str, Any]:
        blinks, duration_s = self._counts[EventKind.BLINK], self._end - self.start
        seen_ticks, perclos = self._coverage.whole_drive()
        seen_s = min(seen_ticks / TICKS_PER_S, duration_s)
        return {
            "frames": self._frames,
            "duration_s": duration_s,
            "unseen_s": duration_s - seen_s,
            "blinks": blinks,
            "blinks_per_minute": 60 * blinks / seen_s if seen_s else None,
            "mean_blink_s": self._seconds[EventKind.BLINK] / blinks if blinks else None,
            "perclos": perclos if seen_s else None,
            "closures": self._counts[EventKind.CLOSURE],
            "longest_closure_s": self._longest_closure_s,
            "yawns": self._counts[EventKind.YAWN],
            "highest_level": self._highest_level,
            "alerts": {
                a.value: {"count": self._counts[a], "seconds": self._seconds[a]} for a in Alert
            },
        }
