"""Pre-training: four nets learn manner, place, height and vowel from forced alignments."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.errors import DataError
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.runtime.model_folder import batch_size
from edgedrowsy.voice import folds
from edgedrowsy.voice.acoustics import channel
from edgedrowsy.voice.acoustics.framing import Indices
from edgedrowsy.voice.audio import VERSION, Floats
from edgedrowsy.voice.cache import Arrays, Store
from edgedrowsy.voice.reading.recogniser import DEFAULT, Recogniser
from edgedrowsy.voice.recording import Progress, Recording, Source, as_recordings, each
from edgedrowsy.voice.trainable import Parts, Trainable, nested, under
from edgedrowsy.voice.waveform import phonetics, windows
from edgedrowsy.voice.waveform.phonetics import CATEGORIES

_SCORED = 20_000  # Frames, drawn at random; the accuracy is then good to a point.


class _Aligned(NamedTuple):
    recording: Recording
    samples: NDArray[np.float16]
    frames: Indices
    phones: NDArray[np.str_]
    timbre: Floats


class ArticulatoryNets(Trainable):
    """Fit it to English speech, then pass it as a `WaveformSystem`'s `pretrain`.

    A recording without a `text` is transcribed by the default recogniser.
    """

    name = "articulatory"

    def __init__(
        self,
        *,
        categories: Sequence[str] = tuple(CATEGORIES),
        epochs: int = 20,
        seed: int = 0,
        cache: Store = None,
        progress: Progress | None = None,
    ) -> None:
        self.categories, self.epochs, self.seed = categories, epochs, seed
        self.cache, self.progress = cache, progress

    def fit(self, X: Iterable[Source], y: None = None) -> "ArticulatoryNets":
        from edgedrowsy.voice.waveform import fitting, nets

        if not self.categories or set(self.categories) - set(CATEGORIES):
            raise ValueError(f"categories must be among {', '.join(CATEGORIES)}")
        recordings, self.features_version_ = as_recordings(X), VERSION
        aligned = self._align(recordings)
        folds.check_size(usable := [a.recording for a in aligned])
        fold = folds.assign(
            folds.voices(usable, [a.timbre for a in aligned]), np.zeros(len(aligned))
        )
        training = [a for a, number in zip(aligned, fold, strict=True) if number]
        validation = [a for a, number in zip(aligned, fold, strict=True) if not number]
        self._weights: dict[str, Floats] = {}
        self._graphs = {}
        for category in self.categories:
            with fitting.seeded(self.seed) as rng:
                net = nets.WaveNet("articulatory", phonetics.class_count(category))
                report = partial(self._report, f"pre-training {category}")
                fitting.pretrain(net, _examples(training, category), self.epochs, rng, report)
            self._weights |= nested(category, nets.weights_of(net))
            self._graphs[f"voice_{category}"] = nets.export(net)
        self.label_, self.fingerprints_ = "articulation", self._fingerprints(usable)
        self.report_ = {
            "not_aligned": len(recordings) - len(aligned),
            "validation": self._score(validation),
        }
        return self

    def evaluate(self, X: Iterable[Source]) -> dict[str, float]:
        """Each net's accuracy on frames, beside that of always answering the commonest class.

        Silence is an easy class, so both are also given for the other frames alone.
        """
        recordings = as_recordings(X)
        self._refuse_heard(recordings)
        return self._score(self._align(recordings))

    def weights(self, category: str) -> Arrays:
        if category not in self.categories:
            raise DataError(f"the pre-trained nets are {', '.join(self.categories)}; no {category}")
        return under(category, self._weights)

    def _score(self, aligned: list[_Aligned]) -> dict[str, float]:
        scores = {}
        for category in self.categories:
            examples = _examples(aligned, category)
            graph = f"voice_{category}"
            runner = OnnxRunner(self._graphs[graph], batch_size(graph, 1))
            rows = np.random.default_rng(0).permutation(len(examples))[:_SCORED]
            batches = map(examples.take, np.array_split(rows, len(rows) // 512 + 1))
            right = np.hstack([windows.run(runner, x).argmax(axis=1) == y for x, y in batches])
            classes = examples.classes[rows]
            for suffix, part in (("", classes >= 0), ("_without_silence", classes > 0)):
                commonest = np.bincount(classes[part]).max()
                scores[f"{category}_accuracy{suffix}"] = float(right[part].mean())
                scores[f"{category}_majority{suffix}"] = float(commonest / part.sum())
        return scores

    def _align(self, recordings: list[Recording]) -> list[_Aligned]:
        from edgedrowsy.voice.waveform import alignment

        def align(recording: Recording) -> _Aligned:
            path = recording.path
            heard = self._tracks(recording)
            text = recording.text or listener.transcribe(path)
            phones = alignment.phones(path, text, self._store)
            frames = np.flatnonzero(phones != alignment.UNKNOWN)
            samples = windows.padded(path, self.features_version_)
            return _Aligned(recording, samples, frames, phones[frames], channel.timbre(heard))

        listener = Recogniser(DEFAULT, cache=self._store)
        aligned = [a for a in each(recordings, align, "aligning", self.progress) if len(a.frames)]
        if 2 * len(aligned) < len(recordings):
            raise DataError(
                f"only {len(aligned)} of {len(recordings)} recordings could be aligned to their "
                "text; it must be English, with numbers written as words"
            )
        return aligned

    def _parts(self) -> Parts:
        return Parts({}, nested("nets", self._weights), self._graphs)

    def _restore(self, parts: Parts) -> None:
        self._weights, self._graphs = under("nets", parts.arrays), dict(parts.graphs)


def _examples(aligned: list[_Aligned], category: str) -> windows.Examples:
    return windows.Examples(
        [(a.samples, a.frames, phonetics.classes_of(a.phones, category)) for a in aligned]
    )
