"""Plays a trip's files through one monitor, on one clock. Stored ones are only judged again."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote_from_bytes

from edgedrowsy.analysis import handover
from edgedrowsy.analysis.frames_file import StoredFrames
from edgedrowsy.analysis.jobs import Job
from edgedrowsy.analysis.recordings import BATCH
from edgedrowsy.analysis.results import FRAMES, HANDOVER
from edgedrowsy.analysis.segments import Segment, Stored, Timed, is_table
from edgedrowsy.analysis.speed_logs import Speedometer, read_together
from edgedrowsy.camera.timeline import LONGEST_INTERVAL_S, SLACK_S
from edgedrowsy.io.eyelid_csv import EyelidTable, TooLittleError
from edgedrowsy.io.file_video import FileVideo
from edgedrowsy.io.moments import from_unix, in_zone
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.routes import Place
from edgedrowsy.io.sources import open_source
from edgedrowsy.monitor import Monitor
from edgedrowsy.records import Measurement, make
from edgedrowsy.seeing import View
from edgedrowsy.state import State

# A tick that every usual frame rate and every microsecond is a whole number of. A sum that is
# rounded to it is the very number that an uncut recording has.
_TICKS_PER_S = 3_528_000_000

Played = tuple[State, Place | None, Any]  # With the picture, if one was decoded.


class SegmentError(Exception):
    def __init__(self, index: int, error: Exception) -> None:
        super().__init__(error)
        self.index = index


class Piece(NamedTuple):
    """A segment's place in the trip."""

    name: str
    digest: str
    shift: float  # Its own times plus this are the trip's.
    start: float
    stored: Stored | None


class _ResumableMonitor(Monitor):
    @property
    def view(self) -> View:
        return self._views[0]

    @view.setter
    def view(self, view: View) -> None:
        self._views[0] = view

    def blank_view(self) -> View:
        return View(self._setups[0].region)


