"""Short-time spectra, MFCCs as Kaldi defines them, and between-frame entropy."""

import numpy as np
from scipy import fft, ndimage

from edgedrowsy.voice.acoustics.framing import TINY, Indices, power_of, windows
from edgedrowsy.voice.audio import HOP, RATE, Floats

COEFFICIENTS = 13
STEPS = 4  # Entropy needs a spectrum every 2.5 ms; every fourth is a frame's own.
EMPHASIS = 0.97
_LENGTH, _SIZE, _FILTERS, _LIFTER, _LOWEST_HZ = 400, 512, 23, 22, 20
_ENTROPY_STEPS = 12  # 30 ms.
HZ = fft.rfftfreq(_SIZE, 1 / RATE)
_ENDS = np.log1p(np.array([_LOWEST_HZ, RATE / 2]) / 700)  # On the mel scale, as are these:
_PEAKS, _WIDTH = np.linspace(_ENDS[0], _ENDS[1], _FILTERS + 2, retstep=True)
FILTER_HZ = 700 * np.expm1(_PEAKS[1:-1])
_FROM_PEAKS = np.abs(np.log1p(HZ / 700)[:, None] - _PEAKS[1:-1])
_MEL = np.maximum(1 - _FROM_PEAKS / _WIDTH, 0).astype(np.float32)
_WINDOW = np.hamming(_LENGTH).astype(np.float32)
_COSINES = (
    fft.dct(np.eye(_FILTERS), norm="ortho")[:, :COEFFICIENTS]
    * (1 + _LIFTER / 2 * np.sin(np.pi * np.arange(COEFFICIENTS) / _LIFTER))
).astype(np.float32)


def spectra(samples: Floats, centres: Indices) -> Floats:
    """Pre-emphasised power spectra, `STEPS` for each frame, starting at its centre."""
    emphasised = samples[1:] - np.float32(EMPHASIS) * samples[:-1]
    starts = centres[:, None] + np.arange(0, HOP, HOP // STEPS) - _LENGTH // 2 - 1
    frames = windows(emphasised, starts.ravel(), _LENGTH)
    frames *= _WINDOW
    return power_of(fft.rfft(frames, _SIZE))


def mfcc(power: Floats) -> Floats:
    return np.log(power @ _MEL + TINY) @ _COSINES


def filter_levels_db(cepstrum: Floats) -> Floats:
    """Undoes `mfcc`, as far as its few coefficients allow."""
    return cepstrum @ np.linalg.pinv(_COSINES) * np.float32(10 / np.log(10))


def entropy(cepstra: Floats) -> Floats:
    """K ln sqrt(2 pi) + ln trace(covariance) around each frame, from `STEPS` MFCCs a frame."""
    precise = cepstra.astype(float)
    mean = ndimage.uniform_filter1d(precise, _ENTROPY_STEPS, axis=0)[::STEPS]
    square = ndimage.uniform_filter1d(np.sum(precise**2, axis=1), _ENTROPY_STEPS)[::STEPS]
    trace = np.maximum(square - np.sum(mean**2, axis=1), 1e-3)
    return (COEFFICIENTS * np.log(2 * np.pi) / 2 + np.log(trace)).astype(np.float32)
