"""Leave-one-subject-out runs. Each fold's predictions are kept, so a stopped run resumes."""

import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edgedrowsy.errors import DataError
from edgedrowsy.files import write_atomically
from edgedrowsy.lab.data.pvt import Fold

FORMAT_VERSION = 1
SCORES = "as recorded"  # The test subject's (samples, 4) scores; 0 and above says drowsy.

Results = Mapping[str, np.ndarray]
System = Callable[[Fold], Results]


def fold_file(folder: Path, fold: Fold) -> Path:
    return folder / f"subject-{fold.test}.npz"


def write_fold(folder: Path, fold: Fold, results: Results) -> None:
    arrays: dict[str, Any] = {
        name: np.asarray(array, np.float16) for name, array in results.items()
    }
    file = io.BytesIO()
    np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(fold_file(folder, fold), file.getvalue())


def read_fold(folder: Path, fold: Fold) -> Results:
    with np.load(path := fold_file(folder, fold)) as stored:
        if stored["format_version"] != FORMAT_VERSION:
            raise DataError(f"{path} was written by a later edgedrowsy")
        return {name: stored[name].astype(float) for name in stored if name != "format_version"}
