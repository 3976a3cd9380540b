"""A drive's totals and events, as far as they were seen."""

import math
from collections import defaultdict
from typing import Any

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.analysis.spells import Spells
from edgedrowsy.camera.timeline import LONGEST_INTERVAL_S, SLACK_S
from edgedrowsy.driver.thresholds import CLOSURE_S
from edgedrowsy.drowsiness.clock import Resampler
from edgedrowsy.drowsiness.coverage import Coverage
from edgedrowsy.records import EXCUSED, Cause, EventKind, EyeState
from edgedrowsy.state import Alert, Alerts, State, Status, in_order

Span = tuple[str, float, float]
_TRACKING, _SHUT = Status.TRACKING, EyeState.SHUT
_SEEN_AT_FIRST = Cause.FROZEN_PICTURE, Cause.NO_BLINKS, Cause.RARELY_AWAKE  # Such eyes seem fine.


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
    def __init__(self, settings: AlertSettings | None = None) -> None:
        self.start = self.end = 0.0
        self.unseen, self.unrecorded = Spells(), Spells()  # The first includes the second.
        self.slow, self.blind = Spells(), Spells()  # Blind is unavailable and not slow.
        self.shut, self.away = Spells(), Spells()  # Closures, and looks off the road.
        self._saw_face = False
        self._settings, self._spans, self._frames = settings or AlertSettings(), AlertSpans(), 0
        self._clock, self._coverage = Resampler(0.0), Coverage()
        self._shut_since: float | None = None
        self._shut_at, self._was_slow = -math.inf, False
        self._longest_closure_s = 0.0
        self._counts: dict[str, int] = defaultdict(int)
        self._seconds: dict[str, float] = defaultdict(float)
        self._highest_level: int | None = None

    def add(self, state: State) -> list[Span]:
        """Returns the events and alerts that have just ended."""
        if not self._frames:
            self.start = self.end = state.time
        self._note_conditions(state, self.end)
        self.end, self._frames = state.time, self._frames + 1
        unseen, seen, _ = self._clock.update(state.openness, state.time - self.start)
        self._coverage.add(unseen, len(seen), state.openness, state.eye_state in EXCUSED)
        if state.level is not None:
            self._highest_level = max(state.level, self._highest_level or 0)
        ended = self._spans.add(state)
        spans = self._count([*state.events, *ended]) if state.events or ended else []
        if closure := state.reasons.get(Alert.MICROSLEEP):
            self._shut_since = closure.since
        elif state.eye_state is not _SHUT:
            self._shut_since = None
        elif self._shut_since is None:
            self._shut_since = state.time
        if state.eye_state is _SHUT:
            self._shut_at = state.time
        return spans

    def _note_conditions(self, state: State, before: float) -> None:
        """A frame speaks for the time since the one before it."""
        assert state.measurement is not None
        time, speed_kmh = state.time, state.measurement.speed_kmh
        slow = is_slow = speed_kmh is not None and not self._settings.is_moving(speed_kmh)
        if gap := time - before > LONGEST_INTERVAL_S:
            self.unrecorded.add(before, time)
            slow = is_slow and self._was_slow
        if slow:
            self.slow.add(before, time)
        if unseen := gap or state.status is not _TRACKING:
            self.unseen.add(before, time)
        elif state.alerts and (reason := state.reasons.get(Alert.UNAVAILABLE)):
            unseen = reason.cause is Cause.RARELY_AWAKE
        if Alert.UNAVAILABLE in state.raised:
            since, cause = state.reasons[Alert.UNAVAILABLE]
            if cause in _SEEN_AT_FIRST and not self.slow.seconds(since, time):
                self.blind.add(max(since, self.start), time)
        if unseen and not slow:
            self.blind.add(before, time)
        if state.facing_road is False:
            self.away.add(time if gap else before, time)
        self._was_slow, self._saw_face = is_slow, self._saw_face or state.face is not None

    def finish(self) -> list[Span]:
        """A driver still asleep when the recording ends has had a closure too."""
        closure: list[Span] = []
        if (since := self._shut_since) is not None and not self.shut.touching(since, math.inf):
            closure = [(EventKind.CLOSURE, since, self._shut_at)]
        return self._count(closure + self._spans.finish(self.end))

    def _seen_shut(self, start: float, end: float) -> list[Span]:
        """The monitor lets a closure run on while it cannot see. That time was not measured."""
        parts = [(start, end)]
        if lost := self.unseen.touching(start, max(end, self._shut_at), LONGEST_INTERVAL_S):
            edges = [start, *(time for spell in lost for time in spell), self._shut_at]
            parts = [
                (a, min(b, self._shut_at)) for a, b in zip(edges[::2], edges[1::2], strict=True)
            ]
        for first, last in parts:
            if last > first:
                self.shut.add(first, last)
        return [(EventKind.CLOSURE, a, b) for a, b in parts if b - a > CLOSURE_S - SLACK_S]

    def _count(self, spans: list[Span]) -> list[Span]:
        spans = [
            part
            for span in spans
            for part in (self._seen_shut(*span[1:]) if span[0] == EventKind.CLOSURE else [span])
        ]
        for kind, start, end in spans:
            self._counts[kind] += 1
            self._seconds[kind] += end - start
            if kind == EventKind.CLOSURE:
                self._longest_closure_s = max(self._longest_closure_s, end - start)
        return spans

    def figures(self) -> dict[str, Any]:
        """None is what could not be measured."""
        blinks, duration_s = self._counts[EventKind.BLINK], self.end - self.start
        unseen_s = min(self.unseen.seconds(self.start, self.end), duration_s)
        seen_s = duration_s - unseen_s if duration_s - unseen_s > SLACK_S else 0.0
        return {
            "frames": self._frames,
            "duration_s": duration_s,
            "unseen_s": unseen_s,
            "blinks": blinks,
            "blinks_per_minute": 60 * blinks / seen_s if seen_s else None,
            "mean_blink_s": self._seconds[EventKind.BLINK] / blinks if blinks else None,
            "perclos": self._coverage.whole_drive()[1] if seen_s else None,
            "closures": self._counts[EventKind.CLOSURE],
            "longest_closure_s": self._longest_closure_s,
            "yawns": self._counts[EventKind.YAWN] if self._saw_face else None,
            "highest_level": self._highest_level,
            "alerts": {
                a.value: {"count": self._counts[a], "seconds": self._seconds[a]} for a in Alert
            },
        }
