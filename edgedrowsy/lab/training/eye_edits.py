"""Edits that give an eye photo what the data lacks: other lids, gazes and light, and glasses.

Each works on an upright patch of `PATCH_PIXELS`, centred on the eye, at `PATCH_SPAN` pixels a span.
"""

import math
import random

import cv2
import numpy as np

from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

PATCH_PIXELS = 88
PATCH_SPAN = 64.0
_UNIT = PATCH_SPAN / UNITS_PER_SPAN
_MIDDLE = PATCH_PIXELS // 2
# How far the iris moves with the sine of the gaze: 10.8 mm, in a span of 63.
_REACH = 0.17 * PATCH_SPAN
_AXIS = np.arange(PATCH_PIXELS, dtype=np.float32)
_COLUMNS = np.tile(_AXIS, (PATCH_PIXELS, 1))
_ROWS = _COLUMNS.T - np.float32(_MIDDLE - 0.5)
_GRAFT = np.clip(4.5 - 3.5 * np.hypot(_ROWS.T / 19, _ROWS / 10), 0, 1)
_GRAFT_RIM = _GRAFT * (1 - _GRAFT)


def lower_lid(patch: np.ndarray, gap: float, new_gap: float, dice: random.Random) -> np.ndarray:
    """Slide the upper lid over the eye, stretching the skin above it. Gaps are in units.

    A real lid hides the iris rather than squashing it, so all below the lid stays in place.
    """
    half_width = PATCH_SPAN * dice.uniform(0.23, 0.27)
    arch = np.maximum(1 - ((_AXIS - _MIDDLE + 0.5) / half_width) ** 2, 0)
    # Landmarks sit a third of the way along the lid, where its arch is 0.89 of the full height.
    lid = -0.62 * gap * _UNIT * arch
    drop = (gap - new_gap) * _UNIT / 0.89 * arch
    below = _ROWS - lid - drop
    skin = np.clip(1 + (below + 1.5) / (drop + dice.uniform(3.0, 6.0)), 0, 1)
    rows = _ROWS - drop * skin + np.float32(_MIDDLE - 0.5)
    lowered = cv2.remap(patch, _COLUMNS, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shadow = dice.uniform(0.0, 0.5) * np.exp(-np.abs(below) / 2) * np.minimum(drop / 3, 1)
    eye = np.clip(below + 0.5, 0, 1)
    return ((lowered + eye * (patch.astype(np.float32) - lowered)) * (1 - shadow)).astype(np.uint8)


def reshape(patch: np.ndarray, factor: float, dice: random.Random) -> np.ndarray:
    """Another person's eye: `factor` times as open, with the brow and the corners moved too."""
    reach = dice.uniform(7.0, 12.0)
    rows = _ROWS + (1 / factor - 1) * np.clip(_ROWS, -reach, reach)
    rows += dice.gauss(0, 0.25) * np.minimum(_ROWS + reach, 0)
    across = (_AXIS - _MIDDLE) / 15
    rows += dice.gauss(0, 1.0) * (np.minimum(across**2, 1.5) - 0.4) + np.float32(_MIDDLE - 0.5)
    return cv2.remap(patch, _COLUMNS, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def graft(patch: np.ndarray, host: np.ndarray) -> np.ndarray:
    """The eye and its lids, between another person's brow and cheek."""
    gain = (_GRAFT_RIM * host).sum() / ((_GRAFT_RIM * patch).sum() + 1)
    return (host + _GRAFT * (gain * patch - host)).clip(0, 255).astype(np.uint8)


def _iris(patch: np.ndarray) -> tuple[int, int]:
    """The darkest spot along the middle of an open eye."""
    band = cv2.blur(patch, (9, 5))[_MIDDLE - 1 : _MIDDLE + 2, _MIDDLE - 8 : _MIDDLE + 9]
    return _MIDDLE - 8 + int(band.sum(axis=0).argmin()), _MIDDLE - 1


def turn(
    patch: np.ndarray, gap: float, yaw: float, pitch: float, lids: tuple[float, float]
) -> tuple[np.ndarray, float]:
    """Slide the iris and the lids between fixed corners, by angles of up to about 0.35 radians.

    `lids` are how far the upper and the lower one follow the iris. Returns the patch, still
    centred on the eye, and by how many units the lids have parted.
    """
    right, up, half = _REACH * math.sin(yaw), _REACH * math.sin(pitch), 0.56 * gap * _UNIT
    (upper, lower), rise = lids, up * sum(lids) / 3  # That of the eye's six points.
    across, down = _AXIS - _MIDDLE + 0.5, _ROWS[:, 0] - rise
    arch = np.maximum(1 - (across / 17) ** 2, 0).astype(np.float32)
    heights = -half - 17, -half - upper * up - 2, -up, half - lower * up, half + 9
    lift = np.interp(down, heights, (0, upper, 1, lower, 0)).astype(np.float32)
    at = _iris(patch)[0] - _MIDDLE + right
    slide = np.interp(across, (min(-17, at - 9), at - 7, at + 7, max(17, at + 9)), (0, 1, 1, 0))
    inside = np.clip((half + 5 - np.abs(down + rise)) / 5, 0, 1)
    columns = _COLUMNS - (right * np.outer(inside, slide)).astype(np.float32)
    rows = _COLUMNS.T - rise + up * np.outer(lift, arch)
    turned = cv2.remap(patch, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return turned, 0.89 * (upper - lower) * up / _UNIT


def under_infrared(patch: np.ndarray, gap: float, dice: random.Random) -> np.ndarray:
    """Its lamp makes the iris about as pale as the white, and leaves a glint by the pupil."""
    (x, y), half = _iris(patch), 0.56 * gap * _UNIT
    opening = np.clip(half * (1 - ((_AXIS - _MIDDLE + 0.5) / 15) ** 2) - np.abs(_ROWS - 0.5), 0, 1)
    skin = float(patch[_MIDDLE + 9 : _MIDDLE + 18, _MIDDLE - 12 : _MIDDLE + 12].mean())
    pale = cv2.addWeighted(
        patch, kept := dice.uniform(0.15, 0.6), patch, 0, (1 - kept) * skin * dice.uniform(0.6, 1)
    )
    cv2.circle(pale, (x, y), dice.randint(2, 3), skin * dice.uniform(0.1, 0.45), -1, cv2.LINE_AA)
    if dice.random() < 0.7:
        glint = x + dice.randint(-2, 2), y + dice.randint(0, 3)
        cv2.circle(pale, glint, dice.randint(0, 1), min(skin * dice.uniform(1.3, 3), 255), -1)
    return (patch + opening * (pale - patch.astype(np.float32))).astype(np.uint8)


def _lens(dice: random.Random) -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    outline = np.sign(circle) * np.abs(circle) ** dice.uniform(0.45, 1.0)
    size = dice.uniform(23, 30), dice.uniform(13, 25)
    centre = _MIDDLE + dice.gauss(0, 3), _MIDDLE + dice.uniform(-2, size[1] - 7)
    return (outline * size + centre).round().astype(np.int32)


def _reflect(patch: np.ndarray, strength: float, dice: random.Random) -> None:
    shine = np.zeros_like(patch)
    centre = _MIDDLE + dice.randint(-20, 20), _MIDDLE + dice.randint(-14, 14)
    axes = dice.randint(2, 14), dice.randint(2, 8)
    cv2.ellipse(shine, centre, axes, dice.uniform(0, 180), 0, 360, 255 * strength, -1)
    cv2.add(patch, cv2.blur(shine, (dice.randint(2, 7),) * 2), patch)


def add_glasses(patch: np.ndarray, dice: random.Random) -> None:
    lens, shade = _lens(dice), dice.choice((dice.randint(0, 50), dice.randint(0, 220)))
    cv2.polylines(patch, [lens], True, shade, dice.choice((1, 1, 2, 3, 4)), cv2.LINE_AA)
    if dice.random() < 0.5:
        _reflect(patch, dice.uniform(0.05, 0.35), dice)


def add_glints(patch: np.ndarray, dice: random.Random) -> None:
    """The sharp spots that infrared lamps leave on glasses."""
    for _ in range(dice.randint(1, 3)):
        centre = _MIDDLE + dice.randint(-20, 20), _MIDDLE + dice.randint(-16, 16)
        cv2.circle(patch, centre, dice.randint(1, 3), 255, -1, cv2.LINE_AA)


def add_sunglasses(patch: np.ndarray, mirrored: np.ndarray, dice: random.Random) -> None:
    """`mirrored` is the scene that the lens reflects."""
    mask, lens = np.zeros_like(patch), _lens(dice)
    cv2.fillConvexPoly(mask, lens, 1)
    dark = (
        patch * dice.uniform(0, 0.05)
        + np.nan_to_num(mirrored) * dice.choice((0.0, 0.1, 0.4))
        + dice.uniform(0, 0.3) * patch.mean()
    )
    np.copyto(patch, dark.astype(np.uint8), where=mask > 0)
    cv2.polylines(patch, [lens], True, dice.randint(0, 120), dice.randint(1, 4), cv2.LINE_AA)
    if dice.random() < 0.4:
        _reflect(patch, dice.uniform(0.1, 0.7), dice)
