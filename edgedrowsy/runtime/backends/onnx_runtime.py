"""ONNX Runtime on the calling thread, with buffers that are bound once."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from edgedrowsy.errors import ModelError


class OnnxRunner:
    def __init__(self, graph: bytes, capacity: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower base.
            raise ModelError(f"ONNX Runtime cannot load the model: {error}") from None
        (self._source,), (self._sink,) = self._session.get_inputs(), self._session.get_outputs()
        self.input = np.zeros((capacity, *self._source.shape[1:]), np.float32)
        # A first run gives the output's shape, and moves one-off set-up out of the first frame.
        (sample,) = self._session.run(None, {self._source.name: self.input[:1]})
        self.output = np.zeros((capacity, *sample.shape[1:]), np.float32)
        self._bound: dict[int, tuple[onnxruntime.IOBinding, NDArray[np.float32]]] = {}

    def run(self, count: int) -> NDArray[np.float32]:
        binding, output = self._bound.get(count) or self._bind(count)
        self._session.run_with_iobinding(binding)
        return output

    def _bind(self, count: int) -> tuple[onnxruntime.IOBinding, NDArray[np.float32]]:
        binding, source, sink = self._session.io_binding(), self.input[:count], self.output[:count]
        binding.bind_input(
            self._source.name, "cpu", 0, np.float32, source.shape, source.ctypes.data
        )
        binding.bind_output(self._sink.name, "cpu", 0, np.float32, sink.shape, sink.ctypes.data)
        self._bound[count] = binding, sink
        return binding, sink
