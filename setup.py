"""Builds the native extensions; pyproject.toml holds everything else.

The CUDA extension is built when nvcc is found. EDGEDROWSY_CUDA=1 insists on it, EDGEDROWSY_CUDA=0
leaves it out, and EDGEDROWSY_CUDA_ARCHS lists its targets, such as "87 90".
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from glob import glob

import pybind11
from pybind11.setup_helpers import Pybind11Extension, build_ext
from setuptools import Extension, find_packages, setup
from setuptools.errors import CompileError

# Without -fno-trapping-math GCC leaves the warp's clamps as branches, and does not vectorise them.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-fopenmp-simd", "-fno-trapping-math"]
HEADERS = sorted(glob("csrc/**/*.h", recursive=True))
CUDA = os.environ.get("EDGEDROWSY_CUDA", "")
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")  # JetPack's is not on PATH.


class BuildExtensions(build_ext):
    def build_extension(self, extension: Extension) -> None:
        if extension.name != "edgedrowsy._cuda":
            return super().build_extension(extension)
        # The driver compiles the newest target's PTX for any later GPU.
        archs = os.environ.get("EDGEDROWSY_CUDA_ARCHS", "75 80 87 90").split()
        targets = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs]
        targets.append(f"-gencode=arch=compute_{archs[-1]},code=compute_{archs[-1]}")
        output = self.get_ext_fullpath(extension.name)
        os.makedirs(os.path.dirname(output), exist_ok=True)
        includes = [f"-I{pybind11.get_include()}", f"-I{sysconfig.get_path('include')}"]
        options = ["-std=c++17", "-O2", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden"]
        if subprocess.call([NVCC, *options, *targets, *includes, *extension.sources, "-o", output]):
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
