"""Fits the default drowsiness model to recordings with reaction times."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from edgedrowsy.drowsiness.clock import TICKS_PER_S, TICKS_PER_STEP
from edgedrowsy.drowsiness.coverage import ENOUGH_TICKS
from edgedrowsy.training import replay
from edgedrowsy.training.drowsiness_net import (
    CONTEXT_TICKS,
    LONG_CONTEXT,
    DrowsinessNet,
    contexts,
    describe,
)
from edgedrowsy.training.pooling import Window
from edgedrowsy.training.pvt import Recording


@dataclass(frozen=True)
class Recipe:
    windows: list[Window] = field(default_factory=lambda: LONG_CONTEXT)
    learnt: int = 4  # Filters trained beside the fixed ones.
    filter_steps: int = 150
    other_trackers: int = 2  # Distorted copies of each recording.
    penalty: float = 0.03  # L2, on standardised regressors.
    midpoint_ms: float = 460.0  # The reaction time whose target is 0.5,
    width_ms: float = 30.0  # and how quickly the target rises there.
    sleep_weight: float = 0.02


class Lesson(NamedTuple):
    """One recording as the model sees it, with the steps at which it is asked."""

    subject: int
    openness: Tensor
    weights: Tensor
    steps: Tensor
    targets: Tensor
    asleep: bool = False


def last_steps(frames: np.ndarray) -> Tensor:
    """The newest step that is complete once `frames` frames have come."""
    return torch.from_numpy(frames // TICKS_PER_STEP - 1)


def make_lessons(recordings: Sequence[Recording], recipe: Recipe, seed: int) -> list[Lesson]:
    rng, lessons = np.random.default_rng(seed), []
    for recording in recordings:
        frames = recording.sample_frames(earliest=ENOUGH_TICKS)
        # Graded targets: a reaction of 480 ms says something, though the paper's labels drop it.
        slowness = 1 / recipe.midpoint_ms - 1 / recording.median_rts_ms(frames)
        targets = torch.tensor(slowness * recipe.midpoint_ms**2 / recipe.width_ms).float().sigmoid()
        traces = [replay.Trace.steady(recording.eyelids)]
        traces += [replay.another_tracker(recording.eyelids, rng) for _ in range(recipe.other_trackers)]
        lessons += [
            Lesson(recording.subject, *replay.model_input(trace), last_steps(frames), targets)
            for trace in traces
        ]
        lessons.append(_falling_asleep(recording, rng))
    return lessons


def _falling_asleep(recording: Recording, rng: np.random.Generator) -> Lesson:
    """Nobody sleeps through a vigilance task, so the data alone never shows minutes of shut eyes."""
    awake = recording.eyelids[: rng.choice([0, rng.integers(len(recording.eyelids))])]
    shut = rng.uniform(0, 0.5) + rng.normal(0, rng.uniform(0, 0.1), (300 * TICKS_PER_S, 2))
    openness, weights = replay.model_input(replay.Trace.steady(np.concatenate([awake, shut])))
    frames = len(awake) + TICKS_PER_S * np.array([12, 20, 30, 45, 60, 90, 150, 290])
    targets = torch.ones(len(frames), 4)
    return Lesson(recording.subject, openness, weights, last_steps(frames), targets, asleep=True)


def _balanced(lessons: Sequence[Lesson], recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Targets and sample weights under which alert and drowsy count alike at each timescale."""
    targets = torch.cat([lesson.targets for lesson in lessons])
    asleep = torch.cat([torch.full((len(lesson.steps), 1), lesson.asleep) for lesson in lessons])
    drowsy, alert = targets * ~asleep, 1 - targets
    drowsy = drowsy / (2 * drowsy.sum(0) + 1e-6) + recipe.sleep_weight * asleep / asleep.sum()
    weights = drowsy + alert / (2 * alert.sum(0) + 1e-6)
    return drowsy / weights, weights


