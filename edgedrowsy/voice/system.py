"""What the systems share: `fit`, `predict`, cross-validation, and the saved model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GroupKFold
from sklearn.utils.validation import check_is_fitted

from edgedrowsy.errors import DataError
from edgedrowsy.runtime import model_folder
from edgedrowsy.voice.acoustics import tracks
from edgedrowsy.voice.cache import FEATURES_VERSION, Arrays, Folder, fingerprint, pack, unpack
from edgedrowsy.voice.metrics import regression
from edgedrowsy.voice.recording import Progress, Recording, Source, as_recordings, each, require

Numbers = NDArray[np.float64]
ARRAYS = "arrays.npz"
FOLDS = 5
# These say where and how a model runs, or what it learnt from; none is part of it.
_UNSAVED = ("cache", "progress", "backend", "device", "engines", "background", "pretrain")
_Self = TypeVar("_Self", bound="Trainable")


class Parts(NamedTuple):
    """All that was learnt."""

    facts: Mapping[str, Any]  # As JSON.
    arrays: Arrays
    graphs: Mapping[str, bytes] = {}


def nested(prefix: str, arrays: Arrays) -> dict[str, Any]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> dict[str, Any]:
    """Undoes `nested`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def labels_of(recordings: Sequence[Recording]) -> Numbers:
    require(recordings, "label", "training or evaluation")
    return np.array([recording.label for recording in recordings], float)


class Trainable(BaseEstimator):
    """After `fit`: `label_` names what was learnt, and `report_` says how training went."""

    name: ClassVar[str]
    cache: Folder
    progress: Progress | None
    folder_: Path | None = None  # Where it was last saved, or loaded from.
    label_: str
    report_: dict[str, Any]
    fingerprints_: NDArray[np.bytes_]  # Of the training audio, so that no evaluation includes it.

    def save(self, folder: str | os.PathLike[str]) -> None:
        check_is_fitted(self, "fingerprints_")
        facts, arrays, graphs = self._parts()
        parameters = self._parameters().items()
        settings = {
            "system": self.name,
            "features_version": FEATURES_VERSION,
            "label": self.label_,
            "parameters": {k: np.asarray(v).tolist() for k, v in parameters if k not in _UNSAVED},
            "facts": facts,
            "report": self.report_,
        }
        files = {ARRAYS: pack({**arrays, "fingerprints": self.fingerprints_}), **graphs}
        training = {"recordings": len(self.fingerprints_)}
        model = model_folder.Model(files, settings)
        model_folder.save(Path(folder), model_folder.VOICE, model, training)
        self.folder_ = Path(folder)

    @classmethod
    def restored(
        cls: type[_Self], folder: Path, model: model_folder.Model, options: Mapping[str, Any]
    ) -> _Self:
        graphs, settings = dict(model.graphs), model.settings
        parts = Parts(settings["facts"], unpack(graphs.pop(ARRAYS)), graphs)
        system = cls(**settings["parameters"]).set_params(**options)
        system.folder_ = folder
        system.label_, system.report_ = settings["label"], settings["report"]
        system.fingerprints_ = parts.arrays["fingerprints"]
        system._restore(parts)
        return system

    def has_heard(self, recordings: Sequence[Recording]) -> NDArray[np.bool_]:
        """Which of the recordings it was trained on."""
        check_is_fitted(self, "fingerprints_")
        return np.isin(self._fingerprints(recordings), self.fingerprints_)

    def _refuse_heard(self, recordings: Sequence[Recording]) -> None:
        if (heard := self.has_heard(recordings)).any():
            raise DataError(
                f"the model was trained on {heard.sum()} of these {len(heard)} recordings, such as "
                f"{recordings[int(heard.argmax())].path}; evaluate on others, or cross-validate"
            )

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)

    def _fingerprints(self, recordings: Sequence[Recording]) -> NDArray[np.bytes_]:
        return np.array(list(each(recordings, lambda r: fingerprint(r.path), "", None)), "S")

    def _parameters(self) -> dict[str, Any]:
        return self.get_params(deep=False)

    def _parts(self) -> Parts:
        raise NotImplementedError

    def _restore(self, parts: Parts) -> None:
        raise NotImplementedError


class System(Trainable):
    """Learns a label from recordings. `X` holds files or `Recording`s."""

    def fit(self: "_System", X: Iterable[Source], y: ArrayLike | None = None) -> "_System":
        """Without `y`, the labels are the recordings' own."""
        recordings = labelled(X, y)
        self._fit(recordings, labels_of(recordings))
        self.label_, self.fingerprints_ = recordings[0].label_name, self._fingerprints(recordings)
        return self

    def predict(self, X: Iterable[Source]) -> NDArray[Any]:
        check_is_fitted(self, "fingerprints_")
        return self._predict(as_recordings(X))

    def predictions(self, X: Iterable[Source]) -> list[dict[str, Any]]:
        """A row for each recording: its `prediction`, and whatever else the system can tell."""
        return [{"prediction": value} for value in self.predict(X).tolist()]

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
        # Unusable audio should be named now, not a few folds on.
        list(
            each(recordings, lambda r: len(tracks.read(r.path, self.cache)), "audio", self.progress)
        )
        return self._cross_validate(recordings)

    def _evaluate(self, recordings: list[Recording]) -> dict[str, float]:
        return regression(recordings, self._predict(recordings))

    def _cross_validate(self, recordings: list[Recording]) -> dict[str, float]:
        speakers, predicted = [r.speaker for r in recordings], np.empty(len(recordings))
        for known, unknown in GroupKFold(FOLDS).split(recordings, groups=speakers):
            copy = clone(self).fit([recordings[i] for i in known])
            predicted[unknown] = copy.predict([recordings[i] for i in unknown])
        return regression(recordings, predicted)

    def _fit(self, recordings: list[Recording], labels: Numbers) -> None:
        raise NotImplementedError

    def _predict(self, recordings: list[Recording]) -> NDArray[Any]:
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
