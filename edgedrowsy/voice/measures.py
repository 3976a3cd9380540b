"""What can be said without labels: a recording's measures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.voice.acoustics import tracks
from edgedrowsy.voice.acoustics.summary import summarise
from edgedrowsy.voice.audio import HOP, RATE
from edgedrowsy.voice.cache import Store
from edgedrowsy.voice.quality.frames import with_derivatives
from edgedrowsy.voice.reading.errors import reading_errors
from edgedrowsy.voice.reading.recogniser import DEFAULT, open_recognisers
from edgedrowsy.voice.recording import Source, as_recordings


def features(
    source: Source,
    *,
    recognisers: Sequence[str] = (DEFAULT,),
    language: str | None = None,
    cache: Store = None,
) -> dict[str, float]:
    """Medians and timing; for a `Recording` with a `text`, its reading errors too."""
    (recording,) = as_recordings([source])
    summary = summarise(tracks.read(recording.path, cache))
    if recording.text is None:
        return summary
    return summary | reading_errors(recording, open_recognisers(recognisers, language, cache))


def frame_features(source: Source, *, cache: Store = None) -> dict[str, NDArray[Any]]:
    """Columns with a value every 10 ms; those of the voice are NaN in unvoiced frames."""
    heard = tracks.read(as_recordings([source])[0].path, cache)
    columns: dict[str, NDArray[Any]] = {"time_s": np.arange(len(heard)) * HOP / RATE}
    columns |= {name: heard[name] for name in tracks.MEASURES}
    columns |= {f"mfcc_{n}": column for n, column in enumerate(heard.mfcc.T)}
    for name in (*tracks.VOICE_QUALITY, "entropy", *(n for n in columns if "mfcc" in n)):
        known, slopes = ~np.isnan(columns[name]), np.full((2, len(heard)), np.nan, np.float32)
        slopes[:, known] = with_derivatives(columns[name][:, None], known)[:, 1:].T
        columns[f"{name}_delta"], columns[f"{name}_delta2"] = slopes
    return columns
