"""What every voice model shares: its measuring, its copies, and its saved form."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from edgedrowsy.errors import DataError
from edgedrowsy.runtime import model_folder
from edgedrowsy.voice.acoustics import tracks
from edgedrowsy.voice.audio import VERSION
from edgedrowsy.voice.cache import Arrays, Memory, Store, fingerprint, pack, unpack
from edgedrowsy.voice.recording import Progress, Recording, each

ARRAYS = "arrays.npz"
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


class Trainable(BaseEstimator):
    """After `fit`: `label_` names what was learnt, and `report_` says how training went."""

    name: ClassVar[str]
    cache: Store
    progress: Progress | None
    folder_: Path | None = None  # Where it was last saved, or loaded from.
    label_: str
    report_: dict[str, Any]
    fingerprints_: NDArray[np.bytes_]  # Of the training audio, so that no evaluation includes it.
    features_version_ = VERSION  # Of the measuring that it was trained on, and is fed.
    _lent: Memory | None = None  # To its copies,
    _borrowed: Memory | None = None  # and from its original.

    def __sklearn_clone__(self: _Self) -> _Self:
        """Without a cache, copies share one in memory, so that folds measure each file once."""
        # scikit-learn's own copy would also forget what a `pretrain` has learnt.
        copy = type(self)(**self.get_params(deep=False))
        copy._borrowed = self._lent = self._lent or self._borrowed or Memory()
        return copy

    @property
    def _store(self) -> Store:
        return self._borrowed if self.cache is None else self.cache

    def save(self, folder: str | os.PathLike[str]) -> None:
        check_is_fitted(self, "fingerprints_")
        facts, arrays, graphs = self._parts()
        parameters = self._parameters().items()
        settings = {
            "system": self.name,
            "features_version": self.features_version_,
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
        system.folder_, system.features_version_ = folder, settings["features_version"]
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

    def _tracks(self, recording: Recording) -> tracks.Tracks:
        return tracks.read(recording.path, self._store, self.features_version_)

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
