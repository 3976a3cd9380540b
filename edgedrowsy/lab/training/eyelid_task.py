"""Teaches the eye net. Labels are ranges, and the loss is how far outside them it reads."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgedrowsy.lab.data import collage
from edgedrowsy.lab.training import eye_edits
from edgedrowsy.lab.training.eye_edits import PATCH_PIXELS, PATCH_SPAN
from edgedrowsy.lab.training.eye_labels import NO_GAZE, OPEN, Eye, Pair
from edgedrowsy.lab.training.fitting import masked_mean
from edgedrowsy.lab.training.lighting import Lighting
from edgedrowsy.runtime import netspec
from edgedrowsy.runtime.netspec import EYE_LOOKS, EYE_SPANS, crop_affine
from edgedrowsy.runtime.netspec import EYE_PIXELS as PIXELS

# Pairs of each kind in a batch. Kinds that the data lacks are left out.
MIX = {
    **{"exact": 38, "shut": 20, "rough": 9, "infrared": 21, "hidden": 9},
    **{"gaze": 17, "lowered": 9, "narrowed": 2, "rendered": 18, "facing": 36},
}
_COVERED, _NO_EYE = 5, 1
_CLOSE_UPS = {"exact": 6, "shut": 4}  # These stand in for infrared eyes, if the data has none.
_SCARCE = "shut", "lowered", "narrowed"
_FURTHEST_TURN = 0.35, 0.3  # Radians of yaw and pitch.
_UNLIKE = 0.12  # The share of pairs whose eyes are edited apart: a wink, a palsy, a hand.

_Sample = tuple[np.ndarray, list[float]]


class EyelidTask:
    weight_decay = 0.1  # Exact labels are few, and noisy.

    def __init__(
        self,
        eyes: Mapping[str, Sequence[Pair]],
        scenes: Sequence[np.ndarray],
        seed: int,
        mix: Mapping[str, int] = MIX,
        close_ups: bool = True,
    ) -> None:
        self._mix, self._close_ups_too = mix, close_ups and "infrared" not in eyes
        self._eyes, self._scenes, self._dice = eyes, scenes, random.Random(seed)
        self._lighting, self._throws = Lighting(PIXELS, seed), random.Random()
        self._odds = {kind: _by_group(found) for kind, found in eyes.items()}

    def outputs(self) -> list[str | None]:
        """The net's, with None for those that this data cannot teach."""
        eyes = [eye for found in self._eyes.values() for pair in found for eye in pair]
        taught = set(netspec.EYELID_OUTPUTS)
        if any(math.isfinite(eye.gaze[1]) for eye in eyes):
            taught.update(netspec.GAZE_OUTPUTS)
        if {eye.looks for eye in eyes}.issuperset((look,) for look in EYE_LOOKS):
            taught.update(EYE_LOOKS)
        return [name if name in taught else None for name in netspec.EYE_OUTPUTS]

    def _draw(self, kind: str, count: int) -> list[Pair]:
        return self._dice.choices(self._eyes[kind], cum_weights=self._odds[kind], k=count)

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        crops, targets = self.unlit()
        return self._lighting(crops), targets

    def unlit(self) -> tuple[np.ndarray, np.ndarray]:
        samples: list[_Sample] = []
        for kind in self._eyes:
            for pair in self._draw(kind, self._mix[kind]):
                samples += map(self._bare, pair) if pair[0].bare else self._views(pair, kind)
        for kind, count in _CLOSE_UPS.items():
            if kind in self._eyes and self._close_ups_too:
                for pair in self._draw(kind, count):
                    samples += self._close_ups(self._dice.choice(pair), kind)
        if self._scenes and "exact" in self._eyes:
            for pair in self._draw("exact", _COVERED):
                samples += self._views(pair, "covered")
            for _ in range(2 * _NO_EYE):
                scene = collage.scene_view(self._scenes, PIXELS, self._dice)
                samples.append((scene, _target(Eye(scene, *OPEN, visible=0.0))))
        crops, targets = zip(*samples, strict=True)
        return np.stack(crops)[:, None], np.array(targets, np.float32)

    def _views(self, pair: Pair, kind: str) -> Iterator[_Sample]:
        """Both eyes get the same edits, by the same throws of the dice, unless they are unlike."""
        dice, seed = self._dice, self._dice.getrandbits(32)
        unlike = dice.random() < (0.35 if kind == "covered" else _UNLIKE)
        height, roll = math.exp(dice.gauss(0, 0.1)), dice.gauss(0, 0.1)
        if kind in _SCARCE and "facing" in self._eyes and dice.random() < 0.4:
            eyes = zip(pair, *self._draw("facing", 1), strict=True)
            right, left = (replace(e, patch=eye_edits.graft(e.patch, h.patch)) for e, h in eyes)
            pair = right, left
        if kind == "facing":
            yaw, pitch = (dice.uniform(-most, most) for most in _FURTHEST_TURN)
            lids = dice.uniform(0.7, 1.1), dice.uniform(0.25, 0.6)
            pair = _turned(pair[0], yaw, pitch, lids), _turned(pair[1], -yaw, pitch, lids)
        for side, eye in enumerate(pair[:: dice.choice((1, -1))]):
            self._throws.seed(seed + side * unlike)
            if kind == "covered" and not (side and unlike):
                eye = self._cover(eye, self._throws)
            else:
                eye = self._edit(eye, kind, self._throws, 0.6 if side and unlike else 0.2)
            yield self._view(eye, height, roll * (1 - 2 * side))

    def _edit(
        self, eye: Eye, kind: str, dice: random.Random, droops: float, lamps: float = 0.1
    ) -> Eye:
        eye, throw, share = replace(eye, patch=eye.patch.copy()), dice.random(), dice.random()
        if dice.random() < lamps and kind in ("exact", "facing") and eye.low > 2:
            eye.patch = eye_edits.under_infrared(eye.patch, (eye.low + eye.high) / 2, dice)
        glasses = dice.random() < (0.25 if kind in ("shut", "rendered") else 0.15)
        if kind in ("exact", "rough") and eye.low > 2.5 and throw < droops:
            before = (eye.low + eye.high) / 2
            gap = share * (0.75 * before + 0.3) - 0.3
            eye.patch = eye_edits.lower_lid(eye.patch, before, gap, dice)
            eye.low, eye.high = eye.low + gap - before - 0.3, eye.high + gap - before + 0.3
            # A droop leaves the gaze where it was, which is what tells it from a look down.
            eye.looks = ("shut",) if gap < 0.35 * before else ("open", "shut")
            eye.gaze = eye.gaze if gap > 1 else NO_GAZE
        elif (kind == "exact" or kind in _SCARCE) and throw > 0.68:
            factor = math.exp(dice.gauss(0, 0.15))
            eye.patch = eye_edits.reshape(eye.patch, factor, dice)
            eye.low, eye.high = eye.low * factor, eye.high * factor
        if glasses and kind != "hidden":
            eye_edits.add_glasses(eye.patch, dice)
        if self._dice.random() < 0.06:
            eye_edits.add_glints(eye.patch, self._dice)
        return eye

    def _cover(self, eye: Eye, dice: random.Random) -> Eye:
        patch, texture = (
            eye.patch.copy(),
            collage.scene_view(self._scenes, PATCH_PIXELS, self._dice),
        )
        if dice.random() < 0.6:
            eye_edits.add_sunglasses(patch, texture, dice)
        else:
            covered = patch.astype(np.float32)
            x, y = (PATCH_PIXELS / 2 + dice.uniform(-6, 6) for _ in "xy")
            collage.cover(covered, texture, x, y, dice.uniform(24, 40), dice)
            patch = covered.astype(np.uint8)
        return Eye(patch, *OPEN, visible=0.0, located=False)

    def _view(self, eye: Eye, height: float, roll: float) -> _Sample:
        dice = self._dice
        width = height * math.exp(dice.gauss(0, 0.04))
        # Seen from the side, an eye is narrower; but that would turn a gaze too.
        if math.isnan(eye.gaze[0]) and dice.random() < 0.12:
            width *= dice.uniform(1.0, 1.45)
        side, loose = EYE_SPANS * PATCH_SPAN, dice.choice((0.02, 0.02, 0.05, 0.1))
        x, y = (PATCH_PIXELS / 2 + side * min(max(dice.gauss(0, loose), -0.25), 0.25) for _ in "xy")
        affine = crop_affine(x, y, side * width, side * height, roll, PIXELS)
        crop = collage.cut(eye.patch, affine, PIXELS)
        if dice.random() < 0.04:
            collage.cut_edge(crop, 0.3, dice)
        middle = collage.to_crop(affine, PATCH_PIXELS / 2, PATCH_PIXELS / 2)
        centre = [at / PIXELS - 0.5 if eye.located else math.nan for at in middle]
        eye.low, eye.high = eye.low / height, eye.high / height
        eye.gaze = netspec.rolled_gaze(*eye.gaze, -roll)
        return crop, _target(eye, centre)

    def _close_ups(self, eye: Eye, kind: str) -> list[_Sample]:
        """One eye as a loosely framed infrared crop, and so with no finer label than one has."""
        dice, eye = self._dice, self._edit(eye, kind, self._dice, 0.25, 0.9)
        if dice.random() < 0.3:
            eye_edits.add_glints(eye.patch, dice)
        margin = dice.randint(9, 20)
        patch = eye.patch[margin:-margin, margin:-margin] // 2
        gaps = (eye.low - 0.2, eye.high + 0.3) if eye.low < 1 else (0.8 * eye.low, OPEN[1])
        looks = eye.looks and (("shut",) if eye.low < 1 else (*eye.looks, "lowered", "narrowed"))
        return [self._bare(Eye(patch, *gaps, located=False, looks=looks))] * 2

    def _bare(self, eye: Eye) -> _Sample:
        dice, size = self._dice, len(eye.patch)
        side = size * dice.uniform(0.65, 0.95)
        x, y = (size / 2 + (size - side) * dice.uniform(-0.5, 0.5) for _ in "xy")
        affine = crop_affine(x, y, dice.choice((-side, side)), side, dice.gauss(0, 0.1), PIXELS)
        crop = collage.cut(eye.patch, affine, PIXELS)
        # Infrared crops are dim, and the lighting mostly dims further.
        crop *= dice.uniform(1.0, min(max(160 / (eye.patch.mean() + 1), 1.0), 1.8))
        return np.minimum(crop, 255), _target(eye)

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        gap, (low, high, visible) = output[:, 0], target[:, :3].T
        known = visible.nan_to_num()
        centre, gaze, slack, allowed = target[:, 3:].split((2, 2, 2, len(EYE_LOOKS)), dim=1)
        miss = functional.huber_loss(gap, torch.clamp(gap.detach(), low, high), reduction="none")
        seen = functional.binary_cross_entropy_with_logits(
            output[:, 1], known, visible.isfinite().float()
        )
        placed = masked_mean((output[:, 2:4] - centre.nan_to_num()).abs(), centre.isfinite())
        astray = ((output[:, 4:6] - gaze.nan_to_num()).abs() - slack).relu()
        looks = output[:, 6:].log_softmax(dim=1)
        named = -(looks - 1e4 * (1 - allowed)).logsumexp(dim=1).mean()
        lids = (miss * (0.25 + 0.75 * known)).mean() + 0.7 * seen + 5 * placed
        return lids + 7 * masked_mean(astray, gaze.isfinite()) + 0.5 * named


def _turned(eye: Eye, yaw: float, pitch: float, lids: tuple[float, float]) -> Eye:
    patch, wider = eye_edits.turn(eye.patch, (eye.low + eye.high) / 2, yaw, pitch, lids)
    low, high = eye.low + wider - 0.1, eye.high + wider + 0.1
    gaze = eye.gaze[0] + yaw, eye.gaze[1] + pitch
    return replace(eye, patch=patch, low=low, high=high, gaze=gaze)


def _target(eye: Eye, centre: Sequence[float] = (math.nan, math.nan)) -> list[float]:
    allowed = (look in eye.looks or not eye.looks for look in EYE_LOOKS)
    return [eye.low, eye.high, eye.visible, *centre, *eye.gaze, *eye.slack, *allowed]


def _by_group(pairs: Sequence[Pair]) -> list[float]:
    """Cumulative weights. People seen often count less, though more than a single photo."""
    counts = Counter(eye.group for eye, _ in pairs)
    return np.cumsum([counts[eye.group] ** -0.6 for eye, _ in pairs]).tolist()
