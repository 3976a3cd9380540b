"""i-vectors: how a recording moves the background model's means, in a few learnt directions."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from edgedrowsy.voice.audio import Floats
from edgedrowsy.voice.quality.mixture import Mixture, fit_mixture

BATCH = 128  # Recordings at a time.
_COMPONENTS_AT_ONCE = 64
_ROUNDS = 5
_MOST_COMPONENTS, _HIGHEST_RANK = 4096, 800  # Training's largest array is then 5 GB.
_FRAMES_PER_COMPONENT, _FEWEST_SAMPLED = 200, 100_000
_PIECE = 500  # Frames. Long recordings are cut, so that few of them still span many directions.


class Extractor(NamedTuple):
    centre: Floats  # Of the frames,
    scale: Floats
    weights: Floats  # the background model of the standardised frames,
    means: Floats
    variances: Floats
    directions: Floats  # T, as (component, feature, rank), in each component's deviations,
    origin: Floats  # and the mean training i-vector.

    def extract(self, recordings: Sequence[Floats]) -> Floats:
        """Centred and of unit length, one for each array of frames."""
        batches = (self._statistics(recordings[rows]) for rows in _slices(len(recordings), BATCH))
        raw = [np.linalg.solve(p, b[..., None])[..., 0] for p, b in map(self._evidence, batches)]
        centred = np.concatenate(raw) - self.origin
        return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)

    def _statistics(self, recordings: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Each component's count of frames, and their summed offset from its mean."""
        mixture, deviations = Mixture(*self[2:5]), np.sqrt(self.variances)
        counts = np.empty((len(recordings), len(self.weights)), np.float32)
        offsets = np.empty((len(recordings), *self.means.shape), np.float32)
        for row, frames in enumerate(recordings):
            counts[row], sums, _ = mixture.moments((frames - self.centre) / self.scale)
            offsets[row] = (sums - counts[row, :, None] * self.means) / deviations
        return counts, offsets.reshape(len(recordings), -1)

    def _evidence(self, statistics: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        """The precision of each i-vector's posterior, and that times its mean."""
        (counts, offsets), rank = statistics, self.directions.shape[2]
        precisions = np.tile(np.eye(rank, dtype=np.float32).ravel(), (len(counts), 1))
        # At 2,048 x 600 the products of all the components would take 3 GB.
        for part in _slices(len(self.weights), _COMPONENTS_AT_ONCE):
            directions = self.directions[part]
            products = np.ascontiguousarray(directions.transpose(0, 2, 1)) @ directions
            precisions += counts[:, part] @ products.reshape(-1, rank * rank)
        return precisions.reshape(-1, rank, rank), offsets @ self.directions.reshape(-1, rank)


def check_size(components: int, rank: int) -> None:
    if not (1 <= components <= _MOST_COMPONENTS and 1 <= rank <= _HIGHEST_RANK):
        raise ValueError(
            f"components must be 1 to {_MOST_COMPONENTS}, and rank 1 to {_HIGHEST_RANK}"
        )


def fit_extractor(
    recordings: Sequence[Floats],
    components: int,
    rank: int,
    seed: int = 0,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Extractor:
    rng, total = np.random.default_rng(seed), sum(map(len, recordings))
    share = max(_FRAMES_PER_COMPONENT * components, _FEWEST_SAMPLED) / total
    sample = np.concatenate([frames[rng.random(len(frames)) < share] for frames in recordings])
    centre, scale = np.array([sample.mean(0, float), sample.std(0, float) + 1e-6], np.float32)
    mixture = fit_mixture((sample - centre) / scale, components, rng)
    rank = min(rank, mixture.means.size)
    directions = rng.standard_normal((*mixture.means.shape, rank), np.float32)
    directions *= 0.3 / rank**0.5
    extractor = Extractor(centre, scale, *mixture, directions, np.zeros(rank, np.float32))
    pieces = [p for frames in recordings for p in np.array_split(frames, len(frames) // _PIECE + 1)]
    batches = [extractor._statistics(pieces[rows]) for rows in _slices(len(pieces), BATCH)]
    for done in range(_ROUNDS):
        report(done + 1, _ROUNDS + 1)
        extractor = _improve(extractor, batches)
    report(_ROUNDS + 1, _ROUNDS + 1)
    return extractor


def _improve(extractor: Extractor, batches: Sequence[tuple[Floats, Floats]]) -> Extractor:
    """One step of EM; then the directions are rescaled to make the i-vectors white."""
    components, features, rank = extractor.directions.shape
    upper = np.ravel_multi_index(np.triu_indices(rank), (rank, rank))  # Halves the largest array.
    by_component = np.zeros((components, len(upper)), np.float32)
    targets = np.zeros((components * features, rank), np.float32)
    first, second, count = np.zeros(rank), np.zeros((rank, rank)), 0
    for counts, offsets in batches:
        precisions, evidence = extractor._evidence((counts, offsets))
        squares = np.linalg.inv(precisions)
        means = (squares @ evidence[..., None])[..., 0]
        squares += means[:, :, None] * means[:, None, :]
        packed = squares.reshape(len(means), -1).take(upper, axis=1)
        for part in _slices(components, _COMPONENTS_AT_ONCE):
            by_component[part] += counts[:, part].T @ packed
        targets += offsets.T @ means
        first, second, count = first + means.sum(0), second + squares.sum(0), count + len(means)
    whitening, square = np.linalg.cholesky(second / count), np.zeros((rank, rank))
    directions = targets.reshape(components, features, rank)
    for target, packed in zip(directions, by_component, strict=True):
        square.ravel()[upper] = packed
        square.ravel()[:: rank + 1] += 1e-3  # For a component that no frame reached.
        target[:] = linalg.cho_solve(linalg.cho_factor(square), target.T).T @ whitening
    origin = np.linalg.solve(whitening, first / count).astype(np.float32)
    return extractor._replace(directions=directions, origin=origin)


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))
