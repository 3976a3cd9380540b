"""What a moving vehicle does to a film of its driver."""

import math
import random
from typing import NamedTuple

import cv2
import numpy as np

_EXPOSURE_S = 1 / 100


class Ride(NamedTuple):
    shake: float = 0.0  # Pixels, up and down; sideways it is 0.7 of that.
    shake_hz: float = 10.0
    nod: float = 0.0  # How far the picture sinks, as a share of its height; it tilts with that.
    nod_hz: float = 0.3
    light: float = 1.0
    flicker: float = 0.0  # The share of the light that passing shadows take.
    noise: float = 0.0  # Grey levels.
    phase: float = 0.0

    @classmethod
    def any(cls, dice: random.Random) -> "Ride":
        def some(share: float, most: float) -> float:
            return dice.uniform(0, most) if dice.random() < share else 0.0

        dark = dice.random() < 0.35
        return cls(
            *(some(0.6, 7), dice.uniform(3, 16), some(0.5, 0.12), dice.uniform(0.15, 0.8)),
            *(dice.uniform(0.18, 0.5) if dark else 1.0, some(0.3, 0.5), dice.uniform(0.3, 4.5)),
            dice.uniform(0, 20),
        )

    def film(self, image: np.ndarray, time: float) -> np.ndarray:
        time += self.phase
        picture = self._moved(image, time).astype(np.float32)
        if self.shake:
            picture = 0.5 * (picture + self._moved(image, time + _EXPOSURE_S))
        across = np.linspace(0, 5, image.shape[1], dtype=np.float32)
        picture *= self.light * (1 - self.flicker * np.sin(across + 9 * time) ** 2)
        if self.noise:
            rng = np.random.default_rng(round(1000 * abs(time)))
            picture += self.noise * rng.standard_normal(image.shape, np.float32)
        return picture.clip(0, 255).round().astype(np.uint8)

    def _moved(self, image: np.ndarray, time: float) -> np.ndarray:
        height, width = image.shape
        sunk = self.nod * math.sin(math.pi * self.nod_hz * time) ** 2
        turn = 2 * math.pi * self.shake_hz * time
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 100 * sunk, 1 + sunk / 2)
        matrix[:, 2] += 0.7 * self.shake * math.sin(0.83 * turn + 1), self.shake * math.sin(turn)
        matrix[1, 2] += sunk * height
        return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
