"""Turns what can go wrong in a command into one clear line and an exit status."""

import os
import sys
from collections.abc import Callable

from edgedrowsy.errors import BackendError

_EXTRAS = {
    **dict.fromkeys(("torch", "cv2", "pandas", "sklearn", "matplotlib", "torchfile"), "train"),
    **dict.fromkeys(("bokeh", "jinja2", "PIL", "pyarrow", "dask", "distributed"), "analyze"),
    **dict.fromkeys(("paho", "can", "cantools"), "vehicle"),
    **{"onnx": "engine", "pygame": "view", "dlib": "paper"},
}


def report_errors(program: str, command: Callable[[], int]) -> int:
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
        problem = (
            f"{error.name} is missing; install the extra: pip install '.[{_EXTRAS[error.name]}]'"
        )
    except (OSError, ValueError, BackendError) as error:
        problem = str(error)
    print(f"{program}: {problem}", file=sys.stderr)
    return 1
