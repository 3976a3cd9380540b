"""Every frame's measures of one recording, computed a block at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from edgedrowsy.voice import audio
from edgedrowsy.voice.acoustics import cepstra, formants, harmonics, pitch
from edgedrowsy.voice.acoustics.framing import Indices
from edgedrowsy.voice.audio import FRAME_S, HOP, VERSION, Floats
from edgedrowsy.voice.cache import Store, cached

FORMANTS = ("f1_hz", "f2_hz", "f3_hz")
BANDWIDTHS = ("b1_hz", "b2_hz", "b3_hz")
FORMANT_AMPLITUDES = ("a1_db", "a2_db", "a3_db")
HARMONICS = ("h1_db", "h2_db", "h4_db")
TILTS = ("h1_h2_db", "h2_h4_db", "h4_h2k_db")
_PERIODIC = (*HARMONICS, *FORMANT_AMPLITUDES, *TILTS, "cpp_db")
VOICED = ("f0_hz", "hnr_db", *FORMANTS, *BANDWIDTHS, *_PERIODIC)  # NaN in the other frames.
MEASURES = (*VOICED, "level_db", "entropy")
VOICE_QUALITY = ("f0_hz", *FORMANTS, *FORMANT_AMPLITUDES, *TILTS, "cpp_db")  # The paper's set.

_BLOCK, _CONTEXT = 800, 20  # Frames. The paths settle well within the context on either side.
_REACH = 7 * HOP  # No window reaches further from its frame.
_FEWEST_VOICED = 10
_SYLLABLE_FRAMES, _STEADY_DB, _CLEAR_DB = 10, 5, 7
_SPEECH_RANGE_DB, _LEAST_RANGE_DB, _ABOVE_NOISE_DB = 35, 15, 6


@dataclass(frozen=True, eq=False)
class Tracks:
    """Frame `n` is centred `n` times 10 ms into the recording. `tracks["f0_hz"]` is a column."""

    measures: Floats  # One column for each of `MEASURES`.
    mfcc: Floats
    speech: NDArray[np.bool_]  # Frames that are neither pauses nor background.

    def __getitem__(self, name: str) -> Floats:
        return self.measures[:, MEASURES.index(name)]

    def __len__(self) -> int:
        return len(self.measures)

    @cached_property
    def voiced(self) -> NDArray[np.bool_]:
        return ~np.isnan(self["f0_hz"])

    def without_gain(self, names: Iterable[str]) -> Floats:
        """Those columns, with amplitudes relative to the voice's usual level."""
        level = np.median(self["level_db"][self.voiced])
        absolute = (*HARMONICS, *FORMANT_AMPLITUDES, "level_db")
        return np.column_stack([self[name] - level * (name in absolute) for name in names])


def read(path: Path, cache: Store = None, version: int = VERSION) -> Tracks:
    def compute() -> dict[str, NDArray[np.generic]]:
        tracks = analyse(audio.stream(path, version=version), version)
        return {"measures": tracks.measures, "mfcc": tracks.mfcc, "speech": tracks.speech}

    tracks = Tracks(**cached(cache, path, f"tracks {version}", compute))
    if (voiced := tracks.voiced.sum()) < _FEWEST_VOICED:
        raise audio.unusable(path, f"has no speech: only {voiced * FRAME_S:.2f} s is voiced")
    if _is_steady_noise(tracks):
        raise audio.unusable(path, "has no speech: nothing stands out from a steady noise")
    return tracks


def _is_steady_noise(tracks: Tracks) -> bool:
    """An engine is periodic at times, but it has neither syllables nor a held vowel's clarity."""
    level_db = ndimage.uniform_filter1d(tracks["level_db"], _SYLLABLE_FRAMES)
    steady = level_db[tracks.voiced].max() - np.percentile(level_db[tracks.speech], 10) < _STEADY_DB
    return bool(steady and np.median(tracks["hnr_db"][tracks.voiced]) < _CLEAR_DB)


