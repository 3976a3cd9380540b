"""What a cabin and its camera do to a picture: shade, glare, infrared, blur, darkness and noise."""

import random

import cv2
import numpy as np

from edgedrowsy import _native

_FIELDS = 512


class Lighting:
    """Turns batches of plain luma crops (NaN outside the frame) into varied network input."""

    def __init__(self, pixels: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._dice = random.Random(seed)
        self._pixels = pixels
        self._noise = self._rng.standard_normal(1 << 22, np.float32)
        self._shades = np.stack([self._shade() for _ in range(_FIELDS)])
        self._glares = np.stack([self._glare() for _ in range(_FIELDS)])

    def _field(self, cells: int) -> np.ndarray:
        coarse = self._rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (self._pixels, self._pixels), interpolation=cv2.INTER_CUBIC)

    def _shade(self) -> np.ndarray:
        """Uneven light; a third have the hard edge of a visor's or a pillar's shadow."""
        field = self._field(self._dice.choice((2, 2, 3, 4)))
        if self._dice.random() < 0.33:
            field = np.tanh(field * self._dice.uniform(2, 10))
        return np.exp((field - field.max()) * self._dice.uniform(0.1, 0.5))

    def _glare(self) -> np.ndarray:
        field = self._field(self._dice.choice((3, 4, 6, 8)))
        lit = field - np.quantile(field, self._dice.uniform(0.6, 0.97))
        return np.clip(lit * self._dice.uniform(0.5, 4), 0, 1) * self._dice.uniform(0.1, 0.55)

    def _soften(self, crop: np.ndarray, strength: float) -> None:
        kind, size = self._dice.random(), self._pixels
        if kind < 0.4:
            cv2.GaussianBlur(crop, (5, 5), self._dice.uniform(0.4, 1.3 * strength), dst=crop)
        elif kind < 0.8:
            small = round(size / self._dice.uniform(1.2, 2.8 * strength))
            cv2.resize(
                cv2.resize(crop, (small, small), interpolation=cv2.INTER_AREA), (size, size), crop
            )
        else:
            cv2.blur(crop, self._dice.choice(((3, 1), (5, 1), (1, 3))), dst=crop)

    def __call__(self, crops: np.ndarray, blur: float = 1.0) -> np.ndarray:
        """`crops` is (n, 1, pixels, pixels) and is overwritten. A quarter stay nearly clean."""
        rng, count = self._rng, len(crops)
        x = crops[:, 0]
        outside = np.isnan(x)
        x[outside] = 110.0
        x *= np.float32(1 / 255)
        harsh = rng.random(count) < 0.75

        def some(share: float) -> np.ndarray:
            return np.flatnonzero(harsh & (rng.random(count) < share))

        def each(low: float, high: float, n: int = count) -> np.ndarray:
            return np.exp(rng.uniform(np.log(low), np.log(high), (n, 1, 1))).astype(np.float32)

        np.power(np.maximum(x, 1e-3), each(0.6, 1.6), out=x)
        i = some(0.12)  # Infrared: pale skin and little contrast.
        x[i] = x[i] ** each(0.3, 0.6, len(i))
        i = some(0.5)
        x[i] *= self._shades[rng.integers(_FIELDS, size=len(i))]
        i = some(0.2)
        x[i] += self._glares[rng.integers(_FIELDS, size=len(i))] * (1 - x[i])
        for index in some(0.4):
            self._soften(x[index], blur)

        gain = np.full((count, 1, 1), 255.0, np.float32)
        i = some(0.4)
        gain[i] *= each(0.15, 1.0, len(i))
        i = some(0.18)
        whitest = np.maximum(1.15 / (x[i].mean(axis=(1, 2), keepdims=True) + 1e-3), 1)
        gain[i] = 255.0 * np.minimum(each(1.2, 2.6, len(i)), whitest)  # Some detail must be left.
        x *= gain
        np.minimum(x, 255.0, out=x)
        # A crop averages a few pixels, so its noise is about half of the sensor's.
        sigma = np.minimum(each(0.4, 5.0), 0.7 * x[:, ::4, ::4].std(axis=(1, 2), keepdims=True))
        sigma[~harsh] *= 0.2
        x += sigma * np.resize(self._noise[rng.integers(1 << 21) :][: x.size], x.shape)
        np.clip(x, 0.0, 255.0, out=x)
        x[outside] = np.nan
        _native.normalise(crops)
        return crops
