"""Two places to run the GPU tests: a real GPU, and a test double that stands in for execution."""

import ctypes
import importlib.util
import subprocess
import sysconfig
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pybind11
import pytest
import torch
import torch_graph
from needs import ROOT, program

from edgedrowsy import BackendError
from edgedrowsy.cli import build_engine
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.runtime.backends.tensorrt import store, system

CAMERAS = 12


class DeviceArray:
    """`memory` is a device copy of the array that `view` is a view of."""

    def __init__(self, view, memory, address, stream):
        self.memory = memory
        self.__cuda_array_interface__ = {
            **{key: view.__array_interface__[key] for key in ("shape", "typestr", "strides")},
            **{"data": (address, True), "stream": stream, "version": 3},
        }


class Rig:
    def __init__(self, gpu, kernels, trt, engines):
        self.gpu, self.kernels, self.trt, self.engines = gpu, kernels, trt, engines
        with gpu:
            self.producer = kernels.Stream()

    def to_device(self, image, select=lambda whole: whole):
        """The upload is left pending on a stream of its own, as a camera's would be."""
        image = np.ascontiguousarray(image)
        view = select(image)
        with self.gpu:
            memory = self.kernels.Buffer(image.nbytes // 4 + 1)
            memory.host.view(np.uint8)[: image.nbytes] = image.reshape(-1).view(np.uint8)
            memory.upload(len(memory.host), self.producer)
        return DeviceArray(
            view,
            memory,
            memory.address + view.ctypes.data - image.ctypes.data,
            self.producer.handle,
        )

    def install(self, monkeypatch):
        monkeypatch.setattr(system, "find_gpu", lambda _: self.gpu)
        monkeypatch.setattr(system, "find_kernels", lambda: self.kernels)
        monkeypatch.setattr(system, "find_tensorrt", lambda: self.trt)


class TensorRtDouble:
    """Stands in for TensorRT's execution. Its "engines" are ONNX graphs that `execute` runs."""

    __name__, __version__, Dims = "test-double", "0", tuple
    TensorIOMode = SimpleNamespace(INPUT="input")

    class Logger(SimpleNamespace):
        WARNING = 0

        def __init__(self, _):
            super().__init__()

    def __init__(self, execute):
        self._execute = execute

    def Runtime(self, _):
        return SimpleNamespace(deserialize_cuda_engine=self._engine)

    def _engine(self, plan):
        bound = {}
        context = SimpleNamespace(
            set_input_shape=lambda _, shape: bound.update(shape=shape) or True,
            set_tensor_address=lambda name, address: bound.update({name: address}) or True,
            execute_async_v3=self._execute(plan, bound),
        )
        return SimpleNamespace(
            num_io_tensors=2,
            get_tensor_name=("input", "output").__getitem__,
            get_tensor_mode=str,
            create_execution_context=lambda: context,
        )


def store_graphs(rig, models):
    engines = store.EngineStore(rig.engines)
    for model in models:
        for name, graph in model_folder.graphs(model_folder.locate(model)):
            here = system.version_of(rig.trt), system.this_platform(), rig.gpu.architecture
            record = store.Record(
                *[store.sha256(graph)] * 2, *here, "fp32", model_folder.batch_size(name, CAMERAS)
            )
            engines.save(store.engine_file(name, graph), graph, record)
    return rig


def double_rig(folder):
    """The real CUDA sources, compiled for the CPU against tests/cuda_double."""
    includes = [ROOT / "tests/cuda_double", pybind11.get_include(), sysconfig.get_path("include")]
    sources = [ROOT / "csrc/cuda/bindings.cpp", *ROOT.glob("csrc/cuda/*.cu")]
    flags = ["-std=c++17", "-Og", "-shared", "-fPIC", "-fvisibility=hidden", "-x", "c++"]
    # Under another namespace, its classes do not clash with those of a real build.
    flags += ["-Dedgedrowsy=edgedrowsy_double", *(f"-I{path}" for path in includes)]
    subprocess.run([program("c++"), *flags, *sources, "-o", folder / "_cuda.so"], check=True)
    spec = importlib.util.spec_from_file_location("double._cuda", folder / "_cuda.so")
    kernels, enqueue = (
        importlib.util.module_from_spec(spec),
        ctypes.CDLL(spec.origin).cuda_double_enqueue,
    )
    spec.loader.exec_module(kernels)

    def execute(plan, bound):
        net = OnnxRunner(plan, 2 * CAMERAS)

        @ctypes.CFUNCTYPE(None)
        def work():
            count = bound["shape"][0]
            ctypes.memmove(net.input.ctypes.data, bound["input"], net.input[:count].nbytes)
            ctypes.memmove(bound["output"], net.run(count).ctypes.data, net.output[:count].nbytes)

        return lambda stream: enqueue(ctypes.c_void_p(stream), work) or True

    gpu = type(
        "GpuDouble", (nullcontext,), {"index": 0, "name": "test double", "architecture": "sm_00"}
    )()
    return store_graphs(Rig(gpu, kernels, TensorRtDouble(execute), folder), ["default", "paper"])


def _execute_in_torch(plan, bound):
    net = torch_graph.load(plan, "cuda")
    torch.backends.cudnn.allow_tf32 = False

    def at(address, shape):
        interface = {
            "shape": tuple(shape),
            "typestr": "<f4",
            "data": (address, False),
            "version": 2,
        }
        return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")

    def execute(stream):
        with torch.cuda.stream(torch.cuda.ExternalStream(stream)):
            if torch.cuda.is_current_stream_capturing():
                return False  # torch's allocator cannot be part of a graph that others capture.
            result = net(at(bound["input"], bound["shape"]))
            at(bound["output"], result.shape).copy_(result)
        return True

    return execute


def real_rig(folder):
    """With TensorRT if it is installed; otherwise torch drives the same device buffers."""
    try:
        gpu, kernels = system.find_gpu(0), system.find_kernels()
    except BackendError as error:
        pytest.skip(f"not run: {error}")
    try:
        rig = Rig(gpu, kernels, system.find_tensorrt(), folder)
    except BackendError:
        return store_graphs(
            Rig(gpu, kernels, TensorRtDouble(_execute_in_torch), folder), ["default"]
        )
    assert build_engine.main(["--output", str(folder), "--cameras", str(CAMERAS)]) == 0
    return rig
