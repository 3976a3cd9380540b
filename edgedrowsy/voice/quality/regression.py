"""Outlier removal, a linear SVR for each stream, and the fusion of their scores."""

import warnings
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import EllipticEnvelope
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVR

from edgedrowsy.voice.audio import Floats
from edgedrowsy.voice.intervals import Numbers
from edgedrowsy.voice.metrics import spearman

_COMPLEXITIES = 10.0 ** np.arange(-6, 6)
# Large C is slow to fit, so the search ends after two misses. Tiny ones all rank alike.
_PATIENCE, _TELLING_C = 2, 1e-3
_USEFUL_RHO, _WEIGHT_STEPS = 0.2, 10
_FARTHEST = 6.0  # Deviations. A feature that hardly varied in training must not decide alone.


class Regressor(NamedTuple):
    centre: Numbers
    scale: Numbers
    weights: Numbers

    def standardise(self, vectors: Floats) -> Numbers:
        return np.clip((vectors - self.centre) / self.scale, -_FARTHEST, _FARTHEST)

    def score(self, vectors: Floats) -> Numbers:
        return self.standardise(vectors) @ self.weights


class Tuned(NamedTuple):
    regressor: Regressor
    complexity: float
    held_out: Numbers  # Each training recording's score, from the folds without it.


def inliers(vectors: Floats, contamination: float) -> NDArray[np.bool_]:
    if contamination == 0:
        return np.ones(len(vectors), bool)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Unit vectors are short of full rank in a small corpus.
        return (
            EllipticEnvelope(contamination=contamination, random_state=0).fit_predict(vectors) > 0
        )


def tune(
    vectors: Floats, labels: Numbers, folds: NDArray[np.intp], kept: NDArray[np.bool_]
) -> Tuned:
    """Chooses C by held-out Spearman correlation. Outliers are scored but never learnt from."""
    scaler = StandardScaler().fit(vectors[kept].astype(float))
    regressor = Regressor(scaler.mean_, scaler.scale_, np.zeros(vectors.shape[1]))
    inputs, targets = regressor.standardise(vectors), labels / labels.std()

    def fit(rows: NDArray[np.bool_], complexity: float) -> Numbers:
        svr = LinearSVR(C=complexity, epsilon=0.1, loss="squared_epsilon_insensitive", dual=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # The held-out score is the judge.
            return svr.fit(inputs[rows], targets[rows] - targets[rows].mean()).coef_

    best, best_rho, misses = Tuned(regressor, 0.0, np.zeros(len(labels))), -np.inf, 0
    names, own = np.unique(folds, return_inverse=True)
    for complexity in _COMPLEXITIES.tolist():
        weights = np.array([fit(kept & (folds != fold), complexity) for fold in names])
        scores = (inputs @ weights.T)[np.arange(len(own)), own]
        if (rho := float(spearman(scores, labels))) > best_rho:
            # The folds' mean has seen every row, and keeps the scale of their held-out scores.
            spread = scores.std() + 1e-30
            mean = regressor._replace(weights=weights.mean(axis=0) / spread)
            best, best_rho, misses = Tuned(mean, complexity, scores / spread), rho, 0
        elif complexity >= _TELLING_C and (misses := misses + 1) == _PATIENCE:
            break
    return best


def fusion_weights(scores: Numbers, labels: Numbers) -> Numbers:
    """A grid search over the columns that are useful alone, or else the best of them."""
    alone = spearman(scores, labels)
    useful = np.flatnonzero((alone > _USEFUL_RHO) | (alone == alone.max()))
    grid = np.array(
        [
            np.bincount(shares, minlength=len(alone)) / _WEIGHT_STEPS
            for shares in combinations_with_replacement(useful, _WEIGHT_STEPS)
        ]
    )
    parts = np.array_split(grid, len(grid) // 256 + 1)
    return grid[np.concatenate([spearman(scores @ part.T, labels) for part in parts]).argmax()]
