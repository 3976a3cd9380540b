"""Puts the frames of a trip's files on one clock: the first file's."""

import math

from edgedrowsy.analysis.segments import Timed
from edgedrowsy.camera.timeline import LONGEST_INTERVAL_S, SLACK_S
from edgedrowsy.io.moments import from_unix

# A tick that every usual frame rate and every microsecond is a whole number of. A sum that is
# rounded to it is the very number that an uncut recording has.
_TICKS_PER_S = 3_528_000_000


class Splicer:
    def __init__(self, first_file: Timed, pattern: str | None) -> None:
        self._origin = first_file.start
        self._coarse_s = 60.0 if pattern and "%S" not in pattern else 1.0
        self.zero = math.nan  # The first frame's time,
        self.last = -math.inf  # and the newest one's.
        self.shift = 0.0  # The present file's own times plus this are the trip's.
        self.frames = 0
        self._end = self._shown_to = -math.inf
        self._interval_s, self._is_steady = 0.0, False

    def begin(self, file: Timed, first: float) -> float:
        """Takes a file whose own times begin at `first`. Returns from when its frames count."""
        if self.frames:
            self.shift = self._shift_of(file, first)
        else:
            self.zero = first
        overlaps = first + self.shift < self.last + SLACK_S / 2
        self._shown_to = self.last + overlaps * self._interval_s / 2
        return max(first + self.shift, self._shown_to)

    def _shift_of(self, file: Timed, first: float) -> float:
        """A stated start is coarse, so a file that could follow on without a seam does."""
        runs_on = first + self.shift > self.last
        if not (file.start and self._origin):
            return self.shift if runs_on else self._end - first
        stated = self.zero + (file.start - self._origin).total_seconds()
        if file.start_from == "table":
            return 0.0 if from_unix(first) else stated - first  # Unix times need no shift.
        doubt_s = 0.1 if file.start.microsecond or self._origin.microsecond else self._coarse_s
        if (runs_on or first > doubt_s) and abs(first + self.shift - stated) < doubt_s:
            return self.shift  # A table's own times go on.
        return (self._end if abs(stated - self._end) < doubt_s - 2 * SLACK_S else stated) - first

    def next(self, own_time: float) -> float | None:
        """The trip's time for a frame; None if an earlier file has already shown that moment."""
        time = own_time
        if self.shift:
            time = round((own_time + self.shift) * _TICKS_PER_S) / _TICKS_PER_S
        if time <= self._shown_to:
            return None
        if (interval_s := time - self.last) < LONGEST_INTERVAL_S:
            self._is_steady = abs(interval_s - self._interval_s) < SLACK_S / 2
            self._interval_s = interval_s
        self.last, self.frames = time, self.frames + 1
        return time

    def end_after(self, own_time: float, stated: float | None = None) -> float:
        """When a last frame ends. Files often misstate that, but a steady rate does not."""
        return own_time + self._interval_s if self._is_steady or not stated else stated

    def end(self, own_time: float) -> None:
        self._end = max(self._end, own_time + self.shift)
