"""Whether the eyes are on the road: by the gaze, or by the head where that is unseen."""

import math

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.road import Road
from edgedrowsy.records import Face, Gaze


class Attention:
    """Each frame calls one of `sees`, `cannot_see` and `is_unseen`."""

    def __init__(self, calibration: Calibration, settings: AlertSettings) -> None:
        self._settings, down_deg = settings, settings.away_down_deg
        self.head = Road(
            calibration.road_yaw, calibration.road_pitch, settings.away_yaw_deg, down_deg
        )
        aside_deg = th.GAZE_YAW_SHARE * settings.away_yaw_deg
        self.gaze = Road(calibration.gaze_yaw, calibration.gaze_pitch, aside_deg, down_deg)
        self.away: bool | None = None
        self.road_known = False  # By whichever of the two last decided.
        self.on_road_at = math.inf  # When the eyes were last on it, as far as is known.
        self._looking = False  # The lids that are now down have been taken for a look away.
        self._yaw = self._pitch = 0.0  # The gaze, smoothed.
        self._gaze_at = self._strayed_at = self._saw_at = -1.0

    def learn(self, face: Face, gaze: Gaze | None, now: float, awake: bool) -> None:
        self.head.learn(face.yaw, face.pitch, now, awake)
        # Nobody's gaze rests where their head is turned away from.
        if gaze is not None and (self.gaze.begun or not self.head.is_away(face.yaw, face.pitch)):
            self.gaze.learn(gaze.yaw, gaze.pitch, now, awake)

    def sees(self, face: Face, gaze: Gaze | None, now: float) -> None:
        """The lids are up, or may be: `gaze` is None if the eyes are hidden or the net has none."""
        self._saw_at, self._looking, head = now, False, self.head
        # A stored head pose may be all that is known of the road.
        trusted = gaze is None or not self.gaze.begun or head.known > self.gaze.known
        away = head.is_away(face.yaw, face.pitch, 0.0 if trusted else -th.EYES_REACH_DEG)
        if away or gaze is None or not self.gaze.begun:
            self.away, self.road_known = away, head.known
            self._strayed_at = now - th.GLANCE_S * away
        else:
            passed_s, self._gaze_at = now - self._gaze_at, now
            gain = passed_s / (passed_s + th.GAZE_SMOOTHING_S)
            self._yaw = yaw = self._yaw + gain * (gaze[0] - self._yaw)
            self._pitch = pitch = self._pitch + gain * (gaze[1] - self._pitch)
            away = self.gaze.is_away(yaw, pitch, th.GAZE_BACK_DEG if self.away else 0.0)
            if not away:
                self._strayed_at = now
            self.away = away and (self.away or now - self._strayed_at > th.GLANCE_S - SLACK_S)
            self.road_known = self.gaze.known
        if not away or self.on_road_at > now:
            self.on_road_at = now

    def cannot_see(self, face: Face, now: float, awake: bool, shut_s: float) -> None:
        """The lids cover the pupils: for a blink, in sleep, or `awake`, to look down or to yawn."""
        self._strayed_at, self.road_known = now, self.head.known
        if shut_s > self._settings.sleep_s or self.on_road_at > now:  # Sleep has had its alert.
            self.on_road_at = now
        margin_deg = 0.0 if shut_s > th.CLOSURE_S else -th.EYES_REACH_DEG
        if self.head.is_away(face.yaw, face.pitch, margin_deg):
            self.away = True
        elif now - self._saw_at > self._settings.nod_s:
            # A look away goes on behind shut lids, unless it was only the lids on their way down.
            self._looking |= awake
            self.away = self._looking or self._saw_at - self.on_road_at > th.CLOSURE_S
        else:
            self.away = bool(self.away)

    def is_unseen(self, now: float) -> None:
        self.away, self.on_road_at, self._saw_at, self._strayed_at = None, now, now, now
        self._looking = False
