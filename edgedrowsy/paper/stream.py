"""Streams the paper's temporal CNN, exactly, through the same ring pool as the default model."""

from collections import deque
from collections.abc import Sequence
from itertools import islice

import numpy as np

from edgedrowsy.drowsiness.clock import TICKS_PER_STEP
from edgedrowsy.drowsiness.stream import Stream, TemporalModel
from edgedrowsy.paper.spec import CONTEXT_TICKS, EDGE_STEPS, EDGE_TICKS, WINDOW_STEPS
from edgedrowsy.runtime.backends import Backend
from edgedrowsy.runtime.model_folder import Model

_WINDOW_TICKS = WINDOW_STEPS * TICKS_PER_STEP


class PaperStream(Stream):
    """The two eyes ride the default stream's clock as one complex number: right + 1j * left."""

    def __init__(self, camera: int, open_level: float) -> None:
        super().__init__(camera, _WINDOW_TICKS + TICKS_PER_STEP, complex(open_level, open_level))
        self._open_level = open_level
        self.weights = deque([0.0] * WINDOW_STEPS, maxlen=WINDOW_STEPS)

    def _sample(self, right: float, left: float) -> complex:
        """This driver's distances, stretched so that their open level is the data set's."""
        return self._open_level * complex(right, left)

    def _complete_step(self, weight: float) -> None:
        """The step that goes to the ring is the one whose features have just stopped changing."""
        self.weights.append(weight)
        newest = list(islice(reversed(self._context), CONTEXT_TICKS))[::-1]
        self._queue(_pairs(newest), self.weights[-1 - EDGE_STEPS])

    def _skip(self, ticks: int, held: complex) -> None:
        kept = _WINDOW_TICKS + TICKS_PER_STEP
        for _ in range(min(ticks, kept + ticks % TICKS_PER_STEP)):
            self._tick(held)

    def ends(self) -> np.ndarray:
        """The distances at the two ends of the window, then those steps' weights."""
        stop = len(self._context) - self._ticks
        spans = (stop - _WINDOW_TICKS, stop - _WINDOW_TICKS + EDGE_TICKS), (stop - EDGE_TICKS, stop)
        distances = [_pairs(list(islice(self._context, *span))).ravel() for span in spans]
        weights = list(self.weights)
        return np.concatenate([*distances, weights[:EDGE_STEPS], weights[-EDGE_STEPS:]])


def _pairs(ticks: Sequence[complex]) -> np.ndarray:
    return np.array(ticks, np.complex64).view(np.float32).reshape(-1, 2)


class PaperTemporalModel(TemporalModel):
    def __init__(self, model: Model, backend: Backend, cameras: int) -> None:
        super().__init__(model, backend, cameras)
        self._open_level = model.settings["open_level"]

    def _make_stream(self, camera: int) -> Stream:
        return PaperStream(camera, self._open_level)

    def _complete_head_input(self, streams: Sequence[Stream]) -> None:
        for slot, stream in enumerate(streams):
            assert isinstance(stream, PaperStream)
            ends = stream.ends()
            self._head.input[slot, -len(ends) :] = ends
