"""Watch a video file, a camera or an RTSP stream."""

import argparse
import os
from pathlib import Path

from edgedrowsy import Calibration, Monitor, State, VideoFrame, open_video
from edgedrowsy.cli import options, outputs

_MONITOR_OPTIONS = (
    "model",
    "backend",
    "device",
    "engines",
    "face_stage",
    "rotation",
    "driver_region",
)
_SAVE_EVERY_S = 60.0  # A vehicle's power may go without a shutdown.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a file, a camera's number (0 is the first) or a URL")
    options.add_camera(parser)
    parser.add_argument(
        "--calibration",
        type=Path,
        metavar="FILE",
        help="keep this driver's calibration here between runs",
    )
    options.add_model(parser)
    parser.add_argument(
        "--face-stage",
        default="default",
        choices=("default", "paper"),
        help="paper is Viola-Jones and dlib, from the extra [paper]",
    )
    parser.add_argument(
        "--backend", default="cpu", choices=("cpu", "tensorrt"), help="default: cpu"
    )
    options.add_gpu(parser)
    outputs.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.cli.watch import watch

    source, path = arguments.source, arguments.calibration
    _refuse_shared_files([source, arguments.jsonl, arguments.record, path])
    if source.isdecimal() and not os.path.exists(source):
        source = int(source)
    settings = {name: getattr(arguments, name) for name in _MONITOR_OPTIONS}
    calibration = Calibration.load(path) if path and path.exists() else None
    with Monitor(**settings, calibration=calibration) as monitor, open_video(source) as video:
        if path is None:
            return watch(monitor, video, arguments)
        save_at = 0.0

        def save_now_and_then(frame: VideoFrame, _: State) -> None:
            nonlocal save_at
            if frame.time >= save_at:
                save_at = frame.time + _SAVE_EVERY_S
                monitor.calibration.save(path)

        status = watch(monitor, video, arguments, sinks=[save_now_and_then])
        monitor.calibration.save(path)
        return status


def _refuse_shared_files(names: list[str | Path | None]) -> None:
    paths = [Path(name) for name in names if name]
    identities = [
        (p.stat().st_dev, p.stat().st_ino) if p.is_file() else p.absolute() for p in paths
    ]
    if len(set(identities)) < len(identities):
        raise ValueError(
            "the source and the outputs must be different files, or one would be overwritten"
        )
