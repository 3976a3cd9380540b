"""Watch a video file, a camera or a network stream."""

import argparse
import os

from edgedrowsy import Monitor
from edgedrowsy.cli import configuring, options, output_files, outputs
from edgedrowsy.cli.kept_calibration import KeptCalibration
from edgedrowsy.io.setup import Setup
from edgedrowsy.io.sources import local_name, open_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        help="a file, a folder of numbered pictures, a camera's number (0 is the first), a URL, "
        "or - for standard input",
    )
    options.add_monitor(parser, calibration="keep this driver's calibration here between runs")
    options.add_reading(parser, "fps", "track", "camera_mode", "raw")
    outputs.add_arguments(parser)
    configuring.add_arguments(parser)


def prepare(arguments: argparse.Namespace) -> tuple[Setup, KeptCalibration | None]:
    path, arguments.calibration = arguments.calibration, None
    files = arguments.config, arguments.can_dbc, arguments.jsonl, arguments.record, path
    output_files.refuse_shared_files([local_name(arguments.source), *files])
    kept = KeptCalibration(path) if path else None
    return configuring.setup_of(arguments)._replace(calibration=kept.stored if kept else None), kept


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.cli.watch import watch

    source, (setup, kept) = arguments.source, prepare(arguments)
    if source.isdecimal() and not os.path.exists(source):
        source = int(source)
    reading = configuring.reading_of(arguments)
    with Monitor(**setup._asdict()) as monitor, open_source(source, reading) as video:
        return watch(monitor, setup, video, arguments, kept=kept)
