"""Say how to build against the C library."""

import argparse
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "sdk"
_LIB = _FOLDER / "lib"
_ANSWERS = {
    "cflags": (f"-I{_FOLDER / 'include'}", "the compiler's flags"),
    "libs": (f"-L{_LIB} -Wl,-rpath,{_LIB} -ledgedrowsy", "the linker's flags"),
    "cmake-dir": (_LIB / "cmake" / "edgedrowsy", "the value for edgedrowsy_DIR"),
    "pkgconfig-dir": (_LIB / "pkgconfig", "the folder for PKG_CONFIG_PATH"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, (answer, about) in _ANSWERS.items():
        parser.add_argument(
            f"--{name}", action="append_const", const=answer, dest="asked", help=about
        )


def execute(arguments: argparse.Namespace) -> int:
    if not (_LIB / "libedgedrowsy.so").exists():
        raise OSError("this installation has no C library, which is built on Linux only")
    if arguments.asked:
        print(*arguments.asked)
    else:
        print(*(f"--{name:<14} {answer}" for name, (answer, _) in _ANSWERS.items()), sep="\n")
    return 0
