"""The `edgedrowsy` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import edgedrowsy
from edgedrowsy.cli import demo, evaluate, run, train
from edgedrowsy.io.video import hide_secrets

_EXTRAS = dict.fromkeys(("torch", "onnx", "cv2", "pandas", "sklearn", "matplotlib", "torchfile"), "train") | {"dlib": "paper"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hide_secrets(message))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="edgedrowsy", description=edgedrowsy.__doc__)
    parser.add_argument("--version", action="version", version=f"%(prog)s {edgedrowsy.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (demo, run, train, evaluate):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    options = parser.parse_args(arguments)
    try:
        return options.execute(options)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has left; so that the last flush does not fail too:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        problem = f"{error.name} is missing; install the extra: pip install '.[{_EXTRAS[error.name]}]'"
    except (OSError, ValueError) as error:
        problem = str(error)
    print(f"edgedrowsy: {problem}", file=sys.stderr)
    return 1
