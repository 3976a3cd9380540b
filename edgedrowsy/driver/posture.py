"""Notices a head that has left the posture in which the driver was last awake."""

from edgedrowsy.driver import thresholds as th
from edgedrowsy.records import Measurement


class Posture:
    def __init__(self) -> None:
        self._usual: tuple[float, ...] | None = None  # The head's y, pitch and roll.

    def learn(self, seen: Measurement, awake: bool) -> None:
        if seen.face is None or not (awake or self._usual is None):
            return
        y, pitch, roll = seen.head_y or 0.0, seen.face.pitch, seen.face.roll
        (usual_y, usual_pitch, usual_roll), gain = self._usual or (y, pitch, roll), th.POSTURE_GAIN
        self._usual = (
            usual_y + gain * (y - usual_y),
            usual_pitch + gain * (pitch - usual_pitch),
            usual_roll + gain * (roll - usual_roll),
        )

    def has_sunk(self, seen: Measurement | None) -> bool:
        if seen is None or seen.face is None or self._usual is None:
            return False
        drop = (seen.head_y or 0.0) - self._usual[0]
        return (
            drop > th.UPRIGHT_HEIGHTS * (seen.head_size or 1.0)
            or self._usual[1] - seen.face.pitch > th.UPRIGHT_DEG
        )

    def is_upright(self, seen: Measurement) -> bool:
        if seen.face is None or self._usual is None or self.has_sunk(seen):
            return False
        _, pitch, roll = self._usual
        return max(seen.face.pitch - pitch, abs(seen.face.roll - roll)) < th.UPRIGHT_DEG
