"""Cross-entropy training on the paper's schedule: the rate halves when validation stalls."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from edgedrowsy.training.fitting import fast_precision
from edgedrowsy.voice.audio import HOP, Floats
from edgedrowsy.voice.waveform.windows import LENGTH, Examples

Batch = tuple[Floats, NDArray[np.int64]]
_BATCH, _VALIDATED = 64, 2048
_FIRST_RATE, _LAST_RATE = 1e-3, 1e-7
_PATIENCE = 4  # Epochs in a row without a gain.


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """Leaves the caller's torch generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def fit_windows(
    net: nn.Module,
    training: Examples,
    validation: Examples,
    epochs: int,
    rng: np.random.Generator,
    report: Callable[[int, int], None],
) -> None:
    """An epoch draws, from all the frames, as many windows as would tile the speech."""
    steps = -(-len(training) * HOP // (LENGTH * _BATCH))
    rows = rng.permutation(len(validation))[:_VALIDATED]
    held_out = [validation.take(part) for part in np.array_split(rows, len(rows) // _BATCH + 1)]

    def epoch() -> Iterator[Batch]:
        return (training.take(rng.integers(len(training), size=_BATCH)) for _ in range(steps))

    fit(net, epoch, held_out, epochs, report)


def fit(
    net: nn.Module,
    epoch: Callable[[], Iterator[Batch]],
    validation: list[Batch],
    epochs: int,
    report: Callable[[int, int], None],
) -> None:
    """Leaves `net` with the weights of its best epoch."""
    optimiser = torch.optim.Adam(net.parameters(), _FIRST_RATE, fused=True)
    best, best_loss, misses = net.state_dict(), np.inf, 0
    for done in range(epochs):
        report(done, epochs)
        net.train()
        for batch in epoch():
            optimiser.zero_grad()
            _loss(net, batch).backward()
            optimiser.step()
        with torch.no_grad():
            loss = sum(_loss(net.eval(), batch).item() for batch in validation)
        if loss < best_loss:
            best, best_loss, misses = copy.deepcopy(net.state_dict()), loss, 0
            continue
        optimiser.param_groups[0]["lr"] /= 2
        if (misses := misses + 1) == _PATIENCE or optimiser.param_groups[0]["lr"] < _LAST_RATE:
            break
    net.load_state_dict(best)
    report(epochs, epochs)


def _loss(net: nn.Module, batch: Batch) -> torch.Tensor:
    inputs, classes = map(torch.from_numpy, batch)
    with fast_precision():
        return nn.functional.cross_entropy(net(inputs), classes)
