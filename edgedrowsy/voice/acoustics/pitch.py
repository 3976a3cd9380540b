"""F0 and the harmonics-to-noise ratio: autocorrelation peaks, joined by a smooth path."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, signal

from edgedrowsy.voice.acoustics.framing import (
    TINY,
    Indices,
    cheapest_path,
    decibels,
    power_of,
    windows,
)
from edgedrowsy.voice.audio import RATE, Floats

LOWEST_HZ, HIGHEST_HZ = 65, 600  # Just above mains hum.
_LENGTH, _SIZE, _CANDIDATES = 640, 1024, 4
_AROUND, _DOUBT_PER_DB = 25, 0.02  # The first is frames.
_OCTAVE_COST = 0.03  # A signal also repeats at twice its period, so prefer the shorter.
_JUMP_COST, _SWITCH_COST = 0.4, 0.3  # For an octave between frames; for voicing to start or end.
_BASS_HZ, _THIN_DB = 230, 21  # Speech has more below it than this, unless it was cut.
_LINE_HZ = 280  # A telephone passes a higher fundamental.
_LEAP_OCTAVES, _LEAP_COST = 0.85, 0.3  # Further above a voice's low notes is often a harmonic.

_WINDOW = np.hanning(_LENGTH + 2)[1:-1].astype(np.float32)
_LAGS = slice(RATE // HIGHEST_HZ - 1, RATE // LOWEST_HZ + 2)
_WINDOW_OVERLAP = fft.irfft(power_of(fft.rfft(_WINDOW, _SIZE)))[_LAGS] / np.sum(_WINDOW**2)
_HZ = fft.rfftfreq(_SIZE, 1 / RATE).astype(np.float32)
# The harmonics carry a low pitch. As a weight on the spectrum, this slope would shift its peaks.
_ABOVE_RUMBLE = signal.butter(2, 200, "highpass", fs=RATE)
_BELOW_HISS = 1 / (1 + (_HZ / 1500) ** 4)
_ABOVE_ROAD = _HZ**8 / (_HZ**8 + np.float32(300) ** 8)  # Most of a cabin's noise lies below.
_BANDS = np.column_stack([np.ones_like(_HZ), _BELOW_HISS, _ABOVE_ROAD, _HZ < _BASS_HZ])
_BANDS *= 2 / _SIZE / np.sum(_WINDOW**2)
# A Gaussian of 60 Hz over the bins up to 3 kHz. It spans a harmonic, but not its neighbours.
_SMOOTHING = np.exp(-0.5 * ((_HZ[:200, None] - _HZ[:200]) / 60) ** 2).round(6)
_SMOOTHING /= _SMOOTHING.sum(axis=0)
_LEVELLED, _LEVELLED_RANGE = 0.6, 1e-4  # The share of each harmonic's level, within 40 dB.


class _Voicing(NamedTuple):
    even: float  # The correlation at which voiced and unvoiced are equally likely.
    weak_db: float  # How far a voiced frame may lie below the sounds around, without doubt.


_FULL, _THIN = _Voicing(0.5, 10), _Voicing(0.35, 20)


class _Candidates(NamedTuple):
    """For each frame, the best peaks of its correlation."""

    f0: Floats
    strength: Floats
    merit: Floats
    places: Indices


def track(samples: Floats, centres: Indices, version: int) -> tuple[Floats, Floats, Floats]:
    """Each frame's F0 (NaN if unvoiced), its harmonics-to-noise ratio and its level over 300 Hz."""
    filtered = signal.lfilter(*_ABOVE_RUMBLE, samples).astype(np.float32)
    frames = windows(filtered, centres - _LENGTH // 2, _LENGTH)
    frames *= _WINDOW
    power = power_of(fft.rfft(frames, _SIZE))
    bands = power @ _BANDS
    whole, low, level, _ = decibels(bands).T
    weakness_db = ndimage.maximum_filter1d(whole, _AROUND) - low
    correlation = _correlation(power)
    _, low_db, _, bass_db = decibels(bands.sum(axis=0))
    thin = version > 1 and low_db - bass_db > _THIN_DB
    found = _thin_voice(power, correlation, weakness_db) if thin else None
    f0, strength = found or _follow(_candidates(correlation), weakness_db, _FULL)
    periodic = np.clip(strength, 1e-3, 1 - 1e-4)
    return f0, np.where(np.isnan(f0), np.nan, decibels(periodic / (1 - periodic))), level


def _thin_voice(
    power: Floats, correlation: Floats, weakness_db: Floats
) -> tuple[Floats, Floats] | None:
    """A voice whose bass was cut, as on a telephone. None if it is only a high voice.

    It repeats nearly as well at the harmonic that F1 lifts, so its harmonics are levelled.
    """
    levelled, low = np.zeros_like(power), power[:, : len(_SMOOTHING)]
    envelope = low @ _SMOOTHING
    envelope += _LEVELLED_RANGE * envelope.max(axis=1, keepdims=True) + TINY
    levelled[:, : len(_SMOOTHING)] = low / envelope**_LEVELLED
    peaks = _candidates(_correlation(levelled))
    # The harmonics-to-noise ratio is that of the sound itself, not of its levelled spectrum.
    peaks = peaks._replace(strength=_summits(correlation, peaks.places)[1])
    f0, strength = _follow(peaks, weakness_db, _THIN)
    # The lower quartile stays true even if most frames took a harmonic.
    if np.isnan(f0).all() or (low_hz := np.percentile(f0[f0 > 0], 25)) > _LINE_HZ:
        return None
    if np.nanmax(f0) <= (leap_hz := np.float32(low_hz * 2**_LEAP_OCTAVES)):
        return f0, strength
    doubt = _LEAP_COST * np.clip(np.log2(peaks.f0 / leap_hz), 0, 0.5)
    return _follow(peaks._replace(merit=peaks.merit - doubt), weakness_db, _THIN)


def _correlation(power: Floats) -> Floats:
    correlation = fft.irfft(power * _BELOW_HISS)
    return correlation[:, _LAGS] / (correlation[:, :1] + TINY) / _WINDOW_OVERLAP


def _follow(peaks: _Candidates, weakness_db: Floats, voicing: _Voicing) -> tuple[Floats, Floats]:
    """The F0 and the strength along the best path, whose last state is "unvoiced"."""
    # Where the voice's band is far weaker than the sounds around, a period is likely hum.
    unvoiced = voicing.even + _DOUBT_PER_DB * np.clip(weakness_db - voicing.weak_db, 0, None)
    octaves, states = np.log2(peaks.f0), _CANDIDATES + 1
    changes = np.full((len(octaves) - 1, states, states), _SWITCH_COST, np.float32)
    changes[:, :-1, :-1] = _JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    changes[:, -1, -1] = 0
    path = cheapest_path(-np.column_stack([peaks.merit, unvoiced]), changes)
    chosen = np.arange(len(path)), path % _CANDIDATES
    return np.where(path < _CANDIDATES, peaks.f0[chosen], np.nan), peaks.strength[chosen]


def _candidates(correlation: Floats) -> _Candidates:
    left, middle, right = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    lags = np.arange(_LAGS.start + 1, _LAGS.stop - 1, dtype=np.float32)
    bonus = _OCTAVE_COST * np.log2(lags[-1] / lags)
    merits = np.where((middle > left) & (middle >= right), np.minimum(middle, 1) + bonus, -10)
    rows = np.arange(len(merits))
    best, merit = (np.empty((len(rows), _CANDIDATES), kind) for kind in (np.intp, np.float32))
    for rank in range(_CANDIDATES):
        best[:, rank] = peak = merits.argmax(axis=1)
        merit[:, rank], merits[rows, peak] = merits[rows, peak], -10
    shift, height = _summits(correlation, best + 1)
    return _Candidates(RATE / (lags[best] + shift), height, merit, best + 1)


def _summits(correlation: Floats, places: Indices) -> tuple[Floats, Floats]:
    """The offset and the height of a parabola through each place and its neighbours."""
    a, b, c = (np.take_along_axis(correlation, places + n, axis=1) for n in (-1, 0, 1))
    shift = np.clip((a - c) / np.minimum(2 * (a - 2 * b + c), -TINY), -0.5, 0.5)
    return shift, b - (a - c) * shift / 4
