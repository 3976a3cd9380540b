"""The paper's temporal pooling, as plain weights. It is also the reference for the ring pool."""

import math

import torch
from torch import Tensor

from edgedrowsy.drowsiness.clock import STEPS_PER_S
from edgedrowsy.paper.spec import WINDOW_STEPS
from edgedrowsy.state import TIMESCALES_S

Window = tuple[int, int]  # Its length in steps, and the sigmoid's cut-off; 0 is a plain mean.

PAPER_WINDOWS: list[Window] = [
    *((WINDOW_STEPS, seconds * STEPS_PER_S) for seconds in TIMESCALES_S[:3]),
    (WINDOW_STEPS, 0),
]


def age_weights(window: Window, ages: Tensor) -> Tensor:
    """Equation 3 before it is normalised. The newest step has age 0."""
    length, cutoff = window
    inside = (ages >= 0) & (ages < length)
    return torch.sigmoid(1.5 * (cutoff - ages)) * inside if cutoff else inside.float()


def pool(features: Tensor, weights: Tensor, windows: list[Window], ends: Tensor) -> Tensor:
    """From (steps, channels) to (ends, windows, channels + 1): each mean, then its total weight."""
    rows = torch.cat([features * weights[:, None], weights[:, None]], dim=1).double()
    size = 1024 * math.ceil((len(rows) + min(max(windows)[0], len(rows))) / 1024)
    kernels = torch.stack([age_weights(w, torch.arange(len(rows))) for w in windows]).double()
    spectra = torch.fft.rfft(rows.T, size)[None] * torch.fft.rfft(kernels, size)[:, None]
    sums = torch.fft.irfft(spectra, size)[:, :, ends].permute(2, 0, 1)
    total = sums[..., -1:]
    return torch.cat([sums[..., :-1] / total.clamp(min=0.01), total], dim=-1).float()
