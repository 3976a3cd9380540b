"""Teaches the eyelid net, from exact eyelid labels, rough ones, and open-or-shut ones.

Every label becomes a range of eyelid distances, and the loss is how far outside it the net reads.
"""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data.photos import FacePhoto
from edgedrowsy.lab.training import collage, eye_edits
from edgedrowsy.lab.training.eye_edits import PATCH_PIXELS, PATCH_SPAN
from edgedrowsy.lab.training.fitting import masked_mean
from edgedrowsy.lab.training.lighting import Lighting
from edgedrowsy.runtime.netspec import EYE_PIXELS as PIXELS
from edgedrowsy.runtime.netspec import EYE_SPANS, UNITS_PER_SPAN, crop_affine

# Eyes of each kind in a batch. Kinds that the data lacks are left out.
_MIX = {"exact": 100, "shut": 28, "rough": 44, "infrared": 40, "hidden": 26}
_COVERED, _NO_EYE = 12, 6
_OPEN = (2.4, 9.0)  # Also the label of hidden eyes: one taken for visible must not read as shut.
_LID_LINE_SPANS = 0.035  # A shut eye's landmarks lie this far below the open eye's centre.


@dataclass
class _Eye:
    patch: np.ndarray
    low: float
    high: float
    visible: float
    located: bool  # Whether the patch's middle is known to be the eye's centre.
    group: str = ""


