"""Everything that is known about one driver over time, and the `State` that sums it up."""

import copy

from edgedrowsy.alerts.policy import AlertPolicy, Observation
from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import SLACK_S, Timeline
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.closures import FAULT_S
from edgedrowsy.driver.lids import Lids
from edgedrowsy.driver.road import Road
from edgedrowsy.driver.yawns import YawnTimer
from edgedrowsy.drowsiness.stream import Stream
from edgedrowsy.state import Alert, Event, Eyelids, Face, State, Status

UNSEEN: Eyelids = (None, None)
_LATE_S = 0.5  # A poll sooner than this after a frame has merely come between two frames.


class Driver:
    def __init__(self, stream: Stream, settings: AlertSettings, calibration: Calibration) -> None:
        self.timeline, self.stream, self.lids = Timeline(), stream, Lids(calibration)
        self.state = State(
            0.0, Status.CAMERA_FAULT, None, UNSEEN, None, None, None, 0.0, 0.0, (), frozenset()
        )
        self._settings, self._policy = settings, AlertPolicy(settings)
        self._road, self._yawns = Road(calibration, settings), YawnTimer()
        self._observation = Observation(0.0)
        self._seen: tuple[Status, Face | None, Eyelids, tuple[Event, ...], bool]

    @property
    def calibration(self) -> Calibration:
        return Calibration(*self.lids.baseline.levels(), *self._road.pose())

    def observe(
        self, status: Status, eyelids: Eyelids, face: Face | None = None, mouth: float | None = None
    ) -> None:
        """Take what the newest frame showed. `conclude` follows once the temporal model has run."""
        timeline, lids = self.timeline, self.lids
        failed = status is Status.CAMERA_FAULT or timeline.interval_s > FAULT_S - SLACK_S
        events = lids.interrupt() if failed else ()
        events += lids.update(*eyelids, timeline.now) + self._yawns.update(mouth, timeline.now)
        if events:
            at = timeline.callers_time
            events = tuple(Event(kind, at(start), at(end)) for kind, start, end in events)
        self.stream.feed(lids, timeline.now)
        self._seen = status, face, eyelids, events, failed

    def conclude(self, time: float, speed_kmh: float | None) -> None:
        status, face, eyelids, events, failed = self._seen
        now, openness, slow = self.timeline.now, self.lids.openness, self.timeline.slow
        head_away = None
        if face is not None:
            if self.lids.closure.since is None and self._settings.is_moving(speed_kmh):
                self._road.learn(face.yaw, face.pitch, now)
            head_away = self._road.is_away(face.yaw, face.pitch)
        coverage, perclos, enough = self.stream.coverage.read()
        probabilities, level = (
            (self.stream.probabilities, self.stream.level) if enough else (None, None)
        )
        observation = Observation(
            now,
            openness is not None and not slow,
            self.lids.closure.shut_s(now),
            head_away,
            probabilities,
            speed_kmh,
            failed,
            bool(face and head_away and self._road.is_down(face.pitch)),
        )
        alerts, self._observation = self._policy.update(observation), observation
        if slow and Alert.UNAVAILABLE in alerts:
            status = Status.CAMERA_FAULT
        if openness is not None:
            openness = min(max(openness, 0.0), 1.0)
        self.state = State(
            time,
            status,
            face,
            eyelids,
            openness,
            probabilities,
            level,
            coverage,
            perclos,
            events,
            alerts,
            None if face is None else not head_away,
            None if face is None else self._policy.distraction,
        )

    def poll(self, time: float) -> State:
        """What holds if no frame has come by `time`. Later frames are judged as if nobody asked."""
        silent_s = self.timeline.silence_s(time)
        now, failed = self.timeline.now + silent_s, silent_s > FAULT_S - SLACK_S
        coverage, perclos, enough = self.stream.coverage.read(silent_s)
        state = self.state._replace(time=time, coverage=coverage, perclos=perclos, events=())
        if not enough:
            state = state._replace(probabilities=None, level=None)
        if silent_s == 0:
            return state
        if silent_s > _LATE_S:
            state = state._replace(
                status=Status.CAMERA_FAULT,
                face=None,
                eyelids=UNSEEN,
                openness=None,
                facing_road=None,
                distraction=None,
            )
        shut_s = 0.0 if failed else self.lids.closure.shut_s(now)
        observation = self._observation._replace(
            now=now,
            eyes_seen=False,
            shut_s=shut_s,
            head_away=None,
            probabilities=state.probabilities,
            camera_failed=failed,
        )
        return state._replace(alerts=copy.deepcopy(self._policy).update(observation))
