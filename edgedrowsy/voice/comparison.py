"""How a recording differs from the same person's rested ones, as far as so few can tell."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edgedrowsy.errors import DataError
from edgedrowsy.voice import audio
from edgedrowsy.voice.acoustics import channel, tracks
from edgedrowsy.voice.acoustics.cepstra import FILTER_HZ
from edgedrowsy.voice.cache import Memory, Store, fingerprint
from edgedrowsy.voice.intervals import reach
from edgedrowsy.voice.measures import features
from edgedrowsy.voice.reading.recogniser import DEFAULT
from edgedrowsy.voice.recording import Progress, Recording, Source, as_recordings, each

FEWEST_RESTED, ENOUGH_RESTED = 2, 5  # With fewer, the range is over three deviations each way.
TOO_FEW = "too few to tell"
_TAIL = 0.025
# On one microphone, sentences seldom lie this far from their median, or from each other.
_CHANNEL_DB, _CHANNEL_SPREAD_DB = 12, 18
# None of these grows with the recording's length or its gain.
_COMPARED = (
    *("f0_hz", "f0_spread_semitones"),
    *("syllables_per_s", "articulation_per_s", "entropy"),
    *("pauses_per_min", "pause_share"),
    *("h1_h2_db", "h2_h4_db", "h4_h2k_db", "cpp_db", "hnr_db", "f1_hz", "f2_hz", "f3_hz"),
)


class ChannelWarning(UserWarning):
    """The recordings seem to come through different microphones, lines or rooms."""


class Difference(NamedTuple):
    """The three that may be None are so if the rested recordings do not vary at all."""

    value: float
    rested_mean: float
    rested_deviation: float
    deviations: float | None  # Of few recordings it is often huge by chance; read `finding`.
    low: float | None  # The range that holds 95% of further rested recordings.
    high: float | None
    finding: str  # "lower", "higher", "within range", "too few to tell" or "no spread".


class _Channel(NamedTuple):
    channels: int
    levels_db: dict[str, float]  # Against the voice.


def compare(
    source: Source,
    rested: Iterable[Source],
    *,
    recognisers: Sequence[str] = (DEFAULT,),
    language: str | None = None,
    cache: Store = None,
    progress: Progress | None = None,
) -> dict[str, Difference]:
    """Sets a recording against the same person's rested ones. It is no verdict on sleepiness.

    Reading errors are compared if every recording has a `text`. It may give a `ChannelWarning`.
    """
    own, *others = as_recordings([source]) + as_recordings(rested)
    # A wildcard may well name the recording itself, which would pull the mean towards it.
    distinct = {fingerprint(recording.path): recording for recording in others}
    distinct.pop(fingerprint(own.path), None)
    if len(distinct) < FEWEST_RESTED:
        raise DataError(
            f"a comparison needs {FEWEST_RESTED} other rested recordings, not {len(distinct)}, "
            f"and {ENOUGH_RESTED} to tell much"
        )
    recordings = [own, *distinct.values()]
    if any(recording.text is None for recording in recordings):
        recordings = [Recording(recording.path) for recording in recordings]

    def measure(recording: Recording) -> tuple[dict[str, float], _Channel]:
        store = Memory() if cache is None else cache
        values = features(recording, recognisers=recognisers, language=language, cache=store)
        return values, _channel(recording, store)

    (now, *before), channels = zip(*each(recordings, measure, "features", progress), strict=True)
    if changes := "; ".join(_channel_changes(channels[0], channels[1:])):
        cause = "another microphone, line or room may explain any difference"
        warnings.warn(f"{cause}: {changes}", ChannelWarning, stacklevel=2)
    # Less speech gives less steady measures.
    variance = max(1, 1 / now["spoken_s"] / np.mean([1 / row["spoken_s"] for row in before]))
    return {
        name: _difference(name, now[name], [row[name] for row in before], variance)
        for name in (*_COMPARED, *(name for name in now if name.endswith("_rate")))
    }


def _difference(name: str, value: float, rested: list[float], variance: float) -> Difference:
    mean, deviation = float(np.mean(rested)), float(np.std(rested, ddof=1))
    inside = TOO_FEW if len(rested) < ENOUGH_RESTED else "within range"
    if not np.ptp(rested):
        finding = inside if inside == TOO_FEW else "no spread"
        return Difference(value, mean, deviation, None, None, None, finding)
    half = max(deviation, _least_deviation(name, mean)) * float(reach(_TAIL, len(rested), variance))
    low = max(mean - half, -math.inf if name.endswith("_db") else 0.0)
    high = min(mean + half, 1.0 if name.endswith("_share") else math.inf)
    finding = "lower" if value < low else "higher" if value > high else inside
    return Difference(value, mean, deviation, (value - mean) / deviation, low, high, finding)


def _least_deviation(name: str, mean: float) -> float:
    """About what saving the same speech another way can do. Any closer agreement is luck."""
    return 0.5 if name.endswith("_db") else 0.02 if name == "entropy" else 0.02 * mean


def _channel(recording: Recording, store: Store) -> _Channel:
    heard = tracks.read(recording.path, store)
    spectrum = channel.spectrum_db(heard)
    spectrum -= spectrum[(FILTER_HZ > 400) & (FILTER_HZ < 3000)].mean()
    levels = {
        "bass": float(spectrum[FILTER_HZ < 200].mean()),
        "treble": float(spectrum[FILTER_HZ > 4200].mean()),
        "noise": -channel.clearance_db(heard),
    }
    return _Channel(audio.channels(recording.path), levels)


def _channel_changes(own: _Channel, rested: Sequence[_Channel]) -> Iterator[str]:
    if own.channels not in (counts := sorted({other.channels for other in rested})):
        theirs = " or ".join(map(str, counts))
        yield f"the number of channels is {own.channels} here and {theirs} in the rested ones"
    for name, level_db in own.levels_db.items():
        levels_db = [other.levels_db[name] for other in rested]
        if (spread_db := np.ptp(levels_db)) > _CHANNEL_SPREAD_DB:
            yield f"the rested recordings differ by {spread_db:.0f} dB in {name}"
        elif abs(change_db := level_db - np.median(levels_db)) > _CHANNEL_DB:
            way = "more" if change_db > 0 else "less"
            yield f"this one has {abs(change_db):.0f} dB {way} {name}"
