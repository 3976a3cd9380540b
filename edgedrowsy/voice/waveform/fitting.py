"""Cross-entropy training of the waveform nets."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from edgedrowsy.lab.training.fitting import fast_precision, rate_share
from edgedrowsy.voice.audio import HOP, Floats
from edgedrowsy.voice.waveform.windows import LENGTH, Examples

Batch = tuple[Floats, NDArray[np.int64]]
Report = Callable[[int, int], None]  # The epochs done, and all of them.
_BATCH, _VALIDATED = 64, 4096
_FIRST_RATE, _LAST_RATE = 1e-3, 1e-7
_PRETRAINING_RATE, _PHONE_FRAMES, _SPEED = 4e-3, 5, 0.12
_ROW_STEPS, _ROW_EPOCHS = 50, 60
_PATIENCE = 4  # Epochs in a row without a gain.


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """Leaves the caller's torch generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def pretrain(
    net: nn.Module, training: Examples, epochs: int, rng: np.random.Generator, report: Report
) -> None:
    """With a label for every frame, a rate that falls steadily does better than halving."""
    optimiser = torch.optim.AdamW(net.train().parameters(), weight_decay=0.05, fused=True)
    steps = _steps(training, _PHONE_FRAMES)
    for step in range(total := epochs * steps):
        if step % steps == 0:
            report(step // steps, epochs)
        optimiser.param_groups[0]["lr"] = _PRETRAINING_RATE * rate_share(step, total)
        cut, classes = _draw(training, rng)
        _step(net, optimiser, (_as_other_voices(cut, rng), classes))
    report(epochs, epochs)


def fit_windows(
    net: nn.Module,
    training: Examples,
    validation: Examples,
    epochs: int,
    rng: np.random.Generator,
    report: Report,
) -> None:
    steps, rows = _steps(training, LENGTH // HOP), rng.permutation(len(validation))[:_VALIDATED]
    held_out = [validation.take(part) for part in np.array_split(rows, len(rows) // _BATCH + 1)]
    _fit(net, lambda: (_draw(training, rng) for _ in range(steps)), held_out, epochs, report)


def fit_rows(net: nn.Module, training: Batch, validation: Batch, rng: np.random.Generator) -> None:
    """For the fusion MLP. An epoch is a fixed number of steps, however few the rows are."""

    def epoch() -> Iterator[Batch]:
        drawn = rng.integers(len(training[1]), size=(_ROW_STEPS, _BATCH))
        return ((training[0][rows], training[1][rows]) for rows in drawn)

    _fit(net, epoch, [validation], _ROW_EPOCHS, lambda done, total: None)


def _fit(
    net: nn.Module,
    epoch: Callable[[], Iterator[Batch]],
    validation: list[Batch],
    epochs: int,
    report: Report,
) -> None:
    """The paper's schedule: the rate halves when validation stalls. The best epoch is kept."""
    optimiser = torch.optim.Adam(net.parameters(), _FIRST_RATE, fused=True)
    best, best_loss, misses = net.state_dict(), np.inf, 0
    for done in range(epochs):
        report(done, epochs)
        net.train()
        for batch in epoch():
            _step(net, optimiser, batch)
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


def _steps(training: Examples, spacing: int) -> int:
    """An epoch draws one window at random for every `spacing` frames."""
    return -(-len(training) // (spacing * _BATCH))


def _draw(training: Examples, rng: np.random.Generator) -> Batch:
    cut, classes = training.take(rng.integers(len(training), size=_BATCH))
    cut[::2] *= -1  # A microphone's polarity says nothing of the speaker.
    return cut, classes


def _as_other_voices(cut: Floats, rng: np.random.Generator) -> Floats:
    """Plays each faster or slower. Not for sleepiness, of which pitch and pace are signs."""
    places, speeds = np.arange(LENGTH) - LENGTH // 2, 1 + rng.uniform(-_SPEED, _SPEED, len(cut))
    played = [np.interp(places * speed, places, x) for x, speed in zip(cut, speeds, strict=True)]
    return np.array(played, np.float32)


def _step(net: nn.Module, optimiser: torch.optim.Optimizer, batch: Batch) -> None:
    optimiser.zero_grad()
    _loss(net, batch).backward()
    optimiser.step()


def _loss(net: nn.Module, batch: Batch) -> torch.Tensor:
    inputs, classes = map(torch.from_numpy, batch)
    with fast_precision():
        return nn.functional.cross_entropy(net(inputs), classes)
