"""From a table of speakers to a classifier: selection, scaling, PCA and logistic regression."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from edgedrowsy.errors import DataError
from edgedrowsy.voice.intervals import Numbers
from edgedrowsy.voice.reading.selection import Selection, select

FEWEST_IN_CLASS = 4  # Below this, no difference can be significant.
_VARIANCE_KEPT, _FOLDS = 0.9, 10


class Classifier(NamedTuple):
    """All its steps are linear, so one weight for each feature holds them."""

    features: NDArray[np.str_]
    centre: Numbers
    weights: Numbers
    bias: Numbers

    def probability(self, table: pd.DataFrame) -> Numbers:
        """A feature that is missing, such as the deviation of one recording, counts as usual."""
        offsets = table.reindex(columns=self.features).to_numpy(float) - self.centre
        return expit(np.nan_to_num(offsets) @ self.weights + self.bias)


def check_classes(classes: NDArray[np.bool_]) -> None:
    if min(above := classes.sum(), len(classes) - above) < FEWEST_IN_CLASS:
        raise DataError(
            f"each class needs {FEWEST_IN_CLASS} speakers, but {above} of {len(classes)} are above "
            "the threshold"
        )


def fit(
    table: pd.DataFrame, classes: NDArray[np.bool_], traits: pd.DataFrame
) -> tuple[Classifier, Selection]:
    """If no feature is kept, every probability is one half."""
    table = table.loc[:, table.notna().mean() >= 0.5]
    table = table.fillna(table.mean()) if table.isna().any(axis=None) else table
    selection = select(table, classes, traits)
    names, values = np.array(selection.kept, str), table[selection.kept].to_numpy(float)
    if not selection.kept:
        return Classifier(names, np.zeros(0), np.zeros(0), np.zeros(1)), selection
    centre, scale, pca = values.mean(axis=0), values.std(axis=0), PCA(_VARIANCE_KEPT)
    logistic = LogisticRegression(solver="newton-cg", class_weight="balanced")
    logistic.fit(pca.fit_transform((values - centre) / scale), classes)
    weights = logistic.coef_[0] @ pca.components_ / scale
    return Classifier(names, centre, weights, logistic.intercept_), selection


def held_out(
    table: pd.DataFrame, classes: NDArray[np.bool_], traits: pd.DataFrame
) -> Iterator[tuple[pd.Index, Classifier]]:
    """Each fold's speakers, and a selection and a classifier that never saw them."""
    folds = np.argsort(np.argsort(classes, kind="stable")) % _FOLDS
    for own in folds == np.unique(folds)[:, None]:
        yield table.index[own], fit(table[~own], classes[~own], traits[~own])[0]


def leave_one_out(
    table: pd.DataFrame,
    classes: NDArray[np.bool_],
    traits: pd.DataFrame,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Numbers:
    """Each speaker's probability, from a selection and a classifier that never saw them."""
    probabilities = np.empty(len(table))
    for speaker in range(len(table)):
        others = np.arange(len(table)) != speaker
        classifier, _ = fit(table[others], classes[others], traits[others])
        probabilities[speaker] = classifier.probability(table[~others])[0]
        report(speaker + 1, len(table))
    return probabilities
