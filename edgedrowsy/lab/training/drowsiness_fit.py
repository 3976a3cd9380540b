"""Fits the default drowsiness model to recordings with reaction times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from edgedrowsy.drowsiness.clock import TICKS_PER_S, TICKS_PER_STEP
from edgedrowsy.drowsiness.coverage import ENOUGH_TICKS
from edgedrowsy.lab.data.pvt import RESTED_TEST, WINDOW_FRAMES, Recording
from edgedrowsy.lab.training import replay
from edgedrowsy.lab.training.drowsiness_net import (
    FEATURES,
    LONG_CONTEXT,
    MINUTE_CONTEXT,
    DrowsinessNet,
)


@dataclass(frozen=True)
class Recipe:
    """Chosen on the folds' validation subjects."""

    minute_only: bool = False  # Show the model, and the baseline, only the paper's 60 s.
    other_trackers: int = 2  # Distorted copies of each recording.
    penalty: float = 0.005  # L2, on standardised regressors.
    # For each timescale, the cost of scoring a distorted copy otherwise than its recording. It is
    # highest where there is accuracy to spare.
    steadiness: tuple[float, ...] = (0.1, 0.3, 0.3, 3.0)
    # For each timescale, how many of the shortest windows it ignores, or it would jump at a blink.
    ignored: tuple[int, ...] = (0, 1, 2, 3)
    midpoint_ms: float = 460.0  # The reaction time whose target is 0.5,
    width_ms: float = 30.0  # and how quickly the target rises there.
    drowsy_weight: float = 0.42  # Of all the weight. Graded targets lean to drowsy; this rights it.
    sleep_weight: float = 0.01

    def untrained(self) -> DrowsinessNet:
        return DrowsinessNet(MINUTE_CONTEXT if self.minute_only else LONG_CONTEXT)


class Lesson(NamedTuple):
    subject: int
    pooled: Tensor
    undistorted: Tensor
    targets: Tensor
    rested: bool = False  # Of a rested test.
    asleep: bool = False


def pooled(trace: replay.Trace, frames: np.ndarray, recipe: Recipe) -> Tensor:
    """What the head reads once each of `frames` 30 Hz frames has come, and nothing later."""
    net = recipe.untrained()

    def read(part: replay.Trace, ends: np.ndarray) -> Tensor:
        steps = torch.from_numpy(ends // TICKS_PER_STEP - 1)
        return net.pooled(*replay.model_input(part), steps)

    if not recipe.minute_only:
        return read(trace, frames)
    starts = np.maximum(frames - WINDOW_FRAMES, 0)
    minutes = [replay.Trace.steady(trace.eyelids[a:b]) for a, b in zip(starts, frames, strict=True)]
    return torch.cat([read(minute, np.array([len(minute.times)])) for minute in minutes])


def make_lessons(recordings: Sequence[Recording], recipe: Recipe, seed: int) -> list[Lesson]:
    rng, lessons = np.random.default_rng(seed), []
    for recording in recordings:
        frames = recording.sample_frames(earliest=ENOUGH_TICKS)
        # Graded targets: a reaction of 480 ms says something, though the paper's labels drop it.
        slowness = 1 / recipe.midpoint_ms - 1 / recording.median_rts_ms(frames)
        targets = torch.tensor(slowness * recipe.midpoint_ms**2 / recipe.width_ms).float().sigmoid()
        traces = [
            replay.another_tracker(recording.eyelids, rng) for _ in range(recipe.other_trackers)
        ]
        recorded = pooled(replay.Trace.steady(recording.eyelids), frames, recipe)
        subject, rested = recording.subject, recording.test == RESTED_TEST
        for copy in recorded, *(pooled(trace, frames, recipe) for trace in traces):
            lessons.append(Lesson(subject, copy, recorded, targets, rested))
        asleep = pooled(*_falling_asleep(recording.eyelids, rng), recipe)
        lessons.append(Lesson(subject, asleep, asleep, torch.ones(len(asleep), 4), asleep=True))
    return lessons


def _falling_asleep(
    eyelids: np.ndarray, rng: np.random.Generator
) -> tuple[replay.Trace, np.ndarray]:
    """Nobody sleeps through a vigilance task, so the data never shows minutes of shut eyes."""
    awake = eyelids[: rng.choice([0, int(rng.integers(len(eyelids)))])]
    shut = rng.uniform(0, 0.5) + rng.normal(0, rng.uniform(0, 0.1), (300 * TICKS_PER_S, 2))
    frames = len(awake) + TICKS_PER_S * np.array([12, 20, 30, 45, 60, 90, 150, 290])
    return replay.Trace.steady(np.concatenate([awake, shut])), frames


def fit(lessons: Sequence[Lesson], recipe: Recipe) -> DrowsinessNet:
    """A logistic regression for each timescale."""
    net = recipe.untrained()
    net.head.learn_prior(torch.cat([each.undistorted[-1:] for each in lessons if each.rested]))
    regressors = net.head.describe(torch.cat([each.pooled for each in lessons]))
    errors = regressors - net.head.describe(torch.cat([each.undistorted for each in lessons]))
    targets = torch.cat([each.targets for each in lessons]).double().numpy()
    asleep = np.concatenate([np.full(len(each.targets), each.asleep) for each in lessons])
    for k, target in enumerate(targets.T):
        read = slice(recipe.ignored[k], None)
        x, error = (each[:, k, read].flatten(1).double().numpy() for each in (regressors, errors))
        mean, spread = x[~asleep].mean(axis=0), x[~asleep].std(axis=0) + 1e-3
        copies = error[error.any(axis=1)]
        cost = recipe.steadiness[k] * copies.T @ copies / max(len(copies), 1)
        # In this basis, both penalties together are the plain L2 that scikit-learn offers.
        basis = np.linalg.inv(np.linalg.cholesky(recipe.penalty * np.diag(spread**2) + cost)).T
        drowsy, alert = target * ~asleep, 1 - target
        drowsy = (
            recipe.drowsy_weight * drowsy / drowsy.sum()
            + recipe.sleep_weight * asleep / asleep.sum()
        )
        # A graded target is a weighted example of each class.
        model = LogisticRegression(solver="newton-cholesky", tol=1e-6).fit(
            np.tile((x - mean) @ basis, (2, 1)),
            np.repeat([1, 0], len(x)),
            np.r_[drowsy, (1 - recipe.drowsy_weight) * alert / alert.sum()],
        )
        slopes = basis @ model.coef_[0]
        net.head.slopes[k, read] = torch.from_numpy(slopes).view(-1, FEATURES)
        net.head.intercepts[k] = model.intercept_[0] - slopes @ mean
    return net.eval()
