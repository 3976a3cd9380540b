"""Each net sorts windows into nine classes; an MLP fuses their mean posteriors."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, clone

from edgedrowsy.runtime.backends import Runner, open_backend
from edgedrowsy.runtime.model_folder import batch_size
from edgedrowsy.voice import audio, folds
from edgedrowsy.voice.acoustics.framing import Indices
from edgedrowsy.voice.audio import Floats
from edgedrowsy.voice.cache import Folder, Store
from edgedrowsy.voice.intervals import Margins, Numbers
from edgedrowsy.voice.metrics import spearman
from edgedrowsy.voice.recording import Progress, Recording, Source, each
from edgedrowsy.voice.system import Hear, Listener, System
from edgedrowsy.voice.trainable import Parts, nested, under
from edgedrowsy.voice.waveform import windows
from edgedrowsy.voice.waveform.articulation import ArticulatoryNets
from edgedrowsy.voice.waveform.phonetics import CATEGORIES

CLASSES = 9
FROM_SCRATCH = ("segmental", "subsegmental")
NETS = (*FROM_SCRATCH, *CATEGORIES)
_BEST_FUSION = ("manner", "vowel", "segmental")  # On the paper's development set.
_FUSION = "voice_fusion"
_FAILED_RHO = 0.1  # An MLP this far behind the nets' plain mean had too few recordings to learn.


def nine_classes(labels: Numbers) -> tuple[Numbers, Indices]:
    """Each class's value and each label's class: the KSS itself, or else nine even steps."""
    kss = np.arange(1.0, CLASSES + 1)
    values = kss if np.isin(labels, kss).all() else np.linspace(labels.min(), labels.max(), CLASSES)
    return values, np.abs(labels[:, None] - values).argmin(axis=1)


class WaveformSystem(RegressorMixin, System):
    """`pretrain` is fitted `ArticulatoryNets`, or transcribed English recordings to fit them to.

    The default `nets` are manner, vowel and segmental with it, and the two plain nets without.
    A prediction hears a window every `hop` frames of speech.
    """

    name = "waveform"

    def __init__(
        self,
        *,
        nets: Sequence[str] | None = None,
        pretrain: ArticulatoryNets | Iterable[Source] | None = None,
        epochs: int = 20,
        hop: int = 4,
        seed: int = 0,
        backend: str = "cpu",
        device: int | None = None,
        engines: Folder = None,
        cache: Store = None,
        progress: Progress | None = None,
    ) -> None:
        self.nets, self.pretrain, self.epochs, self.hop = nets, pretrain, epochs, hop
        self.backend, self.device, self.engines = backend, device, engines
        self.seed, self.cache, self.progress = seed, cache, progress

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Also draws `frequency_response.png` there."""
        from edgedrowsy.voice.waveform.response import plot

        super().save(folder)
        plot(self.responses_).savefig(Path(folder) / "frequency_response.png", dpi=120)

    def _fit(self, recordings: list[Recording], labels: Numbers, listener: Listener) -> Margins:
        from edgedrowsy.voice.waveform import fitting, nets, response

        names = self._chosen_nets()
        folds.check_size(recordings)
        self._values, classes = nine_classes(labels)
        loaded = each(recordings, partial(self._load, listener), "features", self.progress)
        samples, frames = zip(*loaded, strict=True)
        voices = listener.voices(recordings)
        held_out = folds.assign(voices, labels) == 0
        training, validation = (
            windows.Examples([(samples[i], frames[i], classes[i]) for i in np.flatnonzero(part)])
            for part in (~held_out, held_out)
        )
        source = self._pretrained()
        pretrained = {name: source.weights(name) for name in names if source and name in CATEGORIES}
        self._graphs, self.responses_ = {}, {}
        for name in names:
            with fitting.seeded(self.seed) as rng:
                if name in pretrained:
                    net = nets.transferred(pretrained[name], CLASSES)
                else:
                    net = nets.WaveNet(name, CLASSES)
                report = partial(self._report, f"training {name}")
                fitting.fit_windows(net, training, validation, self.epochs, rng, report)
            self._graphs[f"voice_{name}"] = nets.export(net)
            filters = nets.weights_of(net)["convolutions.0.weight"]
            self.responses_[name] = response.cumulative_response(filters)
        self._open("cpu", None, None)  # No engine exists yet.
        spoken = {r.path: own for r, own in zip(recordings, frames, strict=True)}
        posteriors = self._posteriors(recordings, lambda r: spoken[r.path], "fusing")
        self._fuse(posteriors, labels, classes, held_out)
        errors = self._value(posteriors[held_out]) - labels[held_out]
        return Margins.of(errors, voices[held_out], self._values)

    def _fuse(
        self, posteriors: Floats, labels: Numbers, classes: Indices, held_out: NDArray[Any]
    ) -> None:
        from edgedrowsy.voice.waveform import fitting, nets

        unseen, truth = posteriors[held_out], labels[held_out]
        alone = unseen.reshape(len(unseen), -1, CLASSES) @ self._values
        rho = dict(zip(self.responses_, spearman(alone, truth).tolist(), strict=True))
        if len(self.responses_) > 1:
            rho["mean"] = float(spearman(self._value(unseen), truth))
            with fitting.seeded(self.seed) as rng:
                net = nets.fusion(len(self.responses_), CLASSES)
                training = posteriors[~held_out], classes[~held_out]
                fitting.fit_rows(net, training, (unseen, classes[held_out]), rng)
            self._graphs[_FUSION] = nets.export(net, posteriors.shape[1])
            self._open("cpu", None, None)
            rho["mlp"] = float(spearman(self._value(unseen), truth))
            if rho["mlp"] < rho["mean"] - _FAILED_RHO:
                del self._graphs[_FUSION], self._runners[_FUSION]
        fusion = "mlp" if _FUSION in self._graphs else "mean"
        self.report_ = {"validation_rho": rho, "fusion": fusion}

    def _chosen_nets(self) -> list[str]:
        usual = FROM_SCRATCH if self.pretrain is None else _BEST_FUSION
        names = list(dict.fromkeys(self.nets or usual))
        if set(names) - set(NETS):
            raise ValueError(f"nets must be among {', '.join(NETS)}")
        if self.pretrain is None and (needy := set(names) & set(CATEGORIES)):
            raise ValueError(f"the {min(needy)} net needs pretrain: transcribed English speech")
        if min(self.epochs, self.hop) < 1:
            raise ValueError("epochs and hop must be 1 or more")
        return names

    def _pretrained(self) -> ArticulatoryNets | None:
        categories = [name for name in self._chosen_nets() if name in CATEGORIES]
        if self.pretrain is None or not categories:
            return None
        if isinstance(self.pretrain, ArticulatoryNets):
            return self.pretrain
        shared = {key: getattr(self, key) for key in ("epochs", "seed", "progress")}
        nets = ArticulatoryNets(categories=categories, cache=self._store, **shared)
        return nets.fit(self.pretrain)

    def _cross_validate(self, recordings: list[Recording]) -> dict[str, float]:
        """Pre-training sees no labels, so once serves every fold."""
        ready = clone(self).set_params(nets=self._chosen_nets(), pretrain=self._pretrained())
        return System._cross_validate(ready, recordings)

    def _load(self, hear: Hear, recording: Recording) -> tuple[NDArray[np.float16], Indices]:
        frames = np.flatnonzero(hear(recording).speech)
        return windows.padded(recording.path, self.features_version_), frames

    def _scores(self, recordings: list[Recording], hear: Hear) -> Numbers:
        if self._opened != (self.backend, self.device, self.engines):
            self._open(self.backend, self.device, self.engines)
        posteriors = self._posteriors(
            recordings, lambda r: np.flatnonzero(hear(r).speech), "predicting"
        )
        return self._value(posteriors)

    def _open(self, name: str, device: int | None, engines: Folder) -> None:
        backend = open_backend(name, str(self.folder_ or "FOLDER"), 1, device, engines)
        self._runners: dict[str, Runner] = {
            graph: backend.runner(graph, content, batch_size(graph, 1))
            for graph, content in self._graphs.items()
        }
        self._opened: tuple[Any, ...] = name, device, engines

    def _posteriors(
        self, recordings: list[Recording], spoken: Callable[[Recording], Indices], stage: str
    ) -> Floats:
        """For each recording, every net's mean posteriors, side by side."""
        runners = [self._runners[f"voice_{name}"] for name in self.responses_]

        def hear(recording: Recording) -> Floats:
            frames = spoken(recording)[:: self.hop]
            blocks = audio.stream(recording.path, version=self.features_version_)
            sums = [
                np.hstack([windows.run(runner, cut).sum(axis=0) for runner in runners])
                for cut in windows.around(blocks, frames)
            ]
            return np.sum(sums, axis=0) / np.float32(len(frames))

        return np.array(list(each(recordings, hear, stage, self.progress)))

    def _value(self, posteriors: Floats) -> Numbers:
        """The expected label. The likeliest class would tie most recordings, and rank worse."""
        if _FUSION in self._runners:
            posteriors = windows.run(self._runners[_FUSION], posteriors)
        return posteriors.reshape(len(posteriors), -1, CLASSES).mean(axis=1) @ self._values

    def _parts(self) -> Parts:
        arrays = {
            "values": self._values,
            **nested("response", self.responses_),
            **super()._parts().arrays,
        }
        return Parts({"nets": list(self.responses_)}, arrays, self._graphs)

    def _restore(self, parts: Parts) -> None:
        super()._restore(parts)
        self._values, self._graphs = parts.arrays["values"], dict(parts.graphs)
        responses = under("response", parts.arrays)
        self.responses_ = {name: responses[name] for name in parts.facts["nets"]}
        self._open(self.backend, self.device, self.engines)
