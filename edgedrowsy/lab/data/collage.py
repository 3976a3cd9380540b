"""Cuts training pictures out of photos, with the same warp that inference uses."""

import math
import random
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from edgedrowsy import _native
from edgedrowsy.lab.data.photos import FacePhoto
from edgedrowsy.runtime import netspec


def cut(image: np.ndarray, affine: Sequence[float], pixels: int) -> np.ndarray:
    """Plain luma, NaN outside the image."""
    crop = np.empty((1, 1, pixels, pixels), np.float32)
    _native.warp(image, affine, crop, 0, 0.0)
    return crop[0, 0]


def to_crop(affine: Sequence[float], x: float, y: float) -> tuple[float, float]:
    """Where an image position lands in the crop."""
    xu, xv, x0, yu, yv, y0 = affine
    determinant, x, y = xu * yv - xv * yu, x - x0, y - y0
    return (yv * x - xv * y) / determinant, (xu * y - yu * x) / determinant


def scene_affine(scene: np.ndarray, pixels: int, dice: random.Random) -> tuple[float, ...]:
    """A random view that lies mostly inside the scene."""
    height, width = scene.shape
    shorter = min(height, width)
    side = shorter * min(0.7 * pixels / shorter, 1.0) ** dice.random()
    x, y = dice.uniform(side / 2, width - side / 2), dice.uniform(side / 2, height - side / 2)
    roll = dice.choice((0.0, 0.0, dice.gauss(0, 0.25), dice.randrange(4) * math.pi / 2))
    return netspec.crop_affine(x, y, dice.choice((-side, side)), side, roll, pixels)


def scene_view(scenes: Sequence[np.ndarray], pixels: int, dice: random.Random) -> np.ndarray:
    scene = dice.choice(scenes)
    return cut(scene, scene_affine(scene, pixels, dice), pixels)


def cover(
    crop: np.ndarray, texture: np.ndarray, x: float, y: float, radius: float, dice: random.Random
) -> None:
    """Hide an oval of the crop, as a hand, a phone or the steering wheel would."""
    mask = np.zeros(crop.shape, np.uint8)
    axes = (round(radius * dice.uniform(0.8, 1.5)), round(radius * dice.uniform(0.8, 1.2)))
    cv2.ellipse(mask, (round(x), round(y)), axes, dice.uniform(0, 180), 0, 360, 1, -1)
    np.copyto(crop, texture, where=(mask > 0) & ~np.isnan(texture))


def cut_edge(crop: np.ndarray, most: float, dice: random.Random) -> None:
    """Let the frame end inside the crop."""
    np.rot90(crop, dice.randrange(4))[: round(len(crop) * dice.uniform(0.05, most))] = np.nan


def _weights(faces: Sequence[FacePhoto]) -> np.ndarray:
    """People seen often count less, and rare looks count more."""
    _, group, counts = np.unique([f.group for f in faces], return_inverse=True, return_counts=True)
    rare = [
        1
        + (abs(f.yaw) > 0.7)
        + (f.pitch < -0.4)
        + 2 * (f.mouth > 0.1)
        + 2 * (not f.eyes_visible or f.states in (("shut",), ("lowered",)))
        for f in faces
    ]
    return np.array(rare) / counts[group] ** 0.3


class Crowd:
    """Draws faces from several sets, each by the root of its size. The first counts double."""

    def __init__(self, sets: Iterable[Sequence[FacePhoto]], dice: random.Random) -> None:
        self._faces: list[FacePhoto] = []
        self._dice, odds = dice, []
        for faces in sets:
            weights, share = _weights(faces), math.sqrt(len(faces)) * (1 if self._faces else 2)
            odds += (weights * share / weights.sum()).tolist()
            self._faces += faces
        self._odds = np.cumsum(odds).tolist()

    def draw(self) -> FacePhoto:
        return self._dice.choices(self._faces, cum_weights=self._odds)[0]
