"""The paper's acoustic features. It only names them, so the details are our reading."""

import numpy as np

from edgedrowsy.voice.acoustics import timing
from edgedrowsy.voice.acoustics.tracks import BANDWIDTHS, FORMANT_AMPLITUDES, HARMONICS, Tracks
from edgedrowsy.voice.audio import FRAME_S

_MEASURES = (*HARMONICS, *FORMANT_AMPLITUDES, *BANDWIDTHS, "hnr_db")


def acoustic_features(tracks: Tracks) -> dict[str, float]:
    """For the voiced and the vocalic parts: their length and share, and medians within them."""
    spoken_s, values = timing.spoken_s(tracks), tracks.without_gain(_MEASURES)
    features: dict[str, float] = {}
    for part, mask in (("voiced", tracks.voiced), ("vocalic", timing.vocalic(tracks))):
        total_s, medians = (
            mask[timing.span(tracks)].sum() * FRAME_S,
            np.median(values[mask], axis=0),
        )
        own = {
            "total_s": total_s,
            "share": total_s / spoken_s,
            "mean_s": timing.lengths_s(mask).mean(),
        }
        own |= dict(zip(_MEASURES, medians, strict=True))
        features |= {f"{part}/{name}": float(value) for name, value in own.items()}
    return features
