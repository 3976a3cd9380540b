"""Writes the further sets of faces that training reads: DATA/faces-NAME, laid out as DATA/faces."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data.photos import PLACES


class Row(dict[str, object]):
    """One line of faces.csv."""

    def __init__(self, group: str, box: Sequence[float], eyes: np.ndarray) -> None:
        super().__init__(zip(PLACES, (*box, *np.ravel(eyes)), strict=True), group=group)


def write(data: Path, name: str, faces: Iterable[tuple[np.ndarray, Row]]) -> int:
    """`name` is the folder's. Returns how many there were."""
    folder, rows = data / name, []
    if (folder / "faces.csv").exists():
        raise DataError(f"{folder} is already there; remove it to make it again")
    folder.mkdir(exist_ok=True)
    for number, (image, row) in enumerate(faces):
        rows.append({"file": (file := f"{number:06}.jpg"), "split": "train", **row})
        (folder / file).write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
    if rows:
        pd.DataFrame(rows).to_csv(folder / "faces.csv", index=False, float_format="%.3f")
    return len(rows)
