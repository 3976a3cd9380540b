"""`run --raw`."""

import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import DRIVER, asleep, encode, film

from edgedrowsy.camera.frames import PIXEL_FORMATS
from edgedrowsy.cli import main

FRAMES = list(film((0.5, [DRIVER]), (1.3, [asleep(DRIVER)]), rate=10))


@pytest.mark.parametrize("name", [*PIXEL_FORMATS, "gray16"])
def test_every_format(name, tmp_path, capsys):
    images = (i.astype("<u2") * 4 if name == "gray16" else encode(i, name) for i, _ in FRAMES)
    (path := tmp_path / "frames").write_bytes(b"".join(map(np.ndarray.tobytes, images)) + b"cut")
    assert main(["run", str(path), "--raw", f"{name}:320x240", "--fps", "10"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "1.50 s ALERT microsleep" in shown
    assert "18 in 1.7 s" in shown
    assert "ends within a frame" in shown


def test_each_frame_of_a_pipe_is_judged_before_the_next_comes(monitor):
    words = ["run", "-", "--raw", "gray:320x240", "--fps", "10", "--jsonl", "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "edgedrowsy", *words], **pipes) as run:
        for image, time in FRAMES:
            run.stdin.write(image.tobytes())
            run.stdin.flush()
            rows = (json.loads(line) for line in run.stdout)
            row = next(row for row in rows if row["face"] or row["time"] > 30)
            assert row["eyelids"] == pytest.approx(monitor.update(image, time).eyelids, abs=0.3)
            assert row["unix_time"] > 1.7e9
        run.communicate()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--raw", "gray:640"], "like gray:640x480"),
        (["--raw", "jpeg:640x480"], "nv12"),
        (["--raw", "gray:99999x480", "--fps", "5"], "8192 pixels"),
        (["--raw", "gray:320x240"], "--fps"),
    ],
)
def test_refusals(words, cause, tmp_path, capsys):
    (path := tmp_path / "frames").write_bytes(FRAMES[0][0].tobytes())
    assert main(["run", str(path), *words]) == 1
    assert cause in capsys.readouterr().err
