"""The three image nets. `netspec` says what they read and write.

Convolutions are dense and their widths are multiples of 16: on a CPU that is what both ONNX Runtime
and training run fastest.
"""

import torch
from torch import Tensor, nn

from edgedrowsy.runtime import netspec


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = _conv(width, width)[:-1]

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.branch(x))


class _Readout(nn.Conv2d):
    """The last layer, kept in float32: bfloat16 is too coarse for positions."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)
        nn.init.normal_(self.weight, std=0.003)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float())


class Pairing(nn.Module):
    """Lets each eye see the other: lids move together, and dark glasses hide both.

    Samples pair off in order. It starts as the identity.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own, self.other = (
            nn.Parameter(torch.eye(width)),
            nn.Parameter(torch.zeros(width, width)),
        )
        self.bias, self._width = nn.Parameter(torch.zeros(width)), width

    def forward(self, x: Tensor) -> Tensor:
        weights = torch.cat(
            [torch.cat(row, 1) for row in ((self.own, self.other), (self.other, self.own))]
        )
        pairs = torch.cat([x, x]).reshape(-1, 2 * self._width)  # Doubled, any batch is even.
        mixed = torch.relu(nn.functional.linear(pairs, weights, torch.cat([self.bias, self.bias])))
        return mixed.reshape(2, -1, self._width, 1, 1)[0]


def _regressor(
    stem: nn.Module, middle: int, last: int, hidden: int, outputs: int
) -> list[nn.Module]:
    """From a 32-channel 16x16 stem to one vector."""
    return [
        stem,
        _conv(32, middle, stride=2),
        _Residual(middle),
        _conv(middle, last, stride=2),
        _Residual(last),
        _conv(last, hidden, kernel=4, stride=4),
        _Readout(hidden, outputs),
        nn.Flatten(),
    ]


def finder_net() -> nn.Module:
    return nn.Sequential(
        _conv(1, 16, kernel=8, stride=4),
        _conv(16, 32, stride=2),
        *(_Residual(32) for _ in range(4)),
        _Readout(32, 4),
    )


def tracker_net() -> nn.Module:
    stem = _conv(1, 32, kernel=6, stride=4)
    return nn.Sequential(*_regressor(stem, 64, 96, 112, netspec.TRACKER_OUTPUTS))


def eyelid_net(released: bool = False) -> nn.Module:
    """The net of release 0.1.0 read each eye alone, and had fewer outputs."""
    stem = _conv(1, 32, kernel=4, stride=2)
    outputs = netspec.EYELID_OUTPUTS if released else netspec.EYE_OUTPUTS
    *body, readout, flatten = _regressor(stem, 32, 64, 64, len(outputs))
    return nn.Sequential(*body, *[Pairing(64)] * (not released), readout, flatten)
