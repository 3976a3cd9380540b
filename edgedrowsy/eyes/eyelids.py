"""Runs the eyelid net, which measures each eye and also re-centres the crop on it."""

import copy
import math
from collections.abc import Sequence
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.runtime.backends import Runner
from edgedrowsy.runtime.netspec import EYE_SPANS

_VISIBLE_SCORE, _STILL_VISIBLE_SCORE = 0.5, -0.5  # Logits; the gap stops flicker.
# Sunglasses hide both eyes, so when the pair looks hidden, one eye must be plain to count as seen.
_PAIR_SCORE, _LONE_EYE_DOUBT = 2.0, 2.5
_SMALLEST_SPAN = 10.0  # Pixels. An open eye is then about one pixel high.
_MARGIN_SPANS = 0.18  # The nets pull an eye that has left the frame back to just inside its edge.
_FAR_EYE_YAW, _NEAR_EYE_YAW = math.radians(40), math.radians(75)  # The nose hides the far eye.
_WELL_CENTRED = 0.12  # Of the crop's side.


def crop_eyes(
    faces: Sequence[tuple[Frame, Track]], crops: NDArray[np.float32], spans: float
) -> None:
    """Two crops a face, with the left eye mirrored to look like the right."""
    for index, (frame, track) in enumerate(faces):
        (right, left), side = track.eyes, spans * track.span
        frame.crop(crops, 2 * index, right.x, right.y, side, track.roll)
        frame.crop(crops, 2 * index + 1, left.x, left.y, -side, track.roll)


class EyelidReader:
    def __init__(self, net: Runner) -> None:
        self._net = net
        self.net_s = 0.0  # Time spent in the net, for whoever reads and clears it.

    def read(self, faces: Sequence[tuple[Frame, Track]]) -> list[bool]:
        """Update each track's eyes; say for each whether they were where the track had them."""
        crop_eyes(faces, self._net.input, EYE_SPANS)
        started = perf_counter()
        outputs = self._net.run(2 * len(faces)).tolist()
        self.net_s += perf_counter() - started
        return [
            _absorb(frame, track, outputs[2 * index : 2 * index + 2])
            for index, (frame, track) in enumerate(faces)
        ]

    def gate(self, faces: Sequence[tuple[Frame, Track]]) -> None:
        """Measure the eyes, but leave their places and their scale as the face stage set them."""
        copies = [(frame, copy.deepcopy(track)) for frame, track in faces]
        self.read(copies)
        for (_, track), (_, measured) in zip(faces, copies, strict=True):
            for eye, seen in zip(track.eyes, measured.eyes, strict=True):
                eye.distance = seen.distance


def _absorb(frame: Frame, track: Track, outputs: list[list[float]]) -> bool:
    span, side, margin = track.span, EYE_SPANS * track.span, _MARGIN_SPANS * track.span
    cos, sin = side * math.cos(track.roll), side * math.sin(track.roll)
    in_place, shift_x, shift_y = not track.fresh, 0.0, 0.0
    right, left = outputs
    if right[1] + left[1] < _PAIR_SCORE:
        right[1], left[1] = (score - _LONE_EYE_DOUBT for score in (right[1], left[1]))
    elif right[1] > 0 and left[1] > 0:
        # The lids move together, so a small difference is mostly error; a wink's large one stays.
        apart = left[0] - right[0]
        pull = 0.35 * apart * math.exp(-0.45 * apart * apart)
        right[0] += pull
        left[0] -= pull
    for eye, mirror, (distance, score, u, v) in zip(track.eyes, (1, -1), outputs, strict=True):
        was_seen = eye.distance is not None
        if not (
            score > (_STILL_VISIBLE_SCORE if was_seen else _VISIBLE_SCORE)
            and span > _SMALLEST_SPAN
            and -_FAR_EYE_YAW < mirror * track.yaw < _NEAR_EYE_YAW
            and margin < eye.x < frame.width - margin
            and margin < eye.y < frame.height - margin
        ):
            eye.distance = None
            in_place = in_place and not was_seen
            continue
        eye.distance = distance if distance > 0 else 0.0
        miss = math.hypot(u, v)
        in_place = in_place and miss < _WELL_CENTRED
        gain = 1.0 if track.fresh else min(0.25 + 8 * miss, 1.0)  # Smooth noise, follow motion.
        dx, dy = gain * (cos * u * mirror - sin * v), gain * (sin * u * mirror + cos * v)
        eye.x += dx
        eye.y += dy
        shift_x += 0.5 * dx
        shift_y += 0.5 * dy
    if track.fresh:
        track.rescale(1.0)
        for eye in track.eyes:
            eye.distance = eye.distance and eye.distance * span / track.span
    else:
        track.shift(shift_x, shift_y)
    return in_place
