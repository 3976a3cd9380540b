"""The default drowsiness model: ocular features, pooled over five windows, then a linear head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgedrowsy.drowsiness.clock import STEPS_PER_S, TICKS_PER_STEP
from edgedrowsy.state import TIMESCALES_S
from edgedrowsy.training.pooling import PAPER_WINDOWS, Window, pool

CONTEXT_TICKS = 30  # What the encoder sees of the past: one second.
LONG_CONTEXT: list[Window] = [*PAPER_WINDOWS, (600 * STEPS_PER_S, 0)]
_MINUTE = 3  # The index of the 60 s window.


def _mean_of(ticks: int, back: int = 0) -> Tensor:
    taps = torch.zeros(CONTEXT_TICKS)
    taps[CONTEXT_TICKS - back - ticks : CONTEXT_TICKS - back] = 1 / ticks
    return taps


def _ocular_filters() -> tuple[Tensor, Tensor]:
    """Each feature is a soft test, `sigmoid(weights @ openness + bias)`."""
    tests = [(-_mean_of(3), -level, 25) for level in (0.15, 0.3, 0.5, 0.7, 0.85)]  # Lids below it.
    tests += [(-_mean_of(ticks), -level, 20) for ticks in (9, 15) for level in (0.25, 0.5, 0.75)]
    tests += [(_mean_of(9), 1.05, 40)]  # Eyes forced wide open.
    for ticks, back, changes in ((2, 3, (0.1, 0.25, 0.5)), (15, 15, (0.1, 0.3))):
        rise = _mean_of(ticks) - _mean_of(ticks, back)  # Quick and slow, opening and closing.
        tests += [(sign * rise, change, 25) for change in changes for sign in (1, -1)]
    weights = torch.stack([taps * sharpness for taps, _, sharpness in tests])
    return weights, torch.tensor([-limit * sharpness for _, limit, sharpness in tests])


class Encoder(nn.Module):
    """From (n, CONTEXT_TICKS) openness to features between 0 and 1: fixed ones, then learnt."""

    def __init__(self, learnt: int) -> None:
        super().__init__()
        weights, biases = _ocular_filters()
        self.fixed = len(biases)
        self.filters = nn.Linear(CONTEXT_TICKS, self.fixed + learnt)
        self.filters.requires_grad_(False)
        self.filters.weight[: self.fixed], self.filters.bias[: self.fixed] = weights, biases

    def forward(self, context: Tensor) -> Tensor:
        return torch.sigmoid(self.filters(context))


def contexts(openness: Tensor) -> Tensor:
    """What the encoder sees at each step of a recording, which starts from open eyes."""
    padded = functional.pad(openness, (CONTEXT_TICKS - TICKS_PER_STEP, 0), value=1.0)
    return padded.unfold(0, CONTEXT_TICKS, TICKS_PER_STEP)


def describe(pooled: Tensor) -> Tensor:
    """From the pool's output to the head's regressors.

    A short window in which the eyes were hardly seen borrows the minute's means. Logarithms make
    ratios, such as time shut per blink, linear.
    """
    means, weights = pooled[:, :, :-1], pooled[:, :, -1:]
    means = means + (means[:, _MINUTE : _MINUTE + 1] - means) * torch.exp(-0.2 * weights)
    return torch.log(means + 0.01).flatten(1)


class Head(nn.Module):
    def __init__(self, regressors: int) -> None:
        super().__init__()
        self.linear = nn.Linear(regressors, len(TIMESCALES_S)).requires_grad_(False)

    def forward(self, pooled: Tensor) -> Tensor:
        return torch.sigmoid(self.linear(describe(pooled)))


class DrowsinessNet(nn.Module):
    def __init__(self, windows: list[Window], learnt: int) -> None:
        super().__init__()
        self.windows, self.encoder = windows, Encoder(learnt)
        self.head = Head(len(windows) * self.encoder.filters.out_features)

    def pooled(self, openness: Tensor, weights: Tensor, steps: Tensor) -> Tensor:
        return pool(self.encoder(contexts(openness)), weights, self.windows, steps)

    def forward(self, openness: Tensor, weights: Tensor, steps: Tensor) -> Tensor:
        """The four probabilities after each of `steps`, from a whole recording at once."""
        return self.head(self.pooled(openness, weights, steps))
