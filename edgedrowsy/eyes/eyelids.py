"""Runs the eye net, which measures each eye and also re-centres the crop on it."""

import copy
import math
from collections.abc import Mapping, Sequence
from math import exp
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.records import Gaze, make
from edgedrowsy.runtime import netspec
from edgedrowsy.runtime.backends import Runner
from edgedrowsy.runtime.netspec import EYE_SPANS, rolled_gaze

_VISIBLE_SCORE, _STILL_VISIBLE_SCORE = 0.5, -0.5  # Logits; the gap stops flicker.
_SMALLEST_SPAN = 10.0  # Pixels. An open eye is then about one pixel high.
_MARGIN_SPANS = 0.18  # The nets pull an eye that has left the frame back to just inside its edge.
_FAR_EYE_YAW, _NEAR_EYE_YAW = math.radians(40), math.radians(75)  # The nose hides the far eye.
_WELL_CENTRED = 0.12  # Of the crop's side.
_DEGREES = math.degrees(1)

_Reading = tuple[int, list[float]]  # -1 for a mirrored eye, else 1; and the net's outputs.


def crop_eyes(
    faces: Sequence[tuple[Frame, Track]], crops: NDArray[np.float32], spans: float
) -> None:
    """Two crops a face, with the left eye mirrored to look like the right."""
    for index, (frame, track) in enumerate(faces):
        (right, left), side = track.eyes, spans * track.span
        frame.crop(crops, 2 * index, right.x, right.y, side, track.roll)
        frame.crop(crops, 2 * index + 1, left.x, left.y, -side, track.roll)


class EyelidReader:
    def __init__(self, net: Runner, settings: Mapping[str, Any]) -> None:
        """`settings` are those of the net's manifest."""
        self._net, outputs = net, set(settings.get("outputs", ()))
        self._has_gaze = outputs.issuperset(netspec.GAZE_OUTPUTS)
        self._has_looks = outputs.issuperset(netspec.EYE_LOOKS)
        self.net_s = 0.0  # Time spent in the net, for whoever reads and clears it.

    def read(self, faces: Sequence[tuple[Frame, Track]]) -> list[bool]:
        """Update each track's eyes; say for each whether they were where the track had them."""
        crop_eyes(faces, self._net.input, EYE_SPANS)
        started = perf_counter()
        outputs = self._net.run(2 * len(faces)).tolist()
        self.net_s += perf_counter() - started
        found = []
        for index, (frame, track) in enumerate(faces):
            in_place, seen = _place(frame, track, outputs[2 * index : 2 * index + 2])
            found.append(in_place)
            if seen and (self._has_gaze or self._has_looks):
                self._describe(track, seen)
            else:
                track.gaze = track.looks = None
        return found

    def _describe(self, track: Track, seen: Sequence[_Reading]) -> None:
        """The mean of the eyes. One that is shut says little about the gaze."""
        up = lowered = narrowed = shut = yaw = pitch = weights = 0.0
        for mirror, (_, _, _, _, eye_yaw, eye_pitch, a, b, c, d) in seen:
            a, b, c = exp(a - d), exp(b - d), exp(c - d)
            share = 1 / (len(seen) * (a + b + c + 1))
            up += a * share
            lowered += b * share
            narrowed += c * share
            shut += share
            weight = (a + b + c) * share if self._has_looks else 1.0
            yaw += weight * mirror * eye_yaw
            pitch += weight * eye_pitch
            weights += weight
        if self._has_looks:
            track.looks = up, lowered, narrowed, shut
        if self._has_gaze:
            scale = _DEGREES / weights
            track.gaze = make(Gaze, rolled_gaze(scale * yaw, scale * pitch, track.roll))

    def gate(self, faces: Sequence[tuple[Frame, Track]]) -> None:
        """Measure the eyes, but leave their places and their scale as the face stage set them."""
        copies = [(frame, copy.deepcopy(track)) for frame, track in faces]
        self.read(copies)
        for (_, track), (_, measured) in zip(faces, copies, strict=True):
            track.gaze, track.looks = measured.gaze, measured.looks
            for eye, seen in zip(track.eyes, measured.eyes, strict=True):
                eye.distance = seen.distance


def _place(frame: Frame, track: Track, outputs: list[list[float]]) -> tuple[bool, list[_Reading]]:
    """Whether the eyes were where the track had them, and the readings of those that are seen."""
    span, side, margin = track.span, EYE_SPANS * track.span, _MARGIN_SPANS * track.span
    cos, sin = side * math.cos(track.roll), side * math.sin(track.roll)
    in_place, shift_x, shift_y, seen = not track.fresh, 0.0, 0.0, []
    for eye, mirror, output in zip(track.eyes, (1, -1), outputs, strict=True):
        (distance, score, u, v), was_seen = output[:4], eye.distance is not None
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
        seen.append((mirror, output))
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
    return in_place, seen
