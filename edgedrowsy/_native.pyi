from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

def warp(
    image: NDArray[Any],
    affine: Sequence[float],
    crops: NDArray[np.float32],
    slot: int,
    level: float,
) -> None:
    """Fill `crops[slot, 0]` from a grey or BGR `image` with any strides.

    `affine` is the row-major 2x3 map from crop to image positions. With a positive `level` (the
    size of one 8-bit grey level) the crop is normalised and is 0 outside the image. With 0 it holds
    plain luma, and NaN outside.
    """

def normalise(crops: NDArray[np.float32]) -> None:
    """Normalise crops of plain 8-bit luma in place, as `warp` would have."""

def digest(image: NDArray[Any], rows: int) -> int:
    """A hash of that many evenly spread rows of a grey or BGR image."""

class RingPools:
    """For each stream, weighted means over `(length, cutoff)` windows; cutoff 0 is a plain mean."""

    def __init__(self, streams: int, channels: int, windows: Sequence[tuple[int, int]]) -> None: ...
    def push(self, steps: Sequence[tuple[int, int, float]], features: NDArray[np.float32]) -> None:
        """For the i-th `(stream, idle, weight)`, add `idle` weightless steps, then `features[i]`.

        With a weight of 0 only the idle steps are added.
        """

    def read(self, streams: Sequence[int], out: NDArray[np.float32]) -> None:
        """Start `out[i]` with the i-th stream's windows: each one's means, then its weight."""

    def clear(self, stream: int) -> None: ...
