"""Leave-one-subject-out runs. Each fold's predictions are kept, so a stopped run resumes."""

import io
import itertools
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edgedrowsy.errors import DataError
from edgedrowsy.files import write_atomically
from edgedrowsy.lab.data.pvt import Fold

FORMAT_VERSION = 2  # Version 1 had no fingerprint.
SCORES = "as recorded"  # The test subject's (samples, 4) scores; 0 and above says drowsy.
EARLIER = "earlier"  # Its numbered folders hold the folds that later runs replaced.

Results = Mapping[str, np.ndarray]
System = Callable[[Fold], Results]


def fold_file(folder: Path, fold: Fold) -> Path:
    return folder / f"subject-{fold.test}.npz"


def write_fold(folder: Path, fold: Fold, results: Results, fingerprint: str) -> None:
    """A fold can take hours to make, so one that is already there is moved aside, not lost."""
    arrays: dict[str, Any] = {
        name: np.asarray(array, np.float16) for name, array in results.items()
    }
    file, path = io.BytesIO(), fold_file(folder, fold)
    np.savez_compressed(file, format_version=FORMAT_VERSION, fingerprint=fingerprint, **arrays)
    if path.exists():
        places = (fold_file(folder / EARLIER / str(n), fold) for n in itertools.count(1))
        free = next(place for place in places if not place.exists())
        free.parent.mkdir(parents=True, exist_ok=True)
        path.rename(free)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(path, file.getvalue())


def read_fold(folder: Path, fold: Fold) -> Results:
    return _read(fold_file(folder, fold))[0]


def is_current(folder: Path, fold: Fold, fingerprint: str) -> bool:
    path = fold_file(folder, fold)
    return path.exists() and _read(path)[1] == fingerprint


def _read(path: Path) -> tuple[Results, str]:
    try:
        with np.load(io.BytesIO(path.read_bytes())) as stored:
            arrays = dict(stored)
        version = int(arrays.pop("format_version"))
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise DataError(f"{path} is damaged or not a fold; move it away") from None
    if version > FORMAT_VERSION:
        raise DataError(f"{path} was written by a later edgedrowsy")
    fingerprint = str(arrays.pop("fingerprint", ""))
    return {name: array.astype(float) for name, array in arrays.items()}, fingerprint
