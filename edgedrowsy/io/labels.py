"""Reads labelled intervals: `file`, `start`, `end` and `kind`."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import read_rows, refuse_garbled, to_seconds

_COLUMNS = "file", "start", "end", "kind"
_Key = tuple[str, ...]


class Episode(NamedTuple):
    kind: str
    start: float
    end: float


def _key(path: PurePath) -> _Key:
    """A log answers to its video's labels: neither ending counts."""
    path = PurePath(unicodedata.normalize("NFKC", str(path)))  # macOS spells accents its own way.
    name = PurePath(path.name.removesuffix(".jsonl") if len(path.suffixes) > 1 else path.name)
    return *path.parent.parts, name.stem


class Labels:
    def __init__(self, path: Path) -> None:
        self._episodes: dict[_Key, list[Episode]] = defaultdict(list)
        self._claimed: dict[_Key, Path] = {}
        for line, row in read_rows(path, _COLUMNS)[1].items():
            try:
                self._add(row)
            except DataError as error:
                raise DataError(f"{path}, line {line}: {error}") from None

    def _add(self, row: dict[str, str]) -> None:
        file, kind = row["file"], row["kind"]
        refuse_garbled(file)
        start, end = (to_seconds(row[name], name) for name in ("start", "end"))
        if not (file and kind) or start is None or end is None:
            raise DataError(f"each row needs its {', '.join(_COLUMNS)}")
        if end < start:
            raise DataError("it ends before it starts")
        path = PurePath(PureWindowsPath(file).as_posix())
        self._episodes[_key(path)].append(Episode(kind.lower(), start, end))

    def of(self, recording: Path, names: Iterable[PurePath]) -> list[Episode]:
        """The episodes of the longest labelled path that ends one of the recording's `names`."""
        keys = (key[start:] for key in map(_key, names) for start in range(len(key)))
        key = max((key for key in keys if key in self._episodes), key=len, default=None)
        if key is None:
            return []
        if (other := self._claimed.setdefault(key, recording)) != recording:
            raise DataError(f"the labels of {PurePath(*key)} fit both {other} and {recording}")
        return self._episodes[key]

    def unused(self) -> list[str]:
        return [str(PurePath(*key)) for key in self._episodes if key not in self._claimed]
