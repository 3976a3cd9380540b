"""Learns the head pose that faces the road, since cameras sit on pillars and columns."""

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.quantile import RollingQuantile

_SAMPLE_EVERY_S = 0.19
_SAMPLES = 600  # Two minutes.
_FIRST_SAMPLES = 25  # The first pose's weight, so that a slow first turn cannot move the road.
_CONFIRMED_SAMPLES = 50  # That agree with the road: ten seconds.

# Nobody drives this long without facing the road, so the camera or the first guess was off. The
# longer the pose has held, the longer it takes to give it up.
_RELEARN_S = 20.0, 90.0


class Road:
    def __init__(self, calibration: Calibration, settings: AlertSettings) -> None:
        self._settings = settings
        self._sampled_at = -1.0
        known = calibration.road_yaw is not None
        self._start(calibration.road_yaw or 0.0, calibration.road_pitch or 0.0, 150 * known)

    def _start(self, yaw: float, pitch: float, copies: int) -> None:
        self._yaw = RollingQuantile(0.5, _SAMPLES, yaw, copies)
        self._pitch = RollingQuantile(0.5, _SAMPLES, pitch, copies)
        self._doubt_s, self._agreed = 0.0, copies - _FIRST_SAMPLES

    def _beyond(self, yaw: float, pitch: float) -> bool:
        return abs(yaw) > self._settings.away_yaw_deg or -pitch > self._settings.away_down_deg

    def is_away(self, yaw: float, pitch: float) -> bool:
        away = self._beyond(yaw - self._yaw.value, pitch - self._pitch.value)
        if away and self._agreed < _CONFIRMED_SAMPLES:
            # The driver may have begun by looking aside, so facing the camera passes for now.
            return len(self._yaw) > 0 and self._beyond(yaw, pitch)
        return away

    def is_down(self, pitch: float) -> bool:
        return len(self._pitch) > 0 and self._pitch.value - pitch > self._settings.away_down_deg

    def learn(self, yaw: float, pitch: float, now: float) -> None:
        """Call it only while the driver is awake and the vehicle moves."""
        if now - self._sampled_at < _SAMPLE_EVERY_S:
            return
        elapsed_s, self._sampled_at = min(now - self._sampled_at, 0.4), now
        if len(self._yaw) == 0:
            return self._start(yaw, pitch, _FIRST_SAMPLES)
        if not self.is_away(yaw, pitch):
            self._agreed += not self._beyond(yaw - self._yaw.value, pitch - self._pitch.value)
            self._yaw.add(yaw)
            self._pitch.add(pitch)
            self._doubt_s = max(self._doubt_s - 3 * elapsed_s, 0.0)
            return
        self._doubt_s += elapsed_s
        if self._doubt_s > min(_RELEARN_S[0] + len(self._yaw) * _SAMPLE_EVERY_S, _RELEARN_S[1]):
            self._start(yaw, pitch, _FIRST_SAMPLES)

    def pose(self) -> tuple[float | None, float | None]:
        if self._agreed < _CONFIRMED_SAMPLES:
            return None, None
        return self._yaw.value, self._pitch.value
