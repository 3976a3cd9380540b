"""Reads what is known of recordings: labelled intervals, and ratings of sleepiness."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath
from typing import Generic, NamedTuple, TypeVar

from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import read_rows, refuse_garbled, to_number, to_seconds

_SEAM_S = 0.15  # From the last frame of one file to the first of the next.
_Key = tuple[str, ...]
_Row = TypeVar("_Row")


class Episode(NamedTuple):
    kind: str
    start: float
    end: float


class Rating(NamedTuple):
    time: float
    kss: float  # The Karolinska Sleepiness Scale: 1 is extremely alert, and 9 is fighting sleep.
    driver: str


def _key(path: PurePath) -> _Key:
    """A log answers to its video's labels: neither ending counts."""
    path = PurePath(unicodedata.normalize("NFKC", str(path)))  # macOS spells accents its own way.
    name = PurePath(path.name.removesuffix(".jsonl") if len(path.suffixes) > 1 else path.name)
    return *path.parent.parts, name.stem


class _ByFile(Generic[_Row]):
    """A table whose first column names a recording."""

    _COLUMNS: tuple[str, ...]

    def __init__(self, path: Path) -> None:
        self._rows: dict[_Key, list[_Row]] = defaultdict(list)
        self._claimed: dict[_Key, Path] = {}
        for line, row in read_rows(path, self._COLUMNS)[1].items():
            try:
                refuse_garbled(row["file"])
                known = self._rows[_key(PurePath(PureWindowsPath(row["file"]).as_posix()))]
                if not row["file"] or (read := self._read(row, known)) is None:
                    raise DataError(f"each row needs its {', '.join(self._COLUMNS)}")
                known.append(read)
            except DataError as error:
                raise DataError(f"{path}, line {line}: {error}") from None

    def _read(self, row: dict[str, str], known: list[_Row]) -> _Row | None:
        """None if a cell is empty. `known` are the same file's rows so far."""
        raise NotImplementedError

    def of(self, recording: Path, names: Iterable[PurePath]) -> list[_Row]:
        """The rows of the longest labelled path that ends one of the recording's `names`."""
        keys = (key[start:] for key in map(_key, names) for start in range(len(key)))
        key = max((key for key in keys if key in self._rows), key=len, default=None)
        if key is None:
            return []
        if (other := self._claimed.setdefault(key, recording)) != recording:
            raise DataError(f"the labels of {PurePath(*key)} fit both {other} and {recording}")
        return self._rows[key]

    def of_trip(
        self, folder: Path, pieces: Iterable[tuple[PurePath, PurePath, float]]
    ) -> list[_Row]:
        """The rows of a report folder, and of its files: each by path, name and shift in time."""
        rows = list(self.of(folder, [folder.resolve()]))
        for path, name, shift_s in pieces:
            for row in self.of(folder, (path, name)):
                self._add_shifted(rows, row, shift_s)
        return rows

    def _add_shifted(self, rows: list[_Row], row: _Row, shift_s: float) -> None:
        raise NotImplementedError

    def unused(self) -> list[str]:
        return [str(PurePath(*key)) for key in self._rows if key not in self._claimed]


class Labels(_ByFile[Episode]):
    _COLUMNS = "file", "start", "end", "kind"

    def _read(self, row: dict[str, str], known: list[Episode]) -> Episode | None:
        start, end = (to_seconds(row[name], name) for name in ("start", "end"))
        if not row["kind"] or start is None or end is None:
            return None
        if end < start:
            raise DataError("it ends before it starts")
        return Episode(row["kind"].lower(), start, end)

    def _add_shifted(self, rows: list[Episode], row: Episode, shift_s: float) -> None:
        """An episode that goes on in the next file is one episode."""
        kind, start, end = row.kind, row.start + shift_s, row.end + shift_s
        for index, known in enumerate(rows):
            if known.kind == kind and known.start < end and start < known.end + _SEAM_S:
                rows[index] = Episode(kind, min(start, known.start), max(end, known.end))
                return
        rows.append(Episode(kind, start, end))


class Ratings(_ByFile[Rating]):
    _COLUMNS = "file", "driver", "time", "kss"

    def _read(self, row: dict[str, str], known: list[Rating]) -> Rating | None:
        time, kss = to_seconds(row["time"], "time"), to_number(row["kss"], "kss")
        refuse_garbled(driver := unicodedata.normalize("NFKC", row["driver"]))
        if not driver or time is None or kss is None:
            return None
        if not 1 <= kss <= 10:  # Some studies add a 10, for falling asleep.
            raise DataError(f"kss {kss:g} is not on the scale of 1 to 9")
        if known and known[0].driver != driver:
            raise DataError(
                f"{row['file'][:80]} has two drivers; give each a recording of their own"
            )
        return Rating(time, kss, driver)

    def _add_shifted(self, rows: list[Rating], row: Rating, shift_s: float) -> None:
        rows.append(row._replace(time=row.time + shift_s))
