"""Compiles ONNX graphs to engines. One path serves TensorRT 8.6, 10, 11 and TensorRT-RTX."""

import json
from contextlib import nullcontext
from importlib import resources
from types import ModuleType
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from edgedrowsy.errors import BackendError
from edgedrowsy.files import write_atomically
from edgedrowsy.runtime.backends.tensorrt import store, system
from edgedrowsy.runtime.model_folder import batch_size

# Pooled features pass through a logarithm, where half precision would cost accuracy for no speed.
_HALF_PRECISION_GRAPHS = ("finder", "tracker", "eyelids", "paper_eyelids")


class Profile(NamedTuple):
    about: str
    cameras: int  # The most that one monitor will have,
    usual_cameras: int  # and the number that the kernels are tuned for.
    workspace_mib: int


def profiles() -> dict[str, Profile]:
    files = (
        f for f in resources.files("edgedrowsy.profiles").iterdir() if f.name.endswith(".json")
    )
    found = {
        f.name.removesuffix(".json"): json.loads(f.read_text())
        for f in files
        if f.name != "manifest.json"
    }
    return {name: Profile(**found[name]) for name in sorted(found)}


def to_half(graph: bytes) -> bytes:
    """TensorRT 11 takes precision only from the graph. Input and output stay float32."""
    import onnx
    from onnxruntime.transformers.float16 import convert_float_to_float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    model = convert_float_to_float16(onnx.load_from_string(graph), keep_io_types=True)
    OnnxModel.graph_topological_sort(model.graph)  # The new casts come last.
    return model.SerializeToString()


def network_flags(trt: ModuleType) -> int:
    """8.6 needs an explicit batch; 10 must be told to keep the graph's types; 11 always does."""
    flags = trt.NetworkDefinitionCreationFlag
    return 1 << int(
        flags.STRONGLY_TYPED if hasattr(flags, "STRONGLY_TYPED") else flags.EXPLICIT_BATCH
    )


def compile_graph(
    trt: ModuleType,
    graph: bytes,
    half: bool,
    batches: tuple[int, int],
    workspace_mib: int,
    timings: bytes,
) -> tuple[bytes, bytes]:
    """`batches` is the usual and the largest. Returns the engine and the updated timing cache."""
    builder = trt.Builder(system.logger(trt))
    network = builder.create_network(network_flags(trt))
    parser = trt.OnnxParser(network, system.logger(trt))
    if not parser.parse(graph):
        reasons = "; ".join(parser.get_error(i).desc() for i in range(parser.num_errors))
        raise BackendError(f"TensorRT cannot read the graph: {reasons}")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, workspace_mib << 20)
    config.clear_flag(trt.BuilderFlag.TF32)  # Otherwise "float32" has a 10-bit mantissa.
    if half and not hasattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED"):
        config.set_flag(trt.BuilderFlag.FP16)
    if system.is_rtx(trt) and hasattr(trt.BuilderFlag, "REQUIRE_USER_ALLOCATION"):
        config.set_flag(trt.BuilderFlag.REQUIRE_USER_ALLOCATION)  # Or it may not be captured.
    source, shapes = network.get_input(0), builder.create_optimization_profile()
    shapes.set_shape(source.name, *(trt.Dims([n, *list(source.shape)[1:]]) for n in (1, *batches)))
    config.add_optimization_profile(shapes)
    cache = None if system.is_rtx(trt) else _attach_cache(config, timings)  # RTX times nothing.
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise BackendError("TensorRT cannot build the graph; its reasons are above")
    return bytes(engine), bytes(cache.serialize()) if cache else b""


def _attach_cache(config: Any, timings: bytes) -> Any:
    """A cache that TensorRT turns down is only a lost saving."""
    cache = config.create_timing_cache(timings)
    if cache is None or not config.set_timing_cache(cache, False):
        cache = config.create_timing_cache(b"")
        config.set_timing_cache(cache, False)
    return cache


class EngineBuilder:
    def __init__(
        self, engines: store.EngineStore, profile: Profile, precision: str, device: int
    ) -> None:
        self._trt = system.find_tensorrt()
        self._gpu = None if system.is_rtx(self._trt) else system.find_gpu(device)
        self._engines, self._profile, self._precision = engines, profile, precision
        self.version = system.version_of(self._trt)
        self.architecture = self._gpu.architecture if self._gpu else store.LATER_RTX
        self._timings = engines.folder / f"timing-{self._trt.__version__}-{self.architecture}.cache"
        engines.records()  # A foreign manifest should stop us before the work, not after it.

    def build(self, name: str, graph: bytes) -> store.Record:
        profile, half = self._profile, self._precision == "fp16" and name in _HALF_PRECISION_GRAPHS
        largest = batch_size(name, profile.cameras)
        batches = min(batch_size(name, profile.usual_cameras), largest), largest
        timings = self._timings.read_bytes() if self._timings.exists() else b""
        try:
            with self._gpu or nullcontext():
                source = to_half(graph) if half else graph
                engine, timings = compile_graph(
                    self._trt, source, half, batches, profile.workspace_mib, timings
                )
        except (BackendError, DecodeError) as error:
            raise BackendError(f"{name}.onnx: {error}") from None
        record = store.Record(
            store.sha256(graph),
            store.sha256(engine),
            self.version,
            system.this_platform(),
            self.architecture,
            "fp16" if half else "fp32",
            largest,
        )
        self._engines.folder.mkdir(parents=True, exist_ok=True)
        self._engines.save(store.engine_file(name, graph), engine, record)
        if timings:
            write_atomically(self._timings, timings)
        return record
