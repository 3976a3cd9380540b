"""The default drowsiness model: ocular features, pooled over six windows, then a linear head."""

import torch
from torch import Tensor, nn

from edgedrowsy.drowsiness.clock import STEPS_PER_S
from edgedrowsy.lab.training.pooling import PAPER_WINDOWS, Window, pool

CONTEXT_TICKS = 15  # What the encoder sees of the past: half a second.
MINUTE_CONTEXT: list[Window] = [(2 * STEPS_PER_S, 0), *PAPER_WINDOWS]
LONG_CONTEXT: list[Window] = [*MINUTE_CONTEXT, (600 * STEPS_PER_S, 0)]

_FLOOR = 0.02  # Added to each mean, so that its logarithm does not hang on one blink.
_PRIOR_STEPS = 120 * STEPS_PER_S  # The most of a window's unseen part that the prior fills.
# A longer past may confirm what a timescale sees, but not outlast it. For each timescale: the index
# of a window, and by how much the logarithms of any longer window may exceed that one's.
_CEILINGS = (2, 0.6), (2, 1.0), (3, 0.5), (4, 0.4)

# Each feature asks softly whether the lids' mean over some ticks is below a level: (ticks, level,
# sharpness). Lid speeds are left out: they add a point of accuracy on the paper's tracker, and call
# rested drivers drowsy on others.
_FEATURES = [
    *((3, level, 25) for level in (0.15, 0.3, 0.5, 0.7, 0.85)),
    *((ticks, level, 20) for ticks in (9, 15) for level in (0.25, 0.5, 0.75)),
    (9, 1.08, -40),  # Above, for once: eyes forced wide open.
]
_HELD_TICKS, _HELD_LEVEL = (
    6,
    0.5,
)  # One more asks whether they were below it at each of these ticks.
FEATURES = len(_FEATURES) + 1


class Encoder(nn.Module):
    """From (n, CONTEXT_TICKS) relative eyelid distances to features between 0 and 1."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Linear(CONTEXT_TICKS + 1, FEATURES).requires_grad_(False)
        self.filters.weight.zero_()
        for row, (ticks, level, sharpness) in enumerate(_FEATURES):
            self.filters.weight[row, -ticks - 1 : -1] = -sharpness / ticks
            self.filters.bias[row] = sharpness * level
        self.filters.weight[-1, -1], self.filters.bias[-1] = -20, 20 * _HELD_LEVEL

    def forward(self, context: Tensor) -> Tensor:
        highest = context[:, -_HELD_TICKS:].amax(1, keepdim=True)
        return torch.sigmoid(self.filters(torch.cat([context, highest], 1)))


class Head(nn.Module):
    def __init__(self, windows: list[Window]) -> None:
        super().__init__()
        self.rested = nn.Buffer(torch.zeros(FEATURES))  # Rested people's logarithms: the prior.
        self.slopes = nn.Buffer(torch.zeros(len(_CEILINGS), len(windows), FEATURES))
        self.intercepts = nn.Buffer(torch.zeros(len(_CEILINGS)))
        self._steps = torch.tensor([[float(cutoff or length)] for length, cutoff in windows])
        self._anchors = torch.tensor([[anchor] for anchor, _ in _CEILINGS])
        self._margins = torch.tensor(
            [[[m if w > a else 100.0] for w in range(len(windows))] for a, m in _CEILINGS]
        )

    def learn_prior(self, pooled: Tensor) -> None:
        """From rested recordings, each pooled at its end."""
        self.rested[:] = torch.log(pooled[:, -1, :-1] + _FLOOR).mean(0)

    def describe(self, pooled: Tensor) -> Tensor:
        """From the pool's output to (n, timescales, windows, FEATURES) regressors.

        The longest window's unseen part is taken for rested, and the others' for like the longest.
        Logarithms make ratios, such as long closures among all closures, linear.
        """
        means, weights = pooled.split([FEATURES, 1], dim=2)
        logs, unseen = torch.log(means + _FLOOR), (self._steps - weights).clamp(0, _PRIOR_STEPS)
        guessed = unseen / (unseen + weights)
        longest = logs[:, -1:] + (self.rested - logs[:, -1:]) * guessed[:, -1:]
        logs = torch.cat([(logs + (longest - logs) * guessed)[:, :-1], longest], 1)
        return torch.minimum(logs[:, None], logs[:, self._anchors] + self._margins)

    def logits(self, pooled: Tensor) -> Tensor:
        return (self.describe(pooled) * self.slopes).sum((2, 3)) + self.intercepts

    def forward(self, pooled: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(pooled))


class DrowsinessNet(nn.Module):
    def __init__(self, windows: list[Window]) -> None:
        super().__init__()
        self.windows, self.encoder, self.head = windows, Encoder(), Head(windows)

    def pooled(self, contexts: Tensor, weights: Tensor, steps: Tensor) -> Tensor:
        return pool(self.encoder(contexts), weights, self.windows, steps)

    def forward(self, contexts: Tensor, weights: Tensor, steps: Tensor) -> Tensor:
        """The four probabilities after each of `steps`, from a whole recording at once."""
        return self.head(self.pooled(contexts, weights, steps))
