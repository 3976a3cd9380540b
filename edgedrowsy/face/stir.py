"""How much a face has changed shape since a moment ago: a talker's does, and a sleeper's does not.

Shake, a nod, blur and passing light change the picture too. Their share is fitted and taken away.
"""

import math

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.records import Stir

_PIXELS = 24
_HEIGHTS, _BELOW_EYES = 0.66, 0.3  # The crop's side and centre, in face heights.
_EVERY_S, _STALE_S = 0.09, 0.45

_AXIS = np.linspace(-1, 1, _PIXELS, dtype=np.float32)
_X, _Y = (axis.ravel() for axis in np.meshgrid(_AXIS, _AXIS))
_APART = np.subtract.outer(*[np.arange(_PIXELS, dtype=np.float32)] * 2)
_SLOPE = np.asarray(np.gradient(np.eye(_PIXELS, dtype=np.float32), axis=0))
_FACE = (np.abs(_X) < 0.72) & (np.abs(_Y) < 0.9)  # Beyond it, the road may rush by.
_MOUTH = ((_Y > -0.15) & (np.abs(_X) < 0.55))[_FACE]
_NOISE_GAIN = 30.0  # Roughly, from noise to the median square of its fourth differences.


def _blur(pixels: float, shift: float = 0.0) -> NDArray[np.float32]:
    weights = np.exp(-0.5 * ((_APART + shift) / pixels) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


_FINE, _COARSE = 0.7, _blur(2.0)  # Finer detail is mostly noise, and coarser mostly light.
_SMOOTH, _MOST_SLIP = _blur(1.2), 3.0


class StirWatch:
    def __init__(self) -> None:
        self._crop: NDArray[np.float32] | None = None
        self._at = -math.inf

    def measure(self, frame: Frame, track: Track, now: float) -> Stir | None:
        """None unless it is time for a new look, and there is a recent one to compare it with."""
        if (passed_s := now - self._at) < _EVERY_S:
            return None
        crop = track.thumbnail(frame, _PIXELS, _HEIGHTS, _BELOW_EYES)
        before, self._crop, self._at = self._crop, crop, now
        return None if before is None or passed_s > _STALE_S else stir(before, crop)


def _slip(before: NDArray[np.float32], after: NDArray[np.float32]) -> list[float]:
    """How far the second crop lies across and down from the first, roughly."""
    mean, change = _SMOOTH @ np.array([0.5 * (before + after), after - before]) @ _SMOOTH.T
    slopes = np.array([mean @ _SLOPE.T, _SLOPE @ mean]).reshape(2, -1)[:, _FACE]
    slip = np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(2), -slopes @ change.ravel()[_FACE])
    return slip.clip(-_MOST_SLIP, _MOST_SLIP).tolist()


def stir(before: NDArray[np.float32], after: NDArray[np.float32]) -> Stir:
    x, y = _slip(before, after)
    first, second = (
        _blur(_FINE, half * y) @ crop @ _blur(_FINE, half * x).T
        for crop, half in ((before, -0.5), (after, 0.5))
    )
    pair = np.array([0.5 * (first + second), second - first])
    mean, change = pair - _COARSE @ pair @ _COARSE.T
    across, down = mean @ _SLOPE.T, _SLOPE @ mean
    bends = np.array([across @ _SLOPE.T, _SLOPE @ down, _SLOPE @ across]).reshape(3, -1)
    planes = np.array([across.ravel(), down.ravel(), mean.ravel(), np.ones_like(_X)])
    ways = np.vstack([planes, _X * planes, _Y * planes, _X * _X * planes[[0, 2, 3]], bends])
    ways, change = ways[:, _FACE].astype(float), change.ravel()[_FACE]
    fit = np.linalg.solve(ways @ ways.T + 1e-3 * np.eye(len(ways)), ways @ change)
    left, slopes = (change - fit @ ways) ** 2, np.mean(ways[:2] ** 2) + 1e-4
    grain = np.diff(np.diff(after - before, 2, axis=0), 2, axis=1)[1:-1, 3:-3]
    squares = left[_MOUTH].mean(), left[~_MOUTH].mean(), np.median(grain**2) / _NOISE_GAIN
    return Stir(*(math.sqrt(square / slopes) for square in squares))
