"""What the microphone, the line and the room leave in a whole recording."""

import numpy as np

from edgedrowsy.voice.acoustics import cepstra
from edgedrowsy.voice.acoustics.tracks import Tracks
from edgedrowsy.voice.audio import Floats

_INAUDIBLE_DB = 50  # Noise further below the voice changes no measure.


def timbre(tracks: Tracks) -> Floats:
    """The mean MFCCs of the speech, but for the first, which is the gain."""
    return tracks.mfcc[tracks.speech, 1:].mean(axis=0)


def spectrum_db(tracks: Tracks) -> Floats:
    """The mean level of the speech at each of `cepstra.FILTER_HZ`, smoothed."""
    return cepstra.filter_levels_db(tracks.mfcc[tracks.speech].mean(axis=0))


def clearance_db(tracks: Tracks) -> float:
    """How far the voice stands above the quietest moments."""
    return min(-float(np.percentile(tracks.without_gain(["level_db"]), 5)), _INAUDIBLE_DB)
