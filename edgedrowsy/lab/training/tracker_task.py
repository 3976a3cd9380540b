"""Teaches the tracker: loosely framed faces against scenes, mining hard negatives as it goes."""

import math
import random
from collections import deque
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
from edgedrowsy.runtime.netspec import TRACKER_HEIGHTS, TRACKER_OUTPUTS, crop_affine
from edgedrowsy.runtime.netspec import TRACKER_PIXELS as PIXELS

_FACES, _SCENES, _MISFRAMED = 100, 86, 6
_WEIGHTS = torch.tensor([4, 4, 1, 1.5, 1.5, 6, 6, 6, 6, 1.5, 1.5, 10])
_MISS_COST = torch.tensor(2.0)  # Losing a sleeper is worse than a glance at a false face.

_View = tuple[np.ndarray, float, float, float, float]  # A scene, x, y, signed side, roll.


class TrackerTask:
    weight_decay = 0.05

    def __init__(
        self, sets: Iterable[Sequence[FacePhoto]], scenes: Sequence[np.ndarray], seed: int
    ) -> None:
        # Scenes are few, and are soon learnt by heart; their negatives hold new shapes.
        self._scenes, self._dice = [*scenes, *(~scene for scene in scenes)], random.Random(seed)
        self._crowd = collage.Crowd(sets, self._dice)
        self._lighting = Lighting(PIXELS, seed)
        self._views: list[_View] = []
        self._hard: deque[_View] = deque(maxlen=6000)

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        crops = np.empty((_SCENES + _MISFRAMED + _FACES, 1, PIXELS, PIXELS), np.float32)
        targets = np.full((len(crops), TRACKER_OUTPUTS), np.nan, np.float32)
        targets[:, 0] = 0
        self._views = [self._scene_view() for _ in range(_SCENES)]
        for i, view in enumerate(self._views):
            crops[i, 0] = self._scene(view)
        for i in range(_SCENES, len(crops)):
            face = self._crowd.draw()
            if i < _SCENES + _MISFRAMED and not len(face.other_faces):
                crops[i, 0] = self._misframed(face)
            else:
                crops[i, 0], targets[i] = self._face(face)
        return self._lighting(crops), targets

    def _scene_view(self) -> _View:
        dice = self._dice
        if len(self._hard) > 200 and dice.random() < 0.4:
            scene, x, y, side, roll = dice.choice(self._hard)
            x, y = x + side * dice.gauss(0, 0.03), y + side * dice.gauss(0, 0.03)
            return scene, x, y, side * math.exp(dice.gauss(0, 0.08)), roll + dice.gauss(0, 0.1)
        scene = dice.choice(self._scenes)
        height, width = scene.shape
        side = dice.choice((-1, 1)) * min(height, width) * math.exp(dice.uniform(-2.0, 0.4))
        roll = dice.gauss(0, 0.25) + dice.choice((0, 0, 0, 0, 0, 1, 2, 3)) * math.pi / 2
        return (
            scene,
            width * dice.uniform(0.08, 0.92),
            height * dice.uniform(0.08, 0.92),
            side,
            roll,
        )

    def _scene(self, view: _View) -> np.ndarray:
        scene, x, y, side, roll = view
        crop = collage.cut(scene, crop_affine(x, y, side, abs(side), roll, PIXELS), PIXELS)
        if self._dice.random() < 0.15:  # The seams of pasted faces must not be a sign of one.
            for _ in range(4):
                collage.cut_edge(crop, 0.2, self._dice)
        if self._dice.random() < 0.1:  # Nor must an oval on them.
            texture = collage.scene_view(self._scenes, PIXELS, self._dice)
            at = self._dice.uniform(16, 48), self._dice.uniform(24, 56)
            collage.cover(crop, texture, *at, self._dice.uniform(5, 14), self._dice)
        crop = self._backdrop(crop, 0.4)
        eyes = np.array([[self._dice.gauss(PIXELS / 2, 4), self._dice.gauss(0.44 * PIXELS, 3)]])
        Disguise(crop, eyes, PIXELS / TRACKER_HEIGHTS, 0.0, self._scenes, self._dice).any()
        return crop

    def _backdrop(self, crop: np.ndarray, share: float) -> np.ndarray:
        outside = np.isnan(crop)
        if self._dice.random() < share and outside.any():
            np.copyto(crop, collage.scene_view(self._scenes, PIXELS, self._dice), where=outside)
        return crop

    def _misframed(self, face: FacePhoto) -> np.ndarray:
        """A part of a face, its surroundings, or a face on its head: none is one to track."""
        dice, kind = self._dice, self._dice.random()
        side, away, roll = face.height * TRACKER_HEIGHTS, 0.0, dice.gauss(0, 0.3)
        if kind < 0.4:
            side, away = side * dice.uniform(0.2, 0.4), dice.uniform(0, 0.5)
        elif kind < 0.9:
            side, away = side * dice.uniform(0.4, 0.9), dice.uniform(0.7, 1.0)
        else:
            roll += math.pi
        turn = dice.uniform(0, 2 * math.pi)
        x, y = face.centre + away * face.height * np.array([math.cos(turn), math.sin(turn)])
        crop = collage.cut(face.image, crop_affine(x, y, side, side, roll, PIXELS), PIXELS)
        return self._backdrop(crop, 0.6)

    def _face(self, face: FacePhoto) -> tuple[np.ndarray, list[float]]:
        dice = self._dice
        loose = dice.choice((0.4, 1.0, 1.0, 2.2))  # From steady tracking to a finder's first guess.
        zoom, stretch = loose * dice.gauss(0, 0.09), dice.gauss(0, 0.05)
        tilt, flip = loose * dice.gauss(0, 0.16), dice.choice((-1, 1))
        side = face.height * TRACKER_HEIGHTS * math.exp(zoom)
        x, y = (at + side * min(max(loose * dice.gauss(0, 0.05), -0.3), 0.3) for at in face.centre)
        affine = crop_affine(x, y, flip * side * math.exp(stretch), side, face.roll - tilt, PIXELS)
        crop = collage.cut(face.image, affine, PIXELS)
        if dice.random() < 0.3:  # A dark face against a bright window.
            crop *= dice.uniform(0.35, 1.0)
        crop = self._backdrop(crop, 0.7)
        if dice.random() < 0.35:  # Or the square seam of a tight photo becomes the sign of a face.
            outline, texture = crop.copy(), collage.scene_view(self._scenes, PIXELS, dice)
            crop = np.nan_to_num(texture) * dice.random() ** 2 + dice.uniform(0, 110)
            at = collage.to_crop(affine, *face.centre)
            collage.cover(crop, outline, *at, 0.56 * PIXELS * face.height / side, dice)
        if dice.random() < 0.12:
            texture = collage.scene_view(self._scenes, PIXELS, dice)
            at = dice.uniform(8, 56), dice.uniform(20, 64)
            collage.cover(crop, texture, *at, dice.uniform(5, 13), dice)
        centre, right, left = (
            [at / PIXELS - 0.5 for at in collage.to_crop(affine, *point)]
            for point in (face.centre, *face.eyes[::flip])
        )
        eyes, height = PIXELS * (np.array([right, left]) + 0.5), PIXELS * face.height / side
        masked = Disguise(crop, eyes, height, flip * tilt, self._scenes, dice).any()
        if dice.random() < 0.15:
            collage.cut_edge(crop, 0.45, dice)
        sizes = math.log(face.width / face.height) - zoom - stretch, -zoom
        pose = flip * face.yaw, face.pitch, 0.0 if masked else face.mouth
        return crop, [1.0, *centre, *sizes, flip * tilt, *right, *left, *pose]

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        self._mine(output[:_SCENES].detach().tolist())
        present = functional.binary_cross_entropy_with_logits(
            output[:, 0], target[:, 0], pos_weight=_MISS_COST
        )
        errors = functional.smooth_l1_loss(
            output[:, 1:], target[:, 1:].nan_to_num(), reduction="none", beta=0.01
        )
        return 4 * present + 12 * masked_mean(errors * _WEIGHTS, target[:, 1:].isfinite())

    def _mine(self, outputs: list[list[float]]) -> None:
        """Keep what looked like a face, framed as the tracker would frame it on its next look."""
        for (scene, x, y, side, roll), output in zip(self._views, outputs, strict=True):
            logit, u, v, _, log_height, tilt = output[:6]
            xu, xv, _, yu, yv, _ = crop_affine(x, y, side, abs(side), roll, 1)
            x, y, side = x + xu * u + xv * v, y + yu * u + yv * v, side * math.exp(log_height)
            inside = 0 < x < scene.shape[1] and 0 < y < scene.shape[0]
            if logit > -1.5 and inside and 12 < abs(side) < 2 * min(scene.shape):
                self._hard.append((scene, x, y, side, roll + tilt * math.copysign(1, side)))
