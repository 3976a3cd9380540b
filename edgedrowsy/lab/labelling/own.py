"""A user's own eyes, of which only the state is known: in folders, or in labelled video."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edgedrowsy import Monitor, State, open_video
from edgedrowsy.errors import DataError
from edgedrowsy.io import finding
from edgedrowsy.io.labels import Episode, Labels
from edgedrowsy.io.reading import Reading
from edgedrowsy.lab.data import photos
from edgedrowsy.lab.data.gaze import Strip
from edgedrowsy.runtime import netspec

MOST_PICTURES = 50_000
_FOLDERS = {
    "open": "open",
    "shut": "shut",
    "closed": "shut",
    "lowered": "lowered",
    "hidden": "hidden",
}
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".tif", ".tiff", ".webp")
_EPISODES = {"shut": "shut", "down": "lowered"}
_CROP_PIXELS, _LEAST_PIXELS, _LEAST_WHOLE_PIXELS = 48, 16, 64
_EDGE_S = 0.15  # Lids are on their way for this long around an episode's ends.
_LABELLED_EVERY_S, _OPEN_EVERY_S, _MOST_A_VIDEO = 0.1, 0.4, 600
_OPEN_SHARE = 0.7  # Of a video's usual opening. Below it may be a blink that nobody marked.

Say = Callable[[str], None]


class Example(NamedTuple):
    picture: np.ndarray | Strip  # A crop of one eye, or both eyes with their places.
    state: str
    person: str


def _strip(image: np.ndarray, state: State) -> Strip | None:
    if (face := state.face) is None:
        return None
    eyes = np.array(face.eyes)
    span = netspec.eye_span(math.dist(*eyes), face.box[3], math.radians(face.yaw))
    left, top = np.maximum(eyes.min(axis=0) - span, 0).astype(int)
    right, bottom = np.maximum(eyes.max(axis=0) + span, 1).astype(int)
    if not (kept := image[top:bottom, left:right].copy()).size:
        return None
    return Strip("", kept, "", eyes - (left, top), span, math.radians(face.roll), np.zeros(2))


def _read(path: Path) -> np.ndarray:
    """Sensors put 10 or 12 bits at either end of the 16."""
    content = np.fromfile(path, np.uint8)
    if not content.size or (image := cv2.imdecode(content, cv2.IMREAD_ANYDEPTH)) is None:
        raise DataError(f"cannot read the image {path}")
    if min(image.shape) < _LEAST_PIXELS:
        raise DataError(f"{path} is too small: an eye needs {_LEAST_PIXELS} pixels each way")
    if image.dtype.kind != "u":
        raise DataError(f"{path} has pixels of {image.dtype}; save it with 8 or 16 bits")
    return (image >> max(int(image.max()).bit_length() - 8, 0)).astype(np.uint8)


def _square(image: np.ndarray) -> np.ndarray:
    """A crop's width is what sets its scale."""
    rows, columns = image.shape
    middle = (columns - 1) / 2, (rows - 1) / 2
    square = cv2.getRectSubPix(image, (columns, columns), middle)
    method = cv2.INTER_AREA if columns > _CROP_PIXELS else cv2.INTER_CUBIC
    return cv2.resize(square, (_CROP_PIXELS, _CROP_PIXELS), interpolation=method)


def _person(inside: Path) -> str:
    """A folder's name, or else what a file's begins with, unless that is all of it or a state."""
    first, *rest = re.split(r"[_\- ]", inside.stem.lower())
    return (
        inside.parts[0] if len(inside.parts) > 1 else first * (bool(rest) and first not in _FOLDERS)
    )


def sorted_pictures(data: Path) -> Iterator[tuple[Path, str, str]]:
    """Each with its state and its person. Either kind of folder may hold the other."""
    for path in sorted(data.rglob("*")):
        parts = path.relative_to(data).parts
        named = [part for part in parts[:-1] if part.lower() in _FOLDERS]
        if named and path.suffix.lower() in _PICTURES and not any(p[0] == "." for p in parts):
            inside = Path(*(part for part in parts if part != named[-1]))
            yield path, _FOLDERS[named[-1].lower()], _person(inside)


