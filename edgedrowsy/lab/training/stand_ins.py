"""Made-up eyes, on which a net that is being fine-tuned rehearses what it knew.

The training photos are not at hand then. In their place the wheel holds their statistics: a
mixture of Gaussians over the principal components of the open model's eye crops.
"""

import io
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from edgedrowsy.errors import ModelError
from edgedrowsy.files import write_atomically
from edgedrowsy.lab.training.lighting import Lighting
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.netspec import EYE_PIXELS

FILE, FORMAT_VERSION = "stand_in_eyes.npz", 1
_COMPONENTS, _CLUSTERS, _DIRECTIONS = 128, 160, 10
_CROPS_A_CLUSTER = 60


def _packed(name: str, rows: np.ndarray) -> dict[str, np.ndarray]:
    steps = np.abs(rows).max(axis=-1, keepdims=True).astype(np.float32) / 127 + 1e-9
    return {name: (rows / steps).round().astype(np.int8), f"{name}_steps": steps}


def fit(crops: np.ndarray, folder: Path, seed: int) -> None:
    """`crops` are plain luma. A cluster of only a few is dropped, so that nobody's eye is kept."""
    rows = crops.reshape(len(crops), -1)
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = (rows - rows.mean(1, keepdims=True)) / (rows.std(1, keepdims=True) + 2)
    pca = PCA(_COMPONENTS, random_state=seed).fit(rows)
    codes = pca.transform(rows)
    # Light and shade hold most of the variance, but the clusters should follow the eye's shape.
    count = min(_CLUSTERS, len(rows) // (2 * _CROPS_A_CLUSTER))
    weights = np.minimum(pca.explained_variance_**-0.5, pca.explained_variance_[24] ** -0.5)
    labels = KMeans(count, n_init=1, max_iter=25, random_state=seed).fit_predict(codes * weights)
    clusters = [c for k in range(count) if len(c := codes[labels == k]) >= _CROPS_A_CLUSTER]
    spreads = [PCA(_DIRECTIONS, random_state=seed).fit(cluster * weights) for cluster in clusters]
    ways = [
        [s.mean_, *(s.components_ * np.sqrt(s.explained_variance_)[:, None])] / weights
        for s in spreads
    ]
    arrays = _packed("basis", np.vstack([pca.mean_, pca.components_]))
    arrays |= _packed("clusters", np.array(ways))
    np.savez_compressed(file := io.BytesIO(), format_version=FORMAT_VERSION, **arrays)  # type: ignore[arg-type]
    write_atomically(folder / FILE, file.getvalue())


class StandIns:
    def __init__(self, seed: int, folder: Path = model_folder.SHIPPED / "open") -> None:
        with np.load(folder / FILE) as stored:
            if stored["format_version"] != FORMAT_VERSION:
                raise ModelError(f"{folder / FILE} was written by a later edgedrowsy")
            self._basis, self._clusters = (
                stored[name] * stored[f"{name}_steps"] for name in ("basis", "clusters")
            )
        self._rng, self._lighting = np.random.default_rng(seed), Lighting(EYE_PIXELS, seed)

    def pairs(self, count: int) -> np.ndarray:
        """Network input, with each eye twice."""
        chosen = self._clusters[self._rng.integers(len(self._clusters), size=count)]
        throws = self._rng.standard_normal((count, chosen.shape[1] - 1, 1), np.float32)
        codes = chosen[:, 0] + 1.2 * (throws * chosen[:, 1:]).sum(axis=1)
        contrast = self._rng.uniform(15, 45, (count, 1)).astype(np.float32)
        crops = 115 + contrast * (self._basis[0] + codes @ self._basis[1:])
        crops = crops.clip(0, 255).repeat(2, axis=0).reshape(-1, 1, EYE_PIXELS, EYE_PIXELS)
        return self._lighting(crops, blur=0.5)
