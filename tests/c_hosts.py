"""Builds and feeds the C programs of tests/native."""

import subprocess
import sys
from itertools import islice

from helpers import DRIVER, asleep, film
from needs import ROOT, program

NATIVE, INCLUDE = ROOT / "tests" / "native", ROOT / "edgedrowsy" / "sdk" / "include"
CLIENT = sorted((ROOT / "csrc" / "client").glob("*.c"))
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]


def sdk(*options):
    command = [sys.executable, "-m", "edgedrowsy", "sdk", *options]
    return subprocess.check_output(command, text=True).split()


def build(source, output, flags):
    compiler = (
        [program("cc"), "-std=c99"] if source.suffix == ".c" else [program("c++"), "-std=c++14"]
    )
    subprocess.run([*compiler, "-pthread", *STRICT, source, *flags, "-o", output], check=True)
    return output


def two_poses():
    """What host.cpp reads."""
    films = (islice(film((1, [person])), 16) for person in (DRIVER, asleep(DRIVER)))
    return b"".join(image.tobytes() for frames in films for image, _ in frames)
