"""All of the NVIDIA path that can be proved without a GPU."""

import ctypes.util
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import torch_graph
from needs import ROOT, lacking, program

from edgedrowsy import Alert, BackendError, Monitor
from edgedrowsy.cli import build_engine
from edgedrowsy.lab.evaluation import clips
from edgedrowsy.lab.evaluation.events import onsets
from edgedrowsy.lab.training import image_nets
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.cpu import CpuBackend
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.runtime.backends.tensorrt import builder, store, system

CHECK = [sys.executable, ROOT / "tests/check_bindings.py"]
SHIPPED = {
    graph
    for model in ("default", "paper")
    for graph in model_folder.graphs(model_folder.locate(model))
}


@pytest.fixture
def rtx():
    if not importlib.util.find_spec("tensorrt_rtx"):
        lacking("needs tensorrt-rtx, which builds engines without a GPU")


@pytest.fixture
def own_model(tmp_path):
    return shutil.copytree(model_folder.locate("default"), tmp_path / "model")


@pytest.mark.usefixtures("rtx")
@pytest.mark.parametrize(
    "options", [[], ["--precision", "fp16", "--profile", "jetson-orin"]], ids=["fp32", "fp16"]
)
def test_real_engines_are_built_from_every_shipped_net(tmp_path, options):
    assert build_engine.main(["--output", str(tmp_path), *options]) == 0
    assert len(list(tmp_path.glob("*.engine"))) == len(SHIPPED) == 8
    here = system.version_of(system.find_tensorrt()), system.this_platform(), "sm_86"
    for name, graph in SHIPPED:
        engine, record = store.EngineStore(tmp_path).load(
            name, graph, model_folder.batch_size(name, 8), here
        )
        assert len(engine) > len(graph) / 3
        assert (record.precision == "fp16") == (bool(options) and "drowsiness" not in name)


@pytest.mark.usefixtures("rtx")
def test_real_engines_are_built_from_the_voice_nets(waveform_model, tmp_path):
    assert (
        build_engine.main(["--output", str(tmp_path), "--model", str(waveform_model.folder_)]) == 0
    )
    built = sorted(name.partition("-")[0] for name in store.EngineStore(tmp_path).records())
    assert built == ["voice_fusion", "voice_segmental", "voice_subsegmental"]


@pytest.mark.usefixtures("rtx")
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize("rehashed", [False, True])
def test_damaged_onnx_is_named_and_leaves_no_partial_file(
    own_model, tmp_path, capsys, rehashed, precision
):
    cut = (own_model / "finder.onnx").read_bytes()[:5000]
    (own_model / "finder.onnx").write_bytes(cut)
    if rehashed:
        model_folder.save(own_model, "finder", model_folder.Model({"finder": cut}, {}), {})
    command = [
        "--output",
        str(tmp_path / "engines"),
        "--model",
        str(own_model),
        "--precision",
        precision,
    ]
    assert build_engine.main(command) == 1
    assert "finder.onnx" in capsys.readouterr().err
    assert not list(tmp_path.glob("engines/*"))


@pytest.mark.usefixtures("rtx")
def test_a_checkpoint_is_exported_first(own_model, tmp_path):
    (own_model / "finder.json").unlink()
    torch.save(image_nets.finder_net().state_dict(), own_model / "finder.pt")
    assert build_engine.main(["--output", str(tmp_path), "--model", str(own_model)]) == 0
    (graph,) = model_folder.load(own_model, "finder").graphs.items()
    assert graph not in SHIPPED
    assert (tmp_path / store.engine_file(*graph)).exists()


def test_another_programs_manifest_is_left_alone(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"name": "mine"}))
    assert build_engine.main(["--output", str(tmp_path)]) == 1
    assert json.loads((tmp_path / "manifest.json").read_text()) == {"name": "mine"}


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has a driver")
def test_a_missing_driver_is_named_and_nothing_falls_back():
    with pytest.raises(BackendError, match="no NVIDIA driver"):
        Monitor(backend="tensorrt")


