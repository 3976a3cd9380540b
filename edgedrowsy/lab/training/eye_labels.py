"""Turns each data set's eyes into patches with one kind of label: ranges, and sets of looks."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from edgedrowsy.lab.data import collage
from edgedrowsy.lab.data.gaze import Strip
from edgedrowsy.lab.data.photos import RENDERED, FacePhoto
from edgedrowsy.lab.training.eye_edits import PATCH_PIXELS, PATCH_SPAN
from edgedrowsy.runtime.netspec import UNITS_PER_SPAN, crop_affine, rolled_gaze

OPEN = (2.4, 9.0)  # Also the label of hidden eyes: one taken for visible must not read as shut.
SHUT_UNITS = 1.2  # Where figures draw the line between open and shut.
NO_GAZE = (math.nan, math.nan)
_NOT_SHUT = ("open", "lowered", "narrowed")
STATES = {  # The eyelid distances, visibility and looks that each allows.
    "open": (*OPEN, 1.0, _NOT_SHUT),
    "shut": (-0.2, 0.3, 1.0, ("shut",)),
    "lowered": (0.0, OPEN[1], 1.0, ("lowered",)),
    "hidden": (*OPEN, 0.0, ()),
}
_LID_LINE_SPANS = 0.035  # A shut eye's landmarks lie this far below the open eye's centre.
_PLAINLY_OPEN = 2.8
_FACING = math.radians(4)

_Label = tuple[str, float, float, tuple[str, ...]]


@dataclass
class Eye:
    """A left eye is mirrored, and so is its gaze."""

    patch: np.ndarray
    low: float  # The range of its eyelid distance.
    high: float
    visible: float = 1.0  # NaN if that is unknown.
    located: bool = True  # Whether the patch's middle is known to be the eye's centre.
    group: str = ""
    looks: tuple[str, ...] = ()  # All that it may be called; none if that is unknown.
    gaze: tuple[float, float] = NO_GAZE
    slack: tuple[float, float] = (0.0, 0.0)
    bare: bool = False  # A loose crop of one eye, about one span wide, rather than a patch.


Pair = tuple[Eye, Eye]  # The right eye, then the left.


def by_kind(
    sets: Mapping[str, Sequence[FacePhoto]],
    strips: Sequence[Strip],
    infrared: tuple[np.ndarray, np.ndarray],
) -> dict[str, list[Pair]]:
    pairs = defaultdict(list)
    for name, faces in sets.items():
        for face in faces:
            labels = [_label(face, side) for side in (0, 1)]
            if kinds := {label[0] for label in labels if label}:
                kind = min(kinds - {"hidden"}, default="hidden")
                right, left = (_eye(face, side, label) for side, label in enumerate(labels))
                if name == RENDERED:  # Its lids are placed less finely.
                    kind = "rendered"
                    for eye in right, left:
                        eye.low, eye.high = eye.low - 0.4, eye.high + 0.3
                elif kind == "rough" and face.states in (("lowered",), ("narrowed",)):
                    kind = face.states[0]
                elif _faces_camera(face) and math.isfinite(right.low + left.low):
                    pairs["facing"].append((right, left))
                    # Or so many eyes at exactly 0 would teach the net to read small turns as none.
                    right, left = (replace(eye, gaze=NO_GAZE) for eye in (right, left))
                pairs[kind].append((right, left))
    for strip in strips:
        yaw, pitch = rolled_gaze(strip.gaze[0], strip.gaze[1], -strip.roll)
        right, left = (
            Eye(_patch(strip, side, 0.0), *OPEN, group=strip.group, looks=("open",), gaze=gaze)
            for side, gaze in enumerate([(yaw, pitch), (-yaw, pitch)])
        )
        pairs["gaze"].append((right, left))
    for index, (image, is_open) in enumerate(zip(*infrared, strict=True)):
        pairs["infrared"].append(named(image, "open" if is_open else "shut", str(index)))
    return dict(pairs)


def named(picture: np.ndarray | Strip, state: str, group: str) -> Pair:
    """A crop of one eye, or a picture of both, of which only the state is known."""
    low, high, visible, looks = STATES[state]
    eye = Eye(np.empty(0), low, high, visible, located=False, group=group, looks=looks)
    if isinstance(picture, Strip):
        right, left = (replace(eye, patch=_patch(picture, side, 0.0)) for side in (0, 1))
        return right, left
    return (replace(eye, patch=picture, bare=True),) * 2


def _faces_camera(face: FacePhoto) -> bool:
    """Such eyes can be turned, which gives real eyes a known gaze."""
    return bool((np.abs(face.gaze) + face.gaze_slack < _FACING).all())


def _eye(face: FacePhoto, side: int, label: _Label | None) -> Eye:
    kind, low, high, looks = label or ("", -math.inf, math.inf, ())
    patch = _patch(face, side, _LID_LINE_SPANS * (kind == "shut"))
    if kind in ("", "hidden"):
        return Eye(patch, low, high, 0.0 if kind else math.nan, False, face.group)
    gaze, slack = ((1 - 2 * side) * face.gaze[0], face.gaze[1]), tuple(face.gaze_slack)
    return Eye(patch, low, high, 1.0, True, face.group, face.states or looks, gaze, slack)


def _label(face: FacePhoto, side: int) -> _Label | None:
    """An eye's kind, its range of eyelid distances, and the looks that those allow."""
    per_pixel = UNITS_PER_SPAN / face.span
    gap, rough = float(face.gaps[side] * per_pixel), float(face.rough_gaps[side] * per_pixel)
    turned_away = math.degrees(face.yaw) * (2 * side - 1)
    if not face.eyes_visible or turned_away > 68:
        return "hidden", *OPEN, ()
    if gap == 0:
        return "shut", -0.2, 0.0, ("shut",)
    if gap > 0:
        return "exact", gap, gap, ("open",) if gap > _PLAINLY_OPEN else _NOT_SHUT
    if turned_away > 45 or math.isnan(rough):
        return None
    if rough > _PLAINLY_OPEN and face.states != _NOT_SHUT:  # The mesh may open lids that are low.
        return "rough", rough - 0.7, rough + 0.7, _NOT_SHUT
    return "rough", 0.0, rough + 0.7, ()


def _patch(face: FacePhoto | Strip, side: int, rise_spans: float) -> np.ndarray:
    reach = PATCH_PIXELS * face.span / PATCH_SPAN
    x, y = face.eyes[side] - (0, rise_spans * face.span)
    affine = crop_affine(x, y, reach * (1 - 2 * side), reach, face.roll, PATCH_PIXELS)
    if face.span > 2 * PATCH_SPAN:  # Only our own warp filters when it shrinks.
        patch = collage.cut(face.image, affine, PATCH_PIXELS)
        return np.nan_to_num(patch, nan=face.image.mean()).astype(np.uint8)
    matrix = np.reshape(affine, (2, 3))
    matrix[:, 2] += 0.5 * matrix[:, :2].sum(axis=1) - 0.5  # OpenCV counts from pixel centres.
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    size = PATCH_PIXELS, PATCH_PIXELS
    return cv2.warpAffine(face.image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
