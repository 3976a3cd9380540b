"""Classifies speakers from their recognition errors, acoustics and reading mistakes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from edgedrowsy.errors import DataError
from edgedrowsy.voice import metrics
from edgedrowsy.voice.acoustics.framing import Indices
from edgedrowsy.voice.cache import Store
from edgedrowsy.voice.intervals import Margins, Numbers, margin
from edgedrowsy.voice.reading import classifier
from edgedrowsy.voice.reading.acoustic import acoustic_features
from edgedrowsy.voice.reading.errors import reading_errors
from edgedrowsy.voice.reading.recogniser import DEFAULT, open_recognisers
from edgedrowsy.voice.recording import Progress, Recording, Source, each, require
from edgedrowsy.voice.system import Hear, Listener, System, labels_of
from edgedrowsy.voice.trainable import Parts, nested, under

FEATURES = ("asr", "acoustic", "mistakes")
_NOT_UNDERSTOOD = 0.75  # Of the words substituted, in the median recording.


def _speakers(recordings: Sequence[Recording]) -> pd.Index:
    """A recording without a speaker stands alone."""
    return pd.Index([str(r.path if r.speaker is None else r.speaker) for r in recordings])


def aggregate(recordings: Sequence[Recording], features: pd.DataFrame) -> pd.DataFrame:
    """For each speaker: every feature's mean and deviation, and its value in each session."""
    speakers, sessions = _speakers(recordings), pd.Index([r.session for r in recordings], object)
    grouped = features.groupby(speakers)
    parts = [grouped.mean().add_suffix(" mean"), grouped.std().add_suffix(" deviation")]
    counts = pd.Series(speakers).groupby(sessions).nunique()
    for session in counts.index[2 * counts >= grouped.ngroups]:  # Dates are no common series.
        own = sessions == session
        parts.append(features[own].groupby(speakers[own]).mean().add_suffix(f" in {session}"))
    return pd.concat(parts, axis=1)


