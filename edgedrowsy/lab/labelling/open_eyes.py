"""What a photo's eyes are called, from the face mesh and the photo's mark alone."""

import cv2
import numpy as np

from edgedrowsy.lab.data.face_sets import Row
from edgedrowsy.lab.labelling.mesh import Mesh
from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

# The mesh's openings, and the true ones. It is right about open eyes, but never shuts the lids.
_MESH_UNITS, _TRUE_UNITS = (0.0, 1.0, 3.4, 12.0), (0.2, 0.3, 3.4, 12.0)
_MARKED_LOW_UNITS, _LOW_UNITS, _OPEN_UNITS = 1.2, 2.0, 2.8
_HANGING_SPANS = 0.012  # Most marked squints sag less than this, and most other low lids more.
_FRONTAL_DEG, _FACING_DEG = 27.0, (5.5, 14.0)


def is_sharp(image: np.ndarray, face: Mesh) -> bool:
    eyes = np.array([cv2.getRectSubPix(image, (24, 12), tuple(eye)) for eye in face.eyes], float)
    contrast = eyes.std(axis=(1, 2)).mean()
    return bool(contrast > 11 and np.abs(np.diff(eyes, 2, axis=1)).mean() > 0.16 * contrast)


def describe(row: Row, face: Mesh, mark: str | None, sharp: bool) -> None:
    if mark in ("sunglasses", "unclear"):
        row.update(mesh_gap0=None, mesh_gap1=None, glasses=1)
        row.update(eyes_visible=0 if mark == "sunglasses" else None)
        return
    if mark == "shut":
        row.update(gap0=0, gap1=0, eye_state="shut")
        return
    unit = face.span / UNITS_PER_SPAN
    gaps = unit * np.interp(face.gaps / unit, _MESH_UNITS, _TRUE_UNITS)
    if low := mark in ("lowered", "narrowed"):  # The mesh may open lids that are low.
        gaps = np.minimum(gaps, unit * _MARKED_LOW_UNITS)
    row.update(mesh_gap0=gaps[0], mesh_gap1=gaps[1])
    if low:
        face.describe_low(row, mark == "narrowed")
        return
    hangs, plain = face.sag > _HANGING_SPANS, sharp and abs(face.yaw) < _FRONTAL_DEG
    if plain and face.opening > _LOW_UNITS:
        row.update(gap0=gaps[0], gap1=gaps[1])
    if face.opening > _OPEN_UNITS or mark == "facing":
        face.describe_open(row)
        if plain:
            _describe_gaze(row, face, mark == "facing")
    elif face.opening < _LOW_UNITS and abs(face.yaw) < 42:
        face.describe_low(row, not hangs)
    elif hangs and plain:
        row.update(eye_state="open lowered", gaze_yaw=face.yaw, gaze_yaw_slack=15)
        row.update(gaze_pitch=face.pitch / 2 - 24, gaze_pitch_slack=10)
    else:
        row.update(eye_state="open lowered narrowed")


def _describe_gaze(row: Row, face: Mesh, facing: bool) -> None:
    """Who smiles or has turned their head, and seems to look into the camera, mostly does."""
    yaw, pitch = gaze = face.gaze
    if facing or ((np.abs(gaze) < _FACING_DEG).all() and (face.smiles or abs(face.yaw) > 6)):
        row.update(gaze_yaw=0, gaze_pitch=0, gaze_yaw_slack=0.5, gaze_pitch_slack=0.5)
    else:
        row.update(gaze_yaw_slack=2 + 0.1 * abs(yaw))
        row.update(gaze_pitch=0.7 * pitch, gaze_pitch_slack=6 + 0.3 * abs(pitch))
