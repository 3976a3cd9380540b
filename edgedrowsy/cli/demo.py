"""Watch a synthetic driver fall asleep; it needs no camera and no data."""

import argparse

from edgedrowsy import Monitor
from edgedrowsy.cli import options, outputs
from edgedrowsy.io.setup import Setup

_SPEED = 8.0  # Times real time, when someone is watching.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    outputs.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.cli.watch import watch
    from edgedrowsy.synthetic import drive

    note = (
        "The driver is synthetic: drawn by this package, then measured from the pixels like any "
        f"video.\nLooks at a phone at {drive.PHONE_S[0]:g} s, yawns at {drive.YAWN_S[0]:g} s, "
        f"is drowsy from {drive.DROWSY_FROM_S:g} s and asleep from {drive.ASLEEP_FROM_S:g} s. "
        "It shows the pipeline, not its accuracy."
    )
    setup = Setup(arguments.model)
    with Monitor(**setup._asdict()) as monitor:
        return watch(monitor, setup, drive.SyntheticDrive(), arguments, note, _SPEED)
