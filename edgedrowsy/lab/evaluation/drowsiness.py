"""Scores the folds' predictions, pooled over subjects as in section 6.3 of the paper."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_curve

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.evaluation.folds import SCORES, Results, read_fold

METRICS = ("specificity", "sensitivity", "accuracy", "balanced accuracy", "precision", "AUC")

# Specificity and sensitivity in percent at each timescale: Tables 5 and 6.
PUBLISHED = {
    "paper": ((72.26, 58.69), (86.29, 71.84), (90.44, 75.76), (94.80, 74.19)),
    "paper-no-context": ((61.51, 65.26), (82.94, 68.35), (91.02, 67.97), (94.78, 70.32)),
    "svm-proxy": ((64.43, 61.03), (78.71, 65.81), (81.06, 60.34), (84.49, 64.52)),
}
_RESAMPLES = 2000


class Samples(NamedTuple):
    """One timescale's alert and drowsy samples; those in between are left out."""

    scores: np.ndarray
    drowsy: np.ndarray
    subjects: np.ndarray

    def metrics(self, counts: np.ndarray | None = None) -> np.ndarray:
        """`METRICS` in percent. Each row of `counts` says how often each subject is drawn."""
        _, subject = np.unique(self.subjects, return_inverse=True)
        member = np.eye(subject.max() + 1)[subject]
        drawn = np.ones(member.shape[1]) if counts is None else counts
        said, drowsy = self.scores >= 0, self.drowsy
        tn, fp, fn, tp = (
            drawn @ member[(drowsy == d) & (said == s)].sum(axis=0) for d in (0, 1) for s in (0, 1)
        )
        # How often a drowsy sample of one subject outranks an alert sample of another.
        order = 0.5 + 0.5 * np.sign(self.scores[drowsy, None] - self.scores[~drowsy])
        wins = member[drowsy].T @ order @ member[~drowsy]
        with np.errstate(invalid="ignore"):
            specificity, sensitivity = tn / (tn + fp), tp / (tp + fn)
            auc = ((drawn @ wins) * drawn).sum(axis=-1) / ((tp + fn) * (tn + fp))
            accuracy, precision = (tn + tp) / (tn + fp + fn + tp), tp / (tp + fp)
        balanced = (specificity + sensitivity) / 2
        return 100 * np.stack(
            [specificity, sensitivity, accuracy, balanced, precision, auc], axis=-1
        )

    def intervals(self) -> np.ndarray:
        """(2, metrics): 95% intervals that resample subjects, whose samples go together."""
        n = len(np.unique(self.subjects))
        counts = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), _RESAMPLES)
        return np.nanpercentile(self.metrics(counts), (2.5, 97.5), axis=0)

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """Specificities, falling, and their sensitivities, in percent."""
        false_alarms, hits, _ = roc_curve(self.drowsy, self.scores)
        return 100 - 100 * false_alarms, 100 * hits

    def sensitivity_at(self, specificity: float) -> float:
        specificities, sensitivities = self.roc()
        return float(sensitivities[specificities >= specificity].max())


class Outcome:
    """All the folds of one system."""

    def __init__(
        self, folder: Path, folds: Sequence[pvt.Fold], recordings: Sequence[pvt.Recording]
    ) -> None:
        self.recordings = [r for fold in folds for r in recordings if r.subject == fold.test]
        self._folds: list[Results] = [read_fold(folder, fold) for fold in folds]
        self._labels = pvt.labels(pvt.sample_medians(self.recordings))
        self._subjects = np.concatenate(
            [[r.subject] * len(r.sample_frames()) for r in self.recordings]
        )
        if len(self.column(SCORES)) != len(self._labels):
            raise DataError(
                f"the predictions in {folder} are for other data; choose another folder"
            )

    def has(self, name: str) -> bool:
        return all(name in fold for fold in self._folds)

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([fold[name] for fold in self._folds])

    def timescales(self, condition: str = SCORES) -> list[Samples]:
        return [
            Samples(
                scores[labels != 0.5], labels[labels != 0.5] == 1, self._subjects[labels != 0.5]
            )
            for scores, labels in zip(self.column(condition).T, self._labels.T, strict=True)
        ]
