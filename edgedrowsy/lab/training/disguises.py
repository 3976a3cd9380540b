"""What hides part of a driver's face: fringes, caps, glasses, masks, hands, a bright window."""

import math
import random
from collections.abc import Sequence

import cv2
import numpy as np

from edgedrowsy.lab.data import collage


class Disguise:
    """Draws on a crop. Places are in face heights from between the eyes, along the face's axes."""

    def __init__(
        self,
        crop: np.ndarray,
        eyes: np.ndarray,
        height: float,
        roll: float,
        scenes: Sequence[np.ndarray],
        dice: random.Random,
    ) -> None:
        self._crop, self._scenes, self._dice = crop, scenes, dice
        self._eyes, self._height, self._roll = np.mean(eyes, axis=0), height, roll
        self._apart = float(np.linalg.norm(eyes[-1] - eyes[0])) / (2 * height)

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's, across and down."""
        x, y = ((np.arange(len(self._crop), dtype=np.float32) - at) for at in self._eyes.tolist())
        cos, sin = math.cos(self._roll) / self._height, math.sin(self._roll) / self._height
        return cos * x + sin * y[:, None], cos * y[:, None] - sin * x

    def _lay(self, inside: np.ndarray, paint: np.ndarray | float) -> None:
        """`inside` is how far within the shape each pixel lies."""
        self._crop += np.clip(inside * self._height + 0.5, 0, 1) * (paint - self._crop)

    def _cloth(self) -> np.ndarray:
        pattern = collage.scene_view(self._scenes, len(self._crop), self._dice)
        strength = self._dice.choice((0.1, 0.2, 0.5, 0.9))
        return (1 - strength) * self._dice.uniform(0, 230) + strength * np.nan_to_num(pattern)

    def fringe(self) -> None:
        """Down to the eyes or over them, and often down the cheeks too."""
        (across, down), between = self._places(), self._dice.uniform
        strands = np.sin(across * between(30, 70)) * np.sin(across * between(9, 25) + between(0, 6))
        edge = between(-0.14, 0.08) + between(-0.25, 0.25) * across + between(0, 0.07) * strands
        sides = np.abs(across + between(-0.08, 0.08)) - between(0.24, 0.45)
        head = between(0.65, 0.9) - np.hypot(1.25 * (across + between(-0.15, 0.15)), down + 0.1)
        shade = between(3, self._dice.choice((35, 35, 150))) * (1 + 0.3 * strands)
        self._lay(np.minimum(np.maximum(0.5 * (edge - down), sides), head), shade)

    def cap(self) -> None:
        (across, down), between = self._places(), self._dice.uniform
        peak = between(-0.2, -0.02) + between(-0.6, 0.6) * across**2 - down
        self._crop *= 1 - between(0.2, 0.7) * np.clip(1 + peak / between(0.1, 0.3), 0, 1)
        self._lay(np.minimum(peak, 0.5 - np.hypot(across, down + 0.2)), self._cloth())

    def glasses(self) -> None:
        """Clear or dark, and often far larger than the eyes."""
        (across, down), between = self._places(), self._dice.uniform
        wide, high = between(0.85, 1.2) * max(self._apart, 0.1), between(0.08, 0.16)
        aside, power = np.abs(np.abs(across) - 1.05 * self._apart) / wide, between(2, 3.5)
        reach = (aside**power + np.abs((down - 0.25 * high) / high) ** power) ** (1 / power)
        inside = high * (1 - reach)
        if self._dice.random() < 0.45:
            self._lay(inside, between(0, 40) + self._dice.choice((0, 0.2, 0.7)) * self._cloth())
        rim = self._dice.choice((between(0, 50), between(0, 50), between(0, 255)))
        self._lay(between(0.002, 0.018) - np.abs(inside), rim)

    def mask(self) -> None:
        (across, down), between = self._places(), self._dice.uniform
        top = down - between(0.06, 0.2) - between(0, 0.25) * np.abs(across)
        self._lay(np.minimum(top, 0.39 - np.hypot(across, down - 0.24)), self._cloth())

    def hand(self) -> None:
        """Four fingers in the face's own tone, reaching in from a side or from below."""
        crop, dice, height = self._crop, self._dice, self._height
        outside, turn = np.isnan(crop), dice.uniform(-0.4, math.pi + 0.4)
        tone = float(np.nansum(crop)) / max(crop.size - outside.sum(), 1) * dice.uniform(0.7, 1.5)
        along = np.array([math.cos(turn), math.sin(turn)])
        tip = self._eyes + height * dice.uniform(0.15, 0.4) * along
        along += np.array([dice.gauss(0, 0.3), dice.uniform(0, 1)])
        for finger in range(4):
            start = tip + height * (0.1 * (finger - 1.5) * along[::-1] * (1, -1))
            ends = [tuple(point.round().astype(int)) for point in (start, start + height * along)]
            width = max(round(0.1 * height), 1)
            cv2.line(crop, *ends, 0.6 * tone, width + 1)
            cv2.line(crop, *ends, min(tone * dice.uniform(0.9, 1.1), 255), width)
        crop[outside] = np.nan

    def backlight(self) -> None:
        """Or, under an infrared lamp, a pale face before the dark."""
        (across, down), between = self._places(), self._dice.uniform
        lamp = self._dice.random() < 0.35
        self._crop[:] = (
            255 * (self._crop.clip(0) / 255) ** 0.5 if lamp else self._crop * between(0.2, 0.6)
        )
        beyond = np.hypot(1.25 * across, np.minimum(down, 0.5 * down)) - between(0.5, 0.7)
        self._lay(0.5 * beyond, between(0, 40) if lamp else between(170, 255))

    def flatten(self) -> None:
        """A face in soft shade has far less contrast than the cabin around it."""
        (across, down), between = self._places(), self._dice.uniform
        inside = 0.5 - np.hypot(1.2 * across, down - 0.1)
        if (skin := self._crop[(inside > 0) & np.isfinite(self._crop)]).size:
            self._lay(
                0.3 * inside, between(60, 170) + between(0.25, 0.6) * (self._crop - skin.mean())
            )

    def any(self) -> bool:
        """Most faces stay as they are. Returns whether the mouth is now hidden."""
        chance = self._dice.random
        if chance() < 0.2:
            self.flatten()
        if self._apart and chance() < 0.22:
            self.glasses()
        if chance() < 0.25:
            (self.fringe if chance() < 0.75 else self.cap)()
        if masked := chance() < 0.06:
            self.mask()
        if chance() < 0.08:
            self.hand()
        if chance() < 0.1:
            self.backlight()
        return masked
