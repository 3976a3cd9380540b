"""Labels the openly licensed photos by the face mesh and `marks.json`, not by research weights."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import Tracker
from edgedrowsy.lab.data import fairface, photos
from edgedrowsy.lab.data.face_sets import Row
from edgedrowsy.lab.labelling import mesh, open_eyes
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner

_HEIGHT_PIXELS, _SIDE_PIXELS = 160, 272  # Of a face, and of the picture that is kept around it.
_FAIRFACE_EYES, _FAIRFACE_SLACK = (111, 68.5), (30, 13)  # Its makers aligned the faces.
_SURROUNDED, _RED = 0.6, 0.25  # Shares of the photos.


def marks(name: str) -> dict[int, str]:
    """By the photo's or the person's number in the set."""
    lists = json.loads(Path(__file__).with_name("marks.json").read_bytes())[name]
    return {int(number): mark for mark, numbers in lists.items() for number in numbers.split()}


def _framed(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, mesh.Mesh]:
    """The face at a fixed size, with as much around it as the photo has."""
    x, y, width, height = mesh.Mesh(points).box
    scale = _HEIGHT_PIXELS / height
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)
    middle = scale * np.array([x + width / 2, y + height / 2])
    left, top = np.maximum(middle - _SIDE_PIXELS / 2, 0).astype(int)
    kept = image[top : top + _SIDE_PIXELS, left : left + _SIDE_PIXELS]
    return kept, mesh.Mesh(scale * points - (left, top, 0))


def _row(group: str, face: mesh.Mesh, shift: np.ndarray) -> Row:
    row = Row(group, face.box + np.r_[shift, 0, 0], face.eyes + shift)
    face.describe(row)
    corners = ("mouth0_x", "mouth0_y", "mouth1_x", "mouth1_y")
    row.update(zip(corners, (face.lips + shift).ravel(), strict=True))
    return row


def studio(data: Path) -> Iterator[tuple[np.ndarray, Row]]:
    """DATA/portraits and DATA/frl: whole heads, which look into the camera."""
    for name in "portraits", "frl":
        meshes = mesh.load(data, name)
        for path in sorted((data / name).rglob("[!.]*.jpg")):
            person, points = path.stem.split("_")[0], meshes[path.name][0]
            if np.isfinite(points).all() and not (name == "frl" and int(person) in marks(name)):
                image, face = _framed(photos.read_gray(path), points)
                row = _row(f"{name}/{person}", face, np.zeros(2))
                open_eyes.describe(row, face, "facing", sharp=True)
                yield image, row


def _surrounded(
    image: np.ndarray, face: mesh.Mesh, host: photos.FacePhoto
) -> tuple[np.ndarray, np.ndarray]:
    """A tight crop with another's hair, neck and shoulders around it; and how far it has moved."""
    middle, (rows, columns) = face.box[:2] + face.box[2:] / 2, image.shape
    left, top = np.clip(
        _SIDE_PIXELS / 2 - middle, 0, (_SIDE_PIXELS - columns, _SIDE_PIXELS - rows)
    ).astype(int)
    around = cv2.getRectSubPix(host.image, (_SIDE_PIXELS,) * 2, host.centre).astype(np.float32)
    under = around[top : top + rows, left : left + columns]
    around *= (image.mean() / under.mean()) ** 0.7
    inside = [np.minimum(np.arange(n), np.arange(n)[::-1]) / 12 for n in image.shape]
    under += np.outer(*(np.minimum(edge, 1) for edge in inside)) * (image - under)
    return around.clip(0, 255).astype(np.uint8), np.array([left, top])


def crowd(
    data: Path, hosts: Sequence[photos.FacePhoto], seed: int
) -> Iterator[tuple[np.ndarray, Row]]:
    """FairFace's adults. Its crops end at the face's edge, so some borrow a host's surroundings."""
    meshes, marked, dice = mesh.load(data, "fairface"), marks("fairface"), random.Random(seed)
    for file, path in fairface.adults(data, "train")[["file", "path"]].to_numpy():
        points, mark = meshes[file][0], marked.get(int(path.stem))
        astray = np.abs(mesh.Mesh(points).eyes.mean(axis=0) - _FAIRFACE_EYES)
        if mark != "tested" and (astray < _FAIRFACE_SLACK).all():
            # Skin and irises in red light are the nearest that a photo has to infrared.
            image = photos.read_gray(path, red=dice.random() < _RED)
            image, face = _framed(image, points)
            shift, sharp = np.zeros(2), open_eyes.is_sharp(image, face)
            if dice.random() < _SURROUNDED:
                image, shift = _surrounded(image, face, dice.choice(hosts))
            row = _row(f"fairface/{file}", face, shift)
            open_eyes.describe(row, face, mark, sharp)
            yield image, row


def profiles(data: Path, model: Path) -> Iterator[tuple[np.ndarray, Row]]:
    """FairFace's faces that the mesh missed, where `model`'s tracker and its mirror image agree."""
    meshes, marked = mesh.load(data, "fairface"), marks("fairface")
    tracker = Tracker(OnnxRunner(model_folder.load(model, "tracker").graphs["tracker"], 2))
    for file, path in fairface.adults(data, "train")[["file", "path"]].to_numpy():
        if np.isfinite(meshes[file]).all() or marked.get(int(path.stem)) == "tested":
            continue
        side = _HEIGHT_PIXELS
        image = cv2.resize(photos.read_gray(path), (side, side), interpolation=cv2.INTER_AREA)
        tracks = [Track(side / 2, side / 2, 0.9 * side) for _ in "ab"]
        tracker.follow(list(zip((Frame(image), Frame(image[:, ::-1].copy())), tracks, strict=True)))
        seen, mirrored = (np.array([(t.x, t.y), *((e.x, e.y) for e in t.eyes)]) for t in tracks)
        mirrored = (mirrored * (-1, 1) + (side, 0))[[0, 2, 1]]
        yaws = np.degrees([tracks[0].yaw, -tracks[1].yaw])
        agreed = np.abs(seen - mirrored).max() < 0.08 * side and np.ptp(yaws) < 20
        if agreed and min(track.score for track in tracks) > -1 and abs(yaws.mean()) > 35:
            places, size = (seen + mirrored) / 2, np.mean([(t.width, t.height) for t in tracks], 0)
            row = Row(f"fairface/{file}", np.r_[places[0] - size / 2, size], places[1:])
            row.update(
                head_yaw=yaws.mean(), head_pitch=np.degrees([t.pitch for t in tracks]).mean()
            )
            yield image, row
