"""The 250 ms windows that the nets hear."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.runtime.backends import Runner
from edgedrowsy.voice import audio
from edgedrowsy.voice.acoustics.framing import Indices, windows
from edgedrowsy.voice.audio import HOP, Floats

LENGTH = 4000


def padded(path: Path, version: int) -> NDArray[np.float16]:
    """For training, which holds every recording. Frame `n`'s window starts at `n * HOP`."""
    return np.pad(audio.read(path, version=version).astype(np.float16), LENGTH // 2)


class Examples:
    """Labelled frames of recordings in memory."""

    def __init__(self, recordings: Sequence[tuple[NDArray[np.float16], Indices, Any]]) -> None:
        """For each: its `padded` samples, frames, and a class for each frame or one for all."""
        self._samples, frames, classes = zip(*recordings, strict=True)
        self._owners = np.repeat(np.arange(len(frames)), list(map(len, frames)))
        self._starts = np.concatenate(frames) * HOP
        self.classes = np.concatenate(
            [np.broadcast_to(c, len(f)) for f, c in zip(frames, classes, strict=True)]
        ).astype(np.int64)

    def __len__(self) -> int:
        return len(self._starts)

    def take(self, rows: Indices) -> tuple[Floats, NDArray[np.int64]]:
        places = zip(self._owners[rows], self._starts[rows], strict=True)
        cut = [self._samples[owner][start : start + LENGTH] for owner, start in places]
        return np.array(cut, np.float32), self.classes[rows]


def around(blocks: Iterable[Floats], frames: Indices) -> Iterator[Floats]:
    """The windows centred on those frames, which ascend, from a stream of samples."""
    edge = np.zeros(LENGTH // 2, np.float32)
    rest, starts = edge, frames * HOP
    for block in chain(blocks, [edge]):
        rest = np.concatenate([rest, block])
        if ready := np.searchsorted(starts, len(rest) - LENGTH, "right"):
            yield windows(rest, starts[:ready], LENGTH)
        dropped = max(len(rest) - LENGTH, 0)
        rest, starts = rest[dropped:], starts[ready:] - dropped


def run(runner: Runner, inputs: Floats) -> Floats:
    """Any number of inputs, in the runner's batches."""
    outputs, size = np.empty((len(inputs), *runner.output.shape[1:]), np.float32), len(runner.input)
    for start in range(0, len(inputs), size):
        batch = inputs[start : start + size]
        runner.input[: len(batch)] = batch
        outputs[start : start + size] = runner.run(len(batch))
    return outputs
