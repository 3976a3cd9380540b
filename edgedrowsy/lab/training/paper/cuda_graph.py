"""Replays a training step as a CUDA graph: launching its small kernels costs more than they do."""

from collections.abc import Callable

import torch
from torch import Tensor

_WARM_UP_STEPS = 3  # cuDNN and the optimiser set themselves up in these, which cannot be captured.


class GraphedStep:
    """Calling it equals calling `step`, for batches of one shape."""

    def __init__(self, step: Callable[[Tensor], None]) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self, batch: Tensor) -> None:
        self._calls += 1
        if self._calls <= _WARM_UP_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step(batch)
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._calls == _WARM_UP_STEPS + 1:
            self._batch = torch.empty_like(batch)
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step(self._batch)
        self._batch.copy_(batch)
        self._graph.replay()
