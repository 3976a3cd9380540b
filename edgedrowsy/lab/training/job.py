"""What every training is told, and the record that it leaves."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from edgedrowsy.lab.data import open_sets, sources
from edgedrowsy.runtime import provenance
from edgedrowsy.runtime.provenance import Record


class Job(NamedTuple):
    data: Path
    output: Path
    seed: int = 0
    start: Path | None = None  # The model folder whose nets are trained further.
    open_only: bool = False
    labels: Path | None = None  # Of the videos in the data, as `score` reads them.

    @property
    def is_tabled(self) -> bool:
        """Whether the data is laid out as for training from nothing."""
        return (self.data / "faces" / "faces.csv").exists() and not self.labels

    def admit(self, sets: Iterable[str], record: Record) -> Record:
        """Call it before reading these folders of the data. Returns `record` with their sources."""
        record = record.adding(open_sets.of(self.data, *sets))
        if self.open_only:
            sources.require_open(record.sources)
        return record

    def ancestry(self, name: str) -> Record:
        return provenance.inherited(self.start, name) if self.start else Record()

    def present(self, *sets: str) -> list[str]:
        return [name for name in sets if (self.data / name).is_dir()]
