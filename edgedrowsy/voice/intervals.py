"""Intervals that are wider for resting on few recordings, or on few speakers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Numbers = NDArray[np.float64]

LEVEL = 0.9  # Of a model's intervals.


def reach(tail: ArrayLike, count: int, variance: float = 1) -> Numbers:
    """How many sample deviations above the mean of `count` values the next one may lie.

    It lies further with the chance `tail`. Its `variance` is relative to theirs.
    """
    if count < 2:
        return np.full(np.shape(tail), np.inf)
    return np.abs(special.stdtrit(count - 1, tail)) * np.sqrt(variance + 1 / count)


def margin(errors: Numbers, voices: NDArray[np.intp]) -> float:
    """The error that a new speaker stays within, from held-out ones. Infinite if they are too few.

    A speaker's recordings err alike, so each speaker counts once.
    """
    _, owners, counts = np.unique(voices, return_inverse=True, return_counts=True)
    level = special.erf(reach((1 - LEVEL) / 2, len(counts)) / np.sqrt(2))
    if level > 1 - 1 / len(errors):
        return np.inf
    order = np.argsort(np.abs(errors))
    shares = np.cumsum(1 / counts[owners[order]]) / len(counts)
    return float(np.abs(errors)[order[np.argmax(shares >= level)]])


class Margins(NamedTuple):
    """What a model's errors were on speakers that it had not learnt from."""

    scale: Numbers  # The lowest and the highest value that it knows.
    sizes: NDArray[np.intp]  # Numbers of recordings that were judged together, from 1 up,
    errors: Numbers  # and the `margin` for each.

    @classmethod
    def of(cls, errors: Numbers, voices: NDArray[np.intp], values: Numbers) -> "Margins":
        """For a model that judges each recording alone, on the scale of those `values`."""
        scale = np.array([values.min(), values.max()])
        return cls(scale, np.array([1]), np.array([margin(errors, voices)]))

    def for_sizes(self, sizes: NDArray[np.intp]) -> Numbers:
        return self.errors[np.searchsorted(self.sizes, sizes, "right") - 1]
