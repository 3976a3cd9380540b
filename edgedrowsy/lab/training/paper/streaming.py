"""Splits the temporal CNN into an encoder and a head that stream to exactly the same result."""

import torch
from torch import Tensor, nn

from edgedrowsy.lab.training import export
from edgedrowsy.lab.training.paper.temporal_net import DEPTH, TemporalNet
from edgedrowsy.lab.training.pooling import PAPER_WINDOWS, age_weights
from edgedrowsy.paper.spec import CONTEXT_TICKS, EDGE_STEPS, EDGE_TICKS, RING_WINDOWS, WINDOW_STEPS
from edgedrowsy.runtime.model_folder import Model

_POOLED = len(RING_WINDOWS), len(RING_WINDOWS) * DEPTH + 1
_HEAD_PARTS = [_POOLED[0] * _POOLED[1], 2 * EDGE_TICKS, 2 * EDGE_TICKS, EDGE_STEPS, EDGE_STEPS]


class _Encoder(nn.Module):
    """The four branches' features of the step in the middle of its input."""

    def __init__(self, net: TemporalNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, context: Tensor) -> Tensor:
        x = self.net.trunk(context, pad_left=False, pad_right=False)
        return torch.cat([branch(x) for branch in self.net.branches], dim=2).flatten(1)


class _Head(nn.Module):
    """Adds the window's two ends to the ring's means, then classifies."""

    def __init__(self, net: TemporalNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, packed: Tensor) -> Tensor:
        pooled, oldest, newest, old_seen, new_seen = packed.split(_HEAD_PARTS, dim=1)
        pooled, ages = pooled.view(-1, *_POOLED), torch.arange(EDGE_STEPS - 1, -1, -1)
        old = self.net.trunk(oldest.view(-1, EDGE_TICKS, 2), pad_right=False)
        new = self.net.trunk(newest.view(-1, EDGE_TICKS, 2), pad_left=False)
        means = []
        for k, (window, branch) in enumerate(zip(PAPER_WINDOWS, self.net.branches, strict=True)):
            total = pooled[:, k, -1:]
            sums = pooled[:, k, k * DEPTH : (k + 1) * DEPTH] * total.clamp(min=0.01)
            ends = [(new, new_seen * age_weights(window, ages))]
            if window == (WINDOW_STEPS, 0):  # Only the plain mean reaches back that far.
                ends.append((old, old_seen))
            for x, weights in ends:
                sums = sums + (branch(x) * weights[:, :, None]).sum(1)
                total = total + weights.sum(1, keepdim=True)
            means.append(sums / total.clamp(min=0.01))
        return torch.sigmoid(self.net.classify(means))


def to_model(net: TemporalNet, open_level: float) -> Model:
    graphs = {
        "drowsiness_encoder": export.to_onnx(_Encoder(net), (CONTEXT_TICKS, 2)),
        "drowsiness_head": export.to_onnx(_Head(net), (sum(_HEAD_PARTS),)),
    }
    return Model(graphs, {"kind": "paper", "windows": RING_WINDOWS, "open_level": open_level})
