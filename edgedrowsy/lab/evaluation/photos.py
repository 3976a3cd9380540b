"""Finding, eye centres, eyelids and hidden eyes, on still photos."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from edgedrowsy import Monitor, State, Status
from edgedrowsy.camera.frames import Frame
from edgedrowsy.lab.data import photos
from edgedrowsy.lab.evaluation import Figure
from edgedrowsy.lab.evaluation.events import onsets
from edgedrowsy.lab.training.eye_labels import SHUT_UNITS
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.runtime.netspec import EYE_SPANS, UNITS_PER_SPAN

_FRAME_SIZES = ((176, 144), (320, 240), (640, 480), (720, 1280), (1920, 1080), (3840, 2160))


def show(monitor: Monitor, image: np.ndarray, frames: int = 3, rate: float = 30) -> list[State]:
    """A photo as the first frames of a new drive."""
    monitor.reset()
    return [monitor.update(image, i / rate) for i in range(frames)]


def percent(name: str, outcomes: object) -> Iterator[Figure]:
    if count := np.size(outcomes):  # type: ignore[arg-type]
        yield Figure(name, 100 * float(np.mean(outcomes)), "%", count)  # type: ignore[call-overload]


def _in_folder(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table[table["file"].str.startswith(f"{name}/")]


def frontal_sets(table: pd.DataFrame) -> Iterable[tuple[str, pd.DataFrame]]:
    """The faces with measured eyelids that are within 15 degrees of frontal, folder by folder."""
    frontal = table[(table["gap0"] > 0) & ~(table["mesh_yaw"].abs() > 15)]
    return frontal.groupby(frontal["file"].str.extract("(.*)/")[0].fillna("all"))


def _last_states(monitor: Monitor, data: Path, table: pd.DataFrame) -> list[State]:
    return [show(monitor, photos.read_gray(data / "faces" / file))[-1] for file in table["file"]]


def _compose(
    face: photos.FacePhoto, scene: np.ndarray, size: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """A frame, the midpoint of its eyes, and its face's height."""
    height = min(size) * rng.uniform(0.15, 1.0)
    scale = height / face.height
    half = np.minimum([scale * face.width / 2, height / 2], np.divide(size, 2))
    corner = (rng.uniform(half, size - half) - scale * face.centre).round().astype(int)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    patch = cv2.resize(face.image, None, fx=scale, fy=scale, interpolation=method)
    frame, (left, top) = cv2.resize(scene, size), corner
    patch = patch[max(-top, 0) : size[1] - top, max(-left, 0) : size[0] - left]
    frame[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]] = patch
    return frame, corner + scale * face.eyes.mean(axis=0), height


def evaluate_faces(data: Path, model: str, split: str) -> Iterator[Figure]:
    rng, table = np.random.default_rng(0), photos.face_table(data, split)
    scenes, monitor, found = photos.load_scenes(data, split), Monitor(model=model), []
    for i, face in enumerate(photos.load_faces(data, table[table["other_faces"] == ""])):
        size = _FRAME_SIZES[i % len(_FRAME_SIZES)]
        frame, eyes, height = _compose(face, scenes[rng.integers(len(scenes))], size, rng)
        seen = show(monitor, frame)[-1].face
        found.append(seen is not None and np.hypot(*(np.mean(seen.eyes, 0) - eyes)) < 0.12 * height)
    yield from percent("Faces composed onto scenes, found", found)

    false = []
    for scene in scenes:
        rows, columns = (round(0.8 * side) for side in scene.shape)
        views = [
            scene[y, x]
            for y in (np.s_[:rows], np.s_[-rows:])
            for x in (np.s_[:columns], np.s_[-columns:])
        ]
        for view in (scene, *views):
            false += [show(monitor, v)[-1].face is not None for v in (view, view[:, ::-1])]
    yield from percent("Scenes without a face, tracked", false)

    landmarked = _in_folder(table, "ibug")
    truth = landmarked[["eye0_x", "eye0_y", "eye1_x", "eye1_y"]].to_numpy().reshape(-1, 2, 2)
    states = _last_states(monitor, data, landmarked)
    yield from percent("ibug faces found", [state.face is not None for state in states])
    if errors := [
        np.linalg.norm(state.face.eyes - eyes, axis=1).mean() / np.linalg.norm(eyes[1] - eyes[0])
        for state, eyes in zip(states, truth, strict=True)
        if state.face
    ]:
        yield Figure("ibug eye centres, mean error", 100 * float(np.mean(errors)), "%", len(errors))
    yield from _head_pose(monitor, data, table[table["yaw"].notna() & table["pitch"].notna()])


