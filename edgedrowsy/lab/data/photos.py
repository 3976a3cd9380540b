"""The photo data sets: labelled faces, face-free scenes and infrared eyes."""

import math
import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data.tables import held_out, read_table, refuse, select_split
from edgedrowsy.runtime import netspec

PLACES = ("box_x", "box_y", "box_w", "box_h", "eye0_x", "eye0_y", "eye1_x", "eye1_y")
RENDERED = "faces-rendered"
_OPTIONAL = (
    *("gap0", "gap1", "glasses", "eyes_visible", "yawn", "yaw", "pitch", "nose_x"),
    *("mesh_gap0", "mesh_gap1", "mesh_mouth_gap", "mesh_yaw", "mesh_pitch"),
    *("mouth0_x", "mouth0_y", "mouth1_x", "mouth1_y", "head_yaw", "head_pitch"),
    *("gaze_yaw", "gaze_pitch", "gaze_yaw_slack", "gaze_pitch_slack"),
)


@dataclass
class FacePhoto:
    """Positions are pixels of `image`, angles are radians, and NaN is unknown."""

    image: np.ndarray
    group: str
    centre: np.ndarray
    width: float
    height: float
    eyes: np.ndarray  # The person's right eye, then their left.
    roll: float
    yaw: float
    pitch: float
    mouth: float  # The lips' gap, as a share of the height.
    span: float
    gaps: np.ndarray  # Eyelid distances in pixels, from the data set's own landmarks.
    rough_gaps: np.ndarray  # The same, model-labelled.
    eyes_visible: bool
    other_faces: np.ndarray  # Rows of (x, y, w, h).
    lips: np.ndarray  # Midway between the mouth's corners.
    gaze: np.ndarray  # Yaw and pitch,
    gaze_slack: np.ndarray  # and how far off each may be.
    states: tuple[str, ...]  # All that the eyes may be called; none if that is unknown.


def read_gray(path: Path, red: bool = False) -> np.ndarray:
    mode = cv2.IMREAD_COLOR if red else cv2.IMREAD_GRAYSCALE
    if (image := cv2.imread(str(path), mode) if path.is_file() else None) is None:
        raise DataError(f"cannot read the image {path}")
    return image[..., 2].copy() if red else image


def face_table(data: Path, split: str, name: str = "faces") -> pd.DataFrame:
    path = data / name / "faces.csv"
    table = read_table(path, ("file", "group", "split"), PLACES, _OPTIONAL)
    for side in ("box_w", "box_h"):
        refuse(path, table, side, table[side] <= 0, "is not positive")
    box, state = r"-?[\d.]+( +-?[\d.]+){3}", f"({'|'.join(netspec.EYE_LOOKS)})"
    for column, pattern, why in (
        ("real_region", box, "is not four numbers"),
        ("other_faces", f"{box}(; *{box})*", "is not four numbers"),
        ("eye_state", f"{state}( +{state})*", f"is not among {', '.join(netspec.EYE_LOOKS)}"),
    ):
        table[column] = table.get(column, "")
        refuse(path, table, column, ~table[column].str.fullmatch(f"({pattern})?"), why)
    return select_split(path, table, table["group"], split)


def load_faces(data: Path, table: pd.DataFrame, name: str = "faces") -> list[FacePhoto]:
    return [_face(data / name, row) for row in table.to_dict("records")]


def set_names(data: Path) -> list[str]:
    """DATA/faces, and each DATA/faces-NAME."""
    return ["faces", *sorted(path.parent.name for path in data.glob("faces-*/faces.csv"))]


def training_sets(data: Path, split: str = "train") -> dict[str, list[FacePhoto]]:
    return {name: load_faces(data, face_table(data, split, name), name) for name in set_names(data)}


