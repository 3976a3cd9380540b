"""One recording in a few dozen named numbers."""

import numpy as np

from edgedrowsy.voice.acoustics import timing
from edgedrowsy.voice.acoustics.tracks import VOICED, Tracks
from edgedrowsy.voice.audio import FRAME_S


def summarise(tracks: Tracks) -> dict[str, float]:
    """Medians over the voiced frames, then the timing."""
    medians = np.median(tracks.measures[tracks.voiced, : len(VOICED)], axis=0)
    quartiles = np.percentile(tracks["f0_hz"][tracks.voiced], [25, 75])
    spoken_s = timing.spoken_s(tracks)
    pauses_s, syllables = timing.pauses_s(tracks), len(timing.syllables(tracks))
    summary = {
        **dict(zip(VOICED, medians, strict=True)),
        "f0_spread_semitones": 12 * np.log2(quartiles[1] / quartiles[0]),
        "entropy": np.median(tracks["entropy"][timing.span(tracks)]),
        "syllables_per_s": syllables / spoken_s,
        "articulation_per_s": syllables / (spoken_s - pauses_s.sum()),
        "pauses_per_min": len(pauses_s) * 60 / spoken_s,
        "pause_share": pauses_s.sum() / spoken_s,
        "voiced_share": tracks.voiced[timing.span(tracks)].mean(),
        "spoken_s": spoken_s,
        "duration_s": len(tracks) * FRAME_S,
    }
    return {name: float(value) for name, value in summary.items()}
