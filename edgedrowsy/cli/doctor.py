"""List what is installed and what the model learnt from, and check and time each backend."""

import argparse
import platform
from collections.abc import Callable
from importlib import metadata

import edgedrowsy
from edgedrowsy import Monitor
from edgedrowsy.cli import options
from edgedrowsy.errors import BackendError
from edgedrowsy.io.markdown import markdown
from edgedrowsy.runtime import model_folder, provenance

_PACKAGES = {
    **{"numpy": "Monitor", "onnxruntime": "Monitor", "av": "open_video", "rich": "the commands"},
    **{"torch": "[train]", "onnx": "[engine]", "dlib": "[paper]"},
    **{"pygame-ce": "[view]", "distributed": "[analyze]", "python-can": "[vehicle]"},
    "transformers": "[voice]",
}
_EYELID_TOLERANCE = 1.0  # Units, as a mean over the drive; on a drawing the nets are not exact.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_gpu(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.runtime.backends.tensorrt import system

    rows = [
        ["Part", "For", "Found"],
        [
            "edgedrowsy",
            "",
            f"{edgedrowsy.__version__}, Python {platform.python_version()}, "
            f"{system.this_platform()}",
        ],
    ]
    rows += [
        [name, use, next((d.version for d in metadata.distributions(name=name)), "not installed")]
        for name, use in _PACKAGES.items()
    ]
    parts: dict[str, Callable[[], str]] = {
        "GPU": lambda: (
            f"{(gpu := system.find_gpu(arguments.device or 0)).name}, {gpu.architecture}"
        ),
        "TensorRT": lambda: system.version_of(system.find_tensorrt()),
        "CUDA kernels": lambda: f"built, as {system.find_kernels().__name__}",
    }
    gpu_ready = True
    for part, find in parts.items():
        try:
            rows.append([part, "tensorrt", find()])
        except BackendError as error:
            rows.append([part, "tensorrt", str(error)])
            gpu_ready = False
    print(markdown(rows))
    print(f"\n{provenance.describe(model_folder.locate(arguments.model))}")
    healthy = _examine("cpu", Monitor(model=arguments.model))
    if gpu_ready:
        gpu = {"device": arguments.device, "engines": arguments.engines}
        healthy &= _examine("tensorrt", Monitor(model=arguments.model, backend="tensorrt", **gpu))
    else:
        print("\ntensorrt: not run")
    return int(not healthy)


def _examine(backend: str, monitor: Monitor) -> bool:
    """The reference is the synthetic driver, whose eyelids and closures are known exactly."""
    from edgedrowsy.synthetic.drive import ASLEEP_FROM_S, SyntheticDrive

    drive, error, frames, slept_at = SyntheticDrive(), 0.0, 0, float("inf")
    with monitor:
        for image, time in drive:
            state, frames = monitor.update(image, time), frames + 1
            truth = drive.driver(time).eyelids
            error += (
                sum(
                    5 if d is None else abs(d - t)
                    for d, t in zip(state.eyelids, truth, strict=True)
                )
                / 2
            )
            if "sleep" in state.alerts:
                slept_at = min(slept_at, time - ASLEEP_FROM_S)
    correct = error / frames < _EYELID_TOLERANCE and abs(slept_at - 3) < 0.3
    print(
        f"\n{backend}: {'correct' if correct else 'WRONG'} on the synthetic driver (eyelids off by "
        f"{error / frames:.2f} units; sleep raised {slept_at:.1f} s after the eyes shut)"
    )
    rows = [["Module, ms", "median", "99%", "max", "budget", ""]]
    rows += [
        [
            name,
            *(f"{ms:.3f}" for ms in m[:3]),
            f"{m.budget_ms:g}",
            "inside" if m.p99_ms <= m.budget_ms else "OVER",
        ]
        for name, m in monitor.latency.items()
    ]
    print(markdown(rows))
    return correct
