"""One file of a trip: how it is known again, and what it says about its time."""

import hashlib
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from edgedrowsy.errors import DataError
from edgedrowsy.io import numbered
from edgedrowsy.io.camera_names import Named, read_name
from edgedrowsy.io.eyelid_csv import EyelidTable
from edgedrowsy.io.finding import TABLES
from edgedrowsy.io.moments import in_zone, to_moment
from edgedrowsy.io.reading import Reading

_SAMPLES, _SAMPLE_BYTES = 64, 4096  # Of a video, where any other drive differs throughout.
_HEAD_BYTES = 1 << 20
_CLOCK_SET_AFTER = 2001  # A camera whose clock was never set says 1904, 1970 or 2000.


class Content(NamedTuple):
    """Tells a recording from another that has the same path, as on the next memory card."""

    size: int  # Bytes, or numbered pictures.
    digest: str

    @classmethod
    def of(cls, path: Path, size: int | None = None, whole: bool = False) -> "Content":
        """Of its first `size`, if given: a recording that has grown is still the same one."""
        digest, whole = hashlib.sha256(), whole or is_table(path)
        if pictures := list(numbered.pictures_of(path).values())[:size]:
            for picture in pictures[:: len(pictures) // _SAMPLES + 1]:
                digest.update(picture.read_bytes())
            return cls(len(pictures), digest.hexdigest())
        if not path.is_file():
            path.stat()
            raise OSError(0, "it is not a plain file")
        size = path.stat().st_size if size is None else size
        length = _HEAD_BYTES if whole else _SAMPLE_BYTES
        with path.open("rb") as file:
            for start in range(0, size, length if whole else max(size // _SAMPLES, length)):
                file.seek(start)
                digest.update(file.read(min(length, size - start)))
        return cls(size, digest.hexdigest())


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLES


class Clocks(NamedTuple):
    """How the user's cameras state the time."""

    zone: tzinfo | None = None
    pattern: str | None = None
    metadata: str = "start"  # Or "end", "local" or "ignore".


class Facts(NamedTuple):
    """What a file says about itself."""

    created: str | None = None  # A video's metadata, or the date in a table's first row.
    length_s: float | None = None
    tracks: int = 1


class Stored(NamedTuple):
    """Where its measurements already are."""

    folder: Path
    number: int
    record: dict[str, Any]  # Its entry in that folder's summary.


class Segment(NamedTuple):
    source: Path
    name: str  # As shown to people.
    content: Content
    crew: dict[str, str]  # The driver and the vehicle that its folders name.
    facts: Facts
    stored: Stored | None = None  # Without it, the file is read.
    holders: tuple[Path, ...] = ()  # The results that hold it, or an earlier state of it.
    is_given: bool = True  # Otherwise only a result remembers it.


class Timed(NamedTuple):
    """A segment on its camera's clock."""

    segment: Segment
    named: Named
    start: datetime | None
    start_from: str | None  # "table", "name" or "metadata".

    @classmethod
    def of(cls, segment: Segment, clocks: Clocks) -> "Timed":
        named, created = read_name(segment.source, clocks.pattern), None
        with suppress(DataError):
            created = to_moment(segment.facts.created or "", "creation_time")
        if created and is_table(segment.source):
            return cls(segment, named, created, "table")
        if named.start:
            return cls(segment, named, named.start, "name")
        if not created or created.year < _CLOCK_SET_AFTER or clocks.metadata == "ignore":
            return cls(segment, named, None, None)
        if clocks.metadata == "local":
            created = created.replace(tzinfo=None)
        elif clocks.metadata == "end":
            created -= timedelta(seconds=round(segment.facts.length_s or 0))
        return cls(segment, named, created, "metadata")

    def start_in(self, zone: tzinfo | None) -> datetime | None:
        return self.start and in_zone(self.start, zone)


def read_facts(source: Path, reading: Reading) -> Facts:
    """A file that fails here is a trip of its own, whose job then says why."""
    from edgedrowsy.io.file_video import FileVideo

    with suppress(OSError, ValueError):
        if is_table(source):
            began, length_s = EyelidTable(source, reading).outline()
            return Facts(began.isoformat() if began else None, length_s)
        if source.is_file():
            with FileVideo(str(source), reading, 1) as video:
                return Facts(video.created, video.length_s(), video.tracks)
    return Facts()