class Player:
    def __init__(self, job: Job, folder: Path) -> None:
        self.pieces: list[Piece] = []  # So far.
        self.records: list[dict[str, Any]] = []  # For the summary: each file that has been played.
        self._job, self._folder = job, folder
        self._speedometers: list[Speedometer] = []
        self._stores: dict[Path, StoredFrames] = {}
        self._zero = self._shift = self._end = 0.0
        self._last = self._shown_to = -math.inf
        self._interval_s, self._is_steady = 0.0, False
        self._frames = self._seen = self._occupant = 0
        self._renumber: int | None = None
        self._track: int | None = None
        self._too_little: list[TooLittleError] = []

    def __iter__(self) -> Iterator[Played]:
        setup, trip = self._job.recipe.setup, self._job.trip
        decodes = any(not (f.segment.stored or is_table(f.segment.source)) for f in trip)
        self._track = self._drivers_track()
        with _ResumableMonitor(
            **(setup._asdict() if decodes else setup.without_pixels())
        ) as monitor:
            try:
                for index, file in enumerate(trip):
                    try:
                        yield from self._play(monitor, file)
                    except (OSError, ValueError) as error:
                        raise SegmentError(index, error) from None
            finally:
                for store in self._stores.values():
                    store.close()
            if len(self._too_little) == len(trip):
                raise self._too_little[0]
            if not is_table(trip[-1].segment.source):
                view = self._resumed(monitor) if trip[-1].segment.stored else monitor.view
                handover.save(self._folder / HANDOVER, view, self._mark())

    def _drivers_track(self) -> int | None:
        """Chosen once, since the seat may be empty throughout a later file."""
        reading = self._job.recipe.reading
        several = [f.segment for f in self._job.trip if f.segment.facts.tracks > 1]
        if reading.track is not None or len(several) < 2:
            return reading.track
        for segment in sorted(several, key=lambda segment: not segment.stored):
            if segment.stored:
                return segment.stored.record["track"]
            with suppress(OSError), open_source(segment.source, reading, 1) as video:
                return video.track if isinstance(video, FileVideo) else None
        return None

    def _play(self, monitor: _ResumableMonitor, file: Timed) -> Iterator[Played]:
        segment, frames, seen = file.segment, self._frames, self._seen
        record: dict[str, Any] = {"note": "", "track": None, "own_speed": False}
        if segment.stored:
            record = dict(segment.stored.record)
            yield from self._stored(monitor, file, segment.stored, record)
        elif not segment.source.parent.is_dir():
            raise OSError("it is not a file that this worker can read")
        else:
            record["seeing"] = self._job.recipe.seeing
            yield from (self._table if is_table(segment.source) else self._video)(
                monitor, file, record
            )
        self._end = max(self._end, record["end_s"] + self._shift)
        frames = self._frames - frames
        self.records.append(
            record
            | {
                "name": segment.name,
                "source": quote_from_bytes(bytes(segment.source)),
                "content": list(segment.content),
                "crew": segment.crew,
                "facts": list(segment.facts),
                "start_time": self._start_time(file),
                "start_from": file.start_from,
                "shift_s": self._shift,
                "first_frame": self._frames - frames,
                "frames": frames,
                "seen": round((self._seen - seen) / (frames or 1), 3),
            }
        )

    def _start_time(self, file: Timed) -> str | None:
        return in_zone(file.start, self._job.recipe.clocks.zone).isoformat() if file.start else None

    def _begin(self, file: Timed, first: float, record: dict[str, Any]) -> list[Speedometer]:
        """Places a file whose own times begin at `first`. Returns the logs that reach it."""
        segment, logs = file.segment, self._job.logs
        if self.pieces:
            self._shift = self._shift_of(file, first)
        else:
            self._zero = first
            self._speedometers = [Speedometer(log, first) for log in logs if log.segment is None]
        record["first_s"], start = first, first + self._shift
        self._speedometers += [
            Speedometer(log, start if log.zero else self._shift)
            for log in logs
            if log.segment == segment.source
        ]
        overlaps = start < self._last + SLACK_S / 2
        self._shown_to = self._last + overlaps * self._interval_s / 2
        piece = segment.name, segment.content.digest, self._shift, max(start, self._shown_to)
        self.pieces.append(Piece(*piece, segment.stored))
        end = start + (segment.facts.length_s or math.inf)
        return [s for s in self._speedometers if s.times[0] < end + 5 and s.times[-1] > start - 5]

    def _shift_of(self, file: Timed, first: float) -> float:
        """A stated start is coarse, so a file that could follow on without a seam does."""
        origin, runs_on = self._job.trip[0].start, first + self._shift > self._last
        if not (file.start and origin):
            return self._shift if runs_on else self._end - first
        stated = self._zero + (file.start - origin).total_seconds()
        pattern = self._job.recipe.clocks.pattern
        if file.start_from == "table":
            return 0.0 if from_unix(first) else stated - first  # Unix times need no shift.
        if file.start.microsecond or origin.microsecond:
            doubt_s = 0.1
        else:
            doubt_s = 60.0 if pattern and "%S" not in pattern else 1.0
        if (runs_on or first > doubt_s) and abs(first + self._shift - stated) < doubt_s:
            return self._shift  # A table's own times go on.
        return (self._end if abs(stated - self._end) < doubt_s - 2 * SLACK_S else stated) - first

    def _next(self, own_time: float) -> float | None:
        """The trip's time for a frame; None if an earlier file has already shown that moment."""
        time = own_time
        if self._shift:
            time = round((own_time + self._shift) * _TICKS_PER_S) / _TICKS_PER_S
        if time <= self._shown_to:
            return None
        if (interval_s := time - self._last) < LONGEST_INTERVAL_S:
            self._is_steady = abs(interval_s - self._interval_s) < SLACK_S / 2
            self._interval_s = interval_s
        self._last, self._frames = time, self._frames + 1
        return time

    def _video(
        self, monitor: _ResumableMonitor, file: Timed, record: dict[str, Any]
    ) -> Iterator[Played]:
        if self.pieces and self.pieces[-1].stored:
            monitor.view = self._resumed(monitor)
        with open_source(file.segment.source, self._reading(file.segment), 1) as video:
            logs, own_time = self._begin(file, 0.0, record), 0.0
            for image, own_time in video:
                if (time := self._next(own_time)) is not None:
                    speed_kmh, place = read_together(logs, time)
                    state = monitor.update(image, time, speed_kmh=speed_kmh)
                    self._seen += state.face is not None
                    yield state, place, image
            self._occupant = monitor.view.seat.occupant.number
            record |= {"note": video.note, "warning": video.warning}
            record["track"] = video.track if isinstance(video, FileVideo) else None
            # Files often misstate how long their last frame lasts, but a steady rate does not.
            stated_s = None if self._is_steady else video.end_s
            record["end_s"] = stated_s or own_time + self._interval_s

    def _reading(self, segment: Segment) -> Reading:
        reading = self._job.recipe.reading
        return replace(reading, track=self._track) if segment.facts.tracks > 1 else reading

    def _mark(self) -> str:
        return f"{self.pieces[-1].digest} {self._last - self._zero:.3f}"

    def _resumed(self, monitor: _ResumableMonitor) -> View:
        """Seeing as it stood after the newest file, which was a stored one."""
        stored = self.pieces[-1].stored
        assert stored is not None
        view = handover.load(stored.folder / HANDOVER, monitor.blank_view, self._mark())
        view = view or monitor.blank_view()
        view.seat.occupant.number = self._occupant
        return view

    def _table(self, monitor: Monitor, file: Timed, record: dict[str, Any]) -> Iterator[Played]:
        table = EyelidTable(file.segment.source, self._job.recipe.reading)

        def rows() -> Iterator[Measurement]:
            try:
                for row in table:
                    record["end_s"] = row.time
                    record["own_speed"] |= row.speed_kmh is not None
                    yield row
            except TooLittleError as error:
                if "end_s" not in record:
                    raise
                self._too_little.append(error)

        first = next(rest := rows())
        logs = self._begin(file, first.time, record)
        yield from self._judged(monitor, ((row, None) for row in chain([first], rest)), logs)
        record["warning"] = table.warning
        record["end_s"] += self._interval_s

    def _stored(
        self, monitor: Monitor, file: Timed, stored: Stored, record: dict[str, Any]
    ) -> Iterator[Played]:
        before = self.pieces[-1].stored if self.pieces else None
        if before is None or before[:2] != (stored.folder, stored.number - 1):
            self._renumber = None
        logs, shift = self._begin(file, record["first_s"], record), record["shift_s"]
        if stored.folder not in self._stores:
            self._stores[stored.folder] = StoredFrames(stored.folder / FRAMES)
        # A speed outlives its log, which goes when the card is cleared, but not a new timing.
        retimed = record["start_time"] != self._start_time(file)
        keeps_speed = record["own_speed"] or not (logs or retimed)

        def rows() -> Iterator[tuple[Measurement, Place | None]]:
            for row, place in self._stores[stored.folder].read(
                record["first_frame"], record["frames"]
            ):
                occupant = row.occupant
                if occupant is not None:
                    if self._renumber is None:  # Nothing says that another person sits there.
                        self._renumber = self._occupant - occupant
                    self._occupant = occupant = occupant + self._renumber
                    self._seen += 1
                speed_kmh = row.speed_kmh if keeps_speed else None
                changed = row.time - shift, speed_kmh, row.camera, row.eyelids, occupant
                yield make(Measurement, changed + row[5:]), place if keeps_speed else None

        yield from self._judged(monitor, rows(), logs)

    def _judged(
        self,
        monitor: Monitor,
        rows: Iterator[tuple[Measurement, Place | None]],
        logs: list[Speedometer],
    ) -> Iterator[Played]:
        while batch := list(islice(rows, BATCH)):
            played: list[Played] = []
            for row, place in batch:
                if (time := self._next(row.time)) is None:
                    continue
                speed_kmh = row.speed_kmh
                if logs:
                    logged, place = read_together(logs, time)
                    speed_kmh = logged if speed_kmh is None else speed_kmh
                if time != row.time or speed_kmh != row.speed_kmh:
                    row = make(Measurement, (time, speed_kmh, *row[2:]))
                played.append((monitor.replay(row), place, None))
            yield from played
