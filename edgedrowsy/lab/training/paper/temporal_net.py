"""The temporal CNN of section 4.3. Sequences are (n, time, channels)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgedrowsy.drowsiness.clock import TICKS_PER_STEP
from edgedrowsy.lab.training.paper import fourier
from edgedrowsy.lab.training.pooling import PAPER_WINDOWS, WINDOW_STEPS, age_weights

DEPTH = 32
_BRANCH_KERNEL = 31


def _as_image(x: Tensor) -> Tensor:
    """Channels-last, with a sequence in each row, which a CPU trains faster than it does Conv1d."""
    return x.contiguous()[None].permute(0, 3, 1, 2)


def _as_sequence(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)[0]


class _Conv(nn.Module):
    """Convolution, ReLU, batch norm. Unpadded, because streaming pads only some of the ends."""

    def __init__(self, inputs: int, kernel: int) -> None:
        super().__init__()
        self.conv, self.norm = nn.Conv2d(inputs, DEPTH, (1, kernel)), nn.BatchNorm1d(DEPTH)

    def forward(self, x: Tensor) -> Tensor:
        return self.activate(_as_sequence(self.conv(_as_image(x))))

    def activate(self, y: Tensor) -> Tensor:
        return self.norm(y.flatten(0, 1).relu()).view_as(y)


def _last_outputs(x: Tensor, layers: Sequence[Any], lengths: Sequence[int]) -> list[Tensor]:
    """Of layers that read the same input."""
    pairs, reach = zip(layers, lengths, strict=True), layers[0].conv.kernel_size[1] - 1
    if torch.jit.is_tracing() or not x.is_cpu or any(length % fourier.BLOCK for length in lengths):
        return [layer(x[:, -length - reach :]) for layer, length in pairs]
    sums = fourier.convolve(x, [layer.conv.weight[:, :, 0] for layer in layers], lengths)
    return [layer.activate(y + layer.conv.bias) for layer, y in zip(layers, sums, strict=True)]


def _pad(x: Tensor, steps: int, left: bool, right: bool) -> Tensor:
    return functional.pad(x, (0, 0, steps * left, steps * right))


def _max_pool(x: Tensor) -> Tensor:
    return _as_sequence(functional.max_pool2d(_as_image(x), (1, TICKS_PER_STEP)))


class TemporalNet(nn.Module):
    def __init__(self, mean_distance: float, context: bool = True) -> None:
        super().__init__()
        self.mean_distance = nn.Buffer(torch.tensor(mean_distance))
        self.first, self.second = _Conv(2, 15), _Conv(2 + DEPTH, 15)
        self.branches = nn.ModuleList(_Conv(2 + 2 * DEPTH, _BRANCH_KERNEL) for _ in PAPER_WINDOWS)
        self.hidden = nn.ModuleList(nn.Linear(DEPTH, 16 if context else 32) for _ in PAPER_WINDOWS)
        self.context = nn.Linear(4 * DEPTH, 16) if context else None
        self.last = nn.ModuleList(nn.Linear(32, 2) for _ in PAPER_WINDOWS)
        ages = torch.arange(WINDOW_STEPS - 1, -1, -1)
        weights = [age_weights(window, ages) for window in PAPER_WINDOWS]
        # Blocks of steps that weigh next to nothing are not computed, which halves the work.
        self._pooled_steps = [
            fourier.BLOCK * int((w.view(-1, fourier.BLOCK) > 1e-6).any(1).sum()) for w in weights
        ]
        pools = [w * (w > 1e-6) / w.sum() for w in weights]  # Subnormal numbers are slow.
        self._pools = nn.Buffer(torch.stack(pools), persistent=False)
        # The text is silent on this; it is how the authors' implementation starts.
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer not in self.last:
                assert layer.bias is not None
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.constant_(layer.bias, 0.01)

    def trunk(self, eyelids: Tensor, pad_left: bool = True, pad_right: bool = True) -> Tensor:
        """From (n, ticks, 2) distances to the branches' input, padded for them where asked."""
        x = _pad(eyelids - self.mean_distance, 7, pad_left, pad_right)
        # An unpadded end loses 7 ticks; losing 2 more keeps the pool aligned with the steps.
        x = x[:, 0 if pad_left else 2 : None if pad_right else -2]
        first = _max_pool(self.first(x))
        x = torch.cat([_max_pool(x[:, 7:-7]), first], dim=2)
        x = _pad(x, 7, pad_left, pad_right)
        parts = [x[:, 7:-7], *_last_outputs(x, [self.second], [x.shape[1] - 14])]
        if self.training:  # This dropout drops whole channels.
            parts = [p * functional.dropout(torch.ones_like(p[:, :1]), 0.35) for p in parts]
        return _pad(torch.cat(parts, dim=2), 15, pad_left, pad_right)

    def classify(self, pooled: list[Tensor]) -> Tensor:
        """From each branch's pooled features to the four logits of drowsiness."""
        pooled = [functional.dropout(features, 0.7, self.training) for features in pooled]
        shared = [self.context(torch.cat(pooled, 1)).relu()] if self.context else []
        scores = [
            last(
                functional.dropout(
                    torch.cat([hidden(features).relu(), *shared], 1), 0.35, self.training
                )
            )
            for features, hidden, last in zip(pooled, self.hidden, self.last, strict=True)
        ]
        # A softmax over two classes is the sigmoid of their difference.
        return torch.stack([score[:, 1] - score[:, 0] for score in scores], dim=1)

    def forward(self, eyelids: Tensor) -> Tensor:
        """The logits for whole windows of (n, 1800, 2) distances."""
        features = _last_outputs(self.trunk(eyelids), [*self.branches], self._pooled_steps)
        pairs = zip(features, self._pools, strict=True)
        return self.classify([(x * weights[-x.shape[1] :, None]).sum(1) for x, weights in pairs])
