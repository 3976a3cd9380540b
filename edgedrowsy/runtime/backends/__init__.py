"""What runs the graphs and keeps the ring pools. The pipeline sees only these interfaces."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame, FrameFormat

Windows = Sequence[tuple[int, int]]
PoolStep = tuple[int, int, float]  # A camera, its idle steps, and then a step's weight.


class Runner(Protocol):
    """One graph with one input and one output, whose buffers it owns."""

    input: NDArray[np.float32]  # The caller fills the first `count` samples.
    output: NDArray[np.float32]

    def run(self, count: int) -> NDArray[np.float32]:
        """The first `count` samples of `output`, valid until the next run."""


class Pools(Protocol):
    """Every camera's ring pool, between an encoder's output and a head's input."""

    def push(self, steps: Sequence[PoolStep]) -> None: ...

    def read(self, cameras: Sequence[int]) -> None: ...

    def clear(self, camera: int) -> None: ...


class Backend(Protocol):
    scope: AbstractContextManager[Any]  # What it made must be freed within this.

    def runner(self, name: str, graph: bytes, capacity: int) -> Runner: ...

    def pools(self, encoder: Any, head: Any, windows: Windows) -> Pools:
        """`encoder` and `head` are this backend's own runners."""

    def frame(self, image: Any, layout: FrameFormat) -> Frame:
        """Check a caller's image, and change nothing."""

    def glance(self, frames: Sequence[Frame], rows: int) -> list[int]:
        """Hash a few rows of each frame. It is the first read of any frame."""


def open_backend(
    name: str, model: str, cameras: int, device: int | None, engines: str | os.PathLike[str] | None
) -> Backend:
    if name == "tensorrt":
        from edgedrowsy.runtime.backends.tensorrt.backend import TensorRtBackend

        return TensorRtBackend(model, cameras, device or 0, engines)
    if name != "cpu":
        raise ValueError(f"backend must be 'cpu' or 'tensorrt', not {name!r}")
    if device is not None or engines is not None:
        raise ValueError("device and engines go with backend='tensorrt'")
    from edgedrowsy.runtime.backends.cpu import CpuBackend

    return CpuBackend()
