"""Notices a camera that keeps delivering the same picture."""

from edgedrowsy import _native
from edgedrowsy.frames import Frame

_GLANCE_ROWS = 3
_SUSPECT_S = 0.25  # Cameras repeat a frame or two as a matter of course.


class FreezeWatch:
    """Reads a few rows of each frame, and all of them only while those stay the same."""

    def __init__(self) -> None:
        self._glance: int | None = None
        self._whole: int | None = None
        self._glance_since = self._since = 0.0

    def frozen_s(self, frame: Frame, now: float) -> float:
        glance = _native.digest(frame.pixels, _GLANCE_ROWS)
        if glance != self._glance:
            self._glance, self._whole = glance, None
            self._glance_since = self._since = now
        elif now - self._glance_since >= _SUSPECT_S:
            whole = _native.digest(frame.pixels, len(frame.pixels))
            if self._whole not in (None, whole):
                self._since = now
            self._whole = whole
        return now - self._since
