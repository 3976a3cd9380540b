"""Teaches the finder: faces and face-free patches pasted alike onto scenes."""

import math
import random
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgedrowsy.lab.data import collage
from edgedrowsy.lab.data.photos import FacePhoto
from edgedrowsy.lab.training.disguises import Disguise
from edgedrowsy.lab.training.fitting import masked_mean
from edgedrowsy.lab.training.lighting import Lighting
from edgedrowsy.runtime.netspec import FINDER_HEIGHT, FINDER_HEIGHTS, FINDER_STRIDE, crop_affine
from edgedrowsy.runtime.netspec import FINDER_PIXELS as PIXELS

_TILES = 32
_CELLS = PIXELS // FINDER_STRIDE
_CENTRES = (np.arange(_CELLS, dtype=np.float32) + 0.5) * FINDER_STRIDE


class FinderTask:
    weight_decay = 0.05

    def __init__(
        self, sets: Iterable[Sequence[FacePhoto]], scenes: Sequence[np.ndarray], seed: int
    ) -> None:
        self._scenes, self._dice = scenes, random.Random(seed)
        self._crowd = collage.Crowd(sets, self._dice)
        self._lighting = Lighting(PIXELS, seed)

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        """Targets are laid out as the output is; a NaN face label is neither face nor scene."""
        tiles = np.empty((_TILES, 1, PIXELS, PIXELS), np.float32)
        targets = np.zeros((_TILES, 4, _CELLS, _CELLS), np.float32)
        for tile, target in zip(tiles[:, 0], targets, strict=True):
            (self._close_up if self._dice.random() < 0.2 else self._compose)(tile, target)
        return self._lighting(tiles, blur=0.6), targets

    def _close_up(self, tile: np.ndarray, target: np.ndarray) -> None:
        """A face that fills the frame, which then fills only a corner of its tile."""
        dice = self._dice
        tile[:] = collage.scene_view(self._scenes, PIXELS, dice)
        rows, columns = 52, dice.choice((52, 52, 69, 92))
        x, y = columns * dice.uniform(0.35, 0.65), rows * dice.uniform(0.4, 0.6)
        self._paste(tile, target, x, y, dice.uniform(36, FINDER_HEIGHTS[1]))
        tile[rows:] = tile[:, columns:] = np.nan

    def _compose(self, tile: np.ndarray, target: np.ndarray) -> None:
        dice = self._dice
        tile[:] = collage.scene_view(self._scenes, PIXELS, dice)
        if dice.random() < 0.15:  # A plain wall or a dark cabin makes the face stand out far more.
            tile[:] = tile * dice.uniform(0, 0.2) + dice.uniform(0, 200)
        rows = dice.randrange(40, 110) if dice.random() < 0.3 else PIXELS
        placed: list[tuple[float, float, float]] = []
        for _ in range(dice.choice((1, 3, 6, 10))):
            height = math.exp(dice.uniform(*np.log(FINDER_HEIGHTS)))
            x, y = dice.uniform(1, PIXELS - 1), dice.uniform(1, rows - 1)
            if all(max(abs(x - u), abs(y - v)) > 0.85 * (height + h) for u, v, h in placed):
                placed.append((x, y, height))
                self._paste(tile, target, x, y, height)
        tile[rows:] = np.nan  # The frame's end, as on the tile that holds a whole frame.
        if rows < PIXELS and dice.random() < 0.3:
            columns = dice.randrange(50, 120)
            tile[:, columns:] = np.nan
            beyond = target[0, :, columns // FINDER_STRIDE :]
            beyond[beyond > 0] = np.nan

    def _paste(
        self, tile: np.ndarray, target: np.ndarray, x: float, y: float, height: float
    ) -> None:
        dice, side = self._dice, round(height * self._dice.uniform(1.3, 2.1))
        left, top = round(x - side / 2), round(y - side / 2)
        if dice.random() < 0.25:
            patch, eyes = collage.scene_view(self._scenes, side, dice), [(side / 2, 0.45 * side)]
            tilt = 0.0
        else:
            face = self._crowd.draw()
            reach, roll = side * face.height / height, dice.gauss(0, dice.choice((0.1, 0.35)))
            width = dice.choice((-1, 1)) * reach * math.exp(dice.gauss(0, 0.06))
            affine = crop_affine(face.centre[0], face.centre[1], width, reach, roll, side)
            patch = collage.cut(face.image, affine, side)
            eyes = [collage.to_crop(affine, *eye) for eye in face.eyes]
            tilt = (face.roll - roll) * math.copysign(1, width)
            for u, v, w, h in face.other_faces:
                u, v = collage.to_crop(affine, u + w / 2, v + h / 2)
                if 0 < u < side and 0 < v < side:
                    near = _distance(left + u, top + v) < 0.5 * h * side / reach + 4
                    target[0][near & (target[0] == 0)] = np.nan
            _mark(target, left + side / 2, top + side / 2, height)
        Disguise(patch, np.array(eyes), height, tilt, self._scenes, dice).any()
        patch *= math.exp(dice.uniform(-1.0, 0.2)) if dice.random() < 0.35 else 1.0
        if dice.random() < 0.5:  # A head's outline rather than a photo's.
            offsets = (np.arange(side) - side / 2) / height
            patch[np.hypot(1.25 * offsets, offsets[:, None]) > dice.uniform(0.55, 0.8)] = np.nan
        under = tile[max(top, 0) : top + side, max(left, 0) : left + side]
        patch = patch[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]
        np.copyto(under, patch, where=~np.isnan(patch))

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        label = target[:, 0]
        face = label == 1
        entropy = functional.binary_cross_entropy_with_logits(
            output[:, 0], face.float(), reduction="none"
        )
        focal = entropy * (1 - torch.exp(-entropy)) * label.isfinite()
        errors = (output[:, 1:] - target[:, 1:]).abs() * torch.tensor([1, 1, 3]).view(3, 1, 1)
        return focal.sum() / face.sum().clamp(min=1) + masked_mean(errors.mean(1), face)


def _distance(x: float, y: float) -> np.ndarray:
    return np.hypot(_CENTRES - x, _CENTRES[:, None] - y)


def _mark(target: np.ndarray, x: float, y: float, height: float) -> None:
    distance = _distance(x, y)
    target[0][(distance < 0.3 * height + 4) & (target[0] == 0)] = np.nan
    rows, columns = np.nonzero(distance < max(5.8, 0.17 * height))
    target[0, rows, columns] = 1
    target[1, rows, columns] = (x - _CENTRES[columns]) / FINDER_STRIDE
    target[2, rows, columns] = (y - _CENTRES[rows]) / FINDER_STRIDE
    target[3, rows, columns] = math.log(height / FINDER_HEIGHT)
