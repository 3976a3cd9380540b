"""Labels frames of the training footage. Time tells what one frame cannot.

Lids that are low for an instant are blinking, and those that stay low are looking down.
"""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from edgedrowsy import Monitor, State, open_video
from edgedrowsy.io.labels import Episode
from edgedrowsy.lab.data import footage
from edgedrowsy.lab.data.face_sets import Row
from edgedrowsy.lab.labelling import mesh

_SHUT, _LOW, _OPEN = 0.12, 0.55, 0.8  # Shares of the clip's usual opening.
_BLINK_S, _LOOK_S = 0.35, 0.55
_OPEN_EVERY_S, _LOW_EVERY_S = 0.3, 0.07
_KEPT_HEIGHT, _KEPT_HEIGHTS = 128, 1.9


def _kinds(states: Sequence[State], episodes: Sequence[Episode]) -> np.ndarray:
    """For each frame: open, shut, low, or nothing."""
    times = np.array([state.time for state in states])
    openings = np.fmax(*np.array([state.eyelids for state in states], float).T)
    kinds = np.full(len(states), "", "U4")
    if np.isnan(openings).all():
        return kinds
    shares = openings / np.nanquantile(openings, 0.75)
    kinds[shares > _OPEN] = "open"
    edges = np.flatnonzero(np.diff(shares < _LOW, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        spell_s = times[min(end, len(times) - 1)] - times[start]
        if spell_s < _BLINK_S and start > 0 and end < len(times):
            kinds[start:end][shares[start:end] < _SHUT] = "shut"
        elif spell_s > _LOOK_S and np.median(shares[start:end]) > _SHUT:
            kinds[start:end][shares[start:end] > _SHUT] = "low"
    for kind, start, end in episodes:
        if kind != "blink":
            kinds[(times >= start) & (times <= end) & ~(shares > _LOW)] = "low" * (kind == "down")
    return kinds


def faces(data: Path, model: Path) -> Iterator[tuple[np.ndarray, Row]]:
    """Clips of a sleeper, or in which the wrong face is followed, are kept for checking."""
    monitor, meshes = Monitor(model=model), mesh.load(data, "footage")
    for clip in footage.clips(data, "train"):
        if any(episode.kind in ("shut", "passenger") for episode in clip.episodes):
            continue
        with open_video(clip.path) as video:
            frames = list(video)
        monitor.reset()
        states = [monitor.update(*frame) for frame in frames]
        kinds, kept_at = _kinds(states, clip.episodes), -math.inf
        for (image, time), state, kind, points in zip(
            frames, states, kinds, meshes[clip.file], strict=False
        ):
            wait_s = {"shut": 0, "low": _LOW_EVERY_S}.get(kind, _OPEN_EVERY_S)
            if state.face and image is not None and time - kept_at >= wait_s:
                kept_at = time
                yield _face(image, state, kind, mesh.Mesh(points), f"footage/{clip.group}")


def _face(
    image: np.ndarray, state: State, kind: str, meshed: mesh.Mesh, group: str
) -> tuple[np.ndarray, Row]:
    assert state.face is not None
    box, eyes = np.array(state.face.box), np.array(state.face.eyes)
    middle, reach = box[:2] + box[2:] / 2, _KEPT_HEIGHTS * box[3] / 2
    corner, (right, bottom) = (
        np.maximum(middle - reach, 0).astype(int),
        (middle + reach).astype(int),
    )
    scale, agreed = min(_KEPT_HEIGHT / box[3], 1.0), meshed.agrees(eyes, box[3])
    crop = image[corner[1] : bottom, corner[0] : right]
    box[:2] -= corner
    row = Row(group, scale * box, scale * ((meshed.eyes if agreed else eyes) - corner))
    if not agreed:
        row.update(head_yaw=state.face.yaw, head_pitch=state.face.pitch)
    elif state.openness is not None:
        meshed.describe(row, scale)
        if kind == "shut":
            row.update(gap0=0, gap1=0, eye_state="shut")
        elif kind == "open":
            meshed.describe_open(row)
        elif kind:
            meshed.describe_low(row, meshed.smiles)
    return cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), row
