"""Syllables, vowels and pauses, found from the level and the voicing."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from edgedrowsy.voice.acoustics.framing import Indices, runs
from edgedrowsy.voice.acoustics.tracks import Tracks
from edgedrowsy.voice.audio import FRAME_S

_DIP_DB, _CLOSEST, _SURROUNDINGS = 2.0, 6, 51  # The last two are frames.
_VOWEL_DB = 6.0  # A vowel lasts while the level stays this near to its peak.
_FAINT_DB = 15.0  # Below the usual level; a stray sound this faint must not stretch the speech.
_CLICK_FRAMES = 6  # A sound this short does not end a pause.
_SHORTEST_PAUSE_S = 0.25  # A stop's closure is shorter.


def span(tracks: Tracks) -> slice:
    """From the first clearly voiced frame to the last: the wait around is not the speaker's."""
    voiced = np.flatnonzero(tracks.voiced & (tracks.without_gain(["level_db"])[:, 0] > -_FAINT_DB))
    return slice(voiced[0], voiced[-1] + 1)


def spoken_s(tracks: Tracks) -> float:
    return len(tracks.voiced[span(tracks)]) * FRAME_S


def syllables(tracks: Tracks) -> Indices:
    """The frames of syllable nuclei: voiced peaks of the level, with a dip on both sides."""
    peaks, _ = signal.find_peaks(  # A held tone's plateau is no peak.
        tracks["level_db"],
        prominence=_DIP_DB,
        distance=_CLOSEST,
        wlen=_SURROUNDINGS,
        plateau_size=(1, _CLOSEST),
    )
    spoken = span(tracks)
    return peaks[tracks.voiced[peaks] & (peaks >= spoken.start) & (peaks < spoken.stop)]


def vocalic(tracks: Tracks) -> NDArray[np.bool_]:
    """The voiced frames that are nearly as loud as the nearest syllable nucleus."""
    if not len(nuclei := syllables(tracks)):
        return tracks.voiced
    nearest = nuclei[np.searchsorted((nuclei[1:] + nuclei[:-1]) / 2, np.arange(len(tracks)))]
    return tracks.voiced & (tracks["level_db"] > tracks["level_db"][nearest] - _VOWEL_DB)


def lengths_s(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.diff(runs(mask))[:, 0] * FRAME_S


def pauses_s(tracks: Tracks) -> NDArray[np.float64]:
    sounding = ndimage.binary_opening(tracks.speech, np.ones(_CLICK_FRAMES + 1, bool))
    sounding[[span(tracks).start, span(tracks).stop - 1]] = True
    gaps = lengths_s(~sounding[span(tracks)])
    return gaps[gaps >= _SHORTEST_PAUSE_S]
