"""Reads labelled intervals: `file`, `start`, `end` and `kind`."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import find_header, open_table, to_number

_COLUMNS = "file", "start", "end", "kind"
_Key = tuple[str, ...]


class Episode(NamedTuple):
    kind: str
    start: float
    end: float


def _key(path: PurePath) -> _Key:
    """A log answers to its video's labels: neither ending counts."""
    name = PurePath(path.name.removesuffix(".jsonl") if len(path.suffixes) > 1 else path.name)
    return *path.parent.parts, name.stem


class Labels:
    def __init__(self, path: Path) -> None:
        self._episodes: dict[_Key, list[Episode]] = defaultdict(list)
        self._claimed: dict[_Key, Path] = {}
        with open_table(path) as file:
            header = find_header(file, lambda names: {*_COLUMNS} <= {*names})
            if header is None:
                raise DataError(f"{path} is not UTF-8 CSV with the columns {', '.join(_COLUMNS)}")
            reader = csv.reader(
                file, delimiter=header.delimiter, skipinitialspace=True, strict=True
            )
            try:
                header.refuse_repeats(_COLUMNS)
                for cells in filter(lambda cells: any(map(str.strip, cells)), reader):
                    self._add(header.named(cells))
            except (DataError, csv.Error) as error:
                raise DataError(f"{path}, line {header.line + reader.line_num}: {error}") from None

    def _add(self, row: dict[str, str]) -> None:
        file, kind = (row.get(name, "").strip() for name in ("file", "kind"))
        start, end = (to_number(row.get(name, ""), name) for name in ("start", "end"))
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
