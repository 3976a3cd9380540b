"""The default drowsiness model: ocular features, pooled over five windows, then a linear head."""

import torch
from torch import Tensor, nn

from edgedrowsy.drowsiness.clock import STEPS_PER_S
from edgedrowsy.lab.training.pooling import PAPER_WINDOWS, Window, pool
from edgedrowsy.state import TIMESCALES_S

CONTEXT_TICKS = 15  # What the encoder sees of the past: half a second.
LONG_CONTEXT: list[Window] = [*PAPER_WINDOWS, (600 * STEPS_PER_S, 0)]
_MINUTE = 3  # The index of the 60 s window.

# Each feature asks softly whether the lids' mean over some ticks is below a level: (ticks, level,
# sharpness). Lid speeds are left out: they add a point of accuracy on the paper's tracker, and call
# rested drivers drowsy on others.
_FEATURES = [
    *((3, level, 25) for level in (0.15, 0.3, 0.5, 0.7, 0.85)),
    *((ticks, level, 20) for ticks in (9, 15) for level in (0.25, 0.5, 0.75)),
    (9, 1.05, -40),  # Above, for once: eyes forced wide open.
]
FEATURES = len(_FEATURES)


class Encoder(nn.Module):
    """From (n, CONTEXT_TICKS) relative eyelid distances to features between 0 and 1."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Linear(CONTEXT_TICKS, FEATURES).requires_grad_(False)
        self.filters.weight.zero_()
        for row, (ticks, level, sharpness) in enumerate(_FEATURES):
            self.filters.weight[row, -ticks:] = -sharpness / ticks
            self.filters.bias[row] = sharpness * level

    def forward(self, context: Tensor) -> Tensor:
        return torch.sigmoid(self.filters(context))


def describe(pooled: Tensor) -> Tensor:
    """From the pool's output to the head's regressors.

    A short window in which the eyes were hardly seen borrows the minute's means. Logarithms make
    ratios, such as long closures among all closures, linear.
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
    def __init__(self, windows: list[Window]) -> None:
        super().__init__()
        self.windows, self.encoder, self.head = windows, Encoder(), Head(len(windows) * FEATURES)

    def pooled(self, contexts: Tensor, weights: Tensor, steps: Tensor) -> Tensor:
        return pool(self.encoder(contexts), weights, self.windows, steps)

    def forward(self, contexts: Tensor, weights: Tensor, steps: Tensor) -> Tensor:
        """The four probabilities after each of `steps`, from a whole recording at once."""
        return self.head(self.pooled(contexts, weights, steps))
