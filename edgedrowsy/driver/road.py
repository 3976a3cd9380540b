"""Learns which way the road lies, for the head or the gaze: cameras sit on pillars and columns."""

from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.quantile import RollingQuantile

_STORED_SAMPLES = 150  # The weight of a calibration.


class Road:
    def __init__(
        self, yaw: float | None, pitch: float | None, aside_deg: float, down_deg: float
    ) -> None:
        """It starts from a stored direction, if there is one. Further `aside` or `down` is away."""
        self._aside_deg, self._down_deg = aside_deg, down_deg
        self._sampled_at = -1.0
        self._start(yaw or 0.0, pitch or 0.0, 0 if yaw is None else _STORED_SAMPLES)

    def _start(self, yaw: float, pitch: float, copies: int) -> None:
        self._yaw = RollingQuantile(0.5, th.ROAD_SAMPLES, yaw, copies)
        self._pitch = RollingQuantile(0.5, th.ROAD_SAMPLES, pitch, copies)
        self._doubt_s, self._agreed = 0.0, copies - th.FIRST_POSE_SAMPLES
        self.begun, self.known = copies > 0, self._agreed >= th.CONFIRMED_SAMPLES

    def _beyond(self, yaw: float, pitch: float, margin_deg: float = 0.0) -> bool:
        return abs(yaw) + margin_deg > self._aside_deg or margin_deg - pitch > self._down_deg

    def is_away(self, yaw: float, pitch: float, margin_deg: float = 0.0) -> bool:
        """With a margin, away begins that much nearer the road."""
        away = self._beyond(yaw - self._yaw.value, pitch - self._pitch.value, margin_deg)
        if away and not self.known:
            # The driver may have begun by looking aside, so facing the camera passes for now;
            # unless they have been looking that way all along.
            steady = self._agreed >= th.STEADY_SAMPLES
            plausible = steady and not self._beyond(self._yaw.value, self._pitch.value)
            return self.begun and (plausible or self._beyond(yaw, pitch, margin_deg))
        return away

    def learn(self, yaw: float, pitch: float, now: float, awake: bool) -> None:
        """Call it every POSE_SAMPLE_S, and only while the vehicle moves and the eyes are not shut.

        A driver who is not seen to be `awake` may have slumped, so they never lower the road.
        """
        if not awake:
            if self._pitch.value - pitch > self._down_deg:
                return
            if self.begun:
                pitch = max(pitch, self._pitch.value)
        elapsed_s, self._sampled_at = min(now - self._sampled_at, 0.4), now
        if not self.begun:
            return self._start(yaw, pitch, th.FIRST_POSE_SAMPLES)
        if not self.is_away(yaw, pitch):
            self._agreed += not self._beyond(yaw - self._yaw.value, pitch - self._pitch.value)
            self.known = self._agreed >= th.CONFIRMED_SAMPLES
            self._yaw.add(yaw)
            self._pitch.add(pitch)
            self._doubt_s = max(self._doubt_s - 3 * elapsed_s, 0.0)
            return
        self._doubt_s += elapsed_s
        if self._doubt_s > min(
            th.RELEARN_S[0] + len(self._yaw) * th.POSE_SAMPLE_S, th.RELEARN_S[1]
        ):
            self._start(yaw, pitch, th.FIRST_POSE_SAMPLES)

    def direction(self) -> tuple[float | None, float | None]:
        return (self._yaw.value, self._pitch.value) if self.known else (None, None)
