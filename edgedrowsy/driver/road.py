"""Learns the head pose that faces the road, since cameras sit on pillars and columns."""

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.quantile import RollingQuantile

_STORED_SAMPLES = 150  # The weight of a calibration.


class Road:
    def __init__(self, calibration: Calibration, settings: AlertSettings) -> None:
        self._settings = settings
        self._sampled_at = -1.0
        known = calibration.road_yaw is not None
        self._start(
            calibration.road_yaw or 0.0, calibration.road_pitch or 0.0, _STORED_SAMPLES * known
        )

    def _start(self, yaw: float, pitch: float, copies: int) -> None:
        self._yaw = RollingQuantile(0.5, th.ROAD_SAMPLES, yaw, copies)
        self._pitch = RollingQuantile(0.5, th.ROAD_SAMPLES, pitch, copies)
        self._doubt_s, self._agreed = 0.0, copies - th.FIRST_POSE_SAMPLES

    def _beyond(self, yaw: float, pitch: float) -> bool:
        return abs(yaw) > self._settings.away_yaw_deg or -pitch > self._settings.away_down_deg

    def is_away(self, yaw: float, pitch: float) -> bool:
        away = self._beyond(yaw - self._yaw.value, pitch - self._pitch.value)
        if away and self._agreed < th.CONFIRMED_SAMPLES:
            # The driver may have begun by looking aside, so facing the camera passes for now.
            return len(self._yaw) > 0 and self._beyond(yaw, pitch)
        return away

    def is_down(self, pitch: float) -> bool:
        return len(self._pitch) > 0 and self._pitch.value - pitch > self._settings.away_down_deg

    def learn(self, yaw: float, pitch: float, now: float, awake: bool) -> None:
        """Call it every POSE_SAMPLE_S, and only while the vehicle moves and the eyes are not shut.

        A driver who is not seen to be `awake` may have slumped, so they never lower the road.
        """
        if not awake:
            if self._pitch.value - pitch > self._settings.away_down_deg:
                return
            if len(self._pitch):
                pitch = max(pitch, self._pitch.value)
        elapsed_s, self._sampled_at = min(now - self._sampled_at, 0.4), now
        if len(self._yaw) == 0:
            return self._start(yaw, pitch, th.FIRST_POSE_SAMPLES)
        if not self.is_away(yaw, pitch):
            self._agreed += not self._beyond(yaw - self._yaw.value, pitch - self._pitch.value)
            self._yaw.add(yaw)
            self._pitch.add(pitch)
            self._doubt_s = max(self._doubt_s - 3 * elapsed_s, 0.0)
            return
        self._doubt_s += elapsed_s
        if self._doubt_s > min(
            th.RELEARN_S[0] + len(self._yaw) * th.POSE_SAMPLE_S, th.RELEARN_S[1]
        ):
            self._start(yaw, pitch, th.FIRST_POSE_SAMPLES)

    def pose(self) -> tuple[float | None, float | None]:
        if self._agreed < th.CONFIRMED_SAMPLES:
            return None, None
        return self._yaw.value, self._pitch.value
