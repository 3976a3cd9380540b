"""Trains the temporal CNN as section 5.2 says, on a GPU if torch has one.

Where the authors' implementation differs from the text, it is followed: it never swaps the eyes.
"""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgedrowsy.lab.data.pvt import SLOW_MS, WINDOW_FRAMES, Recording, labels, sample_medians
from edgedrowsy.lab.training.paper.cuda_graph import GraphedStep
from edgedrowsy.lab.training.paper.temporal_net import TemporalNet

EPOCHS = 200  # At most.
_PATIENCE = 20  # Epochs without a better validation loss.
_BATCH, _PER_STRATUM, _RATE = 32, 256, 0.0016029


class _Windows:
    """Every minute of some recordings, kept on the device that reads them."""

    def __init__(self, recordings: Sequence[Recording], device: str) -> None:
        self.series = torch.cat([torch.tensor(r.held_eyelids()) for r in recordings]).to(device)
        self._starts = np.cumsum([0, *(len(r.eyelids) for r in recordings)])
        self._frames = torch.arange(-WINDOW_FRAMES, 0, device=device)

    def locate(self, ends: np.ndarray) -> Tensor:
        """From rows of a recording's index and a frame, to places in the series."""
        return torch.tensor(self._starts[ends[:, 0]] + ends[:, 1], device=self.series.device)

    def ending_at(self, places: Tensor) -> Tensor:
        return self.series[places[:, None] + self._frames]


def _samples(recordings: Sequence[Recording], device: str) -> Tensor:
    windows = _Windows(recordings, device)
    ends = np.array([(i, end) for i, r in enumerate(recordings) for end in r.sample_frames()])
    return windows.ending_at(windows.locate(ends))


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
def _logits(net: TemporalNet, samples: Tensor) -> Tensor:
    net.eval()
    return torch.cat([net(batch) for batch in samples.split(_BATCH)]).cpu()


def predict(net: TemporalNet, recordings: Sequence[Recording]) -> Tensor:
    """The logits at the paper's samples."""
    return _logits(net, _samples(recordings, "cpu"))


@torch.backends.cudnn.flags(enabled=True, deterministic=True)  # So that a seed gives one net.
def fit(
    training: Sequence[Recording],
    validation: Sequence[Recording],
    shares: np.ndarray,
    context: bool,
    epochs: int,
    seed: int,
) -> tuple[TemporalNet, list[float]]:
    """The net of the epoch with the lowest validation loss, on the CPU, and each epoch's loss."""
    torch.manual_seed(seed)
    on_gpu = torch.cuda.is_available()
    device = "cuda" if on_gpu else "cpu"
    rng, sampler = np.random.default_rng(seed), StratifiedSampler(training)
    windows = _Windows(training, device)
    places, targets = windows.locate(sampler.ends), torch.tensor(sampler.labels).float().to(device)
    samples, medians = _samples(validation, device), sample_medians(validation)
    net = TemporalNet(float(windows.series.mean()), context)
    net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(net.parameters(), _RATE, fused=True, capturable=on_gpu)

    def learn(batch: Tensor) -> None:
        optimiser.zero_grad()
        logits = net(windows.ending_at(places[batch]))
        functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()
        optimiser.step()

    step = GraphedStep(learn) if on_gpu else learn
    best, losses = net, []
    for epoch in range(epochs):
        net.train()
        for batch in torch.tensor(sampler.epoch(rng), device=device).view(-1, _BATCH):
            step(batch)
        losses.append(validation_loss(_logits(net, samples), medians, shares))
        if losses[-1] == min(losses):
            best = copy.deepcopy(net)
        elif epoch - np.argmin(losses) >= _PATIENCE:
            break
    return best.cpu(), losses
