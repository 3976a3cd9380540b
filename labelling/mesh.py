"""Runs MediaPipe's face mesh over a data folder, in MediaPipe's own environment.

    .venv-mediapipe/bin/python labelling/mesh.py DATA fairface|footage|gaze|portraits|frl

It writes DATA/mesh/SET.npz: for each file, (frames, points, 3) in pixels, NaN where no face is
found. `edgedrowsy prepare` turns those into labels; `lab/labelling/mesh.py` names the points.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import mediapipe
import numpy as np

POINTS = (
    *(33, 133, 160, 158, 144, 153, 468),
    *(263, 362, 387, 385, 373, 380, 473),
    *(13, 14, 61, 291, 10, 152, 234, 454),
)
_CHILDREN = ("0-2", "3-9", "10-19", "03-Sep", "Oct-19")  # One copy went through a spreadsheet.


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def _files(data: Path, name: str) -> dict[str, Path]:
    if name in ("portraits", "frl"):
        return {path.name: path for path in sorted((data / name).rglob("[!.]*.jpg"))}
    if name == "fairface":
        rows = _rows(data / name / "fairface_label_train.csv")
        folder, rows = data / name / "fair_face", [r for r in rows if r["age"] not in _CHILDREN]
    else:
        folder, rows = data / name, _rows(data / name / f"{name}.csv")
        rows = [row for row in rows if name == "gaze" or row["split"] == "train"]
    return {row["file"]: folder / row["file"] for row in rows}


def _frames(path: Path) -> Iterator[np.ndarray]:
    if path.suffix == ".jpg":
        yield cv2.imread(str(path))
        return
    video = cv2.VideoCapture(str(path))
    while (frame := video.read()[1]) is not None:
        yield frame


def _points(
    mesh: mediapipe.solutions.face_mesh.FaceMesh, bgr: np.ndarray, pad: float
) -> np.ndarray:
    """Its detector misses faces that fill the picture, hence the padding to a square."""
    height, width = bgr.shape[:2]
    top, left = (round(((1 + pad) * max(height, width) - side) / 2) for side in (height, width))
    if pad:
        bgr = cv2.copyMakeBorder(bgr, top, top, left, left, cv2.BORDER_REPLICATE)
    faces = mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)).multi_face_landmarks
    if not faces:
        return np.full((len(POINTS), 3), np.nan)
    marks = [faces[0].landmark[index] for index in POINTS]
    points = np.array([(m.x, m.y, m.z) for m in marks]) * np.array(bgr.shape)[[1, 0, 1]]
    return points - (left, top, 0) if pad else points


def main(data: Path, name: str) -> None:
    stills = name != "footage"
    mesh = mediapipe.solutions.face_mesh.FaceMesh(stills, 1, True, min_detection_confidence=0.3)
    found = {}
    for file, path in _files(data, name).items():
        if not stills:
            mesh.reset()
        found[file] = np.array([_points(mesh, f, 0.5 * stills) for f in _frames(path)], np.float32)
    (data / "mesh").mkdir(exist_ok=True)
    np.savez(data / "mesh" / f"{name}.npz", **found)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
