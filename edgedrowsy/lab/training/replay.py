"""Plays recorded eyelids through the run-time judging, to get the model's input."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.thresholds import OPEN_SHARE
from edgedrowsy.drowsiness.clock import TICKS_PER_S
from edgedrowsy.drowsiness.stream import Stream
from edgedrowsy.judging import Judge
from edgedrowsy.lab.training.drowsiness_net import CONTEXT_TICKS
from edgedrowsy.records import Camera, Measurement


class Trace(NamedTuple):
    """Eyelids as a tracker delivered them."""

    eyelids: np.ndarray  # (frames, 2); NaN is unseen.
    times: np.ndarray

    @classmethod
    def steady(cls, eyelids: np.ndarray, rate: float = TICKS_PER_S) -> "Trace":
        return cls(eyelids, np.arange(len(eyelids)) / rate)

    def measurements(self) -> Iterator[Measurement]:
        for (right, left), time in zip(self.eyelids.tolist(), self.times.tolist(), strict=True):
            eyelids = right if right == right else None, left if left == left else None
            yield Measurement(time, None, Camera.EXTERNAL, eyelids)


def model_input(trace: Trace) -> tuple[Tensor, Tensor]:
    """Each step's encoder input and weight: what a `Monitor` queues, with no model to take it."""
    judge = Judge(lambda: Stream(0, CONTEXT_TICKS), AlertSettings(), Calibration())
    for measurement in trace.measurements():
        judge.observe(measurement)
    idle, contexts, weights = (
        zip(*judge.stream.steps, strict=True) if judge.stream.steps else [()] * 3
    )
    steps = np.cumsum(np.array(idle, int) + 1) - 1
    inputs = np.zeros((len(steps) + sum(idle) + judge.stream.idle, CONTEXT_TICKS + 1), np.float32)
    inputs[steps, :-1], inputs[steps, -1] = np.reshape(contexts, (-1, CONTEXT_TICKS)), weights
    return torch.from_numpy(inputs[:, :-1]), torch.from_numpy(inputs[:, -1])


def _gaps(eyelids: np.ndarray, longest_s: float, rng: np.random.Generator) -> Trace:
    """A tenth of the time goes missing, in spells of up to `longest_s`."""
    longest = max(round(longest_s * TICKS_PER_S), 1)
    spell = np.repeat(np.arange(len(eyelids)), rng.integers(1, longest + 1, len(eyelids)))
    missing = (rng.random(len(eyelids)) < 0.1)[spell[: len(eyelids)]]
    return Trace.steady(np.where(missing[:, None], np.nan, eyelids))


def _at_rate(eyelids: np.ndarray, every: int) -> Trace:
    frames = np.unique(np.r_[np.arange(0, len(eyelids), every), len(eyelids) - 1])
    return Trace(eyelids[frames], frames / TICKS_PER_S)


# The ways in which another tracker or camera would have delivered the same eyes.
DISTORTIONS: dict[str, Callable[[np.ndarray, np.random.Generator], Trace]] = {
    "as recorded": lambda x, _: Trace.steady(x),
    "scaled by 0.7": lambda x, _: Trace.steady(0.7 * x),
    "scaled by 1.3": lambda x, _: Trace.steady(1.3 * x),
    "offset by 0.5": lambda x, _: Trace.steady(x + 0.5),
    "noise of σ 0.15": lambda x, rng: Trace.steady(x + rng.normal(0, 0.15, x.shape)),
    "15 frames a second": lambda x, _: _at_rate(x, 2),
    "10% of frames missing": lambda x, rng: _gaps(x, 0, rng),
    "10% missing, in spells": lambda x, rng: _gaps(x, 3, rng),
}


def _bent(eyelids: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A net reads each face along a curve of its own, and most often takes a slit for shut."""
    knots = np.array([0, 0.25, 0.5, 0.75, 1, 2])
    errors = rng.normal(-0.06, 0.12) * np.array([1, 1, 0.33, 0, 0, 0])
    errors += rng.normal(0, [0, 0.05, 0.06, 0.045, 0, 0.13])
    level = np.nanquantile(eyelids.max(axis=1), OPEN_SHARE)
    return level * np.interp(eyelids / level, knots, np.maximum.accumulate(knots + errors)).clip(0)


def another_tracker(eyelids: np.ndarray, rng: np.random.Generator) -> Trace:
    """A random mix of distortions, for training."""
    noise = rng.normal(0, rng.uniform(0, 0.2), eyelids.shape)
    eyelids = _bent(eyelids, rng) * rng.uniform(0.75, 1.3) + noise
    if rng.random() < 0.3:
        eyelids = _gaps(eyelids, rng.choice([0, 1, 3]), rng).eyelids
    return _at_rate(eyelids, rng.choice([1, 2, 3], p=[0.6, 0.3, 0.1]))
