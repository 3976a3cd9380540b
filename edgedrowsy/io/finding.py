"""Finds the recordings in the folders that a user names."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from edgedrowsy.errors import DataError
from edgedrowsy.io.eyelid_csv import NotEyelidsError, check_header

TABLES = (".csv", ".tsv")
VIDEOS = tuple(
    ".3gp .asf .avi .flv .h264 .h265 .hevc .m2ts .m4v .mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg "  # noqa: SIM905
    ".mts .ts .webm .wmv".split()
)


class Problem(NamedTuple):
    name: str
    why: str
    failed: bool = True  # Otherwise it was merely passed over.


def printable(text: object) -> str:
    """File names may hold anything: control characters, or bytes that are not text."""
    return "".join(c if c.isprintable() else "\ufffd" for c in str(text))


def walk(
    folder: Path, endings: tuple[str, ...], enters: Callable[[Path], bool] = bool
) -> Iterator[Path | Problem]:
    """The files with these endings, in order, but for hidden ones and tables of other things."""
    errors: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(f for f in folders if f[0] != "." and enters(Path(parent, f)))
        for path in (Path(parent, file) for file in sorted(files) if file[0] != "."):
            if path.suffix.lower() not in endings:
                continue
            try:
                if path.suffix.lower() in TABLES:
                    check_header(path)
                yield path
            except (DataError, OSError) as error:
                yield Problem(printable(path), str(error), not isinstance(error, NotEyelidsError))
    yield from (Problem(printable(error.filename), str(error.strerror)) for error in errors)
