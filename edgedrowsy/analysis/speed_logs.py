"""Which speed logs belong to a trip, and what they say at each of its moments."""

import math
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgedrowsy.analysis.results import Summary
from edgedrowsy.analysis.segments import Clocks, Content, Timed
from edgedrowsy.io import routes
from edgedrowsy.io.camera_names import read_name
from edgedrowsy.io.finding import VIDEOS, Problem, printable
from edgedrowsy.io.moments import seconds_of
from edgedrowsy.io.routes import Place
from edgedrowsy.vehicle.inputs import SPEED_LIFE_S

_AS_LONG_S = 3.0  # A log that has its video's name and length was written with it.
_UNMATCHED = "no recording here has its name, or its times and its vehicle"


class Outline(NamedTuple):
    clock: str
    first: float
    last: float


class Log(NamedTuple):
    path: Path
    digest: str
    outline: Outline
    segment: Path | None  # Whose start is the log's time `zero`; None for the trip's.
    zero: float


class _Folder:
    """The logs that lie with one camera's recordings."""

    def __init__(self, logs: list[Log], labels: set[str], pattern: str | None) -> None:
        self.logs, self.labels = logs, labels
        self.spans = np.array([log.outline[1:] for log in logs]).reshape(-1, 2)
        self.by_name: dict[object, list[Log]] = {}
        for log in logs:
            named = read_name(log.path, pattern)
            for key in {log.path.stem.lower(), named.start and (named.start, named.label)} - {None}:
                self.by_name.setdefault(key, []).append(log)


class LogFinder:
    def __init__(
        self, files: Sequence[Timed], results: Mapping[Path, Summary], clocks: Clocks
    ) -> None:
        self.used: set[Path] = set()
        self.problems: dict[Path, Problem] = {}
        self._clocks, self._folders = clocks, dict[Path, _Folder]()
        self._recordings = {file.segment.source for file in files}
        self._labels: dict[Path, set[str]] = {}
        for file in files:
            labels = self._labels.setdefault(file.segment.source.parent, set())
            labels.update([file.named.label] if file.start else ())
        self._outlines = {  # So that no log is read twice only to see when it is of.
            digest: Outline(*outline)
            for summary in results.values()
            for digest, outline in summary.get("logs", {}).items()
        }

    def _read(self, path: Path) -> Log | None:
        try:
            digest = Content.of(path, whole=True).digest
            if digest not in self._outlines:
                clock, fixes = routes.read_route(path)
                self._outlines[digest] = Outline(clock, *fixes[[0, -1], 0].tolist())
            self.problems[path] = Problem(path, _UNMATCHED, False)
            return Log(path, digest, self._outlines[digest], None, 0.0)
        except routes.NoRouteError:
            pass
        except (OSError, ValueError) as error:
            self.problems[path] = Problem(path, f"as a speed log, {printable(error)}", False)
        return None

    def _folder(self, file: Timed) -> _Folder:
        parent, place = file.segment.source.parent, Path(*file.named.place)
        if parent not in self._folders:
            homes = {parent, place}
            homes |= {home / name for home in homes for name in ("GPS", "gps")}
            paths = sorted({path.resolve() for home in homes for path in _listing(home)})
            videos = (p for p in paths if p.suffix.lower() in VIDEOS)
            names = (read_name(path, self._clocks.pattern) for path in videos)
            labels = self._labels[parent] | {named.label for named in names if named.start}
            others = (p for p in paths if p.suffix.lower() in routes.ENDINGS)
            logs = [log for p in others if p not in self._recordings and (log := self._read(p))]
            self._folders[parent] = _Folder(logs, labels, self._clocks.pattern)
        return self._folders[parent]

    def find(self, trip: Sequence[Timed], start: datetime | None) -> tuple[list[Log], list[str]]:
        """A trip's logs, and why any that seem to be its own cannot be used."""
        logs: dict[Path, Log] = {}
        unplaced: set[Path] = set()
        for file in trip:
            for log in self._named_after(file):
                if (placed := self._place_own(log, file, start)) is None:
                    unplaced.add(log.path)
                else:
                    logs.setdefault(log.path, placed)
        if start and trip[0].start and trip[-1].start:
            length_s = (trip[-1].start - trip[0].start).total_seconds()
            length_s += trip[-1].segment.facts.length_s or math.inf
            for folder in {self._folder(file) for file in trip}:
                for log in self._of_that_day(folder, trip[0], seconds_of(start), length_s):
                    if (zero := self._zero(log, start)) is None:
                        unplaced.add(log.path)
                    elif zero < log.outline.last and log.outline.first < zero + length_s:
                        logs.setdefault(log.path, log._replace(zero=zero))
        self.used |= logs.keys()
        needs = "give --timezone" if start else "the recording has no start time"
        for path in unplaced - logs.keys():
            self.problems[path] = Problem(path, f"its times cannot be placed: {needs}", False)
        notes = [f"The speed log cannot be placed in time: {needs}."] * bool(unplaced and not logs)
        return sorted(logs.values(), key=lambda log: log.path), notes

    def _named_after(self, file: Timed) -> list[Log]:
        source, named, by_name = file.segment.source, file.named, self._folder(file).by_name
        keys = source.stem.lower(), source.name.lower(), (named.start, named.label)
        return [log for key in keys for log in by_name.get(key, ())]

    def _place_own(self, log: Log, file: Timed, start: datetime | None) -> Log | None:
        clock, first, last = log.outline
        if clock == routes.FROM_START:
            return log._replace(segment=file.segment.source)
        if start and (zero := self._zero(log, start)) is not None:
            return log._replace(zero=zero)
        if abs(last - first - (file.segment.facts.length_s or math.inf)) < _AS_LONG_S:
            return log._replace(segment=file.segment.source, zero=first)
        return None

    def _of_that_day(
        self, folder: _Folder, file: Timed, start: float, length_s: float
    ) -> Iterable[Log]:
        """Where vehicles share a folder, a log must have the vehicle's name in its own."""
        first, last = folder.spans.T
        for index in np.flatnonzero((last > start - 86400) & (first < start + length_s + 86400)):
            log, words = folder.logs[index], {*file.named.label.split()}
            ours = words and words <= {*re.split(r"[\W_]+", log.path.stem.lower())}
            if log.outline.clock != routes.FROM_START and (ours or len(folder.labels) == 1):
                yield log

    def _zero(self, log: Log, start: datetime) -> float | None:
        """The trip's start on the log's clock; None if that takes a time zone."""
        if log.outline.clock == routes.UTC:
            return start.timestamp() if start.tzinfo else None
        is_local = self._clocks.zone or start.utcoffset() != timedelta(0)
        return seconds_of(start.replace(tzinfo=None)) if is_local else None


def _listing(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if name[0] != "."]
    except OSError:
        return []


class Speedometer:
    """One log, on a trip's clock."""

    def __init__(self, log: Log, zero: float) -> None:
        fixes = routes.read_route(log.path).fixes
        self.times: list[float] = (fixes[:, 0] - log.zero + zero).tolist()
        self._speeds: list[float] = fixes[:, 1].tolist()
        self._places: list[Place | None] = [
            None if math.isnan(north + east) else (round(north, 6), round(east, 6))
            for north, east in fixes[:, 2:].tolist()
        ]

    def at(self, time: float) -> tuple[float, Place | None]:
        """The speed, or NaN, and the nearest place."""
        times, speeds = self.times, self._speeds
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
