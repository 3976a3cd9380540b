"""Thins a drive of any length to a bounded number of points, keeping each span's extremes."""

import numpy as np

MOST_SPANS = 20_000
_FINEST_S = 1 / 256

# The columns of a row. The first two keep their least value, and the others their greatest.
TIME, NARROWEST, WIDEST, LEVEL, PROBABILITIES = 0, 1, 2, 3, slice(4, 8)


class Timeline:
    def __init__(self) -> None:
        self.rows = np.empty((0, 8))
        self.span_s = _FINEST_S

    def add(self, rows: np.ndarray) -> None:
        """`rows` come in order of time, with NaN for what is unknown."""
        rows = np.concatenate([self.rows, rows])
        while (
            len(starts := np.unique(rows[:, TIME] // self.span_s, return_index=True)[1])
            > MOST_SPANS
        ):
            self.span_s *= 2
        self.rows = np.hstack(
            [np.fmin.reduceat(rows[:, :WIDEST], starts), np.fmax.reduceat(rows[:, WIDEST:], starts)]
        )
