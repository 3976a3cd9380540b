"""Turns what can go wrong in a command into one clear line and an exit status."""

import os
import sys
from collections.abc import Callable

from edgedrowsy.errors import BackendError

_EXTRAS = {
    **dict.fromkeys(
        ("torch", "cv2", "pandas", "sklearn", "matplotlib", "torchfile", "moderngl"), "train"
    ),
    **dict.fromkeys(("jinja2", "PIL", "pyarrow", "dask", "distributed", "filelock"), "analyze"),
    **dict.fromkeys(("paho", "can", "cantools"), "vehicle"),
    **dict.fromkeys(("scipy", "transformers", "rapidfuzz", "regex", "pocketsphinx"), "voice"),
    **{"onnx": "engine", "pygame": "view", "dlib": "paper"},
}


def describe(error: Exception, extra: str | None = None) -> str | None:
    """None for a fault of ours. `extra` is the command's, where several hold the same package."""
    if isinstance(error, ModuleNotFoundError) and error.name in _EXTRAS:
        extra = extra or _EXTRAS[error.name]
        return f"{error.name} is missing; install the extra: pip install '.[{extra}]'"
    return str(error) if isinstance(error, OSError | ValueError | BackendError) else None


def report_errors(program: str, command: Callable[[], int], extra: str | None = None) -> int:
    try:
        return command()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has left; so that the last flush does not fail too:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if (problem := describe(error, extra)) is None:
            raise
    print(f"{program}: {problem}", file=sys.stderr)
    return 1
