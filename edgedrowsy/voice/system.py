"""What the systems that learn a label share: `fit`, `predict` and cross-validation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.model_selection import GroupKFold
from sklearn.utils.validation import check_is_fitted

from edgedrowsy.errors import DataError
from edgedrowsy.voice import folds
from edgedrowsy.voice.acoustics.framing import Indices
from edgedrowsy.voice.acoustics.tracks import Tracks
from edgedrowsy.voice.audio import VERSION
from edgedrowsy.voice.cache import Memory
from edgedrowsy.voice.familiarity import Familiarity, Profile
from edgedrowsy.voice.folds import FOLDS
from edgedrowsy.voice.intervals import Margins, Numbers
from edgedrowsy.voice.metrics import regression
from edgedrowsy.voice.recording import Recording, Source, as_recordings, each, require
from edgedrowsy.voice.trainable import Parts, Trainable, nested, under

Hear = Callable[[Recording], Tracks]


class Listener:
    """Measures recordings for a system, and keeps each one's profile."""

    def __init__(self, hear: Hear) -> None:
        self._hear = hear
        self._profiles: dict[Path, Profile] = {}

    def __call__(self, recording: Recording) -> Tracks:
        tracks = self._hear(recording)
        self._profiles[recording.path] = Profile.of(tracks)
        return tracks

    def profiles(self, recordings: Sequence[Recording]) -> list[Profile]:
        return [self._profiles[recording.path] for recording in recordings]

    def voices(self, recordings: Sequence[Recording]) -> Indices:
        return folds.voices(recordings, [profile.timbre for profile in self.profiles(recordings)])


def labels_of(recordings: Sequence[Recording]) -> Numbers:
    require(recordings, "label", "training or evaluation")
    return np.array([recording.label for recording in recordings], float)


class System(Trainable):
    """Learns a label from recordings. `X` holds files or `Recording`s."""

    # A model from before intervals has neither.
    _margins: Margins | None = None
    _familiarity: Familiarity | None = None

    def fit(self: "_System", X: Iterable[Source], y: ArrayLike | None = None) -> "_System":
        """Without `y`, the labels are the recordings' own."""
        recordings, listener = labelled(X, y), Listener(self._tracks)
        self.features_version_ = VERSION
        self._margins = self._fit(recordings, labels_of(recordings), listener)
        voices = listener.voices(recordings)
        self._familiarity = Familiarity.fit(listener.profiles(recordings), voices)
        self.label_, self.fingerprints_ = recordings[0].label_name, self._fingerprints(recordings)
        return self

    def predict(self, X: Iterable[Source]) -> NDArray[Any]:
        check_is_fitted(self, "fingerprints_")
        return self._scores(as_recordings(X), self._tracks)

    def predictions(self, X: Iterable[Source]) -> list[dict[str, Any]]:
        """A row for each recording: its `prediction`, and a 90% interval from `low` to `high`.

        `unfamiliar` lists how the audio is unlike the training set. The errors on held-out
        speakers then say nothing, so the interval is the whole scale.
        """
        check_is_fitted(self, "fingerprints_")
        recordings, listener = as_recordings(X), Listener(self._tracks)
        scores = self._scores(recordings, listener)
        rows = list(map(self._row, scores.tolist()))
        if self._margins is None or self._familiarity is None:
            return rows
        oddities = list(map(self._familiarity.oddities, listener.profiles(recordings)))
        groups = self._judged_together(recordings)
        sizes, odd = np.bincount(groups), np.bincount(groups, list(map(bool, oddities)))
        errors = np.where(2 * odd >= sizes, np.inf, self._margins.for_sizes(sizes))[groups]
        ends = np.clip([scores - errors, scores + errors], *self._margins.scale).T.tolist()
        return [
            row | self._interval(row, *own) | {"unfamiliar": found}
            for row, own, found in zip(rows, ends, oddities, strict=True)
        ]

    def evaluate(self, X: Iterable[Source], y: ArrayLike | None = None) -> dict[str, float]:
        """The paper's metrics on recordings that the system was not trained on."""
        recordings = labelled(X, y)
        self._refuse_heard(recordings)
        return self._evaluate(recordings)

    def cross_validate(self, X: Iterable[Source], y: ArrayLike | None = None) -> dict[str, float]:
        """The paper's metrics, with each speaker predicted by a copy that never heard them."""
        recordings = labelled(X, y)
        require(recordings, "speaker", "cross-validation")
        if (speakers := len({recording.speaker for recording in recordings})) < FOLDS:
            raise DataError(f"cross-validation needs {FOLDS} speakers, not {speakers}")
        copy = clone(self).set_params(cache=self._store or Memory())
        # Unusable audio should be named now, not a few folds on.
        list(each(recordings, lambda r: len(copy._tracks(r)), "audio", self.progress))
        return copy._cross_validate(recordings)

    def _evaluate(self, recordings: list[Recording]) -> dict[str, float]:
        return regression(recordings, self._scores(recordings, self._tracks))

    def _cross_validate(self, recordings: list[Recording]) -> dict[str, float]:
        speakers, predicted = [r.speaker for r in recordings], np.empty(len(recordings))
        for known, unknown in GroupKFold(FOLDS).split(recordings, groups=speakers):
            copy = clone(self).fit([recordings[i] for i in known])
            predicted[unknown] = copy.predict([recordings[i] for i in unknown])
        return regression(recordings, predicted)

    def _row(self, score: float) -> dict[str, Any]:
        return {"prediction": score}

    def _interval(self, row: Mapping[str, Any], low: float, high: float) -> dict[str, Any]:
        return {"low": low, "high": high}

    def _judged_together(self, recordings: list[Recording]) -> Indices:
        """The same number for recordings that share one prediction."""
        return np.arange(len(recordings))

    def _parts(self) -> Parts:
        if self._margins is None or self._familiarity is None:
            return Parts({}, {})
        margins, familiarity = self._margins._asdict(), self._familiarity._asdict()
        return Parts({}, nested("margins", margins) | nested("familiarity", familiarity))

    def _restore(self, parts: Parts) -> None:
        if self.features_version_ > 1:
            self._margins = Margins(**under("margins", parts.arrays))
            self._familiarity = Familiarity(**under("familiarity", parts.arrays))

    def _fit(self, recordings: list[Recording], labels: Numbers, listener: Listener) -> Margins:
        raise NotImplementedError

    def _scores(self, recordings: list[Recording], hear: Hear) -> Numbers:
        """Each recording's label, or its probability."""
        raise NotImplementedError


_System = TypeVar("_System", bound=System)


def labelled(X: Iterable[Source], y: ArrayLike | None) -> list[Recording]:
    recordings = as_recordings(X)
    labels = labels_of(recordings) if y is None else np.asarray(y, float)
    if labels.shape != (len(recordings),) or not np.isfinite(labels).all():
        raise DataError(f"each of the {len(recordings)} recordings needs one finite label")
    if np.ptp(labels) == 0:
        raise DataError(f"every label is {labels[0]:g}, so there is nothing to tell apart")
    if labels.tolist() == [recording.label for recording in recordings]:
        return recordings
    name = str(getattr(y, "name", None) or "label")
    return [
        replace(recording, label=label, label_name=name)
        for recording, label in zip(recordings, labels.tolist(), strict=True)
    ]
