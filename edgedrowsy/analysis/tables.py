"""The CSV files. No cell can become a formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

EVENT_COLUMNS = (
    *("name", "kind", "start", "end", "duration_s", "start_time", "driver", "vehicle"),
    *("speed_kmh", "latitude", "longitude", "file", "file_time"),
)
INCIDENT_COLUMNS = *EVENT_COLUMNS, "cause", "unavailable_s", "low_speed"
ENCODING = "utf-8-sig"  # Excel needs the mark.
_SECONDS = {"start", "end", "duration_s", "unavailable_s"}


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def position(seconds: float) -> str:
    """In a recording, as a player shows it. Like a clock, it never rounds up."""
    minutes, tenths = divmod(round(1000 * abs(seconds)) // 100, 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def cells(row: Mapping[str, Any], columns: Sequence[str]) -> list[Any]:
    return [_cell(name, row.get(name)) for name in columns]


def _cell(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.3f}" if name in _SECONDS and value is not None else value


def encode(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> bytes:
    table = csv.writer(text := io.StringIO())
    table.writerow(columns)
    table.writerows(cells(row, columns) for row in rows)
    return text.getvalue().encode(ENCODING)
