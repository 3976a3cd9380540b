"""Plays a trip's files through one monitor, on one clock. Stored ones are only judged again."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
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
from edgedrowsy.analysis.segments import Stored, Timed, is_table
from edgedrowsy.analysis.speedometer import Speedometer, read_together
from edgedrowsy.analysis.splicer import Splicer
from edgedrowsy.io.eyelid_csv import EyelidTable, TooLittleError
from edgedrowsy.io.routes import Place
from edgedrowsy.io.sources import open_source
from edgedrowsy.monitor import Monitor
from edgedrowsy.records import Measurement, make
from edgedrowsy.seeing import View
from edgedrowsy.state import State

Played = tuple[State, Place | None, Any]  # With the picture, if one was decoded.
Record = dict[str, Any]
_Row = tuple[Measurement, Place | None]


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
        self.records: list[Record] = []  # For the summary: each file that has been played.
        self._job, self._folder = job, folder
        self._splicer = Splicer(job.trip[0], job.recipe.clocks.pattern)
        self._speedometers = list(map(Speedometer, job.logs))
        self._stores: dict[Path, StoredFrames] = {}
        self._track = _drivers_track(job)
        self._faces = self._occupant = 0
        self._renumber: int | None = None  # Added to a stored occupant's number.
        self._too_little: list[TooLittleError] = []

    def __iter__(self) -> Iterator[Played]:
        setup, trip = self._job.recipe.setup, self._job.trip
        decodes = any(not is_table(source) for source in self._job.unread)
        options = setup._asdict() if decodes else setup.without_pixels()
        with _ResumableMonitor(**options) as monitor, ExitStack() as stack:
            for folder in {file.segment.stored.folder for file in trip if file.segment.stored}:
                self._stores[folder] = stack.enter_context(closing(StoredFrames(folder / FRAMES)))
            for index, file in enumerate(trip):
                try:
                    yield from self._play(monitor, file)
                except (OSError, ValueError) as error:
                    raise SegmentError(index, error) from None
            if len(self._too_little) == len(trip):
                raise self._too_little[0]
            if not is_table(trip[-1].segment.source):
                self._resume(monitor)
                handover.save(self._folder / HANDOVER, monitor.view, self._mark())

    def _play(self, monitor: _ResumableMonitor, file: Timed) -> Iterator[Played]:
        segment, splicer = file.segment, self._splicer
        first_frame, faces = splicer.frames, self._faces
        if segment.stored:
            record = dict(segment.stored.record)
            yield from self._stored(monitor, file, segment.stored, record)
        elif not segment.source.parent.is_dir():
            raise OSError("it is not a file that this worker can read")
        else:
            record = {"seeing": self._job.recipe.seeing, "note": "", "own_speed": False}
            read = self._table if is_table(segment.source) else self._video
            yield from read(monitor, file, record)
        splicer.end(record["end_s"])
        frames = splicer.frames - first_frame
        record |= {
            "name": segment.name,
            "source": quote_from_bytes(bytes(segment.source)),
            "content": list(segment.content),
            "crew": segment.crew,
            "facts": list(segment.facts),
            "start_time": self._start_time(file),
            "start_from": file.start_from,
            "shift_s": splicer.shift,
            "first_frame": first_frame,
            "frames": frames,
            "seen": round((self._faces - faces) / (frames or 1), 3),
        }
        self.records.append(record)

    def _start_time(self, file: Timed) -> str | None:
        start = file.start_in(self._job.recipe.clocks.zone)
        return start.isoformat() if start else None

    def _begin(self, file: Timed, first: float, record: Record) -> list[Speedometer]:
        """Places a file whose own times begin at `first`. Returns the logs that reach it."""
        segment, splicer, record["first_s"] = file.segment, self._splicer, first
        counts_from = splicer.begin(file, first)
        start = first + splicer.shift
        for speedometer in self._speedometers:
            if speedometer.log.segment == segment.source:
                speedometer.start_at(start)
            elif speedometer.log.segment is None:
                speedometer.start_at(splicer.zero)
        piece = segment.name, segment.content.digest, splicer.shift, counts_from, segment.stored
        self.pieces.append(Piece(*piece))
        end = start + (segment.facts.length_s or math.inf)
        return [speedometer for speedometer in self._speedometers if speedometer.covers(start, end)]

    def _video(self, monitor: _ResumableMonitor, file: Timed, record: Record) -> Iterator[Played]:
        reading, splicer = self._job.recipe.reading, self._splicer
        if file.segment.facts.tracks > 1:
            reading = replace(reading, track=self._track)
        self._resume(monitor)
        with open_source(file.segment.source, reading, 1) as video:
            logs, own_time = self._begin(file, 0.0, record), 0.0
            for image, own_time in video:
                if (time := splicer.next(own_time)) is not None:
                    speed_kmh, place = read_together(logs, time)
                    state = monitor.update(image, time, speed_kmh=speed_kmh)
                    self._faces += state.face is not None
                    yield state, place, image
        self._occupant = monitor.view.seat.occupant.number
        record |= {"note": video.note, "warning": video.warning, "track": video.track}
        record["end_s"] = splicer.end_after(own_time, video.end_s)

    def _mark(self) -> str:
        return f"{self.pieces[-1].digest} {self._splicer.last - self._splicer.zero:.3f}"

    def _resume(self, monitor: _ResumableMonitor) -> None:
        """If the newest file was a stored one, seeing goes on as it stood after it."""
        if self.pieces and (stored := self.pieces[-1].stored):
            view = handover.load(stored.folder / HANDOVER, monitor.blank_view(), self._mark())
            monitor.view = view or monitor.blank_view()
            monitor.view.seat.occupant.number = self._occupant

    def _table(self, monitor: Monitor, file: Timed, record: Record) -> Iterator[Played]:
        table = EyelidTable(file.segment.source, self._job.recipe.reading)

        def rows() -> Iterator[_Row]:
            try:
                for row in table:
                    record["end_s"] = row.time
                    record["own_speed"] |= row.speed_kmh is not None
                    yield row, None
            except TooLittleError as error:
                if "end_s" not in record:
                    raise
                self._too_little.append(error)

        first = next(rest := rows())
        logs = self._begin(file, first[0].time, record)
        yield from self._judged(monitor, chain([first], rest), logs)
        record |= {"warning": table.warning, "end_s": self._splicer.end_after(record["end_s"])}

    def _stored(
        self, monitor: Monitor, file: Timed, stored: Stored, record: Record
    ) -> Iterator[Played]:
        before = self.pieces[-1].stored if self.pieces else None
        if before is None or (before.folder, before.number + 1) != (stored.folder, stored.number):
            self._renumber = None
        logs, shift = self._begin(file, record["first_s"], record), record["shift_s"]
        # A speed outlives its log, which goes when the card is cleared, but not a new timing.
        retimed = record["start_time"] != self._start_time(file)
        keeps_speed = record["own_speed"] or not (logs or retimed)
        store = self._stores[stored.folder]

        def rows() -> Iterator[_Row]:
            for row, place in store.read(record["first_frame"], record["frames"]):
                if (occupant := row.occupant) is not None:
                    if self._renumber is None:  # Nothing says that another person sits there.
                        self._renumber = self._occupant - occupant
                    self._occupant = occupant = occupant + self._renumber
                    self._faces += 1
                speed_kmh = row.speed_kmh if keeps_speed else None
                changed = row.time - shift, speed_kmh, row.camera, row.eyelids, occupant
                yield make(Measurement, changed + row[5:]), place if keeps_speed else None

        yield from self._judged(monitor, rows(), logs)

    def _judged(
        self, monitor: Monitor, rows: Iterator[_Row], logs: list[Speedometer]
    ) -> Iterator[Played]:
        while batch := list(islice(rows, BATCH)):
            played: list[Played] = []
            for row, place in batch:
                if (time := self._splicer.next(row.time)) is None:
                    continue
                speed_kmh = row.speed_kmh
                if logs:
                    logged, place = read_together(logs, time)
                    speed_kmh = logged if speed_kmh is None else speed_kmh
                if time != row.time or speed_kmh != row.speed_kmh:
                    row = make(Measurement, (time, speed_kmh, *row[2:]))
                played.append((monitor.replay(row), place, None))
            yield from played


def _drivers_track(job: Job) -> int | None:
    """Chosen once, since the seat may be empty throughout a later file."""
    reading = job.recipe.reading
    several = [file.segment for file in job.trip if file.segment.facts.tracks > 1]
    if reading.track is not None or len(several) < 2:
        return reading.track
    for segment in sorted(several, key=lambda segment: not segment.stored):
        if segment.stored:
            return segment.stored.record["track"]
        with suppress(OSError), open_source(segment.source, reading, 1) as video:
            return video.track
    return None
