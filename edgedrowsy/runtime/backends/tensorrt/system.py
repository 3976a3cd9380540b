"""Finds the driver, the GPU, TensorRT and our CUDA kernels, and says which of them is missing."""

import ctypes
import importlib
import platform
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from edgedrowsy.errors import BackendError

_BUILD_FAILURE = Path(__file__).parents[3] / "_cuda.log"  # setup.py leaves it; pip hides warnings.
_NO_DEVICE = 100
_MAJOR, _MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_*


class Gpu:
    """A device's primary context, which CuPy, torch and `pycuda.autoprimaryctx` use too.

    `with gpu:` makes it current on this thread, and afterwards restores whatever was. It is kept
    for the life of the process, so nothing that outlives a monitor is left without it.
    """

    def __init__(self, index: int) -> None:
        try:
            self._driver = ctypes.CDLL("libcuda.so.1")
        except OSError:
            raise BackendError("no NVIDIA driver is installed: libcuda.so.1 is missing") from None
        count, device, major, minor = (ctypes.c_int() for _ in range(4))
        if self._driver.cuInit(0) == _NO_DEVICE:
            raise BackendError("the NVIDIA driver finds no GPU")
        self._call("cuInit", 0)
        self._call("cuDeviceGetCount", ctypes.byref(count))
        if index not in range(count.value):
            raise BackendError(f"there is no GPU {index!r}: the driver finds {count.value}")
        self._call("cuDeviceGet", ctypes.byref(device), index)
        self._call("cuDeviceGetAttribute", ctypes.byref(major), _MAJOR, device)
        self._call("cuDeviceGetAttribute", ctypes.byref(minor), _MINOR, device)
        self._call("cuDeviceGetName", name := ctypes.create_string_buffer(256), 256, device)
        self._context = ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(self._context), device)
        self.index, self.name = index, name.value.decode()
        self.architecture = f"sm_{major.value}{minor.value}"

    def _call(self, function: str, *arguments: Any) -> None:
        if not hasattr(self._driver, function):
            raise BackendError(f"the NVIDIA driver is too old: it has no {function}")
        if status := getattr(self._driver, function)(*arguments):
            raise BackendError(f"the NVIDIA driver failed in {function}, with error {status}")

    def __enter__(self) -> None:
        self._call("cuCtxPushCurrent_v2", self._context)

    def __exit__(self, *_: object) -> None:
        self._call("cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))


@cache
def find_gpu(index: int) -> Gpu:
    return Gpu(index)


def find_tensorrt() -> ModuleType:
    problems = []
    for name in ("tensorrt", "tensorrt_rtx"):
        try:
            return importlib.import_module(name)
        except ImportError as error:
            problems.append(str(error))
    raise BackendError(
        f"TensorRT is not usable ({'; '.join(problems)}): on a Jetson make the venv with "
        "--system-site-packages; elsewhere install NVIDIA's tensorrt, or pip install tensorrt-rtx"
    )


def find_kernels() -> ModuleType:
    try:
        return importlib.import_module("edgedrowsy._cuda")
    except ImportError as error:
        if _BUILD_FAILURE.exists():
            problem = f"edgedrowsy's CUDA kernels failed to compile ({_BUILD_FAILURE} says why)"
        elif isinstance(error, ModuleNotFoundError):
            problem = "edgedrowsy was built without its CUDA kernels"
        else:
            problem = f"edgedrowsy's CUDA kernels do not load ({error})"
        raise BackendError(f"{problem}: reinstall it with EDGEDROWSY_CUDA=1") from None


def is_rtx(trt: ModuleType) -> bool:
    return trt.__name__ == "tensorrt_rtx"


def version_of(trt: ModuleType) -> str:
    return f"{trt.__name__} {trt.__version__}"


def this_platform() -> str:
    return f"{platform.system()}-{platform.machine()}".lower()


@cache
def logger(trt: ModuleType) -> Any:
    """One for the process, since it must outlive everything that TensorRT makes."""
    return trt.Logger(trt.Logger.WARNING)
