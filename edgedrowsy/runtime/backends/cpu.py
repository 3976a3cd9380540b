"""The default backend: ONNX Runtime and the CPU kernels, on the calling thread."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from edgedrowsy import _native
from edgedrowsy.camera.frames import Frame, FrameFormat
from edgedrowsy.runtime.backends import PoolStep, Runner, Windows
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner


class CpuPools:
    def __init__(self, encoder: Runner, head: Runner, windows: Windows) -> None:
        self._features, self._means = encoder.output, head.input
        self._rings = _native.RingPools(len(head.input), encoder.output.shape[1], windows)

    def push(self, steps: Sequence[PoolStep]) -> None:
        self._rings.push(steps, self._features)

    def read(self, cameras: Sequence[int]) -> None:
        self._rings.read(cameras, self._means)

    def clear(self, camera: int) -> None:
        self._rings.clear(camera)


class CpuBackend:
    scope: AbstractContextManager[Any] = nullcontext()

    def runner(self, name: str, graph: bytes, capacity: int) -> Runner:
        return OnnxRunner(graph, capacity)

    def pools(self, encoder: Runner, head: Runner, windows: Windows) -> CpuPools:
        return CpuPools(encoder, head, windows)

    def frame(self, image: Any, layout: FrameFormat) -> Frame:
        return layout.read(image)

    def glance(self, frames: Sequence[Frame], rows: int) -> list[int]:
        return [frame.digest(rows) for frame in frames]
