"""Runs one graph on the GPU: upload or warp, then the engine, and only its small output back."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.errors import BackendError
from edgedrowsy.runtime.backends import Runner
from edgedrowsy.runtime.backends.tensorrt.engine import Engine

# The largest difference from ONNX Runtime that is trusted, as a share of each output's size.
_TOLERANCES = {"fp32": 1e-3, "fp16": 3e-2}
_FEW = 8  # A large group has a second engine of this batch, for the searches of single cameras.


class Session(NamedTuple):
    """What all of one monitor's GPU work shares."""

    gpu: Any
    kernels: Any
    stream: Any


class Crops(np.ndarray):
    """Pinned network input. Host frames are warped into it; device frames queue with `warper`."""

    warper: Any


MakeEngine = Callable[[tuple[int, ...], int, int], Engine]


class GpuRunner:
    def __init__(
        self, session: Session, make_engine: MakeEngine, reference: Runner, capacity: int
    ) -> None:
        """The context must be current. `reference` gives the shapes."""
        self._session, kernels = session, session.kernels
        self._sample, self._result = reference.input[0].size, reference.output[0].size
        self.source, self.sink = (
            kernels.Buffer(capacity * self._sample),
            kernels.Buffer(capacity * self._result),
        )
        self.input: NDArray[np.float32] = self.source.host.reshape(
            capacity, *reference.input.shape[1:]
        )
        self.output: NDArray[np.float32] = self.sink.host.reshape(
            capacity, *reference.output.shape[1:]
        )
        self.after_upload: Callable[[], None] | None = None  # Once, in the next run.
        self._warper = None
        if self.input.ndim == 4:
            self.input = crops = self.input.view(Crops)
            self._warper = crops.warper = kernels.Warper(capacity, crops.shape[3], crops.shape[2])
        self.input[:] = 0
        self.source.upload(self.input.size, session.stream)
        # A CUDA graph freezes its shapes, so smaller batches run at the next size that has one.
        self._sizes = sorted({min(_FEW, capacity), capacity})
        self._engines = [
            make_engine((size, *self.input.shape[1:]), self.source.address, self.sink.address)
            for size in self._sizes
        ]
        self._launchers = list(map(self._capture, self._engines, self._sizes))

    def _capture(self, engine: Engine, size: int) -> Callable[[], None]:
        stream, sink, count = self._session.stream, self.sink, size * self._result

        def enqueue() -> None:
            engine.enqueue(stream.handle)
            sink.download(count, stream)

        enqueue()  # TensorRT does its one-off work in the first run, which cannot be captured.
        stream.synchronize()
        engine.keep_kernels()
        try:
            stream.begin_capture()
            try:
                enqueue()
            finally:
                graph = stream.end_capture()
        except RuntimeError as error:
            logging.getLogger("edgedrowsy").warning(
                "an engine cannot be captured as a CUDA graph, so it runs more slowly: %s", error
            )
            return enqueue
        return partial(stream.launch, graph)

    def run(self, count: int) -> NDArray[np.float32]:
        gpu, _, stream = self._session
        with gpu:
            if self._warper is None or self._warper.pending < count:
                self.source.upload(count * self._sample, stream)
            if self._warper is not None:
                self._warper.run(self.source, stream)
            if self.after_upload is not None:
                self.after_upload()
                self.after_upload = None
            self._launchers[count > self._sizes[0]]()
            stream.synchronize()
        return self.output[:count]

    def verify(self, reference: Runner, precision: str) -> None:
        """Run each engine on known input, and compare with ONNX Runtime."""
        rng, shape = np.random.default_rng(0), reference.input.shape
        reference.input[:] = rng.standard_normal(shape) if len(shape) == 4 else rng.random(shape)
        wanted = reference.run(len(reference.input))
        for size in self._sizes:
            samples = np.arange(size) % len(wanted)
            self.input[:size] = reference.input[samples]
            error = np.max(np.abs(self.run(size) - wanted[samples]) / (1 + np.abs(wanted[samples])))
            if not error <= _TOLERANCES[precision]:
                raise BackendError(f"it is inaccurate: it differs from ONNX Runtime by {error:.2g}")
