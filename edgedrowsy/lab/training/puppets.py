"""Faces that talk or sit still, for data that has no film of real ones."""

import random
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from edgedrowsy.lab.rendering.model import Look

_SYLLABLES_HZ, _GESTURES_HZ = 6.0, 2.0


def _wander(times: Sequence[float], hz: float, dice: random.Random) -> np.ndarray:
    """About -1 to 1, with a new goal `hz` times a second."""
    goals = [dice.uniform(-1, 1) for _ in range(round(times[-1] * hz) + 3)]
    return np.interp(np.multiply(times, hz) + dice.random(), range(len(goals)), goals)


def talk(times: Sequence[float], dice: random.Random) -> list[Look]:
    jaws, smiles = (_wander(times, _SYLLABLES_HZ, dice) for _ in range(2))
    yaws, pitches, brows = (_wander(times, _GESTURES_HZ, dice) for _ in range(3))
    yaws = dice.gauss(0, 15) + dice.uniform(1, 8) * yaws
    pitches = dice.gauss(-8, 8) + dice.uniform(1, 6) * pitches
    jaws, smiles = dice.uniform(0.05, 0.16) * (1 + jaws), dice.uniform(0.05, 0.3) * (1 + smiles)
    return [
        Look(yaw, pitch, yaw, pitch - 20, smile=smile, jaw=jaw, brows=0.3 * brow)
        for yaw, pitch, smile, jaw, brow in zip(yaws, pitches, smiles, jaws, brows, strict=True)
    ]


def animate(
    image: np.ndarray, times: Sequence[float], talks: bool, dice: random.Random
) -> list[np.ndarray]:
    """`image` is square, and 1.6 face heights wide. A still face breathes and sways a little."""
    rows, columns = np.indices(image.shape, np.float32)
    height = len(image) / 1.6
    x, y = (columns - len(image) / 2) / height, (rows - len(image) / 2) / height
    mouth = np.exp(-((x / 0.2) ** 2) - ((y - 0.25) / 0.14) ** 2)
    jaw = np.clip((y - 0.23) / 0.04, 0, 1) * np.exp(-((x / 0.28) ** 2))
    relief = np.maximum(1 - (x / 0.45) ** 2 - (y / 0.6) ** 2, 0)  # A turn moves the nose most.
    lips = dice.uniform(0.012, 0.04) if talks else dice.uniform(0, 0.003)
    turns = dice.uniform(0.005, 0.04) if talks else dice.uniform(0, 0.008)
    drops, widths = (lips * _wander(times, _SYLLABLES_HZ if talks else 1, dice) for _ in range(2))
    yaws, pitches = (turns * _wander(times, _GESTURES_HZ if talks else 1, dice) for _ in range(2))
    frames = []
    for drop, width, yaw, pitch in zip(drops, widths, yaws, pitches, strict=True):
        across = columns + height * (7 * width * x * mouth + yaw * (0.7 + relief))
        down = rows + height * (pitch * (0.7 + relief) - (drop + 0.6 * lips) * jaw)
        places = across.astype(np.float32), down.astype(np.float32)
        frames.append(cv2.remap(image, *places, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))
    return frames


def compressed(
    film: Iterable[tuple[np.ndarray, float]], dice: random.Random
) -> Iterator[tuple[np.ndarray, float]]:
    """An encoder's blocks stir a face that does not move."""
    quality = cv2.IMWRITE_JPEG_QUALITY, dice.randint(30, 100)
    for image, time in film:
        stored = cv2.imencode(".jpg", image, quality)[1]
        yield np.asarray(cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE)), time
