"""Whether a recording is like those that a model was trained on, and in what it is not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import ledoit_wolf

from edgedrowsy.voice.acoustics import channel
from edgedrowsy.voice.acoustics.tracks import Tracks
from edgedrowsy.voice.intervals import Numbers, reach

_MOVEMENT_FRAMES, _MOVEMENT_CEPSTRA = 2, 4
_LEAST_CEPSTRAL_SPREAD = 1
_FOLDS = 10


class _Cue(NamedTuple):
    words: tuple[str, str]  # For too low and too high a value.
    tails: tuple[float, float]  # The share of new speakers' like recordings that each may flag.
    least_spread: float  # A corpus that hardly varies in it must not make a trifle count.


# The tails add up to 8%. Most go to movement, which tells styles of speech apart best.
_CUES = (
    _Cue(("flatter delivery or echo", "livelier delivery"), (0.005, 0.05), 0.05),
    _Cue(("more noise", "less noise"), (0.005, 0.001), 3),
    _Cue(("lower voice", "higher voice"), (0.0025, 0.0025), 0.05),
    _Cue(("shorter", "longer"), (0.001, 0.003), 0.25),
    _Cue(("", "another microphone or line"), (0, 0.01), 0.1),
)


class Profile(NamedTuple):
    """The little that is kept of each recording. None of it follows the gain."""

    cues: Numbers  # The first four of `_CUES`.
    timbre: Numbers

    @classmethod
    def of(cls, tracks: Tracks) -> "Profile":
        cepstra, lag = tracks.mfcc[:, :_MOVEMENT_CEPSTRA], _MOVEMENT_FRAMES
        changes = (cepstra[lag:] - cepstra[:-lag])[tracks.speech[lag:] | tracks.speech[:-lag]]
        cues = (
            np.log(np.mean(changes**2, axis=0) + 1e-3).mean() / 2,
            channel.clearance_db(tracks),
            np.log(np.median(tracks["f0_hz"][tracks.voiced])),
            np.log(tracks.speech.sum()),
        )
        return cls(np.array(cues, float), channel.timbre(tracks).astype(float))


class Familiarity(NamedTuple):
    centre: Numbers  # Of the timbres,
    precision: Numbers
    limits: Numbers  # and the lowest and highest value of each cue.

    @classmethod
    def fit(cls, profiles: Sequence[Profile], voices: NDArray[np.intp]) -> "Familiarity":
        cues, timbres = map(np.array, zip(*profiles, strict=True))
        distances, folds = np.empty(len(voices)), voices % _FOLDS
        for own in folds == np.unique(folds)[:, None]:
            distances[own] = _distances(
                timbres[own], *_gaussian(timbres[own if own.all() else ~own])
            )
        cues = np.column_stack([cues, distances])
        spreads = np.maximum(cues.std(axis=0), [cue.least_spread for cue in _CUES])
        reaches = reach([cue.tails for cue in _CUES], len(np.unique(voices))) * [-1, 1]
        return cls(*_gaussian(timbres), cues.mean(axis=0)[:, None] + reaches * spreads[:, None])

    def oddities(self, profile: Profile) -> list[str]:
        """Empty for a familiar recording."""
        distance = _distances(profile.timbre[None], self.centre, self.precision)
        values = np.append(profile.cues, distance)
        return [
            cue.words[int(value > high)]
            for cue, value, (low, high) in zip(_CUES, values, self.limits, strict=True)
            if not low <= value <= high
        ]


def _gaussian(timbres: Numbers) -> tuple[Numbers, Numbers]:
    least = _LEAST_CEPSTRAL_SPREAD**2 * np.eye(timbres.shape[1])
    return timbres.mean(axis=0), np.linalg.inv(ledoit_wolf(timbres)[0] + least)


def _distances(timbres: Numbers, centre: Numbers, precision: Numbers) -> Numbers:
    """Logarithms, whose spread is near to normal."""
    offsets = timbres - centre
    return np.log(np.sum(offsets @ precision * offsets, axis=1) + 1) / 2
