"""What the face mesh's points, as saved by labelling/mesh.py, say about a face."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data.face_sets import Row
from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

# How far the iris moves against the corners, in eye spans, with the sine of the gaze and of the
# head. The first is set by renders, and the second by portraits that look into the camera.
_IRIS_REACH, _CORNERS_REACH = 0.11, 0.095
_IRIS_REST, _IRIS_RISE, _CORNERS_RISE = -0.025, 0.037, 0.012  # Likewise, up and down.
_SMILE = 0.93  # The mouth's width, in eye spans.
_PLAINLY_OPEN = 2.6  # Units.
# A face's box, as YuNet draws it on FairFace: its width in heights, less this a degree of yaw.
_BOX_WIDTH, _BOX_NARROWING = 0.85, 0.0022
_AGREED = 0.12  # Of the face's height, between two models' eyes.


def load(data: Path, name: str) -> Mapping[str, np.ndarray]:
    if not (path := data / "mesh" / f"{name}.npz").exists():
        raise DataError(f"there is no {path}; labelling/mesh.py makes it")
    return np.load(path)


class Mesh:
    """Angles are degrees; all is NaN where the mesh found no face."""

    def __init__(self, points: np.ndarray) -> None:
        # For each eye: two corners, two points on the upper lid, two on the lower, and the iris.
        eyes = points[:14].reshape(2, 7, 3)
        upper_lip, lower_lip, *corners, forehead, chin, right_cheek, left_cheek = points[14:]
        self.eyes = eyes[:, :6, :2].mean(axis=1)
        across = self.eyes[1] - self.eyes[0]
        upright = np.array([across, (-across[1], across[0])]) / np.linalg.norm(across)
        ahead = np.cross(chin - forehead, left_cheek - right_cheek)
        ahead /= np.linalg.norm(ahead)
        right, down = upright @ ahead[:2]
        self.yaw, self.pitch = np.degrees([np.arctan2(right, -ahead[2]), np.arcsin(-down)])
        self.span = np.linalg.norm(np.diff(eyes[:, :6].mean(axis=1), axis=0))
        lids = eyes[:, 2:4, :2].mean(axis=1) - eyes[:, 4:6, :2].mean(axis=1)
        self.gaps = np.linalg.norm(lids, axis=1)
        self.mouth_gap = np.linalg.norm(upper_lip[:2] - lower_lip[:2])
        self.smiles = np.linalg.norm(corners[0] - corners[1]) > _SMILE * self.span
        # How far the lids hang below the corners: a look down lowers both, and a squint does not.
        self.sag = (eyes[:, 2:6, :2].mean((0, 1)) - eyes[:, :2, :2].mean((0, 1))) @ upright[1]
        self.sag /= self.span
        self.lips = np.array(corners)[:, :2]
        height = float(np.linalg.norm(chin - forehead))
        middle = (right_cheek[0] + left_cheek[0] + forehead[0] + chin[0]) / 4
        width = height * (_BOX_WIDTH - _BOX_NARROWING * abs(self.yaw))
        self.box = np.array(
            [middle - width / 2, (forehead + chin)[1] / 2 - height / 2, width, height]
        )
        self.iris = upright @ (eyes[:, 6, :2] - eyes[:, :2, :2].mean(axis=1)).mean(0) / self.span

    @property
    def opening(self) -> float:
        return float(self.gaps.mean() * UNITS_PER_SPAN / self.span)

    @property
    def gaze(self) -> np.ndarray:
        """By the irises. The pitch is far rougher than the yaw."""
        yaw, pitch = np.sin(np.radians([self.yaw, self.pitch]))
        right = (self.iris[0] + _CORNERS_REACH * yaw) / _IRIS_REACH
        up = (_IRIS_REST + _CORNERS_RISE * pitch - self.iris[1]) / _IRIS_RISE
        return np.degrees(np.arcsin(np.clip([right, up], -0.9, 0.9)))

    def agrees(self, eyes: np.ndarray, height: float) -> bool:
        return bool(np.abs(self.eyes - eyes).max() < _AGREED * height)

    def describe(self, row: Row, scale: float = 1.0) -> None:
        row.update(mesh_yaw=self.yaw, mesh_pitch=self.pitch, mesh_mouth_gap=scale * self.mouth_gap)
        row.update(mesh_gap0=scale * self.gaps[0], mesh_gap1=scale * self.gaps[1])

    def describe_open(self, row: Row) -> None:
        """The irises give the yaw. Open lids mean a pitch between the head's and the camera's."""
        row.update(eye_state="open narrowed" if self.smiles else "open")
        if self.opening > _PLAINLY_OPEN and abs(self.yaw) < 40:
            yaw = self.gaze[0]
            row.update(gaze_yaw=yaw, gaze_yaw_slack=5 + 0.2 * abs(yaw))
            row.update(gaze_pitch=self.pitch / 2, gaze_pitch_slack=7 + abs(self.pitch) / 2)

    def describe_low(self, row: Row, narrowed: bool) -> None:
        """For lids that are low, but not shut. Lids sink that far only some 20 degrees down."""
        row.update(eye_state="narrowed" if narrowed else "lowered")
        if not narrowed:
            row.update(gaze_yaw=self.yaw, gaze_yaw_slack=15)
            row.update(gaze_pitch=self.pitch / 2 - 35, gaze_pitch_slack=12)
