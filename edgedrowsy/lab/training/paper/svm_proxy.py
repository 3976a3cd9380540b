"""The proxy system of section 7: six ocular features at four timescales, into linear SVMs.

The paper only cites its blink segmentation, so the smoothing and the thresholds are our reading.
"""

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC

from edgedrowsy.drowsiness.clock import TICKS_PER_S
from edgedrowsy.lab.data.pvt import Recording
from edgedrowsy.state import TIMESCALES_S

_MOVING = 0.04  # Of the open distance, in one frame.
_PERCLOS_LEVEL = 0.7
_COSTS = (0.01, 0.1, 1.0, 10.0)


def normalised(distances: np.ndarray) -> np.ndarray:
    """Distances over their maximum, which is smoothed to rise quickly and to ignore blinks."""
    top, tops = float(distances[:TICKS_PER_S].max()), []
    for distance in distances.tolist():
        rate = 0.05 if distance > top else 0.005 if distance > _PERCLOS_LEVEL * top else 0.0005
        top += rate * (min(distance, 1.5 * top + 0.1) - top)
        tops.append(max(top, 0.1))
    return distances / tops


def blinks(openness: np.ndarray) -> np.ndarray:
    """For each blink, the frames at which its closing, then its reopening, begin and end."""
    slope, found = np.diff(openness, append=openness[-1]), []
    dips = np.flatnonzero(np.diff(np.r_[0, openness < _PERCLOS_LEVEL, 0])).reshape(-1, 2)
    for first, end in dips:
        start, stop = max(first - 1, 0), min(end, len(openness) - 1)
        while start > 0 and slope[start - 1] < -_MOVING:
            start -= 1
        while slope[stop] > _MOVING:
            stop += 1
        closed, reopening = start + 1, stop - 1
        while closed < stop and slope[closed] < -_MOVING:
            closed += 1
        while reopening > closed and slope[reopening - 1] > _MOVING:
            reopening -= 1
        found.append((start, closed, max(reopening, closed), max(stop, closed)))
    return np.reshape(found, (-1, 4))


def features(recording: Recording) -> np.ndarray:
    """(samples, 24), from the blinks that had ended by each sample."""
    openness = normalised(recording.held_eyelids().mean(axis=1))
    marks, rows = blinks(openness), []
    phases_s = np.c_[marks[:, 3] - marks[:, 0], np.diff(marks)] / TICKS_PER_S
    for end in recording.sample_frames():
        for seconds in TIMESCALES_S:
            start = end - seconds * TICKS_PER_S
            recent = phases_s[(marks[:, 3] >= start) & (marks[:, 3] < end)]
            means = recent.sum(axis=0) / max(len(recent), 1)
            rows.append(
                [*means, np.sum(recent[:, 0] > 0.5), np.mean(openness[start:end] < _PERCLOS_LEVEL)]
            )
    return np.reshape(rows, (-1, 6 * len(TIMESCALES_S)))


def fit(x: np.ndarray, labels: np.ndarray, subjects: np.ndarray) -> Pipeline:
    """One timescale's SVM, with its cost chosen by an inner leave-one-subject-out loop."""
    sure = labels != 0.5
    x, drowsy, subjects = x[sure], labels[sure] == 1, subjects[sure]

    def svm(cost: float) -> Pipeline:
        return make_pipeline(
            MinMaxScaler(), LinearSVC(C=cost, class_weight="balanced", dual=False, tol=1e-3)
        )

    def merit(cost: float) -> float:
        guesses = cross_val_predict(svm(cost), x, drowsy, groups=subjects, cv=LeaveOneGroupOut())
        return balanced_accuracy_score(drowsy, guesses)

    return svm(max(_COSTS, key=merit)).fit(x, drowsy)
