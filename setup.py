"""Builds the native extension; pyproject.toml holds everything else."""

import sys
from glob import glob

from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup

# Without -fno-trapping-math GCC leaves the warp's clamps as branches, and does not vectorise them.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-fopenmp-simd", "-fno-trapping-math"]

setup(
    ext_modules=[
        Pybind11Extension(
            "edgedrowsy._native",
            ["csrc/bindings.cpp", *sorted(glob("csrc/cpu/*.cpp"))],
            depends=sorted(glob("csrc/**/*.h", recursive=True)),
            cxx_std=17,
            extra_compile_args=FLAGS,
        )
    ]
)
