"""Reads speed and place from a GPX file, NMEA sentences or a table."""

import math
import re
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import reduce
from operator import xor
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import Table, to_number, to_seconds
from edgedrowsy.io.finding import TABLES
from edgedrowsy.io.moments import from_unix, seconds_of, to_moment

ENDINGS = (".gpx", ".nmea", ".nma", ".gps", ".log", *TABLES)
LONGEST_STEP_S = 10.0  # Between fixes further apart, the speed is unknown.
UTC, LOCAL, FROM_START = "utc", "local", "from the start"

_KMH = {
    **dict.fromkeys(("kmh", "km_h", "kph", "kmph"), 1.0),
    **{"mph": 1.609344, "m_s": 3.6, "mps": 3.6, "ms": 3.6},
    **dict.fromkeys(("knots", "kn", "kt"), 1.852),
}
_SPEEDS = {
    f"{prefix}speed_{unit}": kmh
    for prefix in ("", "gps_", "vehicle_")
    for unit, kmh in _KMH.items()
}
_TIMES = (
    *("time", "timestamp", "datetime", "date_time", "time_s", "seconds", "unix_time"),
    *("utc", "time_utc", "utc_time", "timestamp_utc", "time_ms", "timestamp_ms"),
)
_LATITUDES, _LONGITUDES = (
    [f"{prefix}{name}{unit}" for name in names for prefix in ("", "gps_") for unit in ("", "_deg")]
    for names in (("latitude", "lat"), ("longitude", "lon", "lng", "long"))
)
_RMC = re.compile(
    r"\$(G[A-Z]RMC,(\d{6}(?:\.\d+)?),A,(\d{3,4}\.?\d*),([NS]),(\d{3,5}\.?\d*),([EW]),"
    r"(\d+\.?\d*)?,[^,]*,(\d{6})[^*]*)\*([0-9A-Fa-f]{2})"
)
_HEAD_BYTES, _SHORTEST_STEP_S = 1 << 16, 0.0009
_EARTH_KM, _FASTEST_KMH = 6371.0, 400.0

Place = tuple[float, float]  # Latitude and longitude.
_Fix = tuple[datetime | float, float | None, float | None, float | None]


class Route(NamedTuple):
    clock: str  # What its times count on.
    fixes: NDArray[np.float64]  # Rows of rising time, km/h, latitude and longitude; NaN is unknown.


def could_be_route(path: Path) -> bool:
    """From its first lines, since a folder may hold large files about other things."""
    if (ending := path.suffix.lower()) not in ENDINGS or not path.is_file():
        return False
    with path.open("rb") as file:
        if ending == ".gpx" or b"RMC," in file.read(_HEAD_BYTES):
            return True
    if ending not in TABLES:
        return False
    with Table(path, _is_header) as table:
        return bool(table.names)


def read_route(path: Path) -> Route:
    ending = path.suffix.lower()
    fixes = list(_gpx(path) if ending == ".gpx" else _table(path) if ending in TABLES else ())
    if not (fixes := fixes or list(_nmea(path))):
        raise DataError("it holds no times with a speed or a place")
    clocks = {
        (UTC if time.tzinfo else LOCAL) if isinstance(time, datetime) else FROM_START
        for time, *_ in fixes
    }
    if len(clocks) > 1:
        raise DataError("its times are of several kinds; give all a date, and all or none a zone")
    rows = np.array(
        [(seconds_of(t) if isinstance(t, datetime) else t, *v) for t, *v in fixes], float
    )
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    time, speed, latitude, longitude = rows.T
    if len(rows) > 1 and np.median(np.diff(time)) < _SHORTEST_STEP_S:
        raise DataError("its times are not in seconds; a spreadsheet may have saved dates as days")
    # A receiver with no fix says 0, 0, and its speed of 0 would mute the alerts.
    rows[(latitude == 0) & (longitude == 0), 1:] = math.nan
    if (abs(latitude) > 90).any() or (abs(longitude) > 180).any():
        raise DataError("its places are not in degrees")
    if np.isnan(speed).all() and len(rows) > 1:
        speed[:] = _speeds_between(time, np.radians(latitude), np.radians(longitude))
    speed[(speed < 0) | (speed > _FASTEST_KMH)] = math.nan  # Marks for "unknown".
    return Route(clocks.pop(), rows)


