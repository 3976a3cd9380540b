"""Finds the recordings in the folders that a user names, and accounts for all else there."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from edgedrowsy.errors import DataError
from edgedrowsy.io import numbered
from edgedrowsy.io.eyelid_csv import EyelidTable, NotEyelidsError
from edgedrowsy.io.reading import Reading

TABLES = (".csv", ".tsv", ".txt")  # The last is what Excel saves "Unicode text" as.
VIDEOS = tuple(
    ".264 .265 .3g2 .3gp .asf .avc .avi .dav .divx .dv .f4v .flv .h264 .h265 .hevc .m2t .m2ts "  # noqa: SIM905
    ".m2v .m4v .mjpeg .mjpg .mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .qt .tod .ts "
    ".vob .webm .wmv .y4m".split()
)
_JOINERS = "\u200c\u200d"  # Persian and Indian names are spelt with these.


class Problem(NamedTuple):
    path: Path
    why: str
    failed: bool = True  # Otherwise it was merely passed over.

    @property
    def name(self) -> str:
        return printable(self.path)


def printable(text: object) -> str:
    """File names may hold anything: control characters, or bytes that are not text."""
    return "".join(c if c.isprintable() or c in _JOINERS else "\ufffd" for c in str(text))


def walk(
    folder: Path, endings: tuple[str, ...], reading: Reading, enters: Callable[[Path], bool]
) -> Iterator[Path | Problem]:
    """Every file, in order: as a recording, or with why it is none.

    Linked folders are followed once. What `enters` refuses is the caller's to account for.
    """
    errors: list[OSError] = []
    visited = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=errors.append, followlinks=True):
        names, folders[:] = sorted(folders), []
        for inner in (Path(parent, name) for name in names):
            if inner.name[0] == ".":
                yield Problem(inner, "it is a hidden folder", False)
            elif inner.resolve() not in visited and enters(inner):
                visited.add(inner.resolve())
                folders.append(inner.name)
        runs = numbered.sequences(files)
        for name, run in sorted(runs.items()):
            why = f"{len(run)} numbered pictures; with --fps they are read as a film"
            yield Path(parent, name) if reading.fps else Problem(Path(parent, name), why, False)
        for name in sorted({*files} - {name for run in runs.values() for name in run.values()}):
            yield _sort(Path(parent, name), endings, reading)
    yield from (Problem(Path(error.filename), str(error.strerror)) for error in errors)


def _sort(path: Path, endings: tuple[str, ...], reading: Reading) -> Path | Problem:
    if path.name[0] == ".":
        return Problem(path, "it is a hidden file", False)
    if path.suffix.lower() not in endings:
        return Problem(
            path, "its ending is not a recording's; name it itself to have it read", False
        )
    if not path.is_file():
        return Problem(path, "it is not a plain file, or its link is broken")
    try:
        if path.suffix.lower() in TABLES:
            EyelidTable(path, reading)
    except (DataError, OSError) as error:
        return Problem(path, str(error), not isinstance(error, NotEyelidsError))
    return path