def test_missing_tensorrt_and_kernels_are_named(monkeypatch):
    for module in ("tensorrt", "tensorrt_rtx", "edgedrowsy._cuda"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(BackendError, match="TensorRT is not usable"):
        system.find_tensorrt()
    with pytest.raises(BackendError, match="EDGEDROWSY_CUDA=1"):
        system.find_kernels()


def test_the_cuda_sources_compile_without_warnings(tmp_path):
    targets = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (87, 90)]
    strict = ["-std=c++17", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror", "-c"]
    subprocess.run(
        [program("nvcc"), *strict, *targets, *ROOT.glob("csrc/cuda/*.cu")], cwd=tmp_path, check=True
    )
    assert len(list(tmp_path.glob("*.o"))) == 3


@pytest.mark.parametrize(("version", "flags"), [("8.6", 1), ("10.3", 2), ("11.4", 1)])
def test_our_calls_fit_the_real_bindings(tmp_path, version, flags):
    folder = Path(sys.prefix) / "tensorrt-bindings" / version
    if not folder.is_dir():
        lacking("needs TensorRT's binding wheels, which .ci/run installs")
    # The bindings load once libraries of the right names define the symbols that they link to.
    library = folder / "tensorrt_bindings" / "tensorrt.so"
    listing = subprocess.check_output(
        ["readelf", "--wide", "--dynamic", "--dyn-syms", library], text=True
    )
    symbols = re.findall(r"UND (\w*(?:Nv|Infer|Registry|nv\w+parser)\w*)$", listing, re.M)
    (tmp_path / "empty.c").write_text(
        "".join(f"void* {name}(void) {{ return 0; }}" for name in symbols)
    )
    for name in re.findall(r"\[(libnv.+)\]", listing):
        subprocess.run(
            [program("cc"), "-shared", "-fPIC", "empty.c", "-o", name], cwd=tmp_path, check=True
        )
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": str(folder)}
    shown = subprocess.check_output([*CHECK, "tensorrt"], env=environment, cwd=tmp_path, text=True)
    found, network_flags, *calls = shown.split()
    assert (found.startswith(version), int(network_flags)) == (True, flags)
    assert {"build_serialized_network", "set_timing_cache", "execute_async_v3", "desc"} <= set(
        calls
    )


@pytest.mark.usefixtures("rtx")
def test_rtx_specialises_eagerly_and_keeps_its_kernels(tmp_path):
    calls = subprocess.check_output([*CHECK, "tensorrt_rtx"], cwd=tmp_path, text=True).split()
    assert {"dynamic_shapes_kernel_specialization_strategy", "deserialize"} <= set(calls)
    assert (tmp_path / "kernels").read_bytes() == b"bytes"


@pytest.mark.parametrize("built_for", [store.LATER_RTX, "any RTX"])
def test_an_rtx_engine_is_not_for_every_gpu(tmp_path, built_for):
    engines, hashes = store.EngineStore(tmp_path), [store.sha256(b"net")] * 2
    record = store.Record(*hashes, "rtx", "linux", built_for, "fp32", 1)
    engines.save(store.engine_file("net", b"net"), b"net", record)
    for gpu in "sm_86", "sm_89", "sm_120":
        assert engines.load("net", b"net", 1, ("rtx", "linux", gpu))[1] == record
    for gpu in "sm_75", "sm_87", "sm_90":
        with pytest.raises(BackendError, match=f"but this is {gpu}"):
            engines.load("net", b"net", 1, ("rtx", "linux", gpu))


def test_a_failed_cuda_build_is_named(tmp_path, monkeypatch):
    (nvcc := tmp_path / "nvcc").write_text("#!/bin/sh\necho unsupported architecture; exit 1")
    nvcc.chmod(0o755)
    only_cuda = (
        "import runpy, setuptools; real = setuptools.setup;"
        "setuptools.setup = lambda **o: real(**o | {'ext_modules': o['ext_modules'][-1:]});"
        "runpy.run_path('setup.py')"
    )
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "EDGEDROWSY_CUDA": ""}
    command = [sys.executable, "-c", only_cuda, "build_ext", "--build-lib", tmp_path]
    subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)
    log = tmp_path / "edgedrowsy" / system._BUILD_FAILURE.name
    assert log.read_text() == "unsupported architecture\n"
    monkeypatch.setattr(system, "_BUILD_FAILURE", log)
    monkeypatch.setitem(sys.modules, "edgedrowsy._cuda", None)
    with pytest.raises(BackendError, match="failed to compile"):
        system.find_kernels()


class HalfPrecisionRunner(OnnxRunner):
    """The graph that an FP16 engine is built from, with every activation rounded to FP16."""

    def __init__(self, graph, capacity):
        super().__init__(graph, capacity)
        self.worst = 0.0  # Its first output's largest error, on the very same input.
        onnx.checker.check_model(half := builder.to_half(graph))
        self._net = torch_graph.load(half, rounding=lambda x: x.half().float())

    def run(self, count):
        exact = super().run(count).copy()
        self.output[:count] = self._net(torch.from_numpy(self.input[:count]))
        self.worst = max(self.worst, np.abs(self.output[:count] - exact)[:, 0].max())
        return self.output[:count]


def test_half_precision_gives_the_same_alerts_but_for_one(data, monkeypatch):
    paths = [data / "clips" / name for name in clips.driver_table(data)["clip"].unique()]
    wanted, runners = [clips.play(path) for path in paths], []

    def runner(_, name, graph, capacity):
        made = (OnnxRunner if "drowsiness" in name else HalfPrecisionRunner)(graph, capacity)
        runners.append((name, made))
        return made

    monkeypatch.setattr(CpuBackend, "runner", runner)
    plays = [clips.play(path) for path in paths]
    assert len(plays) == 14
    differences = {
        (path.stem, alert)
        for path, states, exact in zip(paths, plays, wanted, strict=True)
        for alert in Alert
        if onsets(states, alert) != pytest.approx(onsets(exact, alert), abs=0.05)
    }
    # There rounding decides whether one look away runs into the next; docs/nvidia.md names it.
    assert differences <= {("extreme_poses", "distracted")}
    worst = max(made.worst for name, made in runners if name == "eyelids")
    # Tracking feeds back: once rounding has tipped a decision, a moving head's crops differ too.
    half, full = (
        np.array([s.eyelids for play in run for s in play], float) for run in (plays, wanted)
    )
    apart = np.mean(np.abs(half - full) > 0.05)
    print(f"Eyelids: {worst:.3f} apart on the same crops; end to end, {apart:.1%} over 0.05")
    assert 0 < worst < 0.05
    assert apart < 0.03
