"""Trains the temporal CNN as section 5.2 says."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgedrowsy.lab.data.pvt import SLOW_MS, WINDOW_FRAMES, Recording, labels, sample_medians
from edgedrowsy.lab.training.fitting import fast_precision
from edgedrowsy.lab.training.paper.temporal_net import TemporalNet

_PATIENCE = 20  # Epochs without a better validation loss.
_BATCH, _PER_STRATUM, _RATE = 32, 256, 0.0016029


def _windows(series: Sequence[Tensor], ends: np.ndarray) -> Tensor:
    return torch.stack([series[index][end - WINDOW_FRAMES : end] for index, end in ends])


class StratifiedSampler:
    """Draws windows evenly from five strata: how many of their four median RTs are slow."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        frames = [np.arange(WINDOW_FRAMES, len(r.eyelids) + 1) for r in recordings]
        self.ends = np.concatenate([np.c_[np.full(len(f), i), f] for i, f in enumerate(frames)])
        medians = np.concatenate(
            [r.median_rts_ms(f) for r, f in zip(recordings, frames, strict=True)]
        )
        self.labels, self.stratum = labels(medians), (medians >= SLOW_MS).sum(axis=1)
        self._strata = [np.flatnonzero(self.stratum == count) for count in np.unique(self.stratum)]

    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(np.concatenate([rng.choice(s, _PER_STRATUM) for s in self._strata]))


def slow_shares(recordings: Sequence[Recording]) -> np.ndarray:
    """Table 3: how often each median RT is slow. All folds share it."""
    return (sample_medians(recordings) >= SLOW_MS).mean(axis=0).clip(1e-3, 1 - 1e-3)


def validation_loss(logits: Tensor, medians_ms: np.ndarray, shares: np.ndarray) -> float:
    """Equation 4, weighted so that slow and fast samples count alike."""
    target = torch.tensor(labels(medians_ms)).float()
    weights = torch.tensor(0.5 / np.where(medians_ms >= SLOW_MS, shares, 1 - shares))
    cross = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    own = functional.binary_cross_entropy(target, target, reduction="none")
    return float(((cross - own) * weights).mean())


@torch.no_grad()
def predict(net: TemporalNet, recordings: Sequence[Recording], quick: bool = False) -> Tensor:
    """The logits at the paper's samples; `quick` allows bfloat16."""
    series = [torch.tensor(recording.held_eyelids()) for recording in recordings]
    ends = np.array([(i, end) for i, r in enumerate(recordings) for end in r.sample_frames()])
    net.eval()
    with fast_precision(quick):
        return torch.cat(
            [net(_windows(series, ends[i : i + _BATCH])) for i in range(0, len(ends), _BATCH)]
        )


def fit(
    training: Sequence[Recording],
    validation: Sequence[Recording],
    shares: np.ndarray,
    context: bool,
    epochs: int,
    seed: int,
) -> tuple[TemporalNet, list[float]]:
    """The net of the epoch with the lowest validation loss, and each epoch's loss."""
    torch.manual_seed(seed)
    rng, sampler = np.random.default_rng(seed), StratifiedSampler(training)
    series, medians = [torch.tensor(r.held_eyelids()) for r in training], sample_medians(validation)
    net = TemporalNet(float(torch.cat(series).mean()), context)
    net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(net.parameters(), _RATE, fused=True)
    best, losses = net, []
    for epoch in range(epochs):
        net.train()
        for batch in sampler.epoch(rng).reshape(-1, _BATCH):
            windows = _windows(series, sampler.ends[batch])
            windows = torch.where(torch.rand(_BATCH, 1, 1) < 0.5, windows.flip(2), windows)
            with fast_precision():
                logits = net(windows)
            target = torch.tensor(sampler.labels[batch]).float()
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(logits, target).backward()
            optimiser.step()
        losses.append(validation_loss(predict(net, validation, quick=True), medians, shares))
        if losses[-1] == min(losses):
            best = copy.deepcopy(net)
        elif epoch - np.argmin(losses) >= _PATIENCE:
            break
    return best, losses
