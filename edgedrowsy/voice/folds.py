"""Groups training recordings so that a setting is judged on voices that it was not fitted to."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

from edgedrowsy.errors import DataError
from edgedrowsy.voice.acoustics.framing import Indices
from edgedrowsy.voice.audio import Floats
from edgedrowsy.voice.intervals import Numbers
from edgedrowsy.voice.recording import Recording

FOLDS, FEWEST_RECORDINGS = 5, 20
_VOICES = 20


def check_size(recordings: Sequence[Recording]) -> None:
    if len(recordings) < FEWEST_RECORDINGS:
        raise DataError(f"training needs {FEWEST_RECORDINGS} recordings, not {len(recordings)}")


def voices(recordings: Sequence[Recording], timbres: Sequence[Floats | Numbers]) -> Indices:
    """A number for each speaker. Without enough named ones, voices that sound alike stand in."""
    speakers = [recording.speaker for recording in recordings]
    if None in speakers or len(set(speakers)) < FOLDS:
        clusters = KMeans(min(_VOICES, len(recordings) // 4), n_init=1, random_state=0)
        speakers = clusters.fit_predict(scale(np.array(timbres, float)))
    return np.unique(np.array(speakers), return_inverse=True)[1]


def assign(voices: Indices, labels: Numbers) -> Indices:
    """Each recording's fold."""
    # Dealt out and back in the order of their labels, so that every fold spans the scale.
    ranks = np.argsort(np.argsort(np.bincount(voices, labels) / np.bincount(voices), kind="stable"))
    return np.where(ranks // FOLDS % 2, FOLDS - 1 - ranks % FOLDS, ranks % FOLDS)[voices]
