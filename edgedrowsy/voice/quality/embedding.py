"""i-vectors on their own, for uses other than the quality system's."""

from collections.abc import Iterable
from functools import partial

from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from edgedrowsy.voice.audio import VERSION, Floats
from edgedrowsy.voice.cache import Store
from edgedrowsy.voice.quality.frames import SETS, frames
from edgedrowsy.voice.quality.ivector import Extractor, check_size, fit_extractor
from edgedrowsy.voice.recording import Progress, Recording, Source, as_recordings, each
from edgedrowsy.voice.trainable import Parts, Trainable, nested, under


class IVectors(TransformerMixin, Trainable):
    """`fit` needs no labels; `transform` gives a unit vector for each recording."""

    name = "ivectors"

    def __init__(
        self,
        *,
        features: str = "mfcc",
        components: int = 64,
        rank: int = 100,
        seed: int = 0,
        cache: Store = None,
        progress: Progress | None = None,
    ) -> None:
        self.features, self.components, self.rank = features, components, rank
        self.seed, self.cache, self.progress = seed, cache, progress

    def fit(self, X: Iterable[Source], y: object = None) -> "IVectors":
        if self.features not in SETS:
            raise ValueError(f"features must be one of {', '.join(SETS)}")
        check_size(self.components, self.rank)
        recordings, report = as_recordings(X), partial(self._report, "i-vectors")
        self.features_version_ = VERSION
        speech = self._frames(recordings)
        self._extractor = fit_extractor(speech, self.components, self.rank, self.seed, report)
        self.label_, self.report_, self.fingerprints_ = "", {}, self._fingerprints(recordings)
        return self

    def transform(self, X: Iterable[Source]) -> Floats:
        check_is_fitted(self, "fingerprints_")
        return self._extractor.extract(self._frames(as_recordings(X)))

    def _frames(self, recordings: list[Recording]) -> list[Floats]:
        def read(recording: Recording) -> Floats:
            return frames(self._tracks(recording), self.features)

        return list(each(recordings, read, "features", self.progress))

    def _parts(self) -> Parts:
        return Parts({}, nested("extractor", self._extractor._asdict()))

    def _restore(self, parts: Parts) -> None:
        self._extractor = Extractor(**under("extractor", parts.arrays))
