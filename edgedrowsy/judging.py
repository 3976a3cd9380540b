"""From a `Measurement` to a `State`. It knows no pixel, file or wall clock."""

import copy
from collections.abc import Callable

from edgedrowsy.alerts.policy import AlertPolicy
from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import FAULT_S, Timeline
from edgedrowsy.driver.behaviour import Driver
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.eye_state import EyeStateNet
from edgedrowsy.driver.roster import Roster
from edgedrowsy.drowsiness.stream import Stream
from edgedrowsy.records import (
    UNSEEN,
    Behaviour,
    Camera,
    Cause,
    Event,
    EventKind,
    EyeState,
    Measurement,
    make,
)
from edgedrowsy.state import (
    NO_ALERTS,
    NO_REASONS,
    Alert,
    Alerts,
    Reason,
    Reasons,
    State,
    Status,
    edges,
    fatigue,
)

_LATE_S = 0.5  # A poll sooner than this after a frame has merely come between two frames.
# Looking up a member is slow.
_SILENT, _TRACKING, _SHUT = Camera.SILENT, Status.TRACKING, EyeState.SHUT
_STATUSES = {Cause.NO_FACE: Status.NO_FACE, Cause.EYES_HIDDEN: Status.EYES_HIDDEN}
_NOTHING_YET = State(
    0.0, Status.CAMERA_FAULT, None, UNSEEN, None, None, None, 0.0, 0.0, (), NO_ALERTS
)


