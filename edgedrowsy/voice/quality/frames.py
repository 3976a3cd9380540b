"""The paper's three sets of frame features, each with its first and second derivatives."""

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.voice.acoustics.framing import runs
from edgedrowsy.voice.acoustics.tracks import VOICE_QUALITY, Tracks
from edgedrowsy.voice.audio import Floats

SETS = ("vqual", "mfcc", "entropy")


def frames(tracks: Tracks, name: str) -> Floats:
    """The voiced frames for "vqual", the spoken ones otherwise. None depends on the gain."""
    if name == "vqual":
        return with_derivatives(tracks.without_gain(VOICE_QUALITY), tracks.voiced)
    if name == "entropy":
        return with_derivatives(tracks["entropy"][:, None], tracks.speech)
    mfcc = tracks.mfcc.copy()
    mfcc[:, 0] -= np.median(mfcc[tracks.voiced, 0])
    return with_derivatives(mfcc, tracks.speech)


def with_derivatives(values: Floats, kept: NDArray[np.bool_]) -> Floats:
    """The kept rows. A slope is fitted to five frames, and never across a gap."""
    lengths = np.diff(runs(kept))[:, 0]
    last = np.repeat(np.cumsum(lengths) - 1, lengths)
    first, rows = last - np.repeat(lengths - 1, lengths), np.arange(len(last))

    def slope(of: Floats) -> Floats:
        ahead, far_ahead = (of[np.minimum(rows + n, last)] for n in (1, 2))
        behind, far_behind = (of[np.maximum(rows - n, first)] for n in (1, 2))
        return (ahead - behind + 2 * (far_ahead - far_behind)) / 10

    velocity = slope(values[kept])
    return np.hstack([values[kept], velocity, slope(velocity)])
