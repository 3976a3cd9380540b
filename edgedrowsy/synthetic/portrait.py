"""Draws a face. Lengths are in eye spans, from the point between the eyes; y runs down."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

SPAN_PIXELS = 72
HALF_WIDTH, TOP, BOTTOM = 3.0, -2.2, 4.0
EYES = ((-0.5, 0.0), (0.5, 0.0))

Picture = NDArray[np.uint8]

_X = ((np.arange(round(2 * HALF_WIDTH * SPAN_PIXELS)) + 0.5) / SPAN_PIXELS - HALF_WIDTH)[None]
_Y = ((np.arange(round((BOTTOM - TOP) * SPAN_PIXELS)) + 0.5) / SPAN_PIXELS + TOP)[:, None]
_EYE_WIDTH = 0.225  # From the centre to a corner.
_LOWER_LID, _LIPS = 0.045, 1.1
_IRIS_REACH = 0.17  # From the point that the eye turns about.


def _step(inside: NDArray, soft: float) -> NDArray:
    return np.clip(0.5 + inside / soft, 0, 1)


def _oval(x: NDArray, y: NDArray, width: float, height: float, soft: float = 0.03) -> NDArray:
    return _step((1 - np.hypot(x / width, y / height)) * min(width, height), soft)


def _blob(x: NDArray, y: NDArray, width: float, height: float) -> NDArray:
    return np.exp(-((x / width) ** 2) - (y / height) ** 2)


def _paint(picture: NDArray, cover: NDArray, shade: NDArray | float) -> None:
    picture += cover * (shade - picture)


def _skin(x: NDArray, y: NDArray) -> NDArray:
    side = np.abs(x)
    light = 182 - 38 * (side / 1.05) ** 3 - 6 * x - 8 * (y / 1.5) ** 2
    light -= 34 * _blob(side - 0.46, y + 0.04, 0.33, 0.19)  # The sockets.
    light -= 16 * _blob(side - 0.5, y - 0.17, 0.2, 0.04)
    light += 16 * _blob(side - 0.6, y - 0.45, 0.25, 0.2)  # The cheeks.
    light += 22 * _blob(x, y - 0.42, 0.07, 0.3) - 24 * _blob(side - 0.17, y - 0.38, 0.07, 0.3)
    light -= 30 * _blob(side - 0.28, y - 0.64, 0.05, 0.09) + 38 * _blob(x, y - 0.77, 0.22, 0.05)
    light -= 85 * _blob(side - 0.13, y - 0.71, 0.06, 0.03)  # The nostrils.
    return light - 30 * _blob(x, y - 1.33, 0.24, 0.06)


@lru_cache(maxsize=1)
def _head() -> Picture:
    x, y, side = _X, _Y, np.abs(_X)
    picture = np.full((y.size, x.size), np.nan)
    for cover, shade in (
        (_oval(x, y - 4.3, 2.9, 2.2), 52 + 5 * np.sin(9 * x + 3 * y)),  # The shoulders.
        (_oval(x, y - 1.7, 0.74, 0.95), 135 - 55 * _blob(x, y - 1.75, 0.9, 0.3)),  # The neck.
        (_oval(x, y + 0.5, 1.27, 1.35), 40 + 7 * np.sin(38 * x + 11 * y)),  # The hair.
        (
            _oval(side - 1.13, y - 0.3, 0.14, 0.34),
            128 - 30 * _blob(side - 1.15, y - 0.3, 0.06, 0.2),
        ),
    ):
        picture = np.where(cover > 0.5, shade, picture)
    jaw = 1 + 0.16 * np.clip(y - 0.5, 0, None) ** 2
    face = _oval(x * jaw, y - 0.25, 1.1, 1.6) * _step(y + 1.1 - 0.3 * x**2, 0.08)
    picture = np.where(face > 0.5, np.nan_to_num(picture, nan=130), picture)
    _paint(picture, face, _skin(x, y))
    brow = y + 0.34 - 0.55 * (side - 0.58) ** 2
    _paint(picture, 0.85 * _oval(side - 0.53, brow, 0.33, 0.055, 0.06), 55)
    lips = y - _LIPS + 0.05 * x**2
    _paint(picture, 0.8 * _oval(x, lips - 0.015, 0.4, 0.125, 0.05), 118 + 130 * lips)
    _paint(picture, _oval(x, lips, 0.41, 0.016), 55)
    return np.nan_to_num(picture).astype(np.uint8)


def _draw_eye(skin: NDArray, x: NDArray, y: NDArray, gap: float, gaze: tuple[int, int]) -> None:
    """The lids are `gap` apart a third of the way along, where landmarks measure them."""
    right, up = _IRIS_REACH * np.sin(np.radians(gaze))
    arch = np.clip(1 - (x / _EYE_WIDTH) ** 2, 0, None)
    lower = (_LOWER_LID - 0.4 * up) * arch
    upper = lower - gap * arch / 0.89
    across = _step(_EYE_WIDTH - np.abs(x), 0.04)
    skin -= 26 * across * _blob(0 * x, y + 0.03 + 0.11 * arch, 1, 0.015) * min(gap / 0.08, 1)
    ball = 178 - 70 * (x / _EYE_WIDTH) ** 2 - 60 * np.exp(-np.abs(y - upper) / 0.03)
    iris = x - right, y + 0.02 + up
    _paint(ball, _oval(*iris, 0.094, 0.094, 0.015), 58)
    _paint(ball, _oval(*iris, 0.04, 0.04, 0.015), 18)
    _paint(ball, _oval(iris[0] - 0.03, iris[1] + 0.015, 0.014, 0.014, 0.015), 215)
    opening = np.clip(_step(y - upper, 0.014) - _step(y - lower, 0.014), 0, 1)
    _paint(skin, opening, ball)
    _paint(skin, 0.9 * across * _blob(0 * x, y - upper + 0.012, 1, 0.016), 38)  # The lashes.


@lru_cache(maxsize=256)
def _eye(side: int, distance: float, gaze: tuple[int, int]) -> tuple[tuple[slice, slice], Picture]:
    x, _ = EYES[side]
    left, top = round((x + HALF_WIDTH - 0.3) * SPAN_PIXELS), round((-0.25 - TOP) * SPAN_PIXELS)
    rows, columns = slice(top, top + SPAN_PIXELS // 2), slice(left, left + round(0.6 * SPAN_PIXELS))
    patch = _head()[rows, columns].astype(float)
    _draw_eye(patch, _X[:, columns] - x, _Y[rows], distance / UNITS_PER_SPAN, gaze)
    return (rows, columns), patch.astype(np.uint8)


@lru_cache(maxsize=32)
def _gaping(gap: float) -> Picture:
    """The head with its jaw dropped: all below the lips slides down, and leaves them apart."""
    drop = (
        gap * _step(_Y - _LIPS, 0.8 * gap + 0.02) * _blob(_X, 0 * _Y, 1.0, 1) * _step(3 - _Y, 1.6)
    )
    rows = np.round((_Y - drop - TOP) * SPAN_PIXELS - 0.5).astype(int)
    lipless = _head().astype(float)
    _paint(lipless, _oval(_X, _Y - _LIPS, 0.52, 0.22, 0.08), _skin(_X, _Y))
    picture = np.take_along_axis(lipless, rows, axis=0)
    y, width = _Y - _LIPS - 0.45 * gap, 0.4 - 0.08 * gap
    _paint(picture, 0.8 * _oval(_X, y, width + 0.05, gap / 2 + 0.1, 0.05), 112)
    _paint(picture, _oval(_X, y, width, gap / 2), 28 + 140 * _step(0.07 - gap / 2 - y, 0.02))
    return picture.astype(np.uint8)


def portrait(
    right: float, left: float, gaze: tuple[float, float] = (0, 0), mouth: float = 0.0
) -> Picture:
    """Head and shoulders, 0 around them. Eyelid distances are in units, and drawn to 0.05."""
    picture = (_gaping(round(40 * mouth) / 40) if mouth > 0.02 else _head()).copy()
    for side, distance in enumerate((right, left)):
        place, patch = _eye(side, round(20 * distance) / 20, (round(gaze[0]), round(gaze[1])))
        picture[place] = patch
    return picture
