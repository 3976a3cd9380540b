"""F0 and the harmonics-to-noise ratio: autocorrelation peaks, joined by a smooth path."""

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
_VOICED = 0.5  # The correlation at which voiced and unvoiced are equally likely.
_AROUND, _WEAK_DB, _DOUBT_PER_DB = 25, 10, 0.02  # The first is frames.
_OCTAVE_COST = 0.03  # A signal also repeats at twice its period, so prefer the shorter.
_JUMP_COST, _SWITCH_COST = 0.4, 0.3  # For an octave between frames; for voicing to start or end.

_WINDOW = np.hanning(_LENGTH + 2)[1:-1].astype(np.float32)
_LAGS = slice(RATE // HIGHEST_HZ - 1, RATE // LOWEST_HZ + 2)
_WINDOW_OVERLAP = fft.irfft(power_of(fft.rfft(_WINDOW, _SIZE)))[_LAGS] / np.sum(_WINDOW**2)
_HZ = fft.rfftfreq(_SIZE, 1 / RATE).astype(np.float32)
# The harmonics carry a low pitch. As a weight on the spectrum, this slope would shift its peaks.
_ABOVE_RUMBLE = signal.butter(2, 200, "highpass", fs=RATE)
_BELOW_HISS = 1 / (1 + (_HZ / 1500) ** 4)
_ABOVE_ROAD = _HZ**8 / (_HZ**8 + np.float32(300) ** 8)  # Most of a cabin's noise lies below.
_BANDS = np.column_stack([np.ones_like(_HZ), _BELOW_HISS, _ABOVE_ROAD])
_BANDS *= 2 / _SIZE / np.sum(_WINDOW**2)


def track(samples: Floats, centres: Indices) -> tuple[Floats, Floats, Floats]:
    """Each frame's F0 (NaN if unvoiced), its harmonics-to-noise ratio and its level over 300 Hz."""
    filtered = signal.lfilter(*_ABOVE_RUMBLE, samples).astype(np.float32)
    frames = windows(filtered, centres - _LENGTH // 2, _LENGTH)
    frames *= _WINDOW
    power = power_of(fft.rfft(frames, _SIZE))
    whole, low, level = decibels(power @ _BANDS).T
    correlation = fft.irfft(power * _BELOW_HISS)
    f0, strength, merit = _candidates(
        correlation[:, _LAGS] / (correlation[:, :1] + TINY) / _WINDOW_OVERLAP
    )
    # The last state is "unvoiced".
    costs = -np.column_stack([merit, _unvoiced_merit(low, whole)])
    changes = np.full((len(f0) - 1, _CANDIDATES + 1, _CANDIDATES + 1), _SWITCH_COST, np.float32)
    octaves = np.log2(f0)
    changes[:, :-1, :-1] = _JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    changes[:, -1, -1] = 0
    path = cheapest_path(costs, changes)
    voiced, chosen = path < _CANDIDATES, (np.arange(len(path)), path % _CANDIDATES)
    periodic = np.clip(strength[chosen], 1e-3, 1 - 1e-4)
    harmonicity = decibels(periodic / (1 - periodic))
    return np.where(voiced, f0[chosen], np.nan), np.where(voiced, harmonicity, np.nan), level


def _unvoiced_merit(low_db: Floats, whole_db: Floats) -> Floats:
    """Where the voice's band is far weaker than the sounds around, a period is likely hum."""
    weakness_db = ndimage.maximum_filter1d(whole_db, _AROUND) - low_db
    return _VOICED + _DOUBT_PER_DB * np.clip(weakness_db - _WEAK_DB, 0, None)


def _candidates(correlation: Floats) -> tuple[Floats, Floats, Floats]:
    """The best peaks of each row: their frequency, height and merit."""
    left, middle, right = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    lags = np.arange(_LAGS.start + 1, _LAGS.stop - 1, dtype=np.float32)
    bonus = _OCTAVE_COST * np.log2(lags[-1] / lags)
    merits = np.where((middle > left) & (middle >= right), np.minimum(middle, 1) + bonus, -10)
    rows = np.arange(len(merits))
    best, merit = (np.empty((len(rows), _CANDIDATES), kind) for kind in (np.intp, np.float32))
    for rank in range(_CANDIDATES):
        best[:, rank] = peak = merits.argmax(axis=1)
        merit[:, rank], merits[rows, peak] = merits[rows, peak], -10
    a, b, c = (side[rows[:, None], best] for side in (left, middle, right))
    shift = np.clip((a - c) / np.minimum(2 * (a - 2 * b + c), -TINY), -0.5, 0.5)
    return RATE / (lags[best] + shift), b - (a - c) * shift / 4, merit
