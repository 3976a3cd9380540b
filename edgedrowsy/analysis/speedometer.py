"""What a trip's speed logs say at each of its moments."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from edgedrowsy.analysis.speed_logs import Log
from edgedrowsy.io import routes
from edgedrowsy.io.routes import Place
from edgedrowsy.vehicle.inputs import SPEED_LIFE_S


class Speedometer:
    def __init__(self, log: Log) -> None:
        self.log, self._zero = log, math.nan
        fixes = routes.read_route(log.path).fixes
        self._times: list[float] = (fixes[:, 0] - log.zero).tolist()
        self._speeds: list[float] = fixes[:, 1].tolist()
        self._places: list[Place | None] = [
            None if math.isnan(north + east) else (round(north, 6), round(east, 6))
            for north, east in fixes[:, 2:].tolist()
        ]

    def start_at(self, time: float) -> None:
        """Says when, on the trip's clock, the log's `zero` is."""
        self._zero = time

    def covers(self, start: float, end: float) -> bool:
        first, last = self._times[0] + self._zero, self._times[-1] + self._zero
        return first < end + SPEED_LIFE_S and last > start - SPEED_LIFE_S

    def at(self, time: float) -> tuple[float, Place | None]:
        """The speed, or NaN, and the nearest place."""
        times, speeds, time = self._times, self._speeds, time - self._zero
        after = min(bisect_right(times, time), len(times) - 1)
        before = after - 1 if after and time < times[after] else after
        near = before if time - times[before] < times[after] - time else after
        if 0 < (step_s := times[after] - times[before]) <= routes.LONGEST_STEP_S:
            share = (time - times[before]) / step_s
            return speeds[before] + share * (speeds[after] - speeds[before]), self._places[near]
        if abs(time - times[near]) < SPEED_LIFE_S:
            return speeds[near], self._places[near]
        return math.nan, None


def read_together(
    speedometers: Sequence[Speedometer], time: float
) -> tuple[float | None, Place | None]:
    """The fastest counts, since a wrong 0 would mute the alerts."""
    fastest, where = None, None
    for speedometer in speedometers:
        speed_kmh, place = speedometer.at(time)
        if speed_kmh > (-1.0 if fastest is None else fastest):
            fastest = round(speed_kmh, 1)
        where = where or place
    return fastest, where
