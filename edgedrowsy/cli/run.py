"""Watch a video file, a camera or a network stream."""

import argparse
import os

from edgedrowsy import Monitor
from edgedrowsy.cli import configuring, options, output_files, outputs
from edgedrowsy.cli.kept_calibration import KeptCalibration
from edgedrowsy.io.sources import local_name, open_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        help="a file, a folder of numbered pictures, a camera's number (0 is the first), a URL, "
        "or - for standard input",
    )
    options.add_monitor(parser, calibration="keep this driver's calibration here between runs")
    options.add_reading(parser, "fps", "track", "camera_mode")
    outputs.add_arguments(parser)
    configuring.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.cli.watch import watch

    source, path, arguments.calibration = arguments.source, arguments.calibration, None
    files = local_name(source), arguments.config, arguments.jsonl, arguments.record, path
    output_files.refuse_shared_files(files)
    if source.isdecimal() and not os.path.exists(source):
        source = int(source)
    kept = KeptCalibration(path) if path else None
    setup = configuring.setup_of(arguments)._replace(calibration=kept.stored if kept else None)
    reading = configuring.reading_of(arguments)
    with Monitor(**setup._asdict()) as monitor, open_source(source, reading) as video:
        return watch(monitor, setup, video, arguments, kept=kept)