def _face(folder: Path, row: dict) -> FacePhoto:
    image, origin = read_gray(folder / row["file"]), np.zeros(2)
    if row["real_region"]:
        left, top, right, bottom = (max(round(float(v)), 0) for v in row["real_region"].split())
        image, origin = image[top:bottom, left:right].copy(), np.array([left, top])
        if not image.size:
            raise DataError(f"the real_region of {row['file']} is empty")
    others = np.array(row["other_faces"].replace(";", " ").split(), float).reshape(-1, 4)
    others[:, :2] -= origin
    x, y, width, height, *corners = (row[name] for name in PLACES)
    eyes = np.reshape(corners, (2, 2))
    across, down = eyes[1] - eyes[0]
    distance = math.hypot(across, down)
    yaw = _yaw(row, distance / height)
    # On a profile the eyes nearly coincide, and the line through them says nothing about roll.
    trust = min(max((distance / height - 0.14) / 0.12, 0.0), 1.0)
    pitches = row["head_pitch"], row["mesh_pitch"], 0.6 * row["pitch"]
    lips = np.mean([[row[f"mouth{side}_{axis}"] for axis in "xy"] for side in "01"], axis=0)
    return FacePhoto(
        image=image,
        group=row["group"],
        centre=np.array([x + width / 2, y + height / 2]) - origin,
        width=width,
        height=height,
        eyes=eyes - origin,
        roll=trust * math.atan2(down, abs(across)),
        yaw=yaw,
        pitch=math.radians(next(filter(math.isfinite, pitches), math.nan)),
        mouth=_mouth(row),
        span=netspec.eye_span(distance, height, 0.0 if math.isnan(yaw) else yaw),
        gaps=np.array([row["gap0"], row["gap1"]]),
        rough_gaps=np.array([row["mesh_gap0"], row["mesh_gap1"]]),
        eyes_visible=row["eyes_visible"] != 0,
        other_faces=others,
        lips=lips - origin,
        gaze=np.radians([row["gaze_yaw"], row["gaze_pitch"]]),
        gaze_slack=np.radians(np.fmax([row["gaze_yaw_slack"], row["gaze_pitch_slack"]], 0)),
        states=tuple(row["eye_state"].split()),
    )


def _yaw(row: dict, distance_share: float) -> float:
    """Mesh angles saturate past 30 degrees, and nominal ones overstate a little."""
    if not math.isnan(row["head_yaw"]):
        return math.radians(row["head_yaw"])
    if not math.isnan(mesh := row["mesh_yaw"]):
        return math.radians(mesh + math.copysign(0.7 * max(abs(mesh) - 30.0, 0.0), mesh))
    if not math.isnan(row["yaw"]):
        return math.radians(0.9 * row["yaw"])
    nose = row["nose_x"] - (row["eye0_x"] + row["eye1_x"]) / 2
    if distance_share < 0.22 and not math.isnan(nose):
        return math.copysign(math.acos(distance_share * netspec.SPANS_PER_HEIGHT), nose)
    return math.nan


def _mouth(row: dict) -> float:
    share = row["mesh_mouth_gap"] / row["box_h"]
    if row["yawn"] == 1:  # The mesh often loses the lips of a wide yawn.
        return math.nan if share < 0.05 else 0.14 if math.isnan(share) else 1.25 * share
    return 0.0 if row["yawn"] == 0 and math.isnan(share) else share


def load_scenes(data: Path, split: str) -> list[np.ndarray]:
    path = data / "scenes" / "scenes.csv"
    table = read_table(path, ("file", "split"))
    files = select_split(path, table, table["file"], split)["file"]
    return [read_gray(path.parent / file) for file in files]


def infrared_arrays(data: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Eye images, whether each is open, whose it is, and whether it is for testing."""
    path = data / "eyes" / "infrared.npz"
    if not path.exists():
        return np.zeros((0, 48, 48), np.uint8), np.zeros(0, bool), np.zeros(0), np.zeros(0, bool)
    try:
        with np.load(path) as arrays:
            images, is_open = arrays["images"], arrays["open"] > 0
            subjects, test = arrays["subject"], arrays["test"] > 0
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise DataError(f"cannot read {path}: {error}") from None
    if images.ndim != 3 or images.dtype != np.uint8:
        raise DataError(f"{path}: images must be uint8, of the shape (n, side, side)")
    return images, is_open, subjects, test


def load_infrared(data: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    """Eye images and whether each is open; none if the folder has no such set."""
    images, is_open, subjects, test = infrared_arrays(data)
    spare = held_out(subjects)
    chosen = {"train": ~test & ~spare, "validation": ~test & spare, "test": test}[split]
    return images[chosen], is_open[chosen]
