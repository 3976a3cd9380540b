"""Who drove which vehicle: from a roster, or from the names of folders."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import read_rows, refuse_garbled
from edgedrowsy.io.finding import printable
from edgedrowsy.io.moments import to_moment

_ROLES = "driver", "vehicle"
_SELF_NAMED = {
    "driver": re.compile(r"driver[-_= ]+(?!cam)(.+)|(driver\d+)", re.IGNORECASE),
    "vehicle": re.compile(
        r"vehicle[-_= ]+(.+)|((?:vehicle|truck|lorry|van|bus|car|taxi)[-_ ]?\d.*)", re.IGNORECASE
    ),
}
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)


def _tidy(name: str) -> str:
    """macOS spells accents its own way, and a spreadsheet may hide spaces."""
    return printable(" ".join(unicodedata.normalize("NFC", name).split()))


def _key(name: str) -> str:
    """`Truck 7` in a roster is the folder `truck-7`."""
    return re.sub(r"[\W_]+", "", _tidy(name).casefold())


def check_levels(levels: str) -> str:
    roles = [level for level in levels.split("/") if level != "*"]
    if not roles or len({*roles} & {*_ROLES}) < len(roles):
        raise DataError(f"--folders is like vehicle/driver or */driver, not {levels!r}")
    return levels


def from_folders(folders: Sequence[str], levels: str | None) -> dict[str, str]:
    """The driver and the vehicle, where known. Without `levels`, a name must say which it is."""
    if levels:
        named = zip(levels.split("/"), folders, strict=False)
        return {role: _tidy(folder) for role, folder in named if role != "*"}
    known = {}
    for parent, folder in pairwise(["", *folders]):
        for role in _ROLES:
            if found := _SELF_NAMED[role].fullmatch(folder):
                known[role] = _tidy(found[1] or found[2])
            elif parent.lower() == f"{role}s":
                known[role] = _tidy(folder)
    return known


class Duty(NamedTuple):
    line: int
    driver: str
    vehicle: str
    start: datetime | None
    end: datetime | None


class DutyRoster:
    """Each row gives a driver to a vehicle, a file or a folder, perhaps for some hours only."""

    def __init__(self, path: Path) -> None:
        self._duties: dict[tuple[str, ...], list[Duty]] = defaultdict(list)
        names, rows = read_rows(path, ["driver"])
        says_where = {"vehicle", "file", "folder"} & {*names}
        if not (says_where or {"start", "start_time", "date"} & {*names}):
            raise DataError(f"{path} needs a column vehicle, file or folder, or start and end")
        spellings: dict[str, str] = {}
        for line, row in rows.items():
            try:
                for name in ("driver", "vehicle", "file", "folder"):
                    refuse_garbled(row.setdefault(name, ""))
                where = PureWindowsPath(row["file"] or row["folder"]).parts or [row["vehicle"]]
                driver, vehicle = (
                    spellings.setdefault(_tidy(row[role]).casefold(), _tidy(row[role]))
                    for role in _ROLES
                )
                duty = Duty(line, driver, vehicle, *_hours(row))
            except DataError as error:
                raise DataError(f"{path}, line {line}: {error}") from None
            key = tuple(filter(None, map(_key, where)))
            # A spare driver's row, or a total, is for no trip rather than for all.
            if driver and (key or (duty.start and not says_where)):
                self._duties[key].append(duty)

    def of(self, source: PurePath, vehicle: str | None) -> list[Duty]:
        """The rows that name this vehicle, a part of this path, or only hours."""
        folders, words = source.parent.parts, re.split(r"[-_ ]", source.stem)
        keys = {(), (_key(vehicle or ""),)} - {("",)}
        for name in source.name, source.stem:
            parts = tuple(filter(None, map(_key, (*folders, name))))
            keys |= {parts[a:b] for b in range(len(parts) + 1) for a in range(b)}
        keys |= {(_key("".join(words[:count])),) for count in range(1, len(words))}
        return sorted(duty for key in keys for duty in self._duties.get(key, ()))


def _hours(row: dict[str, str]) -> tuple[datetime | None, datetime | None]:
    """An end with no time of day includes that day. A shift that ends earlier ends the next day."""
    date = row.get("date", "")
    moments: list[datetime | None] = []
    for name in "start", "end":
        cell = row.get(name) or row.get(f"{name}_time") or date
        if on_date := bool(date and _TIME_OF_DAY.fullmatch(cell)):
            cell = f"{date} {cell}"
        midnight = "24:00" in cell[-9:] and bool(re.search(r"[ T]24:00", cell))
        moment = to_moment(cell.replace("24:00", "00:00", midnight), name) if cell else None
        if moment and (midnight or (name == "end" and ":" not in cell)):
            moment += timedelta(days=1)
        moments.append(moment)
    start, end = moments
    if start and end:
        if (start.tzinfo is None) != (end.tzinfo is None):
            raise DataError("give both its times a zone, or neither")
        end += timedelta(days=on_date and end <= start)
        if end <= start:
            raise DataError("it ends before it starts")
    return start, end
