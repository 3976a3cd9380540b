"""`--config` and `--set`: any option or alert setting, by name."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.errors import DataError
from edgedrowsy.face.region import check_region
from edgedrowsy.io import config
from edgedrowsy.io.eyelid_columns import renamer
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.setup import ALERT_SETTINGS, Setup

_NOT_SETTINGS = ("help", "config", "set")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "settings", "Any option or alert setting; see docs/settings.md."
    )
    group.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of them")
    group.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="one more; repeat it"
    )


def _options(parser: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    return {a.dest: a for a in parser._actions if a.option_strings and a.dest not in _NOT_SETTINGS}


def expand(
    words: Sequence[str], commands: Mapping[str, argparse.ArgumentParser]
) -> tuple[list[str], dict[str, Any]]:
    """A command line with its configured options spelt out, and the alert settings given.

    They go first, so that argparse checks them and the user's own words win. One file serves every
    command, so it may hold options of the others.
    """
    if not words or words[0] not in commands:
        return list(words), {}
    add_arguments(reader := argparse.ArgumentParser(f"edgedrowsy {words[0]}", add_help=False))
    given = reader.parse_known_args(words[1:])[0]
    own = _options(commands[words[0]])
    stored = config.read_file(given.config) if given.config else {}
    pairs = dict(map(config.read_pair, given.set))
    everyones = [name for command in commands.values() for name in _options(command)]
    config.refuse_unknown(stored, [*everyones, *ALERT_SETTINGS], given.config)
    config.refuse_unknown(pairs, [*own, *ALERT_SETTINGS], f"{words[0]} --set")
    values = stored | pairs
    spelt = [word for name in own if name in values for word in _spell(own[name], values[name])]
    alerts = {name: values[name] for name in ALERT_SETTINGS if name in values}
    return [words[0], *spelt, *words[1:]], alerts


def _spell(action: argparse.Action, value: Any) -> list[str]:
    flag = action.option_strings[-1]
    if (action.nargs == 0) != isinstance(value, bool):
        wanted = "true or false" if action.nargs == 0 else "a value, not true or false"
        raise DataError(f"{action.dest} takes {wanted}")
    if action.nargs == 0:
        return [flag] * value
    if isinstance(action.nargs, int):
        items = value if isinstance(value, list) else str(value).replace(",", " ").split()
        if len(items) != action.nargs:
            raise DataError(f"{action.dest} takes {action.nargs} numbers")
        return [flag, *map(str, items)]
    if isinstance(value, list) and str(action.metavar).endswith(",..."):
        value = ",".join(map(str, value))
    return [f"{flag}={value}"]


def reading_of(arguments: argparse.Namespace) -> Reading:
    names = "fps", "track", "camera_mode", "columns", "rotation", "raw"
    fps, track, mode, columns, rotation, raw = (getattr(arguments, name, None) for name in names)
    renamer(columns)  # A mistake in it is refused now, and not once for each table.
    return Reading(fps, track, mode, columns, rotation or 0, raw)


def setup_of(arguments: argparse.Namespace, recorded: Setup | None = None) -> Setup:
    """What was given, over what a log `recorded`, over the defaults."""
    given = {name: getattr(arguments, name, None) for name in Setup._fields}
    if given["calibration"] is not None:
        given["calibration"] = Calibration.load(given["calibration"]).to_dict()
    plain = (recorded or Setup()).to_dict() | {k: v for k, v in given.items() if v is not None}
    try:
        setup = Setup.from_dict(plain | arguments.alert_settings)
    except TypeError as error:
        raise DataError(str(error)) from None
    check_region(setup.driver_region, setup.driver_side)
    return setup
