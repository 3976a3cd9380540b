"""The `edgedrowsy` command."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

import edgedrowsy
from edgedrowsy.cli import analyze, demo, doctor, evaluate, run, train, voice
from edgedrowsy.cli.errors import report_errors
from edgedrowsy.io.video import hide_secrets


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hide_secrets(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="edgedrowsy", description=edgedrowsy.__doc__)
    parser.add_argument("--version", action="version", version=f"%(prog)s {edgedrowsy.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (demo, run, analyze, doctor, train, evaluate, voice):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    extra = "voice" if options.execute is voice.execute else None
    return report_errors("edgedrowsy", lambda: options.execute(options), extra)