def _patch(face: FacePhoto, side: int, shut: bool) -> np.ndarray:
    reach = PATCH_PIXELS * face.span / PATCH_SPAN
    x, y = face.eyes[side] - (0, shut * _LID_LINE_SPANS * face.span)
    affine = crop_affine(x, y, reach * (1 - 2 * side), reach, face.roll, PATCH_PIXELS)
    if face.span > 2 * PATCH_SPAN:  # Only our own warp filters when it shrinks.
        patch = collage.cut(face.image, affine, PATCH_PIXELS)
        return np.nan_to_num(patch, nan=face.image.mean()).astype(np.uint8)
    matrix = np.reshape(affine, (2, 3))
    matrix[:, 2] += 0.5 * matrix[:, :2].sum(axis=1) - 0.5  # OpenCV counts from pixel centres.
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    size = PATCH_PIXELS, PATCH_PIXELS
    return cv2.warpAffine(face.image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _label(face: FacePhoto, side: int) -> tuple[str, float, float, float] | None:
    """An eye's kind, its range of eyelid distances, and whether it is visible."""
    per_pixel = UNITS_PER_SPAN / face.span
    gap, rough = float(face.gaps[side] * per_pixel), float(face.rough_gaps[side] * per_pixel)
    turned_away = math.degrees(face.yaw) * (2 * side - 1)
    if not face.eyes_visible or turned_away > 68:
        return "hidden", *_OPEN, 0.0
    if gap == 0:
        return "shut", -0.2, 0.0, 1.0
    if gap > 0:
        return "exact", gap, gap, 1.0
    if turned_away > 45 or math.isnan(rough):
        return None
    return "rough", (rough - 0.7 if rough > 2.8 else 0.0), rough + 0.7, 1.0


class EyelidTask:
    weight_decay = 0.12  # Exact labels are few, and noisy.

    def __init__(
        self,
        faces: Sequence[FacePhoto],
        scenes: Sequence[np.ndarray],
        infrared: tuple[np.ndarray, np.ndarray],
        seed: int,
    ) -> None:
        self._scenes, self._dice = scenes, random.Random(seed)
        self._lighting = Lighting(PIXELS, seed)
        eyes: dict[str, list[_Eye]] = {kind: [] for kind in _MIX}
        for face in faces:
            for side in (0, 1):
                if label := _label(face, side):
                    kind, low, high, visible = label
                    patch = _patch(face, side, kind == "shut")
                    eyes[kind].append(_Eye(patch, low, high, visible, visible > 0, face.group))
        for index, (image, is_open) in enumerate(zip(*infrared, strict=True)):
            low, high = _OPEN if is_open else (-0.2, 0.3)
            eyes["infrared"].append(_Eye(image, low, high, 1.0, False, str(index)))
        if not eyes["exact"]:
            raise DataError("faces.csv has no open eyes with gap0 and gap1, so no eyelids to learn")
        self._eyes = {kind: found for kind, found in eyes.items() if found}
        self._odds = {kind: _by_group(found) for kind, found in self._eyes.items()}

    def _draw(self, kind: str, count: int) -> list[_Eye]:
        return self._dice.choices(self._eyes[kind], cum_weights=self._odds[kind], k=count)

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        """Targets are (lowest distance, highest distance, visible, centre x, centre y)."""
        samples = [
            self._infrared(eye) if kind == "infrared" else self._view(self._edit(eye, kind))
            for kind in self._eyes
            for eye in self._draw(kind, _MIX[kind])
        ]
        samples += [self._view(self._cover(eye)) for eye in self._draw("exact", _COVERED)]
        samples += [
            (collage.scene_view(self._scenes, PIXELS, self._dice), [*_OPEN, 0, math.nan, math.nan])
            for _ in range(_NO_EYE)
        ]
        crops, targets = zip(*samples, strict=True)
        return self._lighting(np.stack(crops)[:, None]), np.array(targets, np.float32)

    def _edit(self, eye: _Eye, kind: str) -> _Eye:
        dice, patch, low, high = self._dice, eye.patch.copy(), eye.low, eye.high
        if kind == "exact" and low > 3 and dice.random() < 0.2:
            gap = dice.uniform(-0.3, 0.75 * low)
            patch = eye_edits.lower_lid(patch, low, gap, dice)
            low, high = gap - 0.3, gap + 0.3
        elif kind == "exact" and dice.random() < 0.4:
            factor = math.exp(dice.gauss(0, 0.15))
            patch, low, high = eye_edits.reshape(patch, factor, dice), low * factor, high * factor
        if kind != "hidden" and dice.random() < (0.3 if kind == "shut" else 0.15):
            eye_edits.add_glasses(patch, dice)
        if dice.random() < 0.06:
            eye_edits.add_glints(patch, dice)
        return _Eye(patch, low, high, eye.visible, eye.located)

    def _cover(self, eye: _Eye) -> _Eye:
        dice, patch = self._dice, eye.patch.copy()
        texture = collage.scene_view(self._scenes, PATCH_PIXELS, dice)
        if dice.random() < 0.6:
            eye_edits.add_sunglasses(patch, texture, dice)
        else:
            covered = patch.astype(np.float32)
            x, y = (PATCH_PIXELS / 2 + dice.uniform(-6, 6) for _ in "xy")
            collage.cover(covered, texture, x, y, dice.uniform(24, 40), dice)
            patch = covered.astype(np.uint8)
        return _Eye(patch, *_OPEN, 0.0, False)

    def _view(self, eye: _Eye) -> tuple[np.ndarray, list[float]]:
        dice = self._dice
        height = math.exp(dice.gauss(0, 0.1))
        width = height * math.exp(dice.gauss(0, 0.06))
        if dice.random() < 0.12:  # Seen from the side, an eye is narrower.
            width *= dice.uniform(1.0, 1.45)
        width *= -1 if dice.random() < 0.25 else 1
        side, loose = EYE_SPANS * PATCH_SPAN, dice.choice((0.02, 0.05, 0.1))
        x, y = (PATCH_PIXELS / 2 + side * min(max(dice.gauss(0, loose), -0.25), 0.25) for _ in "xy")
        affine = crop_affine(x, y, side * width, side * height, dice.gauss(0, 0.11), PIXELS)
        crop = collage.cut(eye.patch, affine, PIXELS)
        if dice.random() < 0.04:
            collage.cut_edge(crop, 0.3, dice)
        middle = collage.to_crop(affine, PATCH_PIXELS / 2, PATCH_PIXELS / 2)
        centre = [at / PIXELS - 0.5 if eye.located else math.nan for at in middle]
        return crop, [eye.low / height, eye.high / height, eye.visible, *centre]

    def _infrared(self, eye: _Eye) -> tuple[np.ndarray, list[float]]:
        dice, size = self._dice, len(eye.patch)
        side = size * dice.uniform(0.65, 0.95)
        x, y = (size / 2 + (size - side) * dice.uniform(-0.5, 0.5) for _ in "xy")
        affine = crop_affine(x, y, dice.choice((-side, side)), side, dice.gauss(0, 0.1), PIXELS)
        crop = collage.cut(eye.patch, affine, PIXELS)
        crop *= dice.uniform(1.0, 1.8)  # These are dim, and the lighting mostly dims further.
        return np.minimum(crop, 255), [eye.low, eye.high, 1.0, math.nan, math.nan]

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        gap, (low, high, visible) = output[:, 0], target[:, :3].T
        miss = functional.huber_loss(gap, torch.clamp(gap.detach(), low, high), reduction="none")
        seen = functional.binary_cross_entropy_with_logits(output[:, 1], visible)
        offsets = (output[:, 2:] - target[:, 3:].nan_to_num()).abs()
        placed = masked_mean(offsets, target[:, 3:].isfinite())
        return (miss * (0.25 + 0.75 * visible)).mean() + 0.7 * seen + 5 * placed


def _by_group(eyes: Sequence[_Eye]) -> list[float]:
    counts = Counter(eye.group for eye in eyes)
    return np.cumsum([counts[eye.group] ** -0.75 for eye in eyes]).tolist()
