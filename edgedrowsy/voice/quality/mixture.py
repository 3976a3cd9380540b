"""The universal background model: a diagonal Gaussian mixture, fitted in bounded memory."""

from typing import NamedTuple

import numpy as np

from edgedrowsy.errors import DataError
from edgedrowsy.voice.audio import Floats

_CELLS = 1 << 19  # Frames times components at a time; scikit-learn would hold them all.
_FEWEST_FRAMES = 10  # For each component.
_ROUNDS, _FINAL_ROUNDS = 3, 12
_VARIANCE_FLOOR = 0.01  # Of the overall variance.


class Mixture(NamedTuple):
    weights: Floats
    means: Floats
    variances: Floats

    def moments(self, frames: Floats) -> tuple[Floats, Floats, Floats]:
        """Each component's share of the frames, of their sum and of their squares."""
        precisions, size = 1 / self.variances, frames.shape[1]
        constant = np.log(self.weights) - np.sum(
            np.log(self.variances) + self.means**2 * precisions, axis=1
        ) / np.float32(2)
        logits = np.column_stack([constant, self.means * precisions, precisions / -2]).T
        sums, step = np.zeros_like(logits), max(_CELLS // len(constant), 1)
        for start in range(0, len(frames), step):
            block = frames[start : start + step]
            powers = np.column_stack([np.ones_like(block[:, 0]), block, block**2])
            shares = powers @ logits
            shares -= shares.max(axis=1, keepdims=True)
            np.exp(np.maximum(shares, -40, out=shares), out=shares)  # Denormals are slow.
            sums += (powers / shares.sum(axis=1, keepdims=True)).T @ shares
        return sums[0], sums[1 : size + 1].T, sums[size + 1 :].T


def fit_mixture(frames: Floats, components: int, rng: np.random.Generator) -> Mixture:
    """Grows by splitting the heaviest components. `frames` have unit variance."""
    if len(frames) < _FEWEST_FRAMES * components:
        raise DataError(
            f"{components} components need {_FEWEST_FRAMES * components} frames of speech, but "
            f"there are {len(frames)}; use fewer components or a background corpus"
        )
    mean = frames.mean(axis=0, keepdims=True)
    mixture = Mixture(np.ones(1, np.float32), mean, np.ones_like(mean))
    while (size := len(mixture.weights)) < components:
        mixture = _split(mixture, min(size, components - size), rng)
        for _ in range(_ROUNDS if 2 * size < components else _FINAL_ROUNDS):
            mixture = _improve(mixture, frames)
    return mixture


def _split(mixture: Mixture, count: int, rng: np.random.Generator) -> Mixture:
    heaviest = np.argsort(mixture.weights)[-count:]
    weights, means, variances = (np.concatenate([part, part[heaviest]]) for part in mixture)
    nudge = 0.5 * np.sqrt(variances[heaviest]) * rng.choice([-1, 1], means[heaviest].shape)
    for half, sign in ((heaviest, 1), (slice(-count, None), -1)):
        weights[half] /= 2
        means[half] += sign * nudge
    return Mixture(weights, means, variances)


def _improve(mixture: Mixture, frames: Floats) -> Mixture:
    """One step of EM. A frame's worth of the old model keeps an empty component alive."""
    counts, sums, squares = mixture.moments(frames)
    counts = counts[:, None] + 1
    means = (sums + mixture.means) / counts
    variances = (squares + mixture.variances + mixture.means**2) / counts - means**2
    return Mixture(counts[:, 0] / counts.sum(), means, np.maximum(variances, _VARIANCE_FLOOR))
