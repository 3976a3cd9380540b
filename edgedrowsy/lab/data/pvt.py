"""The paper's data set and ground truth (sections 3 and 5.2): eyelids against reaction times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torchfile

from edgedrowsy.drowsiness.clock import TICKS_PER_S
from edgedrowsy.errors import DataError
from edgedrowsy.lab.data.tables import read_table
from edgedrowsy.state import TIMESCALES_S

WINDOW_FRAMES = 60 * TICKS_PER_S
ALERT_MS, DROWSY_MS, SLOW_MS = 400.0, 500.0, 470.0
RESTED_TEST = 1

# The paper says 5 s, but only 3 s gives its published sample counts.
_LOOK_AHEAD_MS = 3000.0
_NAME = re.compile(r"(\d+)-(\d+)\.?txt")  # One published file lacks its dot.


@dataclass
class Recording:
    subject: int
    test: int
    eyelids: np.ndarray  # (frames, 2) at 30 Hz; NaN is unseen.
    onsets_ms: np.ndarray
    speeds: np.ndarray  # Reciprocal reaction times in 1/ms, normalised by equation 1.

    def held_eyelids(self) -> np.ndarray:
        """For the paper's systems, which know no unseen eye: the last distance is held."""
        return pd.DataFrame(self.eyelids).ffill().bfill().to_numpy()

    def sample_frames(self, earliest: int = WINDOW_FRAMES) -> np.ndarray:
        """Where the paper's validation and test windows end: at each stimulus past a minute."""
        frames = np.floor(self.onsets_ms * 0.03).astype(int)
        return frames[(frames >= earliest) & (frames <= len(self.eyelids))]

    def median_rts_ms(self, frames: np.ndarray) -> np.ndarray:
        """The four "median RTs" of windows that end at `frames`; NaN where none was measured."""
        now = frames[:, None] / 0.03
        reactions = _to_ms(self.speeds)
        apart = np.abs(self.onsets_ms - now)
        single = np.where(
            apart.min(axis=1) <= 1000,
            reactions[apart.argmin(axis=1)],
            np.interp(now[:, 0], self.onsets_ms, reactions),
        )
        medians = [single]
        for seconds in TIMESCALES_S[1:]:
            within = (self.onsets_ms <= now + _LOOK_AHEAD_MS) & (
                self.onsets_ms + reactions >= now - 1000 * seconds
            )
            with np.errstate(invalid="ignore"):
                medians.append(_to_ms(within @ self.speeds / within.sum(axis=1)))
        return np.stack(medians, axis=1)


class Fold(NamedTuple):
    test: int
    validation: tuple[int, ...]

    def trains_on(self, subject: int) -> bool:
        return subject != self.test and subject not in self.validation


def sample_medians(recordings: Sequence[Recording]) -> np.ndarray:
    return np.concatenate([r.median_rts_ms(r.sample_frames()) for r in recordings])


def labels(median_rts_ms: np.ndarray) -> np.ndarray:
    """Equation 2: 0 is alert, 1 is drowsy, and 0.5 is in between or unknown."""
    return np.where(median_rts_ms <= ALERT_MS, 0.0, np.where(median_rts_ms >= DROWSY_MS, 1.0, 0.5))


def _to_ms(speeds: np.ndarray) -> np.ndarray:
    # Normalising can push the speed of a reaction many seconds long below zero.
    return 1 / np.maximum(speeds, 1 / 30_000)


def load_recordings(data: Path) -> list[Recording]:
    """Subjects without a rested test are left out, since nothing can normalise them."""
    folder = data / "pvt"
    files = {
        (int(match[1]), int(match[2])): path
        for path in folder.glob("rt/*")
        if (match := _NAME.fullmatch(path.name.lower()))
    }
    raw = {key: _reactions(path) for key, path in files.items() if (key[0], RESTED_TEST) in files}
    rested = {subject: np.mean(1 / raw[subject, RESTED_TEST][1]) for subject, _ in raw}
    if not rested:
        raise DataError(f"{folder / 'rt'} has no rested test, named SUBJECT-{RESTED_TEST}.txt")
    typical = np.mean(list(rested.values()))
    return [
        Recording(
            subject,
            test,
            _eyelids(folder / "eld-seq" / f"{subject}-{test}"),
            onsets_ms,
            1 / reactions_ms - rested[subject] + typical,
        )
        for (subject, test), (onsets_ms, reactions_ms) in sorted(raw.items())
    ]


def _reactions(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Onsets from the recording's start, and reaction times, both in ms."""
    rows: list[list[datetime]] = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        try:
            if line.strip():
                row = [
                    datetime.strptime(t.strip(), "%Y-%m-%d_%H.%M.%S.%f") for t in line.split(";")
                ]
                if len(row) != (2 if rows else 1) or (rows and row[1] <= row[0]):
                    raise ValueError("expected the start time, then lines of stimulus;response")
                rows.append(row)
        except ValueError as error:
            raise DataError(f"{path}, line {number}: {error}") from None
    if len(rows) < 2:
        raise DataError(f"{path} holds no reactions")
    ms = np.array(
        [[round((t - rows[0][0]).total_seconds() * 1000) for t in row] for row in sorted(rows[1:])],
        float,
    )
    return ms[:, 0], ms[:, 1] - ms[:, 0]


def _eyelids(stem: Path) -> np.ndarray:
    path = stem.with_suffix(".npy" if stem.with_suffix(".npy").exists() else ".t7")
    try:
        eyelids = np.asarray(np.load(path) if path.suffix == ".npy" else torchfile.load(path), "f4")
    except Exception as error:  # torchfile raises whatever a damaged file happens to cause.
        raise DataError(f"cannot read {path}: {error}") from None
    if eyelids.ndim != 2 or eyelids.shape[1] != 2 or len(eyelids) < WINDOW_FRAMES:
        raise DataError(f"{path} must hold (frames, 2) distances, for a minute or more")
    return eyelids


def load_folds(data: Path, recordings: list[Recording]) -> list[Fold]:
    """The folds of folds.csv; without it, each subject is validated by the next sixth of them."""
    subjects, path = sorted({r.subject for r in recordings}), data / "pvt" / "folds.csv"
    if len(subjects) < 3:
        raise DataError("cross-validation needs three subjects or more")
    if not path.exists():
        count = max(round(len(subjects) / 6), 1)
        return [Fold(s, tuple((subjects * 2)[i + 1 :][:count])) for i, s in enumerate(subjects)]
    table = read_table(path, ("validation_subjects",), ("test_subject",))
    rows = zip(table["test_subject"], table["validation_subjects"], strict=True)
    try:
        folds = [Fold(int(test), tuple(map(int, others.split()))) for test, others in rows]
    except ValueError as error:
        raise DataError(f"{path}: subjects are numbers, separated by spaces: {error}") from None
    if sorted(fold.test for fold in folds) != subjects:
        raise DataError(f"{path} must have one row for each of the subjects {subjects}")
    return folds
