"""Teaches the eye net. Labels are ranges, and the loss is how far outside them it reads."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import collage
from edgedrowsy.lab.training import eye_edits
from edgedrowsy.lab.training.eye_edits import PATCH_PIXELS, PATCH_SPAN
from edgedrowsy.lab.training.eye_labels import NO_GAZE, OPEN, Eye
from edgedrowsy.lab.training.fitting import masked_mean
from edgedrowsy.lab.training.lighting import Lighting
from edgedrowsy.runtime import netspec
from edgedrowsy.runtime.netspec import EYE_LOOKS, EYE_SPANS, crop_affine
from edgedrowsy.runtime.netspec import EYE_PIXELS as PIXELS

# Eyes of each kind in a batch. Kinds that the data lacks are left out.
_MIX = {
    **{"exact": 66, "shut": 30, "rough": 34, "infrared": 26, "hidden": 20},
    **{"gaze": 44, "lowered": 22, "narrowed": 6, "rendered": 42},
}
_COVERED, _NO_EYE = 7, 3


class EyelidTask:
    weight_decay = 0.1  # Exact labels are few, and noisy.

    def __init__(
        self, eyes: Mapping[str, Sequence[Eye]], scenes: Sequence[np.ndarray], seed: int
    ) -> None:
        if "exact" not in eyes:
            raise DataError("faces.csv has no open eyes with gap0 and gap1, so no eyelids to learn")
        self._eyes, self._scenes, self._dice = eyes, scenes, random.Random(seed)
        self._lighting = Lighting(PIXELS, seed)
        self._odds = {kind: _by_group(found) for kind, found in eyes.items()}

    def outputs(self) -> list[str | None]:
        """The net's, with None for those that this data cannot teach."""
        eyes = [eye for found in self._eyes.values() for eye in found]
        taught = set(netspec.EYELID_OUTPUTS)
        if any(math.isfinite(eye.gaze[1]) for eye in eyes):
            taught.update(netspec.GAZE_OUTPUTS)
        if all((look,) in {eye.looks for eye in eyes} for look in EYE_LOOKS):
            taught.update(EYE_LOOKS)
        return [name if name in taught else None for name in netspec.EYE_OUTPUTS]

    def _draw(self, kind: str, count: int) -> list[Eye]:
        return self._dice.choices(self._eyes[kind], cum_weights=self._odds[kind], k=count)

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        samples = [
            self._infrared(eye) if kind == "infrared" else self._view(self._edit(eye, kind))
            for kind in self._eyes
            for eye in self._draw(kind, _MIX[kind])
        ]
        samples += [self._view(self._cover(eye)) for eye in self._draw("exact", _COVERED)]
        for _ in range(_NO_EYE):
            scene = collage.scene_view(self._scenes, PIXELS, self._dice)
            samples.append((scene, _target(Eye(scene, *OPEN, visible=False))))
        crops, targets = zip(*samples, strict=True)
        return self._lighting(np.stack(crops)[:, None]), np.array(targets, np.float32)

    def _edit(self, eye: Eye, kind: str) -> Eye:
        dice, eye = self._dice, replace(eye, patch=eye.patch.copy())
        if kind in ("exact", "rough") and eye.low > 3 and dice.random() < 0.2:
            before = (eye.low + eye.high) / 2
            gap = dice.uniform(-0.3, 0.75 * before)
            eye.patch = eye_edits.lower_lid(eye.patch, before, gap, dice)
            eye.low, eye.high = eye.low + gap - before - 0.3, eye.high + gap - before + 0.3
            # A droop leaves the gaze where it was, which is what tells it from a look down.
            eye.looks = ("shut",) if gap < 0.35 * before else ("open", "shut")
            eye.gaze = eye.gaze if gap > 1 else NO_GAZE
        elif kind == "exact" and dice.random() < 0.4:
            factor = math.exp(dice.gauss(0, 0.15))
            eye.patch = eye_edits.reshape(eye.patch, factor, dice)
            eye.low, eye.high = eye.low * factor, eye.high * factor
        if kind != "hidden" and dice.random() < (0.25 if kind in ("shut", "rendered") else 0.15):
            eye_edits.add_glasses(eye.patch, dice)
        if dice.random() < 0.06:
            eye_edits.add_glints(eye.patch, dice)
        return eye

    def _cover(self, eye: Eye) -> Eye:
        dice, patch = self._dice, eye.patch.copy()
        texture = collage.scene_view(self._scenes, PATCH_PIXELS, dice)
        if dice.random() < 0.6:
            eye_edits.add_sunglasses(patch, texture, dice)
        else:
            covered = patch.astype(np.float32)
            x, y = (PATCH_PIXELS / 2 + dice.uniform(-6, 6) for _ in "xy")
            collage.cover(covered, texture, x, y, dice.uniform(24, 40), dice)
            patch = covered.astype(np.uint8)
        return Eye(patch, *OPEN, visible=False, located=False)

    def _view(self, eye: Eye) -> tuple[np.ndarray, list[float]]:
        dice = self._dice
        height = math.exp(dice.gauss(0, 0.1))
        width = height * math.exp(dice.gauss(0, 0.05))
        # Seen from the side, an eye is narrower; but that would turn a gaze too.
        if math.isnan(eye.gaze[0]) and dice.random() < 0.12:
            width *= dice.uniform(1.0, 1.45)
        mirror, roll = -1 if dice.random() < 0.08 else 1, dice.gauss(0, 0.1)
        side, loose = EYE_SPANS * PATCH_SPAN, dice.choice((0.02, 0.02, 0.05, 0.1))
        x, y = (PATCH_PIXELS / 2 + side * min(max(dice.gauss(0, loose), -0.25), 0.25) for _ in "xy")
        affine = crop_affine(x, y, mirror * side * width, side * height, roll, PIXELS)
        crop = collage.cut(eye.patch, affine, PIXELS)
        if dice.random() < 0.04:
            collage.cut_edge(crop, 0.3, dice)
        middle = collage.to_crop(affine, PATCH_PIXELS / 2, PATCH_PIXELS / 2)
        centre = [at / PIXELS - 0.5 if eye.located else math.nan for at in middle]
        yaw, pitch = netspec.rolled_gaze(*eye.gaze, -roll)
        eye.low, eye.high, eye.gaze = eye.low / height, eye.high / height, (mirror * yaw, pitch)
        return crop, _target(eye, centre)

    def _infrared(self, eye: Eye) -> tuple[np.ndarray, list[float]]:
        dice, size = self._dice, len(eye.patch)
        side = size * dice.uniform(0.65, 0.95)
        x, y = (size / 2 + (size - side) * dice.uniform(-0.5, 0.5) for _ in "xy")
        affine = crop_affine(x, y, dice.choice((-side, side)), side, dice.gauss(0, 0.1), PIXELS)
        crop = collage.cut(eye.patch, affine, PIXELS)
        crop *= dice.uniform(1.0, 1.8)  # These are dim, and the lighting mostly dims further.
        return np.minimum(crop, 255), _target(eye)

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        gap, (low, high, visible) = output[:, 0], target[:, :3].T
        centre, gaze, slack, allowed = target[:, 3:].split((2, 2, 2, len(EYE_LOOKS)), dim=1)
        miss = functional.huber_loss(gap, torch.clamp(gap.detach(), low, high), reduction="none")
        seen = functional.binary_cross_entropy_with_logits(output[:, 1], visible)
        placed = masked_mean((output[:, 2:4] - centre.nan_to_num()).abs(), centre.isfinite())
        astray = ((output[:, 4:6] - gaze.nan_to_num()).abs() - slack).relu()
        looks = output[:, 6:].log_softmax(dim=1)
        named = -(looks - 1e4 * (1 - allowed)).logsumexp(dim=1).mean()
        lids = (miss * (0.25 + 0.75 * visible)).mean() + 0.7 * seen + 5 * placed
        return lids + 3 * masked_mean(astray, gaze.isfinite()) + 0.5 * named


def _target(eye: Eye, centre: Sequence[float] = (math.nan, math.nan)) -> list[float]:
    allowed = (look in eye.looks or not eye.looks for look in EYE_LOOKS)
    return [eye.low, eye.high, eye.visible, *centre, *eye.gaze, *eye.slack, *allowed]


def _by_group(eyes: Sequence[Eye]) -> list[float]:
    """Cumulative weights. People seen often count less, though more than a single photo."""
    counts = Counter(eye.group for eye in eyes)
    return np.cumsum([counts[eye.group] ** -0.6 for eye in eyes]).tolist()
