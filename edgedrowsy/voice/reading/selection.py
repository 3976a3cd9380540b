"""Keeps the features that tell the classes apart, and do not follow any trait of the speakers."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from edgedrowsy.voice.intervals import Numbers
from edgedrowsy.voice.metrics import spearman

_SIGNIFICANT = 0.05


class Selection(NamedTuple):
    kept: list[str]
    rejected: dict[str, list[str]]  # Features that tell the classes apart, by their confounder.


def select(features: pd.DataFrame, classes: NDArray[np.bool_], traits: pd.DataFrame) -> Selection:
    """One row for each speaker. `features` has no gaps; `traits` may."""
    telling = features.loc[:, _differs(features.to_numpy(), classes) < _SIGNIFICANT]
    rejected = {}
    for name, trait in traits.items() if telling.size else ():
        known = trait.notna().to_numpy()
        follows = _follows(telling.to_numpy()[known], trait[known]) < _SIGNIFICANT
        if follows.any():
            rejected[name] = telling.columns[follows].tolist()
    confounded = set().union(*rejected.values())
    return Selection([name for name in telling if name not in confounded], rejected)


def _follows(values: Numbers, trait: pd.Series) -> Numbers:
    """p for each column: Mann-Whitney for two groups, ANOVA for more, Spearman for a number."""
    groups, names = pd.factorize(trait)
    if len(names) == 2:
        return _differs(values, groups == 0)
    if len(names) > 2 and pd.api.types.is_numeric_dtype(trait):
        rho, freedom = np.minimum(np.abs(spearman(values, trait)), 1 - 1e-12), len(trait) - 2
        return 2 * stats.t.sf(rho * np.sqrt(freedom / (1 - rho**2)), freedom)
    if 2 < len(names) < len(trait):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A column may be constant within the groups.
            return stats.f_oneway(*(values[groups == n] for n in range(len(names)))).pvalue
    return np.ones(values.shape[1])  # All alike, or all different: it cannot confound.


def _differs(values: Numbers, first: NDArray[np.bool_]) -> Numbers:
    with np.errstate(invalid="ignore", divide="ignore"):  # A constant column has no p.
        return stats.mannwhitneyu(values[first], values[~first], method="asymptotic").pvalue
