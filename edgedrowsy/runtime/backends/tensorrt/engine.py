"""One TensorRT engine, fixed to one batch size and one pair of device buffers."""

from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from edgedrowsy.errors import BackendError
from edgedrowsy.files import write_atomically
from edgedrowsy.runtime.backends.tensorrt import system


class Engine:
    def __init__(
        self,
        trt: ModuleType,
        plan: bytes,
        kernel_cache: Path,
        shape: tuple[int, ...],
        source: int,
        sink: int,
    ) -> None:
        """`source` and `sink` are device addresses."""
        self._runtime = trt.Runtime(system.logger(trt))
        self._engine = self._runtime.deserialize_cuda_engine(plan)
        self._context: Any = None
        self._config = self._cache = None
        if self._engine and system.is_rtx(trt):
            self._context = self._engine.create_execution_context(self._eager(trt, kernel_cache))
        elif self._engine:
            self._context = self._engine.create_execution_context()
        self._cache_path = kernel_cache
        if not self._context:
            raise BackendError("TensorRT cannot load it; its reasons are above")
        for index in range(self._engine.num_io_tensors):
            name = self._engine.get_tensor_name(index)
            is_input = self._engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            fits = not is_input or self._context.set_input_shape(name, trt.Dims(list(shape)))
            if not (fits and self._context.set_tensor_address(name, source if is_input else sink)):
                raise BackendError(f"it does not take input of shape {shape}")

    def _eager(self, trt: ModuleType, kernel_cache: Path) -> Any:
        """TensorRT-RTX would begin with slow general kernels, and a CUDA graph would keep those."""
        config = self._config = self._engine.create_runtime_config()
        config.dynamic_shapes_kernel_specialization_strategy = (
            trt.DynamicShapesKernelSpecializationStrategy.EAGER
        )
        cache = self._cache = config.create_runtime_cache()
        with suppress(OSError):  # It turns down one that is damaged or from elsewhere.
            cache.deserialize(kernel_cache.read_bytes())
        config.set_runtime_cache(cache)
        return config

    def keep_kernels(self) -> None:
        """Call it after a first run, so that the next start need not compile them again."""
        if self._cache is not None:
            with suppress(OSError):  # The folder may be read-only, which only costs time.
                write_atomically(self._cache_path, bytes(self._cache.serialize()))

    def enqueue(self, stream: int) -> None:
        if not self._context.execute_async_v3(stream):
            raise BackendError("TensorRT failed to run an engine; its reasons are above")

    def __del__(self) -> None:
        # Each must go before the one that made it; attributes would go in the opposite order.
        self._context = self._cache = self._config = None
        self._engine = None