def analyse(blocks: Iterable[Floats], version: int = VERSION) -> Tracks:
    """`blocks` are consecutive 16 kHz samples, cut anywhere."""
    measures, mfcc = map(np.concatenate, zip(*_analyse_blocks(blocks, version), strict=True))
    voiced = ~np.isnan(measures[:, MEASURES.index("f0_hz")])
    speech = _find_speech(measures[:, MEASURES.index("level_db")], voiced)
    measures[~speech, : len(VOICED)] = np.nan  # Hum, and voices in the background.
    return Tracks(measures, mfcc, speech)


def _find_speech(level_db: Floats, voiced: NDArray[np.bool_]) -> NDArray[np.bool_]:
    if not voiced.any():
        return voiced
    loud_db = np.percentile(level_db[voiced], 95)
    spoken = np.flatnonzero(voiced & (level_db > loud_db - _LEAST_RANGE_DB))
    noise_db = np.percentile(level_db[spoken[0] : spoken[-1] + 1], 2)
    least_db, most_db = loud_db - _SPEECH_RANGE_DB, loud_db - _LEAST_RANGE_DB
    return level_db > np.clip(noise_db + _ABOVE_NOISE_DB, least_db, most_db)


def _analyse_blocks(blocks: Iterable[Floats], version: int) -> Iterator[tuple[Floats, Floats]]:
    rest, done = np.zeros(_REACH, np.float32), 0  # `done` frames of `rest` are only context.
    for block in blocks:
        rest = np.concatenate([rest, block])
        while len(rest) >= (needed := (done + _BLOCK + _CONTEXT) * HOP + 2 * _REACH):
            measures, mfcc = _measure(rest[:needed], version)
            yield measures[done:-_CONTEXT], mfcc[done:-_CONTEXT]
            rest, done = rest[(done + _BLOCK - _CONTEXT) * HOP :], _CONTEXT
    measures, mfcc = _measure(np.pad(rest, (0, _REACH)), version)
    yield measures[done:], mfcc[done:]


def _measure(samples: Floats, version: int) -> tuple[Floats, Floats]:
    centres = np.arange(_REACH, len(samples) - _REACH, HOP)
    f0, harmonicity, level = pitch.track(samples, centres, version)
    power = cepstra.spectra(samples, centres)
    mfcc = cepstra.mfcc(power)
    measures = np.full((len(centres), len(MEASURES)), np.nan, np.float32)
    measures[:, len(VOICED) :] = np.column_stack([level, cepstra.entropy(mfcc)])
    if len(voiced := np.flatnonzero(~np.isnan(f0))):
        hz, widths = formants.track(power[voiced * cepstra.STEPS], voiced, version)
        periodic = _periodic(samples, centres[voiced], f0[voiced], hz, version)
        measures[voiced, : len(VOICED)] = np.column_stack(
            [f0[voiced], harmonicity[voiced], hz, widths, periodic]
        )
    return measures, mfcc[:: cepstra.STEPS].copy()


def _periodic(
    samples: Floats, centres: Indices, f0: Floats, formants_hz: Floats, version: int
) -> Floats:
    """VoiceSauce averages these over the last 20 ms; so do we, from 15 and 5 ms ago."""
    follows = (np.diff(centres) == HOP) & (np.abs(np.diff(np.log2(f0))) < 0.25)
    before = np.arange(len(centres)) - np.concatenate([[False], follows])
    midway, f0 = centres - HOP // 2, (f0 + f0[before]) / 2
    heights = harmonics.amplitudes(samples, midway, f0, formants_hz)
    tilts = heights[:, :3] - heights[:, 1:4]
    values = np.column_stack(
        [
            heights[:, :3],
            heights[:, 4:],
            tilts,
            harmonics.cepstral_peak(samples, midway, f0, version),
        ]
    )
    return (values + values[before]) / 2
