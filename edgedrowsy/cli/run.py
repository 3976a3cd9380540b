"""Watch a video file, a camera or an RTSP stream."""

import argparse
import os

from edgedrowsy import Monitor, open_video
from edgedrowsy.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a file, a camera's number (0 is the first) or a URL")
    options.add_jsonl(parser)
    options.add_model(parser)
    parser.add_argument("--backend", default="cpu", choices=("cpu", "tensorrt"))
    options.add_gpu(parser)
    parser.add_argument(
        "--face-stage", default="default", choices=("default", "paper"),
        help="paper is Viola-Jones and dlib, from the extra [paper]",
    )
    parser.add_argument(
        "--rotation", type=int, default=0, choices=(0, 90, 180, 270),
        help="degrees clockwise that make the picture upright",
    )
    parser.add_argument(
        "--driver-region", type=float, nargs=4, metavar=("X", "Y", "W", "H"),
        help="where the driver's face can be, as fractions of the upright frame",
    )


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.cli.watch import watch

    source, jsonl = arguments.source, arguments.jsonl
    if os.path.exists(source):
        if jsonl and os.path.exists(jsonl) and os.path.samefile(source, jsonl):
            raise ValueError("--jsonl names the video itself, and would overwrite it")
    elif source.isdecimal():
        source = int(source)
    settings = {name: getattr(arguments, name) for name in ("model", "backend", "device", "engines", "face_stage", "rotation", "driver_region")}
    with Monitor(**settings) as monitor, open_video(source) as video:
        return watch(monitor, video, jsonl)