class Judge:
    """One camera's judging. The temporal model runs between `observe` and `conclude`."""

    def __init__(
        self,
        new_stream: Callable[[], Stream],
        settings: AlertSettings,
        calibration: Calibration,
        eye_state: EyeStateNet | None = None,
    ) -> None:
        self._new_stream, self.settings, self._eye_state = new_stream, settings, eye_state
        self.timeline, self.stream = Timeline(), new_stream()
        self.driver, self._policy = Driver(settings, calibration, eye_state), AlertPolicy(settings)
        self.roster = Roster()
        self.state = _NOTHING_YET  # The newest frame's.
        self._blind: Cause | None = Cause.NO_FRAMES
        self._occupant: int | None = None
        self._since = 0.0  # When this driver took the seat.
        self._reported = self._polled = NO_ALERTS  # What the frame loop, and anyone, last heard.

    def observe(self, seen: Measurement) -> Behaviour | None:
        """None if there is no new frame to judge."""
        timeline = self.timeline
        if seen.camera is _SILENT or not timeline.advance(seen.time):
            return None
        earlier: tuple[Event, ...] = ()
        if seen.driver != self.roster.id:
            earlier = self._sign_in(seen)
        if seen.occupant != self._occupant and seen.occupant is not None:
            if self._occupant is not None:
                self.roster.leave_seat(*self._learnt())
                earlier = self._change_driver()
            self._occupant = seen.occupant
        doing = self.driver.observe(seen, timeline)
        self.stream.feed(doing, timeline.now - self._since)
        return doing._replace(events=earlier + doing.events) if earlier else doing

    def _learnt(self) -> tuple[Calibration, float]:
        return self.driver.calibration, self.timeline.now - self._since

    @property
    def calibrations(self) -> dict[str, Calibration]:
        return self.roster.calibrations(*self._learnt())

    def _sign_in(self, seen: Measurement) -> tuple[Event, ...]:
        roster, had_id = self.roster, self.roster.id is not None
        stored = None if seen.calibration is None else Calibration(*seen.calibration)
        roster.sign_in(seen.driver, stored, *self._learnt())
        if had_id:
            self._occupant = None
            return self._change_driver()
        # A first id names whoever is already there, so it must not end an alert of theirs.
        if roster.start != Calibration() and not self.state.alerts - {Alert.UNAVAILABLE}:
            self.driver = Driver(self.settings, roster.start, self._eye_state)
        return ()

    def _change_driver(self) -> tuple[Event, ...]:
        now, unfinished = self.timeline.now, self.driver.leave()
        self.driver = Driver(self.settings, self.roster.start, self._eye_state)
        self.stream = self._new_stream()
        self._policy.new_driver()
        self._since = now
        return *unfinished, Event(EventKind.DRIVER_CHANGE, now, now)

    def conclude(self, seen: Measurement, doing: Behaviour | None) -> State:
        if doing is not None:
            state = self.state = self._state(seen, doing)
            self._blind = doing.blind
        elif seen.camera is Camera.SILENT:
            state = self._without_frame(seen, self.timeline.silence_s(seen.time), self._reported)
        elif (stalled_s := self.timeline.stalled_s) > FAULT_S:
            state = self._without_frame(seen, stalled_s, self._reported)
        else:  # A repeated time: the last state again, without what happened on that frame.
            state, (raised, cleared) = self.state, edges(self._reported, self.state.alerts)
            if state.events or (state.raised, state.cleared) != (raised, cleared):
                state = state._replace(events=(), raised=raised, cleared=cleared)
        self._reported = self._polled = state.alerts
        return state

    def poll(self, time: float) -> State:
        """A watchdog's look. The frame loop's states stay as if nobody had asked, edges and all."""
        seen = Measurement(time, None, Camera.SILENT)
        state = self._without_frame(seen, self.timeline.silence_s(time), self._polled)
        self._polled = state.alerts
        return state

    def _state(self, seen: Measurement, doing: Behaviour) -> State:
        coverage, perclos, probabilities, level = self.stream.read()
        active, muted = self._policy.update(doing, fatigue(probabilities))
        alerts, reasons = self._explain(active) if active else (NO_ALERTS, NO_REASONS)
        face, blind, openness, events = seen.face, doing.blind, doing.openness, doing.events
        if openness is None:
            status = _STATUSES.get(blind, Status.CAMERA_FAULT)  # type: ignore[arg-type]
        else:
            # Eyes that are seen but prove nothing are a fault only once that has lasted.
            faulty = blind is not None and Alert.UNAVAILABLE in alerts
            status = Status.CAMERA_FAULT if faulty else _TRACKING
            openness = 0.0 if openness < 0 else openness if openness < 1 else 1.0
        if events:
            at = self.timeline.callers_time
            events = tuple(Event(kind, at(start), at(end)) for kind, start, end in events)
        raised, cleared = edges(self._reported, alerts)
        return make(
            State,
            (
                seen.time,
                status,
                face,
                UNSEEN if openness is None else seen.eyelids,
                openness,
                probabilities,
                level,
                coverage,
                perclos,
                events,
                alerts,
                None if face is None else not doing.away,
                None if face is None else self._policy.distraction.progress,
                raised,
                cleared,
                muted,
                reasons,
                seen,
                None if openness is None or doing.eye_state is _SHUT else seen.gaze,
                doing.eye_state,
                seen.driver,
            ),
        )

    def _explain(self, active: dict[Alert, Reason]) -> tuple[Alerts, Reasons]:
        """An alert's `since` is set once, on the caller's clock as it then stands."""
        known, at = self.state.reasons, self.timeline.callers_time
        reasons = {
            alert: Reason(known[alert].since if alert in known else at(since), cause)
            for alert, (since, cause) in active.items()
        }
        return frozenset(reasons), Reasons(reasons)

    def _without_frame(self, seen: Measurement, silent_s: float, before: Alerts) -> State:
        """The last frame's state, carried `silent_s` further. It changes nothing."""
        state, last = self.state, self.state.measurement
        coverage, perclos, probabilities, level = self.stream.read(silent_s)
        if silent_s:
            speed_kmh = last.speed_kmh if last and seen.speed_kmh is None else seen.speed_kmh
            why = Cause.NO_FRAMES if seen.camera is Camera.SILENT else Cause.STOPPED_CLOCK
            blind = why if silent_s > _LATE_S else self._blind
            doing = self.driver.suppose(self.timeline.now + silent_s, silent_s, speed_kmh, blind)
            active, muted = copy.deepcopy(self._policy).update(doing, fatigue(probabilities))
            alerts, reasons = self._explain(active)
            state = state if silent_s <= _LATE_S else _NOTHING_YET
            state = state._replace(alerts=alerts, muted=muted, reasons=reasons)
        raised, cleared = edges(before, state.alerts)
        return state._replace(
            time=seen.time,
            probabilities=probabilities,
            level=level,
            coverage=coverage,
            perclos=perclos,
            events=(),
            raised=raised,
            cleared=cleared,
            measurement=seen,
            driver=self.roster.id,
        )