def in_folders(data: Path, model: Path, say: Say) -> list[Example]:
    """They count as whole pictures if a third of them show a face, and otherwise as crops."""
    if len(files := list(sorted_pictures(data))) > MOST_PICTURES:
        raise DataError(f"{data} has {len(files):,} pictures; fine-tuning takes {MOST_PICTURES:,}")
    crops, wholes = [], []
    with Monitor(model=model) as monitor:
        for path, state, person in files:
            crops.append(Example(_square(image := _read(path)), state, person))
            if min(image.shape) >= _LEAST_WHOLE_PIXELS:
                monitor.reset()
                if strip := _strip(image, [monitor.update(image, i / 30) for i in range(3)][-1]):
                    wholes.append(Example(strip, state, person))
    if 3 * len(wholes) > len(crops):
        say(f"{len(crops)} whole pictures; {len(crops) - len(wholes)} with no face are left out")
        return wholes
    if crops:
        say(f"{len(crops)} pictures, taken for crops of one eye: {len(wholes)} show a face")
    return crops


def in_arrays(data: Path) -> list[Example]:
    return [
        Example(image, "open" if is_open else "shut", f"subject {subject}")
        for image, is_open, subject, test in zip(*photos.infrared_arrays(data), strict=True)
        if not test
    ]


def _state_at(time: float, episodes: Sequence[Episode]) -> str | None:
    near = [e for e in episodes if e.start - _EDGE_S <= time <= e.end + _EDGE_S]
    if not (near := [e for e in near if e.kind not in ("drowsy", "distracted")]):
        return "open"
    inside = (e.kind for e in near if e.start + _EDGE_S <= time <= e.end - _EDGE_S)
    return _EPISODES.get(next(inside, "")) if len(near) == 1 else None


def _filmed(path: Path, episodes: Sequence[Episode], model: Path, person: str) -> list[Example]:
    found, openings, kept_at = [], [], -math.inf
    with Monitor(model=model) as monitor, open_video(path) as video:
        for image, time in video:
            seen, state = monitor.update(image, time), _state_at(time, episodes)
            wait_s = _OPEN_EVERY_S if state == "open" else _LABELLED_EVERY_S
            due = state and image is not None and time - kept_at >= wait_s
            if due and (strip := _strip(np.asarray(image), seen)):
                kept_at = time
                found.append(Example(strip, str(state), person))
                openings.append(max(distance or 0.0 for distance in seen.eyelids))
    awake = [units for units, e in zip(openings, found, strict=True) if e.state == "open"]
    least = _OPEN_SHARE * float(np.median(awake or [0]))
    found = [
        e for units, e in zip(openings, found, strict=True) if e.state != "open" or units >= least
    ]
    kept = []
    for state in Counter(example.state for example in found):
        alike = [example for example in found if example.state == state]
        kept += alike[:: math.ceil(len(alike) / _MOST_A_VIDEO)]
    return kept


def in_videos(data: Path, table: Path, model: Path, say: Say) -> list[Example]:
    """A folder of videos is one person; so is each video that lies in `data` itself."""
    labels, examples = Labels(table), []
    paths = finding.walk(data, finding.VIDEOS, Reading(), lambda _: True)
    videos = [path for path in paths if isinstance(path, Path)]
    episodes = [labels.of(path, [path.absolute()]) for path in videos]
    if unused := labels.unused():
        raise DataError(f"{table} has labels for {unused[0]}, but {data} has no such video")
    folders = {path.parent for path in videos}
    for path, marked in zip(videos, episodes, strict=True):
        person = path.parent if path.parent != data and len(folders) > 1 else path
        examples += _filmed(path, marked, model, str(person.relative_to(data)))
    say(f"{len(examples)} frames of {len(videos)} videos")
    return examples
