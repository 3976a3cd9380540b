"""Cuts samples into frames, and chooses a smooth way through each frame's candidates."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edgedrowsy.voice.audio import Floats

Indices = NDArray[np.intp]
TINY = 1e-12  # Of power; it keeps digital silence out of logarithms and divisions.


def windows(samples: Floats, starts: Indices, length: int) -> Floats:
    """A copy of `length` samples from each start. The caller leaves room at both ends."""
    return sliding_window_view(samples, length)[starts]


def power_of(spectrum: NDArray[np.complex64]) -> Floats:
    power = np.abs(spectrum)
    return np.square(power, out=power)


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(power + TINY)


def runs(mask: NDArray[np.bool_]) -> Indices:
    """The start and end of each stretch of True, as rows."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def cheapest_path(costs: Floats, changes: Floats) -> Indices:
    """Viterbi. `changes[t, j, i]` is the cost from state `i` in frame `t` to `j` in the next."""
    steps, totals = changes + costs[1:, :, None], np.empty(costs.shape, np.float32)
    totals[0] = costs[0]
    for step, before, after in zip(steps, totals, totals[1:], strict=False):
        step += before
        np.minimum.reduce(step, 1, out=after)
    path = [int(totals[-1].argmin())]
    for origins in reversed(steps.argmin(axis=2).tolist()):
        path.append(origins[path[-1]])
    return np.array(path[::-1])
