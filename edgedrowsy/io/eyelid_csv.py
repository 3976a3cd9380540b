"""Reads the eyelids that another tracker saved as a table, row by row."""

import math
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

from edgedrowsy.driver.calibration import WIDEST_EYELIDS
from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import Table, to_number
from edgedrowsy.io.eyelid_columns import Clock, Eyes, renamer
from edgedrowsy.io.reading import MOST_FPS, Reading
from edgedrowsy.records import Camera, Measurement

_SHUT_UNITS = 0.7  # An aspect ratio never gets this high.
_LEAST_STEP_S = 0.004  # Faster trackers are thinned: the monitor would take them for a stuck clock.
_QUICKEST_BLINK_S, _SHORTEST_S = 0.03, 2.0
_FIRST_CHECK = 5000  # Rows.
_NAME_THE_UNIT = "name the unit in the column's name, as in time_ms or time_min, or with --columns"


class NotEyelidsError(DataError):
    """A table about something else."""


class TooLittleError(DataError):
    """A table that proves nothing alone, though it may be a piece of a longer one."""


class EyelidTable:
    def __init__(self, path: Path, reading: Reading | None = None) -> None:
        """Checks the header."""
        reading = reading or Reading()
        self._path, self._fps, self._rename = path, reading.fps, renamer(reading.columns)
        self.warning: str | None = None  # Set once the end is reached, if part of it is lost.
        with self._open() as table:
            if not table.names:
                raise NotEyelidsError(
                    "it has no eyelid columns, such as right and left, or ear_right and ear_left; "
                    "--columns names others"
                )
            clock = Clock(table.names, self._fps)
            table.refuse_repeats([clock.name, *Eyes(table.names).used, "speed_kmh"])
        if clock.lacks_rate:
            raise DataError(
                "it has no time column: give its rate with --fps, or name one with --columns"
            )

    def _open(self) -> Table:
        table = Table(self._path, lambda names: Eyes(self._rename(names)).used)
        table.names = self._rename(table.names)
        return table

    def outline(self) -> tuple[datetime | None, float]:
        """The date in its first row, if any, and its length in seconds. It reads few values."""
        with self._open() as table:
            clock, rows = Clock(table.names, self._fps), enumerate(table)
            ends = [*islice(rows, 1), *deque(rows, maxlen=2)]
        if table.unended and len(ends) > 1:
            ends.pop()
        times = [clock.read(cells + [""] * len(table.names), number) for number, cells in ends]
        return clock.began, times[-1] - times[0] if times else 0.0

    def __iter__(self) -> Iterator[Measurement]:
        """Rows with rising times. Mistaken units are refused once they are certain."""
        kept_at = -math.inf
        with self._open() as table:
            clock = Clock(table.names, self._fps)
            census = _Census(clock.has_unit)
            for row in self._rows(table, clock):
                census.add(row)
                if row.time - kept_at >= _LEAST_STEP_S:
                    kept_at = row.time
                    yield row
        if table.lost_line:
            self.warning = f"line {table.lost_line} is cut short"
        census.check()

    def _rows(self, table: Table, clock: Clock) -> Iterator[Measurement]:
        names, last, faces = table.names, -math.inf, set()
        eyes, blanks = Eyes(names), [""] * len(names)
        speed, face = (names.index(n) if n in names else -1 for n in ("speed_kmh", "face_id"))
        try:
            for number, cells in enumerate(table):
                row = cells + blanks
                if table.unended and len(cells) < len(names):
                    raise DataError("it is cut short")
                time, eyelids = clock.read(row, number), eyes.read(row)
                if time < last:
                    raise DataError(f"the time goes back, from {last:g} to {time:g} s")
                faces.add(row[face].strip())
                if len(faces) > 1:
                    raise DataError("it holds several faces; keep only the driver's face_id")
                last = time
                yield Measurement(
                    time, to_number(row[speed], "speed_kmh"), Camera.EXTERNAL, eyelids
                )
        except DataError as error:
            line = table.line  # Only the last row may be cut, and it cannot also be the first.
            if not table.unended or next(iter(table), None) or last == -math.inf:
                raise DataError(f"line {line}: {error}") from None
            table.lost_line = table.lost_line or line


class _Census:
    """Counts what would show a mistaken unit."""

    def __init__(self, has_unit: bool) -> None:
        self._has_unit, self._first, self._last = has_unit, math.inf, -math.inf
        self._rows = self._slow = self._seen = self._open = self._too_wide = self._blinks = 0
        self._widest, self._shut_rows, self._was_shut = 0.0, 0, False

    def add(self, row: Measurement) -> None:
        if row.time == self._last:
            return
        self._slow += self._rows > 0 and row.time - self._last >= 1
        self._rows, self._first, self._last = self._rows + 1, min(self._first, row.time), row.time
        right, left = row.eyelids
        if (distance := left if right is None else right) is not None:
            self._seen += 1
            self._open += distance > _SHUT_UNITS
            self._too_wide += distance > WIDEST_EYELIDS
            self._widest += 0.05 * (distance - self._widest) * (self._widest < distance < 10)
            shut = distance < 0.5 * self._widest
            self._blinks += shut and not self._was_shut
            self._shut_rows, self._was_shut = self._shut_rows + shut, shut
        if self._rows == _FIRST_CHECK:
            self._check_times()

    def _check_times(self) -> None:
        seconds = self._last - self._first
        step_s = seconds / (self._rows - 1)
        if self._slow >= self._rows / 2:
            raise DataError(
                f"its times are a second or more apart; unless they are rounded, {_NAME_THE_UNIT}"
            )
        # Minutes taken for seconds may pass for a fast tracker, but no lid is that quick.
        hurried = (
            seconds < _SHORTEST_S or self._shut_rows * step_s < self._blinks * _QUICKEST_BLINK_S
        )
        if step_s < 0.99 / MOST_FPS or (step_s < _LEAST_STEP_S and hurried and not self._has_unit):
            raise DataError(
                f"its times imply {1 / step_s:,.0f} rows a second (the most is {MOST_FPS:,.0f}); "
                f"if they are not seconds, {_NAME_THE_UNIT}"
            )

    def check(self) -> None:
        if self._rows < 2:
            raise TooLittleError("it has fewer than two rows of values with different times")
        self._check_times()
        if self._seen and not self._open:
            raise TooLittleError(
                "the eyes never open; if the values are aspect ratios, "
                "name the columns ear_right and ear_left"
            )
        if self._too_wide > self._seen / 2:
            raise DataError(
                "the distances are far too large; open eyes read 3 to 6 in the eyelid unit"
            )