def fit(lessons: Sequence[Lesson], recipe: Recipe, seed: int) -> DrowsinessNet:
    torch.manual_seed(seed)
    net = DrowsinessNet(recipe.windows, recipe.learnt)
    targets, weights = _balanced(lessons, recipe)
    if recipe.learnt:
        _train_filters(net, lessons, targets, weights, recipe)
    regressors = torch.cat([describe(net.pooled(*lesson[1:4])) for lesson in lessons])
    real = torch.cat([torch.full((len(lesson.steps),), not lesson.asleep) for lesson in lessons])
    mean, spread = regressors[real].mean(0), regressors[real].std(0) + 1e-3
    for k in range(targets.shape[1]):
        slopes, bias = _logistic((regressors - mean) / spread, targets[:, k], weights[:, k], recipe.penalty)
        net.head.linear.weight[k] = slopes / spread
        net.head.linear.bias[k] = bias - slopes @ (mean / spread)
    return net.eval()


def _logistic(x: Tensor, targets: Tensor, weights: Tensor, penalty: float) -> tuple[Tensor, Tensor]:
    model = LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-6)
    classes = np.repeat([1, 0], len(x))  # A graded target is a weighted example of each class.
    shares = torch.cat([weights * targets, weights * (1 - targets)])
    model.fit(torch.cat([x, x]).double().numpy(), classes, shares.double().numpy())
    return torch.tensor(model.coef_[0]).float(), torch.tensor(model.intercept_[0]).float()


def _train_filters(
    net: DrowsinessNet, lessons: Sequence[Lesson], targets: Tensor, weights: Tensor, recipe: Recipe
) -> None:
    """Train the free filters under a throwaway head, with sharp-edged windows for speed."""
    fixed, filters = net.encoder.fixed, net.encoder.filters
    known = [describe(net.pooled(*lesson[1:4])).view(len(lesson.steps), len(net.windows), -1)[..., :fixed] for lesson in lessons]
    mean, spread = torch.cat(known).mean(0), torch.cat(known).std(0) + 1e-3
    free = torch.nn.Linear(CONTEXT_TICKS, recipe.learnt)
    head = torch.nn.Linear(net.head.linear.in_features, targets.shape[1])
    optimiser = torch.optim.Adam([*free.parameters(), *head.parameters()], 0.03)
    lengths = torch.tensor([cutoff or length for length, cutoff in net.windows])
    rows = torch.arange(len(targets)).split([len(lesson.steps) for lesson in lessons])
    gain, batch = 8.0, 24
    for step in range(recipe.filter_steps):
        chosen, regressors = torch.randperm(len(lessons))[:batch].tolist(), []
        for i in chosen:
            _, openness, seen, steps, *_ = lessons[i]
            features = torch.sigmoid(gain * free(contexts(openness) - 0.9) - 2)
            sums = functional.pad(torch.cat([features, torch.ones(len(seen), 1)], 1).mul(seen[:, None]).cumsum(0), (0, 0, 1, 0))
            sums = sums[steps + 1, None] - sums[(steps[:, None] + 1 - lengths).clamp(min=0)]
            learnt = torch.log(sums[..., :-1].clamp(min=0) / sums[..., -1:].clamp(min=1) + 0.01) + 2
            regressors.append(torch.cat([(known[i] - mean) / spread, 1.5 * learnt], 2).flatten(1))
        picked = torch.cat([rows[i] for i in chosen])
        loss = functional.binary_cross_entropy_with_logits(
            head(torch.cat(regressors)), targets[picked], weights[picked], reduction="sum"
        )
        loss = loss * len(lessons) / len(chosen) + 0.5 * recipe.penalty * head.weight.square().sum()
        optimiser.zero_grad()
        (loss + 0.003 * free.weight.square().sum()).backward()
        optimiser.param_groups[0]["lr"] = 0.03 * (1 - step / recipe.filter_steps)
        optimiser.step()
    filters.weight[fixed:] = gain * free.weight.detach()
    filters.bias[fixed:] = gain * (free.bias - 0.9 * free.weight.sum(1)).detach() - 2
