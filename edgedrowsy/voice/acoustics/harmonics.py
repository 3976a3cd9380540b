"""Harmonic and formant amplitudes and the cepstral peak, over whole periods as in VoiceSauce."""

import functools
import math

import numpy as np
from scipy import fft

from edgedrowsy.voice.acoustics.framing import TINY, Indices, decibels, power_of, windows
from edgedrowsy.voice.audio import RATE, Floats
from edgedrowsy.voice.conditioning import KEPT_HZ

_AMPLITUDE_PERIODS, _CEPSTRUM_PERIODS = 3, 5
_SEARCH = 0.1  # A peak is sought within this share of its expected frequency.
_SIZE = 2048
_FIRST_QUEFRENCY = RATE // 1000  # Below 1 ms the cepstrum describes the vocal tract.
# Frames are batched by the length of their window, rounded to one whose transform is quick.
_LENGTHS = np.unique([fft.next_fast_len(int(n), True) for n in np.geomspace(120, 1500, 60)])


def amplitudes(samples: Floats, centres: Indices, f0: Floats, formants_hz: Floats) -> Floats:
    """H1, H2, H4, H2k, A1, A2 and A3 in dB, not corrected for the formants."""
    lengths = np.rint(_AMPLITUDE_PERIODS * RATE / f0).astype(np.intp)
    frames = windows(samples, centres - lengths // 2, lengths.max())
    frames *= np.arange(frames.shape[1]) < lengths[:, None]
    power = power_of(fft.rfft(frames, _SIZE))
    expected = np.column_stack([f0, 2 * f0, 4 * f0, np.full_like(f0, 2000), formants_hz])
    reach = _SEARCH * expected
    reach[:, 3] = f0 / 2  # Exactly one harmonic is this near to 2 kHz.
    spans = np.stack([expected - reach, expected + reach], axis=2)
    return decibels(_maxima(power, spans * (_SIZE / RATE)))


def cepstral_peak(samples: Floats, centres: Indices, f0: Floats, version: int) -> Floats:
    """CPP: how far the cepstrum near the period stands above its regression line, in dB."""
    periods, prominence = RATE / f0, np.empty(len(f0), np.float32)
    batches = np.searchsorted((_LENGTHS[1:] + _LENGTHS[:-1]) / 2, _CEPSTRUM_PERIODS * periods)
    for batch in np.unique(batches):
        rows, length = np.flatnonzero(batches == batch), int(_LENGTHS[batch])
        window, fit = _window_and_line_fit(length)
        frames = windows(samples, centres[rows] - length // 2, length) * window
        spectrum = np.log(power_of(fft.rfft(frames)) + TINY)
        if version > 1:  # The hole where the rumble was would lift the whole cepstrum.
            kept = math.ceil(KEPT_HZ * length / RATE)
            lowest = spectrum[:, kept : kept + 2 * _CEPSTRUM_PERIODS]  # Two harmonics.
            spectrum[:, :kept] = lowest.mean(axis=1, keepdims=True)
        cepstrum = fft.irfft(spectrum, length)
        cepstrum = decibels(cepstrum[:, _FIRST_QUEFRENCY : length // 2] ** 2)
        place = periods[rows] - _FIRST_QUEFRENCY
        slope, intercept = fit @ cepstrum.T
        around = place[:, None] + periods[rows, None] * np.array([-0.5, 0.5])
        prominence[rows] = _maxima(cepstrum, around[:, None])[:, 0] - (slope * place + intercept)
    return prominence


@functools.cache
def _window_and_line_fit(length: int) -> tuple[Floats, Floats]:
    line = np.vander(np.arange(length // 2 - _FIRST_QUEFRENCY), 2)
    return np.hamming(length).astype(np.float32), np.linalg.pinv(line).astype(np.float32)


def _maxima(rows: Floats, spans: Floats) -> Floats:
    """`spans[i, n]` is the first and last place, in row `i`, of its `n`th maximum."""
    edges = np.clip(np.rint(spans).astype(np.intp), 0, rows.shape[1] - 2) + np.array([0, 1])
    edges += np.arange(len(rows))[:, None, None] * rows.shape[1]
    return np.maximum.reduceat(rows.ravel(), edges.ravel())[::2].reshape(spans.shape[:2])
