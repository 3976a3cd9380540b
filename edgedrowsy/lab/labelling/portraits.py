"""Labels FairFace's training portraits. Each holds one face, in the middle."""

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.lab.data import fairface, photos
from edgedrowsy.lab.data.face_sets import Row
from edgedrowsy.lab.labelling import mesh
from edgedrowsy.runtime.backends.cpu import CpuBackend
from edgedrowsy.seeing import Vision

_LEAST_SCORE = 2.0
_LOW_UNITS, _OPEN_UNITS = 1.5, 2.8
_SAME_PHOTO = 0.93  # The correlation of two thumbnails.
_KEPT_PIXELS = 160


def _thumbnail(image: np.ndarray) -> np.ndarray:
    small = cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    small -= small.mean()
    return small / (np.linalg.norm(small) + 1e-6)


def faces(data: Path, model: Path) -> Iterator[tuple[np.ndarray, Row]]:
    """Photos that DATA/faces keeps for testing are left out."""
    tested = photos.load_faces(data, photos.face_table(data, "test"))
    taken = np.array([_thumbnail(face.image) for face in tested])
    vision, meshes = Vision(model, CpuBackend(), 1, "default"), mesh.load(data, "fairface")
    for file, path in fairface.adults(data, "train")[["file", "path"]].to_numpy():
        image = photos.read_gray(path)
        side = len(image)
        track = Track(side / 2, side / 2, 0.9 * side)
        vision.inspect(Frame(image), track)
        if track.score > _LEAST_SCORE and (taken @ _thumbnail(image)).max() < _SAME_PHOTO:
            small = cv2.resize(image, (_KEPT_PIXELS, _KEPT_PIXELS), interpolation=cv2.INTER_AREA)
            yield small, _row(file, track, mesh.Mesh(meshes[file][0]), _KEPT_PIXELS / side)


def _row(file: str, track: Track, meshed: mesh.Mesh, scale: float) -> Row:
    corner = track.x - track.width / 2, track.y - track.height / 2
    box = scale * np.array([*corner, track.width, track.height])
    eyes = np.array([(eye.x, eye.y) for eye in track.eyes])
    if not meshed.agrees(eyes, track.height):  # Profiles, mostly.
        row = Row(f"fairface/{file}", box, scale * eyes)
        row.update(head_yaw=math.degrees(track.yaw), head_pitch=math.degrees(track.pitch))
        return row
    row = Row(f"fairface/{file}", box, scale * meshed.eyes)
    meshed.describe(row, scale)
    opening = max((eye.distance for eye in track.eyes if eye.distance is not None), default=None)
    if opening is None:
        row.update(mesh_gap0=None, mesh_gap1=None, eyes_visible=int(abs(meshed.yaw) > 30))
    elif min(opening, meshed.opening) > _OPEN_UNITS:
        meshed.describe_open(row)
    elif opening < _LOW_UNITS and meshed.opening < _OPEN_UNITS:
        meshed.describe_low(row, meshed.smiles)  # Few are photographed with their eyes shut.
    else:
        row.update(eye_state="open lowered narrowed")
    return row
