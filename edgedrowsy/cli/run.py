"""Watch a video file, a camera or an RTSP stream."""

import argparse
import os

from edgedrowsy import Monitor, State, VideoFrame, open_video
from edgedrowsy.cli import configuring, options, outputs

_SAVE_EVERY_S = 60.0  # A vehicle's power may go without a shutdown.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a file, a camera's number (0 is the first) or a URL")
    options.add_monitor(parser, calibration="keep this driver's calibration here between runs")
    outputs.add_arguments(parser)
    configuring.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.cli.watch import watch

    source, path = arguments.source, arguments.calibration
    files = (
        source.removeprefix("file://"),
        arguments.config,
        arguments.jsonl,
        arguments.record,
        path,
    )
    outputs.refuse_shared_files(files)
    if source.isdecimal() and not os.path.exists(source):
        source = int(source)
    if path and not path.exists():  # The first run makes it.
        arguments.calibration = None
    setup = configuring.setup_of(arguments)
    with Monitor(**setup._asdict()) as monitor, open_video(source) as video:
        if path is None:
            return watch(monitor, setup, video, arguments)
        save_at = 0.0

        def save_now_and_then(frame: VideoFrame, _: State) -> None:
            nonlocal save_at
            if frame.time >= save_at:
                save_at = frame.time + _SAVE_EVERY_S
                monitor.calibration.save(path)

        status = watch(monitor, setup, video, arguments, sinks=[save_now_and_then])
        monitor.calibration.save(path)
        return status
