"""Voice quality, MFCCs and entropy; i-vectors and statistics; an SVR each; fused scores."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.base import RegressorMixin

from edgedrowsy.voice import folds
from edgedrowsy.voice.acoustics import tracks
from edgedrowsy.voice.audio import Floats
from edgedrowsy.voice.cache import Store
from edgedrowsy.voice.intervals import Margins, Numbers
from edgedrowsy.voice.metrics import spearman
from edgedrowsy.voice.quality import compare16, regression
from edgedrowsy.voice.quality.frames import SETS, frames
from edgedrowsy.voice.quality.ivector import BATCH, Extractor, check_size, fit_extractor
from edgedrowsy.voice.quality.statistics import statistics
from edgedrowsy.voice.recording import Progress, Recording, Source, as_recordings, each
from edgedrowsy.voice.system import Hear, Listener, System
from edgedrowsy.voice.trainable import Parts, nested, under

# Entropy is one number a frame, and the envelope needs far more recordings than dimensions.
_ENTROPY_COMPONENTS, _ENTROPY_RANK = 16, 6


class _Features(NamedTuple):
    tracks: tracks.Tracks
    compare16: Floats | None


class QualitySystem(RegressorMixin, System):
    """The paper's sizes are `components=2048, rank=600`.

    `background` is more speech for the i-vector extractors, which needs no labels.
    """

    name = "quality"

    def __init__(
        self,
        *,
        components: int = 64,
        rank: int = 100,
        contamination: float = 0.15,
        compare16: bool = False,
        background: Iterable[Source] | None = None,
        seed: int = 0,
        cache: Store = None,
        progress: Progress | None = None,
    ) -> None:
        self.components, self.rank, self.contamination = components, rank, contamination
        self.compare16, self.background, self.seed = compare16, background, seed
        self.cache, self.progress = cache, progress

    def _fit(self, recordings: list[Recording], labels: Numbers, listener: Listener) -> Margins:
        self._check(recordings)
        features = list(self._features(recordings, listener))
        self._fit_extractors([f.tracks for f in features])
        streams = [f"{name}-{kind}" for name in SETS for kind in ("ivector", "statistics")]
        vectors = {s: self._vectors(s, features) for s in streams + ["compare16"] * self.compare16}
        kept = regression.inliers(vectors["entropy-ivector"], self.contamination)
        voices = listener.voices(recordings)
        fold = folds.assign(voices, labels)
        tuned = {}
        for stream, values in vectors.items():
            tuned[stream] = regression.tune(values, labels, fold, kept)
            self._report("regression", len(tuned), len(vectors))
        scores = np.column_stack([t.held_out for t in tuned.values()])
        weights = dict(zip(tuned, regression.fusion_weights(scores, labels).tolist(), strict=True))
        fused = scores @ list(weights.values())
        # Ranks say nothing of the scale. A line that fell would turn noise into a finding.
        slope = max(np.cov(fused, labels)[0, 1] / (fused.var(ddof=1) + 1e-30), 1e-6)
        self._offset = float(labels.mean() - slope * fused.mean())
        self._range = float(labels.min()), float(labels.max())
        self._regressors = {
            stream: regressor._replace(weights=regressor.weights * weights[stream] * slope)
            for stream, (regressor, _, _) in tuned.items()
            if weights[stream]
        }
        self.report_ = {
            "outliers_removed": int(np.sum(~kept)),
            "validation_rho": {
                **{stream: float(spearman(t.held_out, labels)) for stream, t in tuned.items()},
                "fused": float(spearman(fused, labels)),
            },
            "svr_c": {stream: t.complexity for stream, t in tuned.items()},
            "fusion_weight": weights,
        }
        errors = np.clip(slope * fused + self._offset, *self._range) - labels
        return Margins.of(errors, voices, labels)

    def _check(self, recordings: Sequence[Recording]) -> None:
        check_size(self.components, self.rank)
        if not 0 <= self.contamination <= 0.5:
            raise ValueError(f"contamination must be 0 to 0.5, not {self.contamination}")
        if self.compare16:
            compare16.extractor()
        folds.check_size(recordings)

    def _fit_extractors(self, speech: list[tracks.Tracks]) -> None:
        if self.background is not None:
            speech += each(
                as_recordings(self.background), self._tracks, "background", self.progress
            )
        sizes = dict.fromkeys(SETS, (self.components, self.rank))
        sizes["entropy"] = _ENTROPY_COMPONENTS, _ENTROPY_RANK
        self._extractors = {
            name: fit_extractor(
                [frames(t, name) for t in speech],
                *sizes[name],
                self.seed,
                partial(self._report, f"{name} i-vectors"),
            )
            for name in SETS
        }

    def _scores(self, recordings: list[Recording], hear: Hear) -> Numbers:
        features = self._features(recordings, hear)
        scores = [
            sum(r.score(self._vectors(stream, batch)) for stream, r in self._regressors.items())
            for batch in iter(lambda: list(islice(features, BATCH)), [])
        ]
        return np.clip(np.hstack(scores) + self._offset, *self._range)

    def _features(self, recordings: list[Recording], hear: Hear) -> Iterator[_Features]:
        more = partial(compare16.functionals, cache=self._store, version=self.features_version_)

        def measure(recording: Recording) -> _Features:
            return _Features(hear(recording), more(recording.path) if self.compare16 else None)

        return each(recordings, measure, "features", self.progress)

    def _vectors(self, stream: str, features: Sequence[_Features]) -> Floats:
        if stream == "compare16":
            return np.array([f.compare16 for f in features])
        name, _, kind = stream.partition("-")
        if kind == "statistics":
            return np.array([statistics(frames(f.tracks, name)) for f in features])
        return self._extractors[name].extract([frames(f.tracks, name) for f in features])

    def _parts(self) -> Parts:
        arrays = dict(super()._parts().arrays)
        for stream, regressor in self._regressors.items():
            arrays |= nested(stream, regressor._asdict())
        for name, extractor in self._extractors.items():
            if f"{name}-ivector" in self._regressors:
                arrays |= nested(name, extractor._asdict())
        facts = {"streams": list(self._regressors), "offset": self._offset, "range": self._range}
        return Parts(facts, arrays)

    def _restore(self, parts: Parts) -> None:
        super()._restore(parts)
        self._offset, self._range = parts.facts["offset"], parts.facts["range"]
        self._regressors = {
            stream: regression.Regressor(**under(stream, parts.arrays))
            for stream in parts.facts["streams"]
        }
        self._extractors = {
            name: Extractor(**arrays) for name in SETS if (arrays := under(name, parts.arrays))
        }
