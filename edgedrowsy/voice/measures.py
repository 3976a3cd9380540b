"""What can be said without labels: a recording's measures, and how they differ from others'."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.errors import DataError
from edgedrowsy.voice.acoustics import tracks
from edgedrowsy.voice.acoustics.summary import summarise
from edgedrowsy.voice.audio import HOP, RATE
from edgedrowsy.voice.cache import Folder, fingerprint
from edgedrowsy.voice.quality.frames import with_derivatives
from edgedrowsy.voice.reading.errors import reading_errors
from edgedrowsy.voice.reading.recogniser import DEFAULT, open_recognisers
from edgedrowsy.voice.recording import Progress, Recording, Source, as_recordings, each

FEWEST_RESTED = 2
# None of these grows with the recording's length or its gain.
_COMPARED = (
    *("f0_hz", "f0_spread_semitones"),
    *("syllables_per_s", "articulation_per_s", "entropy"),
    *("pauses_per_min", "pause_share"),
    *("h1_h2_db", "h2_h4_db", "h4_h2k_db", "cpp_db", "hnr_db", "f1_hz", "f2_hz", "f3_hz"),
)


class Difference(NamedTuple):
    value: float
    rested_mean: float
    rested_deviation: float
    deviations: float | None  # None if the rested recordings do not vary at all.


def features(
    source: Source,
    *,
    recognisers: Sequence[str] = (DEFAULT,),
    language: str | None = None,
    cache: Folder = None,
) -> dict[str, float]:
    """Medians and timing; for a `Recording` with a `text`, its reading errors too."""
    (recording,) = as_recordings([source])
    summary = summarise(tracks.read(recording.path, cache))
    if recording.text is None:
        return summary
    return summary | reading_errors(recording, open_recognisers(recognisers, language, cache))


def frame_features(source: Source, *, cache: Folder = None) -> dict[str, NDArray[Any]]:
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


def compare(
    source: Source,
    rested: Iterable[Source],
    *,
    recognisers: Sequence[str] = (DEFAULT,),
    language: str | None = None,
    cache: Folder = None,
    progress: Progress | None = None,
) -> dict[str, Difference]:
    """Sets a recording against the same person's rested ones. It is no verdict on sleepiness.

    Reading errors are compared if every recording has a `text`.
    """
    own, *others = as_recordings([source]) + as_recordings(rested)
    # A wildcard may well name the recording itself, which would pull the mean towards it.
    distinct = {fingerprint(recording.path): recording for recording in others}
    distinct.pop(fingerprint(own.path), None)
    if len(distinct) < FEWEST_RESTED:
        raise DataError(
            f"a deviation needs {FEWEST_RESTED} other rested recordings, not {len(distinct)}; "
            "five or more make it steadier"
        )
    recordings = [own, *distinct.values()]
    if any(recording.text is None for recording in recordings):
        recordings = [Recording(recording.path) for recording in recordings]

    def measure(recording: Recording) -> dict[str, float]:
        return features(recording, recognisers=recognisers, language=language, cache=cache)

    now, *before = each(recordings, measure, "features", progress)
    differences = {}
    for name in (*_COMPARED, *(name for name in now if name.endswith("_rate"))):
        values = [row[name] for row in before]
        mean, deviation = float(np.mean(values)), float(np.std(values, ddof=1))
        deviations = (now[name] - mean) / deviation if np.ptp(values) else None
        differences[name] = Difference(now[name], mean, deviation, deviations)
    return differences