def _speeds_between(
    time: NDArray[np.float64], north: NDArray[np.float64], east: NDArray[np.float64]
) -> NDArray[np.float64]:
    """At each fix, the faster of its two steps."""
    across = ((np.diff(east) + math.pi) % math.tau - math.pi) * np.cos(north[1:])
    steps = 3600 * _EARTH_KM * np.hypot(np.diff(north), across) / np.diff(time)
    steps[np.diff(time) > LONGEST_STEP_S] = math.nan
    return np.fmax(np.r_[math.nan, steps], np.r_[steps, math.nan])


def _gpx(path: Path) -> Iterator[_Fix]:
    try:
        with path.open("rb") as file:
            for _, point in ElementTree.iterparse(file):
                if point.tag.rpartition("}")[2] != "trkpt":
                    continue
                texts = {e.tag.rpartition("}")[2].lower(): e.text or "" for e in point.iter()}
                if texts.get("time") and texts.get("fix") != "none":
                    time = to_moment(texts["time"].strip(), "time")
                    speed = to_number(texts.get("speed", ""), "speed")
                    yield (
                        time.replace(tzinfo=time.tzinfo or timezone.utc),  # As GPX defines it.
                        speed and speed * _KMH["m_s"],
                        *(to_number(point.get(name, ""), name) for name in ("lat", "lon")),
                    )  # type: ignore[misc]
                point.clear()
    except ElementTree.ParseError as error:
        if "no element found" not in str(error) and "unclosed token" not in str(error):
            raise DataError(f"it is not GPX: {error}") from None  # Those two are a power cut.


def _nmea(path: Path) -> Iterator[_Fix]:
    def degrees(text: str, side: str) -> float:
        whole, minutes = divmod(float(text), 100)
        return (whole + minutes / 60) * (-1 if side in "SW" else 1)

    with path.open(encoding="ascii", errors="replace") as file:
        for line in iter(lambda: file.readline(4096), ""):
            if (rmc := _RMC.search(line)) is None:
                continue
            sentence, time, north, n, east, e, knots, date, checksum = rmc.groups()
            if reduce(xor, sentence.encode(errors="replace")) == int(checksum, 16):
                day = to_moment(f"20{date[4:]}-{date[2:4]}-{date[:2]}T00:00Z", "date").timestamp()
                seconds = 3600 * int(time[:2]) + 60 * int(time[2:4]) + float(time[4:])
                moment = datetime.fromtimestamp(day + seconds, timezone.utc)
                speed = float(knots) * _KMH["knots"] if knots else None
                yield moment, speed, degrees(north, n), degrees(east, e)


def _columns(names: list[str]) -> list[str]:
    """The time's, the speed's, the latitude's and the longitude's; "" where there is none."""
    kinds = _TIMES, _SPEEDS, _LATITUDES, _LONGITUDES
    return [next((name for name in kind if name in names), "") for kind in kinds]


def _is_header(names: list[str]) -> bool:
    time, speed, latitude, longitude = _columns(names)
    return bool(time and (speed or "speed" in names or (latitude and longitude)))


def _table(path: Path) -> Iterator[_Fix]:
    with Table(path, _is_header) as table:
        if not table.names:
            return
        time, speed, *place = columns = _columns(table.names)
        table.refuse_repeats(columns)
        if not (speed or all(place)):
            raise DataError("its speed has no unit; name it speed_kmh, speed_mph or speed_m_s")
        try:
            for cells in table:
                if table.unended and len(cells) < len(table.names):
                    return
                row = dict(zip(table.names, map(str.strip, cells), strict=False)) | {"": ""}
                value, north, east = (to_number(row.get(n, ""), n) for n in (speed, *place))
                yield _time(row, time), value and value * _SPEEDS[speed], north, east
        except DataError as error:
            raise DataError(f"line {table.line}: {error}") from None


def _time(row: dict[str, str], name: str) -> datetime | float:
    cell = row.get(name, "")
    if re.fullmatch(r"[\d.,]+|[\d:.,]+" if not row.get("date") else r"[\d.,]+", cell):
        seconds = to_seconds(cell, name) or 0.0
        return from_unix(seconds) or seconds / (1000 if name.endswith("_ms") else 1)
    moment = to_moment(
        f"{row['date']} {cell}" if row.get("date") and len(cell) < 16 else cell, name
    )
    return moment.replace(tzinfo=timezone.utc) if "utc" in name and not moment.tzinfo else moment
