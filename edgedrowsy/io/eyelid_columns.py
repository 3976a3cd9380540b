"""Which columns of a tracker's table hold the time and the eyes, and in which units."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from dateutil import parser

from edgedrowsy.errors import DataError
from edgedrowsy.eyes import UNITS_PER_ASPECT_RATIO
from edgedrowsy.io.csv_text import UNKNOWN, column_name, to_number, to_seconds
from edgedrowsy.io.moments import from_unix, seconds_of, to_moment
from edgedrowsy.records import UNSEEN, Eyelids
from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

_TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **{"us": 1e-6, "microseconds": 1e-6, "ns": 1e-9, "min": 60.0, "minutes": 60.0},
}
_CLOCKS = (
    "time",
    "timestamp",
    "time_stamp",
    "elapsed",
    "elapsed_time",
    "datetime",
    "date_time",
    "t",
)
_TIMES: dict[str, float | None] = {
    **{
        f"{clock}{'_' * bool(u)}{u}": _TIME_UNITS.get(u)
        for clock in _CLOCKS
        for u in ("", *_TIME_UNITS)
    },
    **{"seconds": 1.0, "milliseconds": 1e-3},
}
_FRAMES = ("frame", "frame_number", "frame_num", "frame_no", "frame_index", "frame_idx", "frame_id")
_DAY_S = 86400.0

_OPEN_UNITS = 5.0
_PER_MM = UNITS_PER_SPAN / 63  # An adult's eyes are about 63 mm apart.
_RATIOS = ("ear", "eye_aspect_ratio", "ear2d6", "ear3d6", "ear2d", "ear3d", "eye_ear")
_NEON = "eyelid_aperture_right_mm", "eyelid_aperture_left_mm"
_Scale = Callable[[float], float]


def _gap(factor: float) -> _Scale:
    """A tracker's noise may go a little below 0; -1 is its mark for no face, in any unit."""
    return lambda value: factor * value if value > -0.9 else math.nan


def _closure(shut: float, most: float) -> _Scale:
    return lambda value: _OPEN_UNITS * max(1 - value / shut, 0) if 0 <= value <= most else math.nan


def _pairs(*stems: str) -> list[tuple[str, str]]:
    forms = "{stem}_{side}", "{side}_{stem}", "{stem}{side}", "{side}{stem}"
    return [
        (form.format(stem=stem, side=right), form.format(stem=stem, side=left))
        for stem in stems
        for form in forms
        for right, left in (("right", "left"), ("r", "l"))
    ]


_BOTH = ("ear", "eye_aspect_ratio", "avg_ear", "ear_avg", "mean_ear", "ear_mean", "average_ear")
# The best first: each kind's spellings for the right and the left eye, and its scale.
_EYES: list[tuple[list[tuple[str, str]], _Scale]] = [
    ([("right", "left")], _gap(1.0)),
    (_pairs(*_RATIOS) + [(name, name) for name in _BOTH], _gap(UNITS_PER_ASPECT_RATIO)),
    ([("right_mm", "left_mm"), _NEON], _gap(_PER_MM)),
    (_pairs("eyeblink", "eye_blink"), _closure(0.75, 1.0)),  # MediaPipe's blend shapes.
]
_BLINK_UNIT = "au45_r"  # OpenFace's last resort: an intensity from 0 to 5.
# OpenFace's landmarks, for each eye: the corners, then pairs of points on the two lids.
_OUTLINES = {
    "{axis}_{n}": ((36, 39, 37, 41, 38, 40), (42, 45, 43, 47, 44, 46)),
    "eye_lmk_{axis}_{n}": ((8, 14, 10, 18, 12, 16), (36, 42, 38, 46, 40, 44)),
}
_FOUND = ("success", "ear_valid", "face_detected", "face_found")  # Flags of a row with a face.
_NOT_FOUND = ("0", "0.0", "0,0", "false")
_NO_READING = ("inf", "-inf", "infinity", "#div/0!", "-")

Row = Sequence[str]


