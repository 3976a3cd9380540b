"""`backend="tensorrt"`. It works on the GPU or refuses; it never falls back to the CPU."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import Frame, FrameFormat
from edgedrowsy.errors import BackendError
from edgedrowsy.runtime.backends import PoolStep, Windows
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.runtime.backends.tensorrt import system
from edgedrowsy.runtime.backends.tensorrt.device_frame import DeviceFrame
from edgedrowsy.runtime.backends.tensorrt.engine import Engine
from edgedrowsy.runtime.backends.tensorrt.runner import Crops, GpuRunner, Session
from edgedrowsy.runtime.backends.tensorrt.store import EngineStore

_CHECKED_SAMPLES = 4


class GpuPools:
    def __init__(
        self, session: Session, encoder: GpuRunner, head: GpuRunner, windows: Windows
    ) -> None:
        self._gpu, kernels, self._stream = session
        self._encoder, self._head = encoder, head
        with self._gpu:
            self._rings = kernels.RingPools(
                len(head.input), encoder.output.shape[1], windows, self._stream
            )

    def push(self, steps: Sequence[PoolStep]) -> None:
        with self._gpu:
            self._rings.push(steps, self._encoder.sink, self._stream)

    def read(self, cameras: Sequence[int]) -> None:
        """The means go straight into the head's device input, over whatever the host uploads."""
        head = self._head
        head.after_upload = partial(
            self._rings.read, cameras, head.source, head.input[0].size, self._stream
        )

    def clear(self, camera: int) -> None:
        with self._gpu:
            self._rings.clear(camera, self._stream)


class TensorRtBackend:
    def __init__(
        self, model: str, cameras: int, device: int, engines: str | os.PathLike[str] | None
    ) -> None:
        gpu = system.find_gpu(device)  # First: without a driver, TensorRT's runtime can crash.
        self._trt, kernels = system.find_tensorrt(), system.find_kernels()
        self._engines = EngineStore(engines)
        self._rebuild = self._engines.rebuild_command(model, cameras)
        self.scope: AbstractContextManager[Any] = gpu
        try:
            with gpu:
                self._session = Session(gpu, kernels, kernels.Stream())
                self._digester = kernels.Digester(cameras)
        except RuntimeError as error:
            raise BackendError(
                f"CUDA does not start on {gpu.name}: {error}. Update the NVIDIA driver, or "
                "reinstall edgedrowsy with an nvcc that is no newer than it"
            ) from None
        self._thumbnails: dict[int, tuple[Any, Crops]] = {}

    def runner(self, name: str, graph: bytes, capacity: int) -> GpuRunner:
        gpu, reference = self._session.gpu, OnnxRunner(graph, min(capacity, _CHECKED_SAMPLES))
        here = system.version_of(self._trt), system.this_platform(), gpu.architecture
        try:
            plan, record = self._engines.load(name, graph, capacity, here)
        except BackendError as error:
            raise BackendError(f"{error}. Build it with: {self._rebuild}") from None
        try:
            with gpu:
                kernel_cache = self._engines.folder / f"{name}-{gpu.architecture}.cache"
                make_engine = partial(Engine, self._trt, plan, kernel_cache)
                runner = GpuRunner(self._session, make_engine, reference, capacity)
            runner.verify(reference, record.precision)
        except RuntimeError as error:  # The kernels' errors too.
            raise BackendError(
                f"the {name} engine is refused: {error}. Build it with: {self._rebuild}"
            ) from None
        return runner

    def pools(self, encoder: GpuRunner, head: GpuRunner, windows: Windows) -> GpuPools:
        return GpuPools(self._session, encoder, head, windows)

    def frame(self, image: Any, layout: FrameFormat) -> Frame:
        """A host frame stays put: its crops, a few kilobytes, are cheaper to send than it is."""
        if isinstance(image, np.ndarray) or not hasattr(image, "__cuda_array_interface__"):
            return layout.read(image)
        gpu, kernels, _ = self._session
        frame = DeviceFrame(image, layout, kernels, self)
        with gpu:
            if not kernels.is_readable(frame.address, gpu.index):
                raise ValueError(f"the image is not in the memory of GPU {gpu.index}")
        return frame

    def glance(self, frames: Sequence[Frame], rows: int) -> list[int]:
        on_device = [frame for frame in frames if isinstance(frame, DeviceFrame)]
        with self._session.gpu:
            for producer in {frame.stream for frame in on_device}:
                self._session.stream.wait_for(producer)
        hashes = iter(self.digests(on_device, rows) if on_device else ())
        return [next(hashes) if isinstance(f, DeviceFrame) else f.digest(rows) for f in frames]

    def digests(self, frames: Sequence[DeviceFrame], rows: int) -> list[int]:
        with self._session.gpu:
            return self._digester.run([frame.plane for frame in frames], rows, self._session.stream)

    def thumbnail(self, pixels: int, crop: Callable[[Crops], None]) -> NDArray[np.float32]:
        """`crop` queues one warp, whose result is brought back."""
        gpu, kernels, stream = self._session
        with gpu:
            if pixels not in self._thumbnails:
                buffer = kernels.Buffer(pixels * pixels)
                crops = buffer.host.reshape(1, 1, pixels, pixels).view(Crops)
                crops.warper = kernels.Warper(1, pixels, pixels)
                self._thumbnails[pixels] = buffer, crops
            buffer, crops = self._thumbnails[pixels]
            crop(crops)
            crops.warper.run(buffer, stream)
            buffer.download(crops.size, stream)
            stream.synchronize()
        return np.array(crops[0, 0])
