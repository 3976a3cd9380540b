"""Which speed logs belong to a trip, and where they lie on its clock."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.analysis.results import Summary
from edgedrowsy.analysis.segments import Clocks, Content, Timed
from edgedrowsy.analysis.trips import Trip, length_of
from edgedrowsy.io import routes
from edgedrowsy.io.camera_names import read_name
from edgedrowsy.io.finding import VIDEOS, Problem, printable
from edgedrowsy.io.moments import seconds_of

_AS_LONG_S = 3.0  # A log that has its video's name and length was written with it.
_DAY_S = 86400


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
    """The logs that may lie with one camera's recordings. Each is read only once it is wanted."""

    def __init__(self, paths: list[Path], labels: set[str], pattern: str | None) -> None:
        self.paths, self.by_name = paths, defaultdict[object, list[Path]](list)
        self.labels = labels  # Of the cameras there that have a clock.
        self.dated: tuple[list[Log], NDArray[np.float64]] | None = None  # With their spans.
        for path in paths:
            named = read_name(path, pattern)
            for key in {path.stem.lower(), named.start and (named.start, named.label)} - {None}:
                self.by_name[key].append(path)


class LogFinder:
    def __init__(
        self, files: Sequence[Timed], results: Mapping[Path, Summary], clocks: Clocks
    ) -> None:
        self.used: set[Path] = set()
        self.logs: dict[Path, Log | None] = {}  # All that were looked at.
        self.problems: dict[Path, Problem] = {}
        self._clocks, self._folders = clocks, dict[Path, _Folder]()
        self._recordings = {file.segment.source for file in files}
        self._labels: dict[Path, set[str]] = defaultdict(set)
        for file in files:
            if file.start:
                self._labels[file.segment.source.parent].add(file.named.label)
        self._outlines = {  # So that no log is read twice only to see when it is of.
            digest: Outline(*outline)
            for summary in results.values()
            for digest, outline in summary.get("logs", {}).items()
        }

    def _read(self, paths: Iterable[Path]) -> Iterator[Log]:
        for path in paths:
            try:
                if path not in self.logs:
                    self.logs[path] = None
                    self.logs[path] = self._outlined(path) if routes.could_be_route(path) else None
            except (OSError, ValueError) as error:
                self.problems[path] = Problem(path, f"as a speed log, {printable(error)}", False)
            if log := self.logs[path]:
                yield log

    def _outlined(self, path: Path) -> Log:
        if (digest := Content.of(path, whole=True).digest) not in self._outlines:
            clock, fixes = routes.read_route(path)
            self._outlines[digest] = Outline(clock, *fixes[[0, -1], 0].tolist())
        return Log(path, digest, self._outlines[digest], None, 0.0)

    def _folder(self, file: Timed) -> _Folder:
        parent, pattern = file.segment.source.parent, self._clocks.pattern
        if parent not in self._folders:
            homes = {parent, Path(*file.named.place)}
            homes |= {home / name for home in homes for name in ("GPS", "gps")}
            paths = sorted(path for home in homes for path in _listing(home))
            videos = (read_name(p, pattern) for p in paths if p.suffix.lower() in VIDEOS)
            labels = self._labels[parent] | {named.label for named in videos if named.start}
            logs = [p for p in paths if p.suffix.lower() in routes.ENDINGS]
            others = [path for path in logs if path not in self._recordings]
            self._folders[parent] = _Folder(others, labels, pattern)
        return self._folders[parent]

    def find(self, trip: Trip, start: datetime | None) -> tuple[list[Log], list[str]]:
        """A trip's logs, and why any that seem to be its own cannot be used."""
        logs: dict[Path, Log] = {}
        unplaced: set[Path] = set()
        for file in trip:
            source, named, by_name = file.segment.source, file.named, self._folder(file).by_name
            keys = source.stem.lower(), source.name.lower(), (named.start, named.label)
            for log in self._read(path for key in keys for path in by_name.get(key, ())):
                if (placed := self._place_own(log, file, start)) is None:
                    unplaced.add(log.path)
                else:
                    logs.setdefault(log.path, placed)
        if start:
            length_s = length_of(trip)
            for folder in {self._folder(file) for file in trip}:
                for log in self._of_that_day(folder, trip[0], seconds_of(start), length_s):
                    if (zero := self._zero(log, start)) is None:
                        unplaced.add(log.path)
                    elif zero < log.outline.last and log.outline.first < zero + length_s:
                        logs.setdefault(log.path, log._replace(zero=zero))
        self.used |= logs.keys()
        needs = "give its times a date" if self._clocks.zone else "give --timezone"
        needs = needs if start else "the recording has no start time"
        for path in unplaced - logs.keys():
            self.problems[path] = Problem(path, f"its times cannot be placed: {needs}", False)
        notes = [f"The speed log cannot be placed in time: {needs}."] * bool(unplaced and not logs)
        return sorted(logs.values(), key=lambda log: log.path), notes

    def _place_own(self, log: Log, file: Timed, start: datetime | None) -> Log | None:
        (clock, first, last), source = log.outline, file.segment.source
        length_s = file.segment.facts.length_s or math.inf
        if clock != routes.FROM_START:
            if start and (zero := self._zero(log, start)) is not None:
                return log._replace(zero=zero)
        elif first < length_s:
            return log._replace(segment=source)
        elif start:  # They may be times of day.
            zero = seconds_of(start.replace(tzinfo=None)) % _DAY_S
            if first < zero + length_s and zero < last:
                return log._replace(zero=zero)
        is_as_long = abs(last - first - length_s) < _AS_LONG_S
        return log._replace(segment=source, zero=first) if is_as_long else None

    def _of_that_day(
        self, folder: _Folder, file: Timed, start: float, length_s: float
    ) -> Iterator[Log]:
        """Where vehicles share a folder, a log must have the vehicle's name in its own."""
        if folder.dated is None:
            dated = [x for x in self._read(folder.paths) if x.outline.clock != routes.FROM_START]
            folder.dated = dated, np.array([log.outline[1:] for log in dated]).reshape(-1, 2).T
        (logs, (first, last)), words = folder.dated, {*file.named.label.split()}
        for index in np.flatnonzero((last > start - _DAY_S) & (first < start + length_s + _DAY_S)):
            own_words = {*re.split(r"[\W_]+", logs[index].path.stem.lower())}
            if len(folder.labels) == 1 or (words and words <= own_words):
                yield logs[index]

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
