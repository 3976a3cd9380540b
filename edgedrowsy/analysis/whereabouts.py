"""For any moment of a trip: the time of day, the file, the driver, the speed and the place."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import Any

from edgedrowsy.analysis.jobs import Job
from edgedrowsy.analysis.player import Piece
from edgedrowsy.analysis.tables import position
from edgedrowsy.analysis.tally import Tally
from edgedrowsy.io.moments import after, from_unix, seconds_of
from edgedrowsy.io.routes import Place
from edgedrowsy.state import State

_EVERY_S = 0.2
_MOST_HOURS = 10_000  # A table's clock may leap.


def _newest(items: Sequence[Any], time: float, start: Callable[[Any], float] = float) -> int:
    """The index of the last to have begun by `time`, or else of the first."""
    return max(bisect_right(items, time, key=start) - 1, 0)


class Whereabouts:
    def __init__(self, job: Job, pieces: Sequence[Piece]) -> None:
        """`pieces` grows as the trip is played."""
        self._start, self._crew, self._pieces = job.start, job.crew, pieces
        self._times = array("d")
        self._fixes: list[tuple[float | None, Place | None]] = []

    def add(self, state: State, place: Place | None) -> None:
        if not self._times or state.time > self._times[-1] + _EVERY_S:
            fix = state.measurement and state.measurement.speed_kmh, place
            if not self._fixes or fix != self._fixes[-1]:
                self._times.append(state.time)
                self._fixes.append(fix)

    @property
    def _zero(self) -> float:
        return self._times[0]

    @property
    def has_speed(self) -> bool:
        return any(speed_kmh is not None for speed_kmh, _ in self._fixes)

    def _moment(self, time: float) -> datetime | None:
        return self._start and after(self._start, round(time - self._zero, 3))

    def _driver_at(self, time: float) -> str | None:
        drivers = self._crew.drivers
        return drivers[_newest(drivers, time - self._zero, itemgetter(0))][1]

    def at(self, time: float) -> dict[str, Any]:
        moment = self._moment(time)
        piece = self._pieces[_newest(self._pieces, time, attrgetter("start"))]
        speed_kmh, place = self._fixes[_newest(self._times, time)]
        is_unix = from_unix(time - piece.shift) is not None
        return {
            "start_time": moment and moment.isoformat(timespec="milliseconds"),
            "driver": self._driver_at(time),
            "vehicle": self._crew.vehicle,
            "speed_kmh": speed_kmh and round(speed_kmh, 1),
            "latitude": place and place[0],
            "longitude": place and place[1],
            "file": piece.name,
            "file_time": position(max(time - (piece.start if is_unix else piece.shift), 0.0)),
        }

    def _hour_edges(self, end: float) -> Iterator[float]:
        if start := self._start:
            first = 3600 - (60 * start.minute + start.second + start.microsecond / 1e6)
            hours = min(math.ceil((end - self._zero - first) / 3600), _MOST_HOURS)
            yield from (self._zero + first + 3600 * hour for hour in range(hours))

    def hours(self, tally: Tally) -> list[list[Any]]:
        """For each driver and hour of the clock: seconds of driving, and those unavailable."""
        changes = (self._zero + since for since, _ in self._crew.drivers)
        edges = {*self._hour_edges(tally.end), *(t for t in changes if t < tally.end)}
        rows = []
        for start, end in pairwise([*sorted({tally.start, *edges}), tally.end]):
            moment = self._moment((start + end) / 2)
            driving_s = end - start - tally.slow.seconds(start, end)
            seconds = round(driving_s, 3), round(tally.blind.seconds(start, end), 3)
            rows.append(
                [self._driver_at((start + end) / 2), moment and f"{moment:%Y-%m-%dT%H}", *seconds]
            )
        return rows

    def clock(self, end: float) -> list[tuple[float, float]]:
        """From each of these times on, adding this gives the local time, as a Unix time would."""
        shifts: dict[float, float] = {}
        for time in [self._zero, *self._hour_edges(end)]:
            if moment := self._moment(time):
                shifts.setdefault(round(seconds_of(moment.replace(tzinfo=None)) - time, 3), time)
        return [(time, shift) for shift, time in shifts.items()]
