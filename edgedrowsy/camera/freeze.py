"""Notices a camera that keeps delivering the very same picture."""

from edgedrowsy.camera.frames import LONGEST_SIDE, Frame
from edgedrowsy.camera.timeline import FAULT_S, SLACK_S

GLANCE_ROWS = 3
_SUSPECT_S = 0.25  # Cameras repeat a frame or two as a matter of course.


class FreezeWatch:
    """Reads a few rows of each frame, and all of them only while those stay the same."""

    def __init__(self) -> None:
        self._glance: int | None = None
        self._whole: int | None = None
        self._glance_since = self._since = 0.0

    def is_frozen(self, frame: Frame, glance: int, now: float) -> bool:
        """`glance` is the hash of GLANCE_ROWS rows."""
        if glance != self._glance:
            self._glance, self._whole = glance, None
            self._glance_since = self._since = now
        elif now - self._glance_since >= _SUSPECT_S:
            whole = frame.digest(LONGEST_SIDE)
            if self._whole not in (None, whole):
                self._since = now
            self._whole = whole
        return now - self._since > FAULT_S - SLACK_S
