"""Each example runs as its docstring says."""

import configparser
import shlex
import subprocess
import sys

import pytest
from helpers import DRIVER, asleep, film, write_video
from needs import ROOT

from edgedrowsy.cli import build_parser


def run(example, *arguments):
    return subprocess.check_output(
        [sys.executable, ROOT / "examples" / example, *arguments], text=True
    )


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return [
        write_video(folder / f"{i}.mp4", film((1.5 + i, [p])))
        for i, p in enumerate((asleep(DRIVER), DRIVER))
    ]


def test_own_capture_loop(clips):
    assert run("nv12_capture.py", clips[0]) == "1.00 microsleep\n"


def test_own_eye_tracker():
    assert run("own_eye_tracker.py").split()[-3:] == ["24.00", "microsleep", "sleep"]


def test_several_cameras(clips):
    assert run("several_cameras.py", *clips) == "camera 0: 1.00 microsleep\n"


@pytest.mark.gpu
def test_pycuda(clips):
    pytest.importorskip("pycuda")
    assert run("pycuda_frames.py", clips[0]).startswith("1.00 microsleep")


def test_the_systemd_units_command_is_valid():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(ROOT / "examples" / "edgedrowsy.service")
    assert (
        build_parser().parse_args(shlex.split(unit["Service"]["ExecStart"])[1:]).can
        == "socketcan:can0"
    )