def renamer(columns: str | None) -> Callable[[list[str]], list[str]]:
    """Gives a header our names for the columns that `--columns` lists, if it has them all."""
    pairs = [pair.partition("=") for pair in columns.split(",")] if columns else []
    ours = {column_name(theirs): column_name(name) for name, _, theirs in pairs}
    known = {
        *_TIMES,
        *_FRAMES,
        "speed_kmh",
        *(n for kind, _ in _EYES for pair in kind for n in pair),
    }
    if "" in ours or len(ours) < len(pairs) or not known.issuperset(ours.values()):
        raise DataError(
            "--columns takes OURS=THEIRS pairs, such as time_ms=Zeit,ear_right=R,ear_left=L; "
            "docs/tables.md lists our names"
        )

    def rename(names: list[str]) -> list[str]:
        if not ours or not ours.keys() <= {*names}:
            return names
        # What the user names wins over any other column of the same kind.
        kinds = {*_TIMES, *_FRAMES}, known - {*_TIMES, *_FRAMES, "speed_kmh"}, {"speed_kmh"}
        beaten = {name for kind in kinds if kind & {*ours.values()} for name in kind}
        return [ours.get(name, "" if name in beaten else name) for name in names]

    return rename


class Eyes:
    """Reads a row's eyelid distances. `used` is empty if the header has none."""

    def __init__(self, names: list[str]) -> None:
        self.used: list[str] = []
        self._scale: _Scale | None = None
        present = {*names}
        outlines = [
            ([form.format(axis=axis, n=n) for eye in eyes for n in eye for axis in "xy"], None)
            for form, eyes in _OUTLINES.items()
        ]
        named = [(list(pair), scale) for kind, scale in _EYES for pair in kind]
        for used, scale in (*named, *outlines, ([_BLINK_UNIT] * 2, _closure(3.0, 5.0))):
            if present.issuperset(used):
                self.used, self._scale = used, scale
                break
        self._places = [names.index(name) for name in self.used]
        self._flags = [names.index(name) for name in _FOUND if name in present]

    def read(self, row: Row) -> Eyelids:
        if any(row[place].strip().lower() in _NOT_FOUND for place in self._flags):
            return UNSEEN
        values = [_reading(row[p], name) for p, name in zip(self._places, self.used, strict=True)]
        if self._scale is None:
            right, left = _opening(values[:12]), _opening(values[12:])
        else:
            right, left = map(self._scale, values)
        return right if right == right else None, left if left == left else None


def _reading(cell: str, name: str) -> float:
    value = None if cell.strip().lower() in _NO_READING else to_number(cell, name)
    return math.nan if value is None else value


def _opening(values: Sequence[float]) -> float:
    width, *gaps = (math.dist(values[i : i + 2], values[i + 2 : i + 4]) for i in (0, 4, 8))
    return UNITS_PER_ASPECT_RATIO * sum(gaps) / (2 * width) if width else math.nan


class Clock:
    """Reads a row's time, in seconds. Dates and the like count from the first row."""

    def __init__(self, names: list[str], fps: float | None) -> None:
        self.name = next((name for name in (*_TIMES, *_FRAMES) if name in names), "")
        self._unit_s = _TIMES.get(self.name) if self.name in _TIMES else fps and 1 / fps
        self.has_unit, self.lacks_rate = bool(self._unit_s), not (self.name in _TIMES or fps)
        self._place = names.index(self.name) if self.name else None
        self.began: datetime | None = None  # Set by the first row, if it has a date.
        self._first: float | None = None
        self._last = self._shift_s = 0.0

    def read(self, row: Row, number: int) -> float:
        cell = str(number) if self._place is None else row[self._place].strip()
        if cell.lower() in UNKNOWN:
            raise DataError("the time is missing")
        unit_s = self._unit_s or 1.0
        if ":" not in cell:
            time = unit_s * (to_number(cell, self.name) or 0.0)
            if not number:
                self.began = from_unix(time)
            return self._since_first(time) if unit_s < 1e-3 else time
        if re.fullmatch(r"[\d:.,]+", cell):
            time = to_seconds(cell, self.name) or 0.0
        else:
            time = self._date(cell)
            if not number:
                with suppress(DataError):  # Steps can be read from a date that is not clear.
                    self.began = to_moment(cell, self.name)
        step_s, self._last = 0.0 if self._first is None else time - self._last, time
        # At midnight a time of day starts again, and a date read the wrong way round jumps a month.
        if -_DAY_S <= step_s < -_DAY_S / 2 or abs(step_s) > 20 * _DAY_S:
            if step_s % _DAY_S > _DAY_S / 2:
                raise DataError("the date jumps by a month or more; write it as year-month-day")
            self._shift_s += step_s % _DAY_S - step_s
        return self._since_first(time + self._shift_s)

    def _date(self, cell: str) -> float:
        try:
            moment = parser.parse(cell, default=datetime(2000, 1, 1))
        except (ValueError, OverflowError):
            raise DataError(f"{self.name} '{cell[:40]}' is not a number or a time") from None
        return seconds_of(moment)

    def _since_first(self, time: float) -> float:
        self._first = time if self._first is None else self._first
        return round(time - self._first, 6)
