"""Tracking, jitter and blinks, on real video."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from edgedrowsy import Monitor, State, open_video
from edgedrowsy.lab.data.tables import read_table
from edgedrowsy.lab.evaluation import Figure
from edgedrowsy.lab.evaluation.events import f1, match_blinks
from edgedrowsy.lab.evaluation.photos import show

# Thresholds may be tuned on these, so the others are reported apart.
DEVELOPMENT_CLIPS = ("blinks_1", "eyes_shut", "head_turn", "cabin_yawn", "rested")
_EYES = ["eye0_x", "eye0_y", "eye1_x", "eye1_y"]

Edit = Callable[[np.ndarray], np.ndarray]


def play(
    path: Path, model: str = "default", edit: Edit = np.asarray, slowdown: float = 1
) -> list[State]:
    with Monitor(model=model) as monitor, open_video(path) as video:
        return [
            monitor.update(edit(f.image), slowdown * f.time) for f in video if f.image is not None
        ]


def in_split(clip: str, split: str) -> bool:
    return (Path(clip).stem in DEVELOPMENT_CLIPS) == (split != "test")


def driver_table(data: Path) -> pd.DataFrame:
    return read_table(data / "clips" / "driver.csv", ("clip",), ("frame", "box_h", *_EYES))


def _eyes(states: Sequence[State]) -> np.ndarray:
    return np.array([s.face.eyes if s.face else np.full((2, 2), np.nan) for s in states])


def tracked_share(states: Sequence[State], reference: pd.DataFrame) -> float:
    """The share of reference frames with the eyes' midpoint within 12% of the face's height."""
    found = _eyes(states)[reference["frame"].astype(int)].mean(axis=1)
    misses = np.linalg.norm(found - reference[_EYES].to_numpy().reshape(-1, 2, 2).mean(1), axis=1)
    return float(np.mean(misses < 0.12 * reference["box_h"]))


def jitter(states: Sequence[State]) -> float:
    """The 95th percentile of an eye's move from frame to frame, as a share of the eye distance."""
    eyes = _eyes(states)
    moves = np.linalg.norm(np.diff(eyes, axis=0), axis=2)
    return float(np.nanpercentile(moves / np.linalg.norm(eyes[1:, :1] - eyes[1:, 1:], axis=2), 95))


def marked_blinks(data: Path, clip: str, states: Sequence[State]) -> list[tuple[float, float]]:
    table = read_table(data / "clips" / "blinks.csv", ("clip",), ("first_frame", "last_frame"))
    frames = table[table["clip"] == clip][["first_frame", "last_frame"]].to_numpy(int)
    return [(states[first].time, states[last].time) for first, last in frames]


def evaluate_clips(data: Path, model: str, split: str) -> Iterator[Figure]:
    shares, locks, blinks = [], [], []
    for clip, reference in driver_table(data).groupby("clip"):
        if not in_split(clip, split):
            continue
        path = data / "clips" / clip
        states = play(path, model)
        shares.append(100 * tracked_share(states, reference))
        first_face = next((i for i, state in enumerate(states) if state.face), len(states))
        locks.append(max(first_face - reference["frame"].min(), 0) + 1)
        yield Figure(f"Driver tracked in {clip}", shares[-1], "%", len(reference))
        if marked := marked_blinks(data, clip, states):
            blinks.append(match_blinks(states, marked))
            with open_video(path) as video:
                still = show(Monitor(model=model), np.array(next(iter(video)).image), frames=50)
            yield Figure(f"Jitter in {clip}", 100 * jitter(states), "%", len(states))
            yield Figure(
                f"Jitter on the first frame of {clip}, repeated", 100 * jitter(still), "%", 50
            )
    if shares:
        yield Figure("Driver tracked, mean of the clips", float(np.mean(shares)), "%", len(shares))
        yield Figure("Slowest first lock", max(locks), "frames", len(locks))
    if blinks:
        yield Figure("Blink F1", f1(blinks), "", sum(match.marked for match in blinks))
