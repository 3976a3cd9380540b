"""Options that several commands share."""

import argparse
import math
from pathlib import Path
from typing import Any

from edgedrowsy.face.region import SIDES
from edgedrowsy.io.video import ADDRESS


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", default="default", help="default, open, paper, or a model folder"
    )


def add_gpu(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", type=int, help="the GPU for tensorrt (default: 0)")
    parser.add_argument(
        "--engines", metavar="DIR", help="default: where edgedrowsy-build-engine writes"
    )


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="DIR",
        help="a data folder; see docs/training.md",
    )


def add_epochs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--epochs",
        type=positive,
        help="the most epochs for the paper's CNNs (default: 20 for eyelids, 200 for drowsiness)",
    )


def add_paths(parser: argparse.ArgumentParser, kinds: str) -> None:
    parser.add_argument(
        "paths", type=local_path, nargs="+", metavar="PATH", help=f"{kinds}, or folders of them"
    )


def local_path(text: str) -> Path:
    """A URL is refused here, before its password can reach a message or a page."""
    if ADDRESS.match(text) and not Path(text).exists():
        raise argparse.ArgumentTypeError("give files or folders; only run takes a URL")
    return Path(text)


def positive(text: str) -> int:
    if (value := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return value


def positive_number(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError("must be above 0")
    return value


_READING: dict[str, dict[str, Any]] = {
    "fps": {"type": float, "metavar": "N", "help": "the rate of sources that have no times"},
    "track": {
        "type": int,
        "metavar": "N",
        "help": "the driver's video track, from 0 (default: the one that shows a face)",
    },
    "camera_mode": {"metavar": "MODE", "help": "such as mjpeg:1280x720@30; any part will do"},
    "raw": {"metavar": "FORMAT:WxH", "help": "the source is bare frames, such as gray:640x480"},
    "columns": {
        "metavar": "OURS=THEIRS,...",
        "help": "an eyelid table's own columns, such as time_ms=Zeit,ear_right=R,ear_left=L",
    },
}


def add_reading(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(f"--{name.replace('_', '-')}", **_READING[name])


def add_judging(parser: argparse.ArgumentParser, calibration: str = "start from this one") -> None:
    """These have no defaults of their own, so that a log's can stand in."""
    parser.add_argument("--model", help="default, open, paper, or a model folder")
    parser.add_argument("--calibration", type=Path, metavar="FILE", help=calibration)


def add_monitor(parser: argparse.ArgumentParser, calibration: str = "start from this one") -> None:
    add_judging(parser, calibration)
    parser.add_argument(
        "--face-stage",
        choices=("default", "paper"),
        help="paper is Viola-Jones and dlib, from the extra [paper]",
    )
    parser.add_argument("--backend", choices=("cpu", "tensorrt"), help="default: cpu")
    add_gpu(parser)
    parser.add_argument(
        "--driver-side", choices=tuple(SIDES), help="of the upright picture; or --driver-region"
    )
    parser.add_argument(
        "--rotation",
        type=int,
        choices=(0, 90, 180, 270),
        help="degrees clockwise that make the picture upright",
    )
    parser.add_argument(
        "--driver-region",
        type=float,
        nargs=4,
        metavar=("X", "Y", "W", "H"),
        help="where the driver's face can be, as fractions of the upright frame",
    )
