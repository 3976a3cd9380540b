"""The papers' metrics, and the control that they are read against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from sklearn import metrics

from edgedrowsy.errors import DataError
from edgedrowsy.voice.recording import Recording, as_recordings

SHUFFLED = "shuffled "  # The start of the label's name in a control.


def spearman(scores: ArrayLike, truth: ArrayLike) -> NDArray[Any]:
    """For each column of `scores`, or for a single row of them. Constant scores give 0."""
    ranks, true_ranks = (
        stats.rankdata(v, axis=0) - (np.shape(v)[0] + 1) / 2 for v in (scores, truth)
    )
    sizes = np.linalg.norm(ranks, axis=0) * np.linalg.norm(true_ranks)
    return true_ranks @ ranks / np.maximum(sizes, 1e-12)


def regression(recordings: Sequence[Recording], predicted: ArrayLike) -> dict[str, float]:
    truth = np.array([recording.label for recording in recordings], float)
    return {
        "spearman_rho": float(spearman(predicted, truth)),
        "mean_absolute_error": float(metrics.mean_absolute_error(truth, predicted)),
        "recordings": len(recordings),
    }


def classification(truth: NDArray[np.bool_], probability: NDArray[np.float64]) -> dict[str, float]:
    if truth.all() or not truth.any():
        raise DataError("all of these speakers are on one side of the threshold")
    return {
        "unweighted_average_recall": metrics.balanced_accuracy_score(truth, probability > 0.5),
        "f1": metrics.f1_score(truth, probability > 0.5, average="weighted"),
        "auc": metrics.roc_auc_score(truth, probability),
        "speakers": len(truth),
    }


def shuffle_labels(recordings: Sequence[Recording], seed: int = 0) -> list[Recording]:
    """A control. Known speakers swap their mean labels, so that labels still follow voices."""
    recordings = as_recordings(recordings)
    owners = [r.speaker if r.speaker is not None else str(r.path) for r in recordings]
    means = pd.Series([r.label for r in recordings], dtype=float).groupby(owners).mean()
    swapped = dict(zip(means.index, np.random.default_rng(seed).permutation(means), strict=True))
    return [
        replace(r, label=float(swapped[owner]), label_name=SHUFFLED + r.label_name)
        for r, owner in zip(recordings, owners, strict=True)
    ]
