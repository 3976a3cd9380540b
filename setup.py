"""Builds the native extensions; pyproject.toml holds everything else.

The CUDA extension is built when nvcc is found. EDGEDROWSY_CUDA=1 insists on it, EDGEDROWSY_CUDA=0
leaves it out, and EDGEDROWSY_CUDA_ARCHS lists its targets, such as "87 90".
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from glob import glob
from pathlib import Path

import pybind11
from pybind11.setup_helpers import Pybind11Extension, build_ext
from setuptools import Extension, find_packages, setup
from setuptools.errors import CompileError

# Without -fno-trapping-math GCC leaves the warp's clamps as branches, and does not vectorise them.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-fopenmp-simd", "-fno-trapping-math"]
HEADERS = sorted(glob("csrc/**/*.h", recursive=True))
CUDA = os.environ.get("EDGEDROWSY_CUDA", "")
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")  # JetPack's is not on PATH.
CLIENT = "edgedrowsy.sdk.lib.libedgedrowsy"  # The C library, which is no Python module.


class BuildExtensions(build_ext):
    def get_ext_filename(self, name: str) -> str:
        if name.endswith("libedgedrowsy"):
            return os.path.join(*name.split(".")) + ".so"
        return super().get_ext_filename(name)

    def build_extension(self, extension: Extension) -> None:
        if extension.name == "edgedrowsy._cuda":
            return self._build_cuda(extension)
        if extension.name == CLIENT:
            # A checkout does not lie inside its environment, so the library could not find it.
            here = self.editable_mode or self.inplace
            python = sys.executable if here else "python{}.{}".format(*sys.version_info)
            extension.define_macros = [("ED_PYTHON", json.dumps(python, ensure_ascii=False))]
        super().build_extension(extension)

    def _build_cuda(self, extension: Extension) -> None:
        # The driver compiles the newest target's PTX for any later GPU.
        archs = os.environ.get("EDGEDROWSY_CUDA_ARCHS", "75 80 87 90").split()
        targets = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs]
        targets.append(f"-gencode=arch=compute_{archs[-1]},code=compute_{archs[-1]}")
        output = self.get_ext_fullpath(extension.name)
        os.makedirs(os.path.dirname(output), exist_ok=True)
        includes = [f"-I{pybind11.get_include()}", f"-I{sysconfig.get_path('include')}"]
        options = ["-std=c++17", "-O2", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden"]
        command = [NVCC, *options, *targets, *includes, *extension.sources, "-o", output]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        sys.stderr.buffer.write(done.stdout)
        # pip shows no warning of a build that succeeds, so the package keeps this to tell of it.
        log = Path("edgedrowsy" if self.editable_mode else os.path.dirname(output), "_cuda.log")
        log.unlink(missing_ok=True)
        if done.returncode:
            log.write_bytes(done.stdout)
            Path(output).unlink(missing_ok=True)
            raise CompileError("nvcc failed; EDGEDROWSY_CUDA=0 builds without CUDA")


extensions = [
    Pybind11Extension(
        "edgedrowsy._native",
        ["csrc/bindings.cpp", *sorted(glob("csrc/cpu/*.cpp"))],
        depends=HEADERS,
        cxx_std=17,
        extra_compile_args=FLAGS,
    )
]
if sys.platform == "linux":
    extensions.append(
        Extension(
            CLIENT,
            sorted(glob("csrc/client/*.c")),
            ["edgedrowsy/sdk/include"],
            libraries=["dl"],
            depends=[*HEADERS, "edgedrowsy/sdk/include/edgedrowsy.h"],
            extra_compile_args=["-std=c99", "-pthread", "-fvisibility=hidden"],
            extra_link_args=["-pthread", "-Wl,-soname,libedgedrowsy.so,--as-needed"],
        )
    )
if CUDA not in ("", "0", "1"):
    sys.exit(f"EDGEDROWSY_CUDA must be 0 or 1, not {CUDA}")
if CUDA == "1" and not NVCC:
    sys.exit("EDGEDROWSY_CUDA=1, but nvcc is not on PATH")
if NVCC and CUDA != "0":
    sources = ["csrc/cuda/bindings.cpp", *sorted(glob("csrc/cuda/*.cu"))]
    extensions.append(Extension("edgedrowsy._cuda", sources, depends=HEADERS, optional=CUDA != "1"))

setup(
    ext_modules=extensions,
    cmdclass={"build_ext": BuildExtensions},
    packages=[*find_packages(include=["edgedrowsy*"]), "edgedrowsy.profiles"],
    package_dir={"edgedrowsy.profiles": "engines"},
)
