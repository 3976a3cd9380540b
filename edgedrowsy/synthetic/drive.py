"""The demo's story: a driver who looks at a phone, yawns, grows drowsy and falls asleep."""

import math
from collections.abc import Iterator

import numpy as np

from edgedrowsy.io.video import Video, VideoFrame
from edgedrowsy.synthetic.cabin import Cabin, Person

RATE = 30
DROWSY_FROM_S, ASLEEP_FROM_S, END_S = 35.0, 90.0, 98.0
PHONE_S, YAWN_S = (16.0, 20.5), (31.0, 33.6)  # The start and end of each.


def _lid_curve() -> tuple[list[float], list[float]]:
    """The corners of the eyelid distance over time."""
    rng, times, distances = np.random.default_rng(1), [0.0], [4.8]
    while (start := times[-1] + rng.uniform(1.5, 4.0)) < ASLEEP_FROM_S - 2.5:
        tired = min(max(start - DROWSY_FROM_S, 0.0) / 15, 1.0)
        level = 4.8 - tired * rng.uniform(0.8, 1.8)
        phases = 0.07 + 0.13 * tired, 0.04 + tired * rng.uniform(0.15, 0.55), 0.12 + 0.3 * tired
        times += (start + np.cumsum([0, *phases])).tolist()
        distances += [level, 0.0, 0.0, level]
    return [*times, ASLEEP_FROM_S - 0.4, ASLEEP_FROM_S], [*distances, 2.8, 0.0]


def _swell(time: float, start: float, end: float, ramp_s: float) -> float:
    return max(min((time - start) / ramp_s, (end - time) / ramp_s, 1.0), 0.0)


class SyntheticDrive(Video):
    name, live, duration_s = "a synthetic driver", False, END_S

    def __init__(self) -> None:
        self._cabin, self._lids = Cabin(), _lid_curve()

    def driver(self, time: float) -> Person:
        """The ground truth."""
        distance = float(np.interp(time, *self._lids))
        slump = min(max(time - ASLEEP_FROM_S - 1, 0.0) / 4, 1.0)
        x, y = 150 + 7 * math.sin(0.5 * time), 100 + 3 * math.sin(0.8 * time) + 14 * slump
        phone, yawn = _swell(time, *PHONE_S, 0.15), _swell(time, *YAWN_S, 0.4)
        distance *= (1 - 0.5 * phone) * (1 - 0.9 * yawn)
        roll, gaze = 3 * math.sin(0.3 * time) + 14 * slump, (18 * phone, -35 * phone)
        return Person(x, y, 48, (distance, distance), roll, gaze, 0.65 * yawn)

    def __iter__(self) -> Iterator[VideoFrame]:
        for index in range(round(END_S * RATE)):
            yield VideoFrame(self._cabin.film(self.driver(index / RATE)), index / RATE)

    def close(self) -> None:
        """Nothing is held open."""
