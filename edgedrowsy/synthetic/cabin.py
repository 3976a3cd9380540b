"""Films drawn people in a drawn cabin."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgedrowsy import _native
from edgedrowsy.records import Point
from edgedrowsy.synthetic import portrait


class Person(NamedTuple):
    x: float  # The point between the eyes, in pixels.
    y: float
    span: float  # Between the eyes, in pixels.
    eyelids: tuple[float, float] = (4.6, 4.6)  # Right and left, in units.
    roll: float = 0.0  # Degrees clockwise.
    gaze: tuple[float, float] = (0.0, 0.0)  # Degrees to the image's right, and up.
    mouth: float = 0.0  # The lips' gap, in spans.

    @property
    def eyes(self) -> tuple[Point, Point]:
        turn = math.radians(self.roll)
        dx, dy = 0.5 * self.span * math.cos(turn), 0.5 * self.span * math.sin(turn)
        return (self.x - dx, self.y - dy), (self.x + dx, self.y + dy)


class Cabin:
    def __init__(self, width: int = 320, height: int = 240, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)
        x, y = np.linspace(0, 1, width), np.linspace(0, 1, height)[:, None]
        window = (x > 0.82 + 0.1 * y) & (y > 0.08) & (y < 0.62)
        self._backdrop = np.where(window, 205 - 60 * y, 100 - 35 * y + 12 * x).astype(np.float32)
        self._noise = self._rng.normal(0, 1.5, 2 * width * height).astype(np.float32)
        self._layer = np.empty((1, 1, height, width), np.float32)

    def film(self, *people: Person) -> NDArray[np.uint8]:
        """One grey frame, with fresh sensor noise. Later people are in front."""
        frame = self._backdrop.copy()
        for person in people:
            layer = self._place(person)
            np.copyto(frame, layer, where=layer > 12)
        start = self._rng.integers(frame.size)
        frame += self._noise[start : start + frame.size].reshape(frame.shape)
        return frame.astype(np.uint8)

    def _place(self, person: Person) -> NDArray[np.float32]:
        turn, scale = math.radians(person.roll), portrait.SPAN_PIXELS / person.span
        cos, sin = scale * math.cos(turn), scale * math.sin(turn)
        x0 = portrait.HALF_WIDTH * portrait.SPAN_PIXELS - cos * person.x - sin * person.y
        y0 = -portrait.TOP * portrait.SPAN_PIXELS + sin * person.x - cos * person.y
        picture = portrait.portrait(*person.eyelids, person.gaze, person.mouth)
        _native.warp(picture, (cos, sin, x0, -sin, cos, y0), self._layer, 0, 0.0)
        return self._layer[0, 0]
