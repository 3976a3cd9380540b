"""What runs the ONNX graphs. The pipeline sees only `Runner`."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Runner(Protocol):
    """One graph with one input and one output, whose buffers it owns."""

    input: NDArray[np.float32]  # The caller fills the first `count` samples.
    output: NDArray[np.float32]

    def run(self, count: int) -> NDArray[np.float32]:
        """The first `count` samples of `output`, valid until the next run."""


Backend = Callable[[bytes, int], Runner]  # From a graph and its largest batch.


def find_backend(name: str) -> Backend:
    if name != "cpu":
        raise ValueError(f"backend must be 'cpu', not {name!r}")
    from edgedrowsy.backends.onnx_runtime import OnnxRunner

    return OnnxRunner
