"""Statistics vectors: functionals that map contours of any length to a fixed size."""

import numpy as np
from scipy import fft

from edgedrowsy.voice.audio import FRAME_S, Floats

_PERCENTILES = (1, 25, 50, 75, 99)
_MODULATION_HZ = (0, 2, 4, 8, 16)  # Phrases, slow and quick syllables, then sounds.
_GROUP = 13  # Columns whose functionals lie together in the vector.
_LONG = 10_000  # Frames.
_TINY = 1e-9


def statistics(frames: Floats) -> Floats:
    """Moments, percentiles, regression, peaks, temporal and modulation functionals by column."""
    # An hour's contours are long, so only a few are worked on at once.
    step = frames.shape[1] if len(frames) < _LONG else _GROUP
    table = np.hstack([_of(frames[:, n : n + step]) for n in range(0, frames.shape[1], step)])
    groups = np.split(table.astype(np.float32), range(_GROUP, frames.shape[1], _GROUP), axis=1)
    return np.concatenate(groups, axis=None)


def _of(contours: Floats) -> Floats:
    """A row for each functional."""
    mean, deviation = contours.mean(axis=0), contours.std(axis=0)
    z = (contours - mean) / (deviation + _TINY)
    squares, percentiles = z * z, np.percentile(contours, _PERCENTILES, axis=0)
    time = np.linspace(-1, 1, len(z), dtype=np.float32)
    trend = np.linalg.pinv(np.vander(time, 3))[:2] @ z
    rising = np.diff(z, axis=0) > 0
    peaks = rising[:-1] & ~rising[1:]
    spectrum = np.abs(fft.rfft(z, size := fft.next_fast_len(max(len(z), 100)), axis=0)) ** 2
    bands = np.add.reduceat(spectrum, np.searchsorted(fft.rfftfreq(size, FRAME_S), _MODULATION_HZ))
    return np.vstack(
        [
            mean,
            deviation,
            np.mean(squares * z, axis=0),
            np.log1p(np.mean(squares * squares, axis=0)),
            percentiles,
            percentiles[3] - percentiles[1],
            trend,
            peaks.mean(axis=0),
            np.sum(z[1:-1] * peaks, axis=0) / (peaks.sum(axis=0) + _TINY),
            rising.mean(axis=0),
            np.mean(z > 0, axis=0),
            bands / (bands.sum(axis=0) + _TINY),
        ]
    )
