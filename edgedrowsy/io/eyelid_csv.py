"""Reads eyelid distances that another tracker saved as CSV, row by row."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from edgedrowsy.driver.calibration import WIDEST_EYELIDS
from edgedrowsy.errors import DataError
from edgedrowsy.eyes import UNITS_PER_ASPECT_RATIO
from edgedrowsy.io.csv_text import Header, find_header, open_table, to_number
from edgedrowsy.records import Camera, Measurement

_TIMES = {"time": 1.0, "time_s": 1.0, "time_ms": 1e-3}
_EYES = {
    ("right", "left"): 1.0,
    ("ear_right", "ear_left"): UNITS_PER_ASPECT_RATIO,
    ("ear", "ear"): UNITS_PER_ASPECT_RATIO,
}
_SHUT_UNITS = 0.7  # An aspect ratio never gets this high.

_Columns = list[tuple[str, float]]  # A name and a factor for the right, left, time and speed.


class NotEyelidsError(DataError):
    """A CSV file about something else."""


def _columns(names: list[str]) -> _Columns:
    times = [(name, factor) for name, factor in _TIMES.items() if name in names]
    eyes = [[(n, factor) for n in pair] for pair, factor in _EYES.items() if {*pair} <= {*names}]
    return [*eyes[0], times[0], ("speed_kmh", 1.0)] if times and eyes else []


def _find_header(file: TextIO) -> Header:
    if (header := find_header(file, _columns)) is None:
        raise NotEyelidsError(
            "it is not UTF-8 CSV with the columns time (or time_ms), and right and left "
            "(or ear_right and ear_left, or ear)"
        )
    header.refuse_repeats(name for name, _ in _columns(header.names))
    return header


def check_header(path: Path) -> None:
    with open_table(path) as file:
        _find_header(file)


def _parse(named: dict[str, str], columns: _Columns) -> Measurement:
    values = ((to_number(named.get(name, ""), name), factor) for name, factor in columns)
    right, left, time, speed_kmh = (
        None if value is None else value * factor for value, factor in values
    )
    if time is None:
        raise DataError("the time is missing")
    return Measurement(time, speed_kmh, Camera.EXTERNAL, (right, left))


def read_measurements(path: Path) -> Iterator[Measurement]:
    """Rows with rising times. Mistaken units are refused at the end, once they are certain."""
    last, rows, slow, seen, opened, too_wide = -math.inf, 0, 0, 0, 0, 0
    with open_table(path) as file:
        header = _find_header(file)
        columns = _columns(header.names)
        reader = csv.reader(file, delimiter=header.delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if not any(cell.strip() for cell in cells):
                    continue
                row = _parse(header.named(cells), columns)
                if row.time < last:
                    raise DataError(f"the time goes back, from {last:g} to {row.time:g} s")
                if row.time > last:
                    slow, rows, last = slow + (row.time - last >= 1), rows + 1, row.time
                    right, left = row.eyelids
                    if (distance := left if right is None else right) is not None:
                        seen, opened = seen + 1, opened + (distance > _SHUT_UNITS)
                        too_wide += distance > WIDEST_EYELIDS
                    yield row
        except (DataError, csv.Error) as error:
            raise DataError(f"line {header.line + reader.line_num}: {error}") from None
    if rows < 2:
        raise DataError("it has fewer than two rows of values")
    if slow > rows / 2:
        raise DataError(
            "its rows are a second or more apart; if the times are in ms, name the column time_ms"
        )
    if seen and not opened:
        raise DataError(
            "the eyes never open; if the values are aspect ratios, "
            "name the columns ear_right and ear_left"
        )
    if too_wide > seen / 2:
        raise DataError("the distances are far too large; open eyes read 3 to 6 in the eyelid unit")
