"""Turns what can go wrong in a command into one clear line and an exit status."""

import os
import sys
from collections.abc import Callable

from edgedrowsy.errors import BackendError

_EXTRAS = {
    **dict.fromkeys(
        ("torch", "cv2", "pandas", "sklearn", "matplotlib", "torchfile", "moderngl"), "train"
    ),
    **dict.fromkeys(
        ("bokeh", "jinja2", "PIL", "pyarrow", "dask", "distributed", "filelock"), "analyze"
    ),
    **dict.fromkeys(("paho", "can", "cantools"), "vehicle"),
    **dict.fromkeys(("scipy", "transformers", "rapidfuzz", "regex", "pocketsphinx"), "voice"),
    **{"onnx": "engine", "pygame": "view", "dlib": "paper"},
}


def report_errors(program: str, command: Callable[[], int], extra: str | None = None) -> int:
    """`extra` is the one that the command needs, where several extras hold the same package."""
    try:
        return command()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has left; so that the last flush does not fail too:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        extra = extra or _EXTRAS[error.name]
        problem = f"{error.name} is missing; install the extra: pip install '.[{extra}]'"
    except (OSError, ValueError, BackendError) as error:
        problem = str(error)
    print(f"{program}: {problem}", file=sys.stderr)
    return 1
