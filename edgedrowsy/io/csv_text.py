"""The one reader of tables as people save them: title rows, any usual delimiter, decimal commas."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from edgedrowsy.errors import DataError

UNKNOWN = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_TITLE_LINES, _LONGEST_LINE = 50, 100_000
_OPEN_QUOTE = 'a quote (") is not closed, or has text after it'


def column_name(text: str) -> str:
    """Every spelling of a column's name comes to one: "Time (s)" is time_s."""
    return re.sub(r"\W+", "_", text.lower().replace("µ", "u").replace("μ", "u")).strip("_")


class Table:
    """Its header is the first line whose names fit; `names` is empty if none does."""

    def __init__(self, path: Path, fits: Callable[[list[str]], object]) -> None:
        with path.open("rb") as start:
            encoding = json.detect_encoding(start.read(4))  # UTF-8, or Excel's "Unicode text".
        self._file = path.open(encoding=encoding, errors="replace", newline="")
        self._lines = iter(lambda: self._file.readline(_LONGEST_LINE), "")
        self.line = 0  # Where the newest row begins,
        self.unended = False  # and whether the file stops within it, as a power cut would leave it.
        self.lost_line: int | None = None  # The first that a power cut has filled with zeros.
        self.first_names: list[str] = []  # The likeliest header, for saying what is wrong with it.
        self._read, self._delimiter = 0, ","
        self.names = self._find_header(fits)

    def __enter__(self) -> "Table":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _find_header(self, fits: Callable[[list[str]], object]) -> list[str]:
        for line in islice(self._lines, _TITLE_LINES):
            self._read += 1
            for delimiter in ",;\t":
                self._delimiter = delimiter
                cells = next(self._reader([line.replace("\0", "?")], strict=False), [])
                if fits(names := list(map(column_name, cells))):
                    return names
                if len(names) > len(self.first_names):
                    self.first_names = names
        return []

    def _reader(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def refuse_repeats(self, wanted: Iterable[str]) -> None:
        if twice := [name for name in wanted if name and self.names.count(name) > 1]:
            raise DataError(f"two columns are named {twice[0]}")

    def _sound_lines(self) -> Iterator[str]:
        for line in self._lines:
            self._read += 1
            if "\0" in line and line.count(self._delimiter) >= len(self.names) - 1:
                line = re.sub(r"\0+(?=[,;\t\r\n])", "", line)  # Padding, in fixed-width exports.
            if "\0" in line:
                self.lost_line, line = self.lost_line or self._read, "\n"
            self.unended = line[-1] not in "\r\n"
            yield line

    def __iter__(self) -> Iterator[list[str]]:
        """Each row that is not blank. It may be shorter than the header."""
        reader, width = self._reader(self._sound_lines(), strict=True), len(self.names)
        while True:
            self.line = self._read + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                if not (self.unended and self._read == self.line):
                    raise DataError(_OPEN_QUOTE) from None
                self.lost_line = self.lost_line or self.line
                return
            if self._read > self.line and any(map(self._holds_rows, cells)):
                raise DataError(_OPEN_QUOTE)
            if len(cells) > width and "".join(cells[width:]).strip():
                raise DataError(
                    "it has more values than columns; put text with commas in quotes, "
                    "and semicolons between values with decimal commas"
                )
            if "".join(cells).strip():
                yield cells

    def _holds_rows(self, cell: str) -> bool:
        """Two stray quotes would make one note of all the rows between them."""
        least = max(len(self.names) - 1, 2)
        return any(line.count(self._delimiter) >= least for line in cell.splitlines()[1:])


def read_rows(path: Path, columns: Iterable[str]) -> tuple[list[str], dict[int, dict[str, str]]]:
    """A whole table that must have these columns: its names, and its rows by line."""
    wanted = list(columns)
    with Table(path, lambda names: {*wanted} <= {*names}) as table:
        if not table.names:
            missing = ", ".join(name for name in wanted if name not in table.first_names)
            raise DataError(
                f"{path} is not a table with the columns {', '.join(wanted)}; missing: {missing}"
            )
        names, rows = table.names, {}
        try:
            table.refuse_repeats(wanted)
            for cells in table:
                padded = [cell.strip() for cell in cells] + [""] * len(names)
                rows[table.line] = dict(zip(names, padded, strict=False))
        except DataError as error:
            raise DataError(f"{path}, line {max(table.line, 1)}: {error}") from None
    if table.lost_line:
        raise DataError(f"{path}, line {table.lost_line}: the file is cut short or damaged there")
    return names, rows


def refuse_garbled(text: str) -> None:
    if "\ufffd" in text:
        raise DataError(f"'{text[:40]}' has a letter that is not UTF-8; save the file as CSV UTF-8")


def to_number(cell: str, name: str) -> float | None:
    """None for an unknown value."""
    if (text := cell.strip().lower()) in UNKNOWN:
        return None
    try:
        if math.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise DataError(f"{name} '{cell[:40]}' is not a plain number")


def to_seconds(cell: str, name: str) -> float | None:
    """A number, or a time such as 1:05.5 or 0:01:05.5."""
    *larger, seconds = cell.strip().split(":")
    try:
        if (total := to_number(seconds, name)) is None or not larger:
            return total
        if len(larger) <= 2 and 0 <= total < 61 and all(map(str.isdecimal, larger)):
            return total + sum(
                int(n) * unit for n, unit in zip(larger[::-1], (60, 3600), strict=False)
            )
    except DataError:
        pass
    raise DataError(f"{name} '{cell[:40]}' is not a plain number, or a time such as 1:05.5")
