"""Whether two faces in one cabin look alike.

A look is the direction of the edges in an 8 by 8 grid. It tells the few people of one drive apart,
not strangers at large, and it never leaves memory.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track

# Likeness is a correlation. On training footage, one person at about the same pose is above the
# first over 19 times in 20, and under the second once in a hundred; strangers are under it 19 times
# in 20. A face at another angle is less like itself, and beyond the last nothing can be said.
ALIKE = 0.68
_UNLIKE_BY_ANGLE = (math.radians(15), 0.56), (math.radians(25), 0.42)

_PIXELS, _CELLS = 32, 8
_HEIGHTS, _BELOW_EYES = 1.15, 0.12  # The crop's side and centre, in face heights.
_ENOUGH, _KEPT = 3, 12
_POOL = np.eye(_CELLS, dtype=np.float32).repeat(_PIXELS // _CELLS, axis=1)
_SLOPE = np.asarray(np.gradient(np.eye(_PIXELS, dtype=np.float32), axis=0))


class Look(NamedTuple):
    edges: NDArray[np.float32]
    yaw: float
    pitch: float

    @classmethod
    def of(cls, frame: Frame, track: Track) -> "Look":
        crop = track.thumbnail(frame, _PIXELS, _HEIGHTS, _BELOW_EYES)
        across, down = crop @ _SLOPE.T, _SLOPE @ crop
        length = np.hypot(across, down) + 0.05  # Light changes an edge's strength, not its way.
        across, down = across / length, down / length
        maps = np.array([across, down, across * across - down * down, 2 * across * down])
        edges = (_POOL @ maps @ _POOL.T).ravel()
        return cls(edges / (np.linalg.norm(edges) + 1e-6), track.yaw, track.pitch)


class Gallery:
    """One person's newest looks."""

    def __init__(self) -> None:
        self._looks: deque[Look] = deque(maxlen=_KEPT)

    def add(self, look: Look) -> None:
        self._looks.append(look)

    def likeness(self, look: Look) -> float:
        return max((float(known.edges @ look.edges) for known in self._looks), default=0.0)

    def is_stranger(self, look: Look) -> bool:
        if len(self._looks) < _ENOUGH:  # A look or two may have been poor.
            return False
        angle = min(max(abs(k.yaw - look.yaw), abs(k.pitch - look.pitch)) for k in self._looks)
        return any(angle < most and self.likeness(look) < least for most, least in _UNLIKE_BY_ANGLE)
