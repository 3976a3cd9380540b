"""One face, as followed from frame to frame."""

import math

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame
from edgedrowsy.records import Face, Gaze, Looks, make, rounder
from edgedrowsy.runtime.netspec import TRACKER_HEIGHTS, eye_span

_STEEPEST_ROLL = math.radians(75)
_EYE_LEASH_SPANS = 0.2  # The eyelid net places eyes better, as long as the tracker roughly agrees.
_STILL_SPANS = 0.2  # Until the eyes have moved this far, the tracker's last look holds,
# but no longer than this, since the mouth moves without them: with two, one and no eyes in sight.
_LOOK_INTERVALS_S = 0.29, 0.09, -1.0
_LOW_UNITS, _SURELY_OPEN = 2.6, 0.9  # Lids may be down for this driver, unless above one of these.
_PIXELS, _DEGREES = rounder(5), rounder(7)


class Eye:
    __slots__ = ("distance", "x", "y")

    def __init__(self, x: float, y: float) -> None:
        self.x, self.y = x, y
        self.distance: float | None = None  # Between the lids, in units; None while unseen.


class Track:
    """Positions are upright pixels, and angles are radians."""

    def __init__(self, x: float, y: float, height: float) -> None:
        self.x, self.y, self.width, self.height = x, y, 0.76 * height, height
        self.roll = self.yaw = self.pitch = self.mouth = 0.0
        self.score = 0.0  # The tracker's logit that this is a face.
        self.eyes = Eye(x, y), Eye(x, y)
        self.span = 0.0
        self.gaze: Gaze | None = None
        self.looks: Looks | None = None
        self.fresh = True  # No earlier frame has anything to add.
        self.looked_at = -math.inf
        self._drift_x = self._drift_y = 0.0

    def absorb(self, output: list[float]) -> float:
        """Take the tracker's view of the crop around this face; say how far off the crop was."""
        self.score, u, v, log_width, log_height, tilt, *eyes, self.yaw, self.pitch, mouth = output
        side = self.height * TRACKER_HEIGHTS
        cos, sin = side * math.cos(self.roll), side * math.sin(self.roll)
        miss = math.hypot(u, v) + 0.4 * (abs(log_height) + abs(tilt))
        # Going all the way on small corrections makes the loop oscillate, even on a still picture.
        gain = 1.0 if self.fresh else min(0.4 + 5 * miss, 1.0)
        for eye, eye_u, eye_v in zip(self.eyes, eyes[::2], eyes[1::2], strict=True):
            dx = self.x + cos * eye_u - sin * eye_v - eye.x
            dy = self.y + sin * eye_u + cos * eye_v - eye.y
            if eye.distance is None or math.hypot(dx, dy) > _EYE_LEASH_SPANS * self.span:
                eye.x += gain * dx
                eye.y += gain * dy
        self.x += gain * (cos * u - sin * v)
        self.y += gain * (sin * u + cos * v)
        self.width += gain * (self.height * math.exp(min(log_width, 1.0)) - self.width)
        self.height *= math.exp(gain * min(max(log_height, -0.7), 0.7))
        self.roll = min(max(self.roll + gain * tilt, -_STEEPEST_ROLL), _STEEPEST_ROLL)
        self.mouth = max(mouth, 0.0)
        self._drift_x = self._drift_y = 0.0
        self.rescale(gain)
        return miss

    def rescale(self, gain: float) -> None:
        """Move the scale of the eyelid unit towards what the eyes' positions now say."""
        right, left = self.eyes
        span = eye_span(math.hypot(left.x - right.x, left.y - right.y), self.height, self.yaw)
        self.span += gain * (span - self.span)

    def shift(self, dx: float, dy: float) -> None:
        """Follow the eyes between two looks of the tracker."""
        self.x += dx
        self.y += dy
        self._drift_x += dx
        self._drift_y += dy

    def needs_look(self, now: float) -> bool:
        right, left = self.eyes
        unseen = (right.distance is None) + (left.distance is None) or self.lids_low()
        return (
            now - self.looked_at > _LOOK_INTERVALS_S[unseen]
            or math.hypot(self._drift_x, self._drift_y) > _STILL_SPANS * self.span
        )

    def lids_low(self) -> bool:
        """Then what the mouth does matters, so the face is watched more closely."""
        if self.looks is None or self.looks[0] > _SURELY_OPEN:
            return False
        return min(eye.distance for eye in self.eyes if eye.distance is not None) < _LOW_UNITS

    def thumbnail(
        self, frame: Frame, pixels: int, heights: float, below_eyes: float
    ) -> NDArray[np.float32]:
        """Placed by the eyes, which are known best. Its side and place are in face heights."""
        (right, left), below = self.eyes, below_eyes * self.height
        x = 0.5 * (right.x + left.x) - below * math.sin(self.roll)
        y = 0.5 * (right.y + left.y) + below * math.cos(self.roll)
        return frame.thumbnail(pixels, x, y, heights * self.height, self.roll)

    def overlaps(self, other: "Track") -> bool:
        reach = 0.45 * max(self.height, other.height)
        return math.hypot(self.x - other.x, self.y - other.y) < reach

    def describe(self, frame: Frame) -> Face:
        (right, left), p, d = self.eyes, _PIXELS, _DEGREES
        return make(
            Face,
            (
                frame.stored_box(
                    self.x + p - p, self.y + p - p, self.width + p - p, self.height + p - p
                ),
                (
                    frame.stored(right.x + p - p, right.y + p - p),
                    frame.stored(left.x + p - p, left.y + p - p),
                ),
                math.degrees(self.yaw) + d - d,
                math.degrees(self.pitch) + d - d,
                math.degrees(self.roll) + d - d,
            ),
        )
