"""One way to go through any recording: a video, an eyelid table, a log or a report folder."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePath

from edgedrowsy.analysis.results import FRAMES, read_summary, source_of
from edgedrowsy.errors import DataError
from edgedrowsy.io.eyelid_csv import EyelidTable
from edgedrowsy.io.finding import TABLES, VIDEOS, printable
from edgedrowsy.io.jsonl import Log
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.setup import Setup
from edgedrowsy.io.sources import open_source
from edgedrowsy.monitor import Monitor
from edgedrowsy.records import Measurement
from edgedrowsy.state import State

LOGS = (".jsonl",)
BATCH = 128  # Reading, judging and writing in runs keeps each in the cache: a fifth quicker.


class Recording:
    def __init__(self, path: Path, reading: Reading | None = None, is_log: bool = False) -> None:
        """A file is a log if its name says so, or if it `is_log` and is named as nothing else."""
        self.path, self.source, self.setup = path, printable(path), Setup()
        self.exact = True  # False for the results of release 0.1.0, which lack some measurements.
        self.warning: str | None = None  # Set once the end is reached, if part was unreadable.
        self.note = ""  # The track that was chosen, if there were several.
        self.pieces: list[
            tuple[PurePath, PurePath, float]
        ] = []  # A trip's files, and their shifts.
        self._reading, self._log = reading or Reading(), None
        ending = path.suffix.lower()
        if path.is_dir():
            if (summary := read_summary(path)) is None:
                raise DataError(f"{printable(path)} is not one drive's whole report folder")
            self.source, self.exact = summary["name"], "settings" in summary
            self.pieces = [
                (source_of(record), PurePath(record["name"]), record["shift_s"])
                for record in summary.get("segments", ())
            ]
            self.setup = Setup.from_dict(summary.get("settings", {}))
        elif ending in LOGS or (is_log and ending not in TABLES + VIDEOS):
            log = self._log = Log(path)
            self.source, self.setup, self.exact = log.source or self.source, log.setup, log.exact
        self.has_pixels = not (path.is_dir() or self._log or ending in TABLES)

    def states(self, setup: Setup) -> Iterator[State]:
        if not self.has_pixels:
            with Monitor(**setup.without_pixels()) as monitor:
                stored = self._stored()
                while batch := list(islice(stored, BATCH)):
                    yield from list(map(monitor.replay, batch))
            return
        with (
            Monitor(**setup._asdict()) as monitor,
            open_source(self.path, self._reading) as video,
        ):
            self.note = video.note
            for image, time in video:
                yield monitor.update(image, time)
            self.warning = video.warning

    def _stored(self) -> Iterator[Measurement]:
        if self._log:
            yield from self._log
            self.warning = self._log.warning
        elif self.path.is_dir():
            from edgedrowsy.analysis import frames_file

            yield from frames_file.read_measurements(self.path / FRAMES)
        else:
            yield from (table := EyelidTable(self.path, self._reading))
            self.warning = table.warning
