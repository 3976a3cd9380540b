"""F1 to F3 and their bandwidths: the poles of a linear predictor, joined by a smooth path."""

import functools
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.voice.acoustics import cepstra
from edgedrowsy.voice.acoustics.framing import TINY, Indices, cheapest_path
from edgedrowsy.voice.audio import RATE, Floats

# VoiceSauce's settings. Fitting only the bins below the ceiling stands in for its resampling.
_CEILING_HZ, _ORDER, _EMPHASIS = 5000, 12, 0.96
_FLOOR_HZ = 80  # Below it lie only hum and traffic, which would take the poles of F1.
_POLES = 5  # The lowest few are the candidates.
_CHOICES = np.array(list(combinations(range(_POLES), 3)))
_USUAL_HZ = np.array([500, 1500, 2500], np.float32)
_RANGE_HZ = np.array([[150, 450, 1400], [1400, 3400, 4300]], np.float32)
_WIDTH_COST, _ODDITY_COST, _CHANGE_COST = 0.002, 0.9, 20.0


@functools.cache
def _correlator(version: int) -> NDArray[np.float64]:
    """From a spectrum's lower bins to the autocorrelation of that band, emphasised anew."""
    hz = cepstra.HZ[cepstra.HZ <= _CEILING_HZ]
    angles = np.pi * hz / _CEILING_HZ
    old = 1 - cepstra.EMPHASIS * np.exp(2j * np.pi * hz / RATE)
    weights = np.abs((1 - _EMPHASIS * np.exp(1j * angles)) / old) ** 2
    if version > 1:
        weights *= hz**4 / (hz**4 + _FLOOR_HZ**4)
    weights[[0, -1]] /= 2
    return weights[:, None] * np.cos(np.outer(angles, np.arange(_ORDER + 1)))


def track(power: Floats, frames: Indices, version: int) -> tuple[Floats, Floats]:
    """Frequencies and bandwidths in Hz, from the spectra of these voiced frames."""
    hz, width = (values[:, _CHOICES] for values in _poles(power, _correlator(version)))
    outside = (hz < _RANGE_HZ[0]) | (hz > _RANGE_HZ[1])
    costs = _WIDTH_COST * width + _ODDITY_COST * np.abs(hz / _USUAL_HZ - 1) + 10 * outside
    logs = np.log(hz)
    changes = sum((logs[1:, :, None, n] - logs[:-1, None, :, n]) ** 2 for n in range(3))
    weights = np.float32(_CHANGE_COST) * (np.diff(frames) == 1)[:, None, None]
    chosen = np.arange(len(hz)), cheapest_path(costs.sum(axis=2), weights * changes)
    return hz[chosen], width[chosen]


def _poles(power: Floats, correlator: NDArray[np.float64]) -> tuple[Floats, Floats]:
    correlation = power[:, : len(correlator)] @ correlator
    correlation[:, 0] = correlation[:, 0] * (1 + 1e-7) + TINY  # A pure tone would be singular.
    lags = np.arange(_ORDER)
    companion = np.zeros((len(power), _ORDER, _ORDER))
    companion[:, lags[1:], lags[:-1]] = 1
    companion[:, 0] = np.linalg.solve(
        correlation[:, np.abs(lags[:, None] - lags)], correlation[:, 1:, None]
    )[..., 0]
    roots = np.linalg.eigvals(companion)
    hz = np.where(roots.imag > 0, np.angle(roots) / np.pi, 1) * _CEILING_HZ
    width = -np.log(np.abs(roots) + TINY) * 2 * _CEILING_HZ / np.pi
    lowest = np.arange(len(hz))[:, None], np.argsort(hz, axis=1)[:, :_POLES]
    return hz[lowest].astype(np.float32), width[lowest].astype(np.float32)
