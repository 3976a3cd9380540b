"""Thins a drive of any length to a bounded number of points, keeping each span's extremes."""

import numpy as np

from edgedrowsy.records import EyeState

MOST_SPANS = 20_000
_FINEST_S = 1 / 256

# The columns of a row. Those before WIDEST keep their least value, and the others their greatest.
TIME, NARROWEST, LEAST_GAZE = 0, 1, slice(2, 4)
WIDEST, MOST_GAZE, LEVEL, PROBABILITIES = 4, slice(5, 7), 7, slice(8, 12)
EYE_STATES = slice(12, 16)  # 1 where each of `SHOWN_STATES` held.
COLUMNS = 16
SHOWN_STATES = EyeState.LOWERED, EyeState.NARROWED, EyeState.SHUT, EyeState.HIDDEN


class Timeline:
    def __init__(self) -> None:
        self.rows = np.empty((0, COLUMNS))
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