class ReadingSystem(ClassifierMixin, System):
    """Predicts 1 for a speaker whose mean label is above `threshold`, and 0 for the others.

    The default `threshold` lies between two labels, or else at the median speaker.
    Recordings with the same `speaker` are judged together, and share one prediction.
    """

    name = "reading"
    classes_ = np.array([0, 1])

    def __init__(
        self,
        *,
        recognisers: Sequence[str] = (DEFAULT,),
        language: str | None = None,
        features: Sequence[str] = FEATURES,
        threshold: float | None = None,
        cache: Store = None,
        progress: Progress | None = None,
    ) -> None:
        self.recognisers, self.language, self.features = recognisers, language, features
        self.threshold, self.cache, self.progress = threshold, cache, progress

    def predict(self, X: Iterable[Source]) -> NDArray[np.int64]:
        return (super().predict(X) > 0.5).astype(np.int64)

    def predict_proba(self, X: Iterable[Source]) -> Numbers:
        above = super().predict(X)
        return np.column_stack([1 - above, above])

    def score(self, X: Iterable[Source], y: Any = None) -> float:
        """The unweighted average recall over speakers; `y` holds labels, as in `fit`."""
        return self.evaluate(X, y)["unweighted_average_recall"]

    def _scores(self, recordings: list[Recording], hear: Hear) -> Numbers:
        return self._probabilities(recordings, hear)[_speakers(recordings)].to_numpy()

    def _row(self, score: float) -> dict[str, Any]:
        return {"prediction": int(score > 0.5), "probability": score}

    def _interval(self, row: Mapping[str, Any], low: float, high: float) -> dict[str, Any]:
        """The classes that cannot be ruled out."""
        own = row["prediction"]
        return {"low": 0 if low == 0 else own, "high": 1 if high == 1 else own}

    def _judged_together(self, recordings: list[Recording]) -> Indices:
        return pd.factorize(_speakers(recordings))[0]

    def _fit(self, recordings: list[Recording], labels: Numbers, listener: Listener) -> Margins:
        threshold, features, classes, traits = self._prepare(recordings, listener)
        table = aggregate(recordings, features)
        fitted, selection = classifier.fit(table, classes, traits)
        if not selection.kept:
            why = ", ".join(f"{len(lost)} follow {c}" for c, lost in selection.rejected.items())
            raise DataError(f"no feature is left: {why or 'none tells the two classes apart'}")
        self.threshold_, self._classifier = threshold, fitted
        self.report_ = {
            "threshold": threshold,
            "speakers_above": int(classes.sum()),
            "speakers_below": int(np.sum(~classes)),
            "covariates": traits.columns.tolist(),
            "selected": selection.kept,
            "rejected_for": selection.rejected,
        }
        judges = list(classifier.held_out(table, classes, traits))
        return _margins(recordings, features, pd.Series(classes, table.index), judges)

    def _evaluate(self, recordings: list[Recording]) -> dict[str, float]:
        above = self._probabilities(recordings, self._tracks)
        classes = _speaker_labels(recordings)[above.index] > self.threshold_
        return metrics.classification(classes.to_numpy(), above.to_numpy())

    def _cross_validate(self, recordings: list[Recording]) -> dict[str, float]:
        threshold, features, classes, traits = self._prepare(recordings, self._tracks)
        table = aggregate(recordings, features)
        above = classifier.leave_one_out(table, classes, traits, partial(self._report, "speakers"))
        figures = {"threshold": threshold, "folds_without_features": int(np.sum(above == 0.5))}
        return metrics.classification(classes, above) | figures

    def _prepare(
        self, recordings: list[Recording], hear: Hear
    ) -> tuple[float, pd.DataFrame, NDArray[np.bool_], pd.DataFrame]:
        if not self.features or set(self.features) - set(FEATURES):
            raise ValueError(f"features must be among {', '.join(FEATURES)}")
        require(recordings, "speaker", "the reading system")
        labels, threshold = _speaker_labels(recordings), self.threshold
        if threshold is None:
            values = np.unique(labels_of(recordings))
            threshold = values.mean() if len(values) == 2 else labels.median()
        classifier.check_classes(classes := (labels > threshold).to_numpy())
        features = self._features(recordings, hear)
        if features.empty:
            raise DataError("the corpus has no mistakes_ columns")
        for name, rate in features.filter(like="/word_substitution_rate").median().items():
            if rate > _NOT_UNDERSTOOD:
                raise DataError(
                    f"{name.partition('/')[0]} mishears {rate:.0%} of the words: check that the "
                    "texts are the ones read, and choose a recogniser for their language"
                )
        traits = pd.DataFrame([r.covariates for r in recordings], _speakers(recordings))
        numeric = traits.select_dtypes("number").columns
        how = {name: "mean" if name in numeric else "first" for name in traits}
        traits = traits.groupby(level=0).agg(how) if how else pd.DataFrame(index=labels.index)
        return float(threshold), features, classes, traits

    def _features(self, recordings: list[Recording], hear: Hear) -> pd.DataFrame:
        if "asr" in self.features:
            require(recordings, "text", "counting reading errors")
        recognisers = open_recognisers(
            self.recognisers, self.language, self._store, self.features_version_
        )

        def measure(recording: Recording) -> dict[str, float]:
            heard = hear(recording)  # It refuses audio without speech.
            row = acoustic_features(heard) if "acoustic" in self.features else {}
            if "asr" in self.features:
                row |= reading_errors(recording, recognisers)
            if "mistakes" in self.features:
                row |= {f"mistakes/{kind}": count for kind, count in recording.mistakes.items()}
            return row

        return pd.DataFrame(list(each(recordings, measure, "features", self.progress)))

    def _probabilities(self, recordings: list[Recording], hear: Hear) -> pd.Series:
        table = aggregate(recordings, self._features(recordings, hear))
        known = table.reindex(columns=self._classifier.features).notna().any(axis=1)
        if not known.all():
            raise DataError(
                f"{known.idxmin()} has none of the model's features, such as "
                f"'{self._classifier.features[0]}'; give it several recordings of each speaker, "
                "with the columns that it was trained on"
            )
        return pd.Series(self._classifier.probability(table), table.index)

    def _parameters(self) -> dict[str, Any]:
        names = [recogniser.name for recogniser in open_recognisers(self.recognisers, None, None)]
        return self.get_params() | {"recognisers": names}

    def _parts(self) -> Parts:
        arrays = {**nested("linear", self._classifier._asdict()), **super()._parts().arrays}
        return Parts({"threshold": self.threshold_}, arrays)

    def _restore(self, parts: Parts) -> None:
        super()._restore(parts)
        self.threshold_ = parts.facts["threshold"]
        self._classifier = classifier.Classifier(**under("linear", parts.arrays))


def _margins(
    recordings: Sequence[Recording],
    features: pd.DataFrame,
    classes: pd.Series,
    judges: Sequence[tuple[pd.Index, classifier.Classifier]],
) -> Margins:
    """Fewer recordings tell less, so held-out speakers are judged from 1, 2, 4… of theirs."""
    speakers, margins = _speakers(recordings), []
    turns = features.groupby(speakers).cumcount().to_numpy()
    counts = speakers.map(speakers.value_counts()).to_numpy()
    usual = int(speakers.value_counts().median())
    for size in (sizes := np.unique(np.minimum(2 ** np.arange(usual.bit_length() + 1), usual))):
        rows = np.flatnonzero(turns < np.maximum(counts // size, 1) * size)  # No short remainder.
        sets = [
            replace(recordings[n], speaker=f"{turns[n] // size} {speakers[n]}")
            for n in rows.tolist()
        ]
        table = aggregate(sets, features.iloc[rows])
        owners, errors = table.index.str.split(" ", n=1).str[1], np.empty(len(table))
        for unseen, judge in judges:
            own = owners.isin(unseen)
            errors[own] = judge.probability(table[own]) - classes[owners[own]]
        margins.append(margin(errors, pd.factorize(owners)[0]))
    return Margins(np.array([0.0, 1.0]), sizes, np.array(margins))


def _speaker_labels(recordings: Sequence[Recording]) -> pd.Series:
    return pd.Series(labels_of(recordings)).groupby(_speakers(recordings)).mean()
