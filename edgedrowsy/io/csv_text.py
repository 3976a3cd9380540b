"""CSV as spreadsheets save it: title rows, any usual delimiter, decimal commas."""

import csv
import math
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from edgedrowsy.errors import DataError

_TITLE_LINES, _LONGEST_LINE = 50, 100_000
_UNKNOWN = ("", "nan", "na", "n/a", "#n/a", "null", "none")


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    def refuse_repeats(self, wanted: Iterable[str]) -> None:
        if twice := [name for name in wanted if self.names.count(name) > 1]:
            raise DataError(f"two columns are named {twice[0]}")

    def named(self, cells: list[str]) -> dict[str, str]:
        if any(cell.strip() for cell in cells[len(self.names) :]):
            raise DataError(
                "it has more values than columns; decimal commas need semicolons between values"
            )
        return dict(zip(self.names, cells, strict=False))


def open_table(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def find_header(file: TextIO, fits: Callable[[list[str]], object]) -> Header | None:
    """Reads up to and including the first line whose names fit."""
    lines = iter(lambda: file.readline(_LONGEST_LINE), "")
    for number, line in enumerate(islice(lines, _TITLE_LINES), 1):
        for delimiter in ",;\t":
            cells = next(
                csv.reader([line.replace("\0", "?")], delimiter=delimiter, skipinitialspace=True)
            )
            if fits(names := [cell.strip().lower().replace(" ", "_") for cell in cells]):
                return Header(number, delimiter, names)
    return None


def to_number(cell: str, name: str) -> float | None:
    if (text := cell.strip().lower()) in _UNKNOWN:
        return None
    try:
        if math.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise DataError(f"{name} '{cell[:40]}' is not a plain number")
