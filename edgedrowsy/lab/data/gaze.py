"""Strips of both eyes, with where they look."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgedrowsy.lab.data.photos import read_gray
from edgedrowsy.lab.data.tables import read_table, select_split

_EYES = ["eye0_x", "eye0_y", "eye1_x", "eye1_y"]


class Strip(NamedTuple):
    file: str
    image: np.ndarray
    group: str
    eyes: np.ndarray  # The person's right eye, then their left.
    span: float
    roll: float
    gaze: np.ndarray  # Yaw and pitch, in radians.


def load_strips(data: Path, split: str) -> list[Strip]:
    path = data / "gaze" / "gaze.csv"
    table = read_table(path, ("file", "group", "split"), ("gaze_yaw", "gaze_pitch", *_EYES))
    strips = []
    for row in select_split(path, table, table["group"], split).to_dict("records"):
        eyes = np.reshape([row[name] for name in _EYES], (2, 2))
        (across, down), image = eyes[1] - eyes[0], read_gray(path.parent / row["file"])
        span, roll = math.hypot(across, down), math.atan2(down, across)
        gaze = np.radians([row["gaze_yaw"], row["gaze_pitch"]])
        strips.append(Strip(row["file"], image, row["group"], eyes, span, roll, gaze))
    return strips
