"""Reads eyelid distances that another tracker saved as CSV, row by row."""

import csv
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from edgedrowsy.driver.calibration import WIDEST_EYELIDS
from edgedrowsy.errors import DataError
from edgedrowsy.eyes import UNITS_PER_ASPECT_RATIO

_TITLE_LINES, _LONGEST_LINE = 50, 100_000
_TIMES = {"time": 1.0, "time_s": 1.0, "time_ms": 1e-3}
_EYES = {
    ("right", "left"): 1.0,
    ("ear_right", "ear_left"): UNITS_PER_ASPECT_RATIO,
    ("ear", "ear"): UNITS_PER_ASPECT_RATIO,
}
_UNSEEN = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_SHUT_UNITS = 0.7  # An aspect ratio never gets this high.


class NotEyelidsError(DataError):
    """A CSV file about something else."""


class Row(NamedTuple):
    right: float | None
    left: float | None
    time: float
    speed_kmh: float | None


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    columns: list[tuple[str, float]]  # A name and a factor for each field of `Row`.


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def _find_header(file: TextIO) -> _Header:
    lines = iter(lambda: file.readline(_LONGEST_LINE), "")
    for number, line in enumerate(islice(lines, _TITLE_LINES), 1):
        for delimiter in ",;\t":
            cells = next(
                csv.reader([line.replace("\0", "?")], delimiter=delimiter, skipinitialspace=True)
            )
            names = [cell.strip().lower().replace(" ", "_") for cell in cells]
            times = [(name, factor) for name, factor in _TIMES.items() if name in names]
            eyes = [
                [(n, factor) for n in pair] for pair, factor in _EYES.items() if {*pair} <= {*names}
            ]
            if times and eyes:
                columns = [*eyes[0], times[0], ("speed_kmh", 1.0)]
                if twice := [name for name, _ in columns if names.count(name) > 1]:
                    raise DataError(f"line {number}: two columns are named {twice[0]}")
                return _Header(number, delimiter, names, columns)
    raise NotEyelidsError(
        "it is not UTF-8 CSV with the columns time (or time_ms), and right and left "
        "(or ear_right and ear_left, or ear)"
    )


def check_header(path: Path) -> None:
    with _open(path) as file:
        _find_header(file)


def _number(cell: str, name: str) -> float | None:
    if (text := cell.strip().lower()) in _UNSEEN:
        return None
    try:
        if math.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise DataError(f"{name} '{cell[:40]}' is not a plain number")


def _parse(cells: list[str], header: _Header) -> Row:
    if any(cell.strip() for cell in cells[len(header.names) :]):
        raise DataError(
            "it has more values than columns; decimal commas need semicolons between values"
        )
    named = dict(zip(header.names, cells, strict=False))
    values = ((_number(named.get(name, ""), name), factor) for name, factor in header.columns)
    right, left, time, speed_kmh = (
        None if value is None else value * factor for value, factor in values
    )
    if time is None:
        raise DataError("the time is missing")
    return Row(right, left, time, speed_kmh)


def read_rows(path: Path) -> Iterator[Row]:
    """Rows with rising times. Mistaken units are refused at the end, once they are certain."""
    last, rows, slow, seen, opened, too_wide = -math.inf, 0, 0, 0, 0, 0
    with _open(path) as file:
        header = _find_header(file)
        reader = csv.reader(file, delimiter=header.delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if not any(cell.strip() for cell in cells):
                    continue
                row = _parse(cells, header)
                if row.time < last:
                    raise DataError(f"the time goes back, from {last:g} to {row.time:g} s")
                if row.time > last:
                    slow, rows, last = slow + (row.time - last >= 1), rows + 1, row.time
                    if (distance := row.left if row.right is None else row.right) is not None:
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
