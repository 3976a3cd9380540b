"""Incidents: one for each thing that happened, however many alerts it raised on the way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edgedrowsy.analysis.tally import Span, Tally
from edgedrowsy.camera.timeline import LONGEST_INTERVAL_S
from edgedrowsy.records import Cause, EventKind
from edgedrowsy.state import GRAVEST_FIRST, Alert, State

NOT_RECORDED = "not_recorded"  # A cause, beside the monitor's own.
_BEGINNERS = Alert.MICROSLEEP, Alert.DROWSY, Alert.DISTRACTED, Alert.UNAVAILABLE
_ESCALATIONS = Alert.SLEEP, Alert.UNRESPONSIVE


class Incident(NamedTuple):
    kind: str  # The gravest alert that it raised, or would have but for the low speed.
    cause: str | None
    start: float  # Of its cause, which is before any alert.
    end: float
    duration_s: float  # For how long its cause was measured,
    unavailable_s: float  # and for how long within it the driver could not be seen.
    first_alert_at: float
    alert_at: float  # When its gravest alert began.
    low_speed: bool  # It counts in no rate.

    @property
    def gravity(self) -> tuple[bool, int, float]:
        """The gravest sorts first."""
        return self.low_speed, GRAVEST_FIRST.index(Alert(self.kind)), self.start - self.end


@dataclass
class _Episode:
    kind: Alert
    cause: str
    since: float
    alert_at: float
    muted: bool
    on: float = 0.0
    off: float = 0.0


class IncidentWatch:
    def __init__(self) -> None:
        self._open: dict[Alert, _Episode] = {}
        self._episodes: list[tuple[Alert, _Episode]] = []

    def add(self, state: State) -> bool:
        """Says whether an incident has just begun."""
        if not (state.alerts or state.muted or self._open):
            return False
        began = False
        for beginner in _BEGINNERS:
            if (now := _episode_now(beginner, state)) is None:
                if ended := self._open.pop(beginner, None):
                    ended.off = state.time
                continue
            if (known := self._open.get(beginner)) is None:
                self._episodes.append((beginner, self._open.setdefault(beginner, now)))
                now.on, began = state.time, True
            elif _rank(now) < _rank(known):
                known.kind, known.alert_at, known.muted = now.kind, now.alert_at, now.muted
                known.since = min(known.since, now.since)
                known.cause = now.cause if now.cause == Cause.LIDS_DROOPING else known.cause
        return began

    def finish(self, tally: Tally) -> list[Incident]:
        """After the tally has finished. In order of time."""
        for episode in self._open.values():
            episode.off = tally.end
        return sorted((_measure(*pair, tally) for pair in self._episodes), key=lambda i: i.start)


def _rank(episode: _Episode) -> tuple[bool, int]:
    return episode.muted, GRAVEST_FIRST.index(episode.kind)


def _episode_now(beginner: Alert, state: State) -> _Episode | None:
    """Of what low speed mutes, only shut eyes are an incident: parked drivers look about."""
    if reason := state.reasons.get(beginner):
        since, cause = reason
        kind, last = beginner, state.reasons.get(Alert.UNRESPONSIVE)
        ignored = last is not None and last.cause is Cause.WARNING_IGNORED
        if last and beginner is (Alert.DISTRACTED if ignored else Alert.MICROSLEEP):
            kind = Alert.UNRESPONSIVE
        elif beginner is Alert.MICROSLEEP and Alert.SLEEP in state.alerts:
            kind = Alert.SLEEP
        return _Episode(kind, cause.value, since, state.time, False)
    if beginner is Alert.MICROSLEEP and beginner in state.muted:
        kind = (
            beginner
            if Alert.SLEEP not in state.muted
            else min(state.muted, key=GRAVEST_FIRST.index)
        )
        return _Episode(kind, Cause.EYES_SHUT.value, state.time, state.time, True)
    return None


def _measure(beginner: Alert, episode: _Episode, tally: Tally) -> Incident:
    """An alert begins after its cause, and is held a while after it."""
    start, end, cause, muted = episode.since, episode.off, episode.cause, episode.muted
    lost = tally.unseen.touching(start, end + 1e-9, LONGEST_INTERVAL_S)
    if beginner is Alert.MICROSLEEP:
        shut = tally.shut.touching(start - 1e-9, end)
        start = min([start, *(first for first, _ in shut)])
        end = min(end, max((last for _, last in shut + lost), default=end))
        measured_s = tally.shut.seconds(start, end)
    elif beginner is Alert.DISTRACTED:
        away = tally.away.touching(start, end)
        end = min(end, max((last for _, last in away + lost), default=end))
        begun_s = max(away[0][0] - start, 0) if away else 0  # It takes a moment to be sure.
        measured_s = begun_s + tally.away.seconds(start, end)
    elif beginner is Alert.UNAVAILABLE:
        if lost and lost[0][0] < episode.alert_at - 1:
            start, end = lost[0][0], min(end, lost[-1][1])
        if tally.unrecorded.seconds(start, end, 2.0) > (end - start) / 2:
            cause = NOT_RECORDED
        measured_s, muted = end - start, tally.slow.seconds(start, end) > end - start - 1
    else:
        measured_s = end - start - tally.unseen.seconds(start, end, LONGEST_INTERVAL_S)
    unavailable_s = tally.unseen.seconds(start, end, LONGEST_INTERVAL_S)
    times = start, end, measured_s, unavailable_s, episode.on, episode.alert_at
    return Incident(episode.kind.value, cause, *times, muted)


def from_events(events: Sequence[Span]) -> Iterable[Incident]:
    """For a result of release 0.1.0, which kept no causes."""
    for beginner, on, off in events:
        if beginner in _BEGINNERS:
            kind, alert_at, start, end = beginner, on, on, off
            for other, first, last in events if beginner == Alert.MICROSLEEP else ():
                if first < off and last > on and other == EventKind.CLOSURE:
                    start, end = min(start, first), last
                elif on <= first < off and other in _ESCALATIONS and kind != Alert.UNRESPONSIVE:
                    kind, alert_at = other, first
            yield Incident(kind, None, start, end, end - start, 0.0, on, alert_at, False)