def _head_pose(monitor: Monitor, data: Path, table: pd.DataFrame) -> Iterator[Figure]:
    """Against the angles that the data sets' own authors give."""
    faces = [state.face for state in _last_states(monitor, data, table)]
    found = np.reshape([(f.yaw, f.pitch) if f else (np.nan, np.nan) for f in faces], (-1, 2))
    errors = (table[["yaw", "pitch"]] - found).abs().dropna()
    for source, rows in errors.groupby(table.get("source", lambda _: "faces")):
        for angle, error in rows.mean().items():
            yield Figure(f"Head {angle} on {source}, mean error", error, "degrees", len(rows))


def evaluate_eyelids(data: Path, model: str, split: str) -> Iterator[Figure]:
    table, monitor = photos.face_table(data, split), Monitor(model=model)

    def read(rows: pd.DataFrame) -> np.ndarray:
        return np.array([s.eyelids for s in _last_states(monitor, data, rows)], float).reshape(
            -1, 2
        )

    for name, rows in frontal_sets(table):
        distance = np.hypot(rows["eye1_x"] - rows["eye0_x"], rows["eye1_y"] - rows["eye0_y"])
        errors = (
            read(rows) - rows[["gap0", "gap1"]].div(distance / UNITS_PER_SPAN, axis=0).to_numpy()
        )
        known = np.isfinite(errors)
        yield Figure(
            f"{name} eyelid RMSE", float(np.sqrt(np.mean(errors[known] ** 2))), "units", known.sum()
        )
        yield from percent(f"{name} eyes with a value", known)
    yield from percent(
        f"cew eyes under {SHUT_UNITS} units", read(_in_folder(table, "cew")) < SHUT_UNITS
    )
    images = (photos.read_gray(data / "faces" / f) for f in _in_folder(table, "cew")["file"])
    drives = [show(monitor, image, frames=13, rate=10) for image in images]
    yield from percent(
        "cew faces with the eye state shut", [d[2].eye_state == "shut" for d in drives]
    )
    yield from percent(
        "cew faces, held for 1.2 s, raise a closure alert",
        [bool(onsets(d, "microsleep")) for d in drives],
    )
    yield from _infrared(data, model, split)

    images = (photos.read_gray(data / "faces" / f) for f in _in_folder(table, "occluded")["file"])
    drives = [show(monitor, image, frames=19, rate=10) for image in images]
    yield from percent(
        "Sunglasses read as hidden", [d[-1].status is Status.EYES_HIDDEN for d in drives]
    )
    yield from percent(
        "Sunglasses raise a closure alert", [bool(onsets(d, "microsleep")) for d in drives]
    )
    states = _last_states(monitor, data, table[table["glasses"] == 1])
    yield from percent(
        "Clear glasses read as hidden", [s.status is Status.EYES_HIDDEN for s in states]
    )


def _infrared(data: Path, model: str, split: str) -> Iterator[Figure]:
    """These images hold an eye and no face, so each goes straight to the eye net, as a pair."""
    images, is_open = photos.load_infrared(data, split)
    if is_open.all() or not is_open.any():
        return
    graph = model_folder.load(model_folder.locate(model), "eyelids").graphs["eyelids"]
    net = OnnxRunner(graph, 2 * len(images))
    for slot, image in enumerate(images.repeat(2, axis=0)):
        side = len(image)
        Frame(image).crop(net.input, slot, side / 2, side / 2, EYE_SPANS * side, 0.0)
    reads_open = net.run(2 * len(images))[::2, 0] >= SHUT_UNITS
    accuracy = 50 * (reads_open[is_open].mean() + 1 - reads_open[~is_open].mean())
    yield Figure("Infrared open or shut, balanced accuracy", accuracy, "%", len(images))
