"""The paper's face stage (section 4.1): Viola-Jones, then dlib's 68 landmarks, on every frame."""

import math
import os
from collections.abc import Callable
from pathlib import Path

import cv2
import dlib
import numpy as np

from edgedrowsy.camera.frames import Frame
from edgedrowsy.errors import ModelError
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import SURE_SCORE

_SPANS_PER_BOX = 2.73  # Makes 24% of the box's width 24 units.
_SMALLEST_SHARE = 0.15  # Of the frame's shorter side, as for the default finder.


def _model_file(variable: str, default: str, package: str) -> str:
    path = os.environ.get(variable, default)
    if not Path(path).is_file():
        raise ModelError(
            f"the paper's face stage needs {path}: install Debian's {package}, "
            f"or set {variable} to your own copy of {Path(default).name}"
        )
    return path


class PaperFaceStage:
    def __init__(self) -> None:
        if not hasattr(cv2, "CascadeClassifier"):
            raise ModelError("OpenCV 5 has no Viola-Jones: pip install 'opencv-python-headless<5'")
        cascade = _model_file(
            "EDGEDROWSY_CASCADE",
            "/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml",
            "opencv-data",
        )
        landmarks = _model_file(
            "EDGEDROWSY_LANDMARKS",
            "/usr/share/dlib/shape_predictor_68_face_landmarks.dat",
            "libdlib-data",
        )
        try:
            self._cascade = cv2.CascadeClassifier(cascade)
            self.predictor = dlib.shape_predictor(landmarks)
        except (RuntimeError, SystemError, cv2.error) as error:
            raise ModelError(f"cannot load {cascade} and {landmarks}: {error}") from None

    def landmarks(self, gray: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """Each face's box width and (68, 2) landmarks, largest first."""
        smallest = max(round(_SMALLEST_SHARE * min(gray.shape)), 24)
        boxes = self._cascade.detectMultiScale(gray, 1.2, 4, minSize=(smallest, smallest))
        faces = []
        for x, y, width, height in sorted(np.reshape(boxes, (-1, 4)).tolist(), key=lambda b: -b[2]):
            shape = self.predictor(gray, dlib.rectangle(x, y, x + width, y + height))
            faces.append((width, np.array([(p.x, p.y) for p in shape.parts()]) + 0.5))
        return faces

    def search(self, frame: Frame, wanted: Callable[[Track], bool]) -> list[Track]:
        return list(
            filter(wanted, (to_track(*face) for face in self.landmarks(frame.upright_gray())))
        )


def to_track(box_width: float, points: np.ndarray) -> Track:
    """This stage measures no yaw or pitch, so they stay 0."""
    x, y = points[[27, 30, 33]].mean(axis=0).tolist()
    track = Track(x, y, 1.06 * box_width)
    right, left = track.eyes
    (right.x, right.y), (left.x, left.y) = points[36:48].reshape(2, 6, 2).mean(axis=1).tolist()
    track.roll = math.atan2(left.y - right.y, left.x - right.x)
    track.span, track.score = box_width / _SPANS_PER_BOX, 2 * SURE_SCORE
    track.mouth = float(np.linalg.norm(points[66] - points[62])) / track.height
    return track
