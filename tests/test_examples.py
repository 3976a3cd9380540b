"""Each example runs as its docstring says."""

import configparser
import os
import shlex
import subprocess
import sys

import pytest
from helpers import DRIVER, asleep, film, write_video
from needs import ROOT, program

from edgedrowsy.cli import parse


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


def test_the_systemd_unit_and_its_configuration_are_valid():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(ROOT / "examples" / "edgedrowsy.service")
    command = unit["Service"]["ExecStart"].replace("/etc/edgedrowsy", str(ROOT / "examples"))
    assert parse(shlex.split(command)[1:]).can == "socketcan:can0"
    assert (unit["Service"]["Type"], unit["Service"]["WatchdogSec"]) == ("notify", "30")


def test_gstreamer(tmp_path):
    program("gst-launch-1.0")
    frames = film((1.5, [asleep(DRIVER)]))
    (tmp_path / "frames").write_bytes(b"".join(image.tobytes() for image, _ in frames))
    camera = (
        "filesrc location=frames ! rawvideoparse format=gray8 width=320 height=240 framerate=30/1"
    )
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    shown = subprocess.check_output(
        ["sh", ROOT / "examples" / "gstreamer.sh", "--fps", "30"],
        env={**os.environ, "CAMERA": camera, "PATH": path},
        cwd=tmp_path,
        text=True,
    )
    assert "1.00 s  ALERT microsleep" in shown
    assert "45 in 1.5 s" in shown
