"""The `edgedrowsy` command."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

import edgedrowsy
from edgedrowsy.cli import (
    analyze,
    configuring,
    demo,
    doctor,
    evaluate,
    prepare,
    replay,
    run,
    score,
    sdk,
    train,
    voice,
)
from edgedrowsy.cli.errors import report_errors
from edgedrowsy.io.video import hide_secrets


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hide_secrets(message))


class _RaisingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(hide_secrets(message))


def _parsers(
    exits: bool = True,
) -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The whole parser, and those of the commands that can be configured."""
    parser = (_Parser if exits else _RaisingParser)(
        prog="edgedrowsy", description=edgedrowsy.__doc__
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {edgedrowsy.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (demo, run, analyze, replay, score, sdk, doctor, prepare, train, evaluate, voice):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser, {name: commands.choices[name] for name in ("run", "analyze", "replay", "score")}


def build_parser() -> argparse.ArgumentParser:
    return _parsers()[0]


def parse(words: Sequence[str], exits: bool = True) -> argparse.Namespace:
    parser, configurable = _parsers(exits)
    words, alert_settings = configuring.expand(words, configurable)
    return parser.parse_args(words, argparse.Namespace(alert_settings=alert_settings))


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else list(arguments)

    def command() -> int:
        options = parse(words)
        return options.execute(options)

    return report_errors("edgedrowsy", command, "voice" if words[:1] == ["voice"] else None)
