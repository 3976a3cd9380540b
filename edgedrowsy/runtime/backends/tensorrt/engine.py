"""One TensorRT engine, fixed to one batch size and one pair of device buffers."""

from types import ModuleType

from edgedrowsy.errors import BackendError
from edgedrowsy.runtime.backends.tensorrt import system


class Engine:
    def __init__(
        self, trt: ModuleType, plan: bytes, shape: tuple[int, ...], source: int, sink: int
    ) -> None:
        """`source` and `sink` are device addresses."""
        self._runtime = trt.Runtime(system.logger(trt))
        self._engine = self._runtime.deserialize_cuda_engine(plan)
        self._context = self._engine and self._engine.create_execution_context()
        if not self._context:
            raise BackendError("TensorRT cannot load it; its reasons are above")
        for index in range(self._engine.num_io_tensors):
            name = self._engine.get_tensor_name(index)
            is_input = self._engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            fits = not is_input or self._context.set_input_shape(name, trt.Dims(list(shape)))
            if not (fits and self._context.set_tensor_address(name, source if is_input else sink)):
                raise BackendError(f"it does not take input of shape {shape}")

    def enqueue(self, stream: int) -> None:
        if not self._context.execute_async_v3(stream):
            raise BackendError("TensorRT failed to run an engine; its reasons are above")

    def __del__(self) -> None:
        # Each must go before the one that made it; attributes would go in the opposite order.
        self._context = None
        self._engine = None
