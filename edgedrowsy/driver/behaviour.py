"""Everything that is known about one driver over time, summed up as a `Behaviour`."""

import math

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import FAULT_S, SLACK_S, Timeline
from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.attention import Attention
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.eye_state import EyeStateNet, EyeStates
from edgedrowsy.driver.heaviness import Heaviness
from edgedrowsy.driver.lids import Events, Lids
from edgedrowsy.driver.pair import Pair
from edgedrowsy.driver.posture import Posture
from edgedrowsy.driver.yawns import YawnTimer
from edgedrowsy.records import EXCUSED, Behaviour, Camera, Cause, EyeState, Measurement, make

_EXTERNAL, _FROZEN, _EYES_SHUT = Camera.EXTERNAL, Camera.FROZEN, Cause.EYES_SHUT
_OPEN, _SHUT, _HIDDEN = EyeState.OPEN, EyeState.SHUT, EyeState.HIDDEN


class Driver:
    def __init__(
        self, settings: AlertSettings, calibration: Calibration, eye_state: EyeStateNet | None
    ) -> None:
        self._settings = settings
        self._pair, self._lids, self._yawns = Pair(), Lids(calibration), YawnTimer()
        self._attention, self._posture = Attention(calibration, settings), Posture()
        self._eye_states = EyeStates(eye_state)
        self._heaviness = Heaviness(calibration.rested_share, settings.drowsy_closures)
        self._last_face: Measurement | None = None
        self._empty_since = math.inf  # At a standstill with nobody in view.
        self._pose_at = 0.0

    @property
    def calibration(self) -> Calibration:
        road = *self._attention.head.direction(), *self._attention.gaze.direction()
        return Calibration(*self._lids.baseline.levels(), *road, self._heaviness.rested_share)

    def observe(self, seen: Measurement, timeline: Timeline) -> Behaviour:
        """Take a frame, to which the timeline has just advanced."""
        _, speed_kmh, camera, (right, left), _, face, mouth, _, _, gaze, looks, _, _, _ = seen
        now, interval_s, lids = timeline.now, timeline.interval_s, self._lids
        moving = speed_kmh is None or self._settings.is_moving(speed_kmh)
        events = self._yawns.update(mouth, now)
        frame_s = 0.0 if timeline.slow else interval_s
        if gap := interval_s > FAULT_S - SLACK_S:
            events += lids.skip(now, interval_s)
        if face is not None:
            self._last_face = seen

        pair, own_net = self._pair.choose(right, left, now), camera is not _EXTERNAL
        if pair is None:
            blind: Cause | None = _why_unseen(seen)
            awake, openness, relative, eyes, gaze = False, None, None, _HIDDEN, None
            sank = self._posture.has_sunk(self._last_face)
            events += lids.miss(now, moving, self._posture.is_upright(seen), sank)
        else:
            begins = lids.droop.since is None
            events = lids.see(pair, own_net, now, frame_s) + events
            if lids.up:
                eyes = self._eye_states.up(looks)
            else:
                counted = self._pair.counted(looks)
                low = seen if counted is looks else seen._replace(looks=counted)
                eyes = self._eye_states.down(low, lids.openness, now, frame_s, begins)
                lids.excuse(eyes in EXCUSED, now, self._settings.microsleep_s)
            blind = lids.life.doubt(pair, own_net, now, frame_s) if lids.up else None
            if timeline.slow:
                blind = Cause.SLOW_FRAMES
            awake, openness = lids.up and blind is None, lids.openness
            relative = lids.relative(pair)

        deserted, standing = False, speed_kmh is not None and _stands(speed_kmh)
        if pair is not None or face is not None or not standing:
            self._empty_since = math.inf
        elif deserted := now - self._empty_since > th.DESERTED_S:
            events += lids.forget()
        else:
            self._empty_since = min(self._empty_since, now)

        shut_s, cause = 0.0, _EYES_SHUT
        if lids.droop.since is not None or lids.closure.since is not None:
            shut_s, cause = lids.shut(pair is not None, self._alert_from_s(moving))

        # Lids that flicker within a closure show nothing, and a droop is open until it has lasted.
        covered = pair is not None and (lids.covered or shut_s > th.CLOSURE_S)
        if not (lids.up or pair is None or lids.excused):
            eyes = _SHUT if covered else _OPEN

        heavy = self._heaviness.advance(now, standing, moving)
        if relative is not None:
            self._heaviness.see(relative, eyes in EXCUSED, frame_s)

        attention = self._attention
        if face is None:
            attention.is_unseen(now)
        else:
            if now >= self._pose_at:
                self._pose_at = now + th.POSE_SAMPLE_S
                self._posture.learn(seen, awake)
                if moving and lids.closure.since is None:
                    blinking = lids.life.blinkless_s < th.LESSON_AFTER_BLINK_S
                    attention.learn(face, gaze if lids.up else None, now, awake and blinking)
            if covered:
                attention.cannot_see(face, now, lids.excused, shut_s)
            else:
                attention.sees(face, gaze, now)
        return make(
            Behaviour,
            (
                now,
                frame_s,
                moving,
                deserted,
                gap or camera is _FROZEN,
                blind,
                awake,
                shut_s,
                cause,
                attention.away,
                now - attention.on_road_at,
                attention.road_known,
                eyes,
                openness,
                relative,
                events,
                heavy,
            ),
        )

    def suppose(
        self, now: float, silent_s: float, speed_kmh: float | None, blind: Cause | None
    ) -> Behaviour:
        """What holds at `now`, after `silent_s` without a frame. It changes nothing."""
        moving, failed = self._settings.is_moving(speed_kmh), silent_s > FAULT_S - SLACK_S
        deserted = _stands(speed_kmh) and max(silent_s, now - self._empty_since) > th.DESERTED_S
        lids = self._lids.fork()
        if deserted:
            lids.forget()
        elif failed:
            lids.skip(now, silent_s)
        else:
            lids.miss(now, moving, upright=False, sank=False)
        shut_s, cause = lids.shut(blind is None, self._alert_from_s(moving))
        return Behaviour(
            *(now, 0.0, moving, deserted, failed, blind, False, shut_s, cause, None),
            road_known=self._attention.road_known,
            heavy=self._heaviness.value,
        )

    def leave(self) -> Events:
        """Someone else has taken the seat."""
        return self._lids.forget()

    def _alert_from_s(self, moving: bool) -> float:
        return self._settings.microsleep_s if moving else math.inf


def _stands(speed_kmh: float | None) -> bool:
    return speed_kmh is not None and abs(speed_kmh) < th.STANDSTILL_KMH


def _why_unseen(seen: Measurement) -> Cause:
    if seen.camera is Camera.FROZEN:
        return Cause.FROZEN_PICTURE
    return Cause.NO_FACE if seen.face is None and seen.camera is Camera.LIVE else Cause.EYES_HIDDEN
