"""What the monitor is measured against."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from race import Timing

from edgedrowsy.camera.frames import Frame
from edgedrowsy.lab.training import export
from edgedrowsy.lab.training.paper.models import load_net
from edgedrowsy.paper import load_face_stage
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner

HERE = Path(__file__).parent


@contextmanager
def mediapipe(scratch):
    """It is handed RGB frames, so its time leaves out the conversion that a caller would pay."""
    python = Path(os.environ.get("MEDIAPIPE_PYTHON", HERE.parent / ".venv-mediapipe/bin/python"))
    if not python.exists():
        pytest.skip("needs MediaPipe's environment, which `make bench` sets up")
    command, pipe = [python, HERE / "mediapipe_peer.py", scratch / "frames.npy"], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as peer:
        assert peer.stdout.readline().strip() == "0.10.21"

        def run_round(timing, indices):
            print(json.dumps(indices), file=peer.stdin, flush=True)
            walls_s, cpu_s = json.loads(peer.stdout.readline())
            timing.walls_s += walls_s
            timing.cpu_s += cpu_s

        def load(frames):
            np.save(scratch / "frames.npy", frames)
            run_round(Timing(), [])

        yield SimpleNamespace(run_round=run_round, load=load)
    (scratch / "frames.npy").unlink()


def whole_window():
    """The paper's temporal CNN on a whole minute, in ONNX Runtime."""
    net = OnnxRunner(export.to_onnx(load_net(model_folder.locate("paper")), (1800, 2)), 1)
    net.input[:] = np.random.default_rng(0).uniform(0, 5, net.input.shape)
    return lambda _: net.run(1)


def paper_pipeline(frames):
    """Viola-Jones, dlib and the eyelid CNN on every frame; the temporal CNN ten times a second."""
    pytest.importorskip("dlib")
    stage, temporal = load_face_stage(), whole_window()
    model = model_folder.load(model_folder.locate("paper"), "paper_eyelids")
    eyelids = OnnxRunner(model.graphs["paper_eyelids"], 2)

    def update(index):
        gray = cv2.cvtColor(frames[index % len(frames)], cv2.COLOR_BGR2GRAY)
        for width, points in stage.landmarks(gray)[:1]:
            for slot, (x, y) in enumerate(points[36:48].reshape(2, 6, 2).mean(axis=1)):
                Frame(gray).crop(eyelids.input, slot, x, y, 0.24 * width, 0.0)
            eyelids.run(2)
        if index % 3 == 0:
            temporal(index)

    return update


def dlib_hog(frames):
    dlib = pytest.importorskip("dlib")
    detect, predict = dlib.get_frontal_face_detector(), load_face_stage().predictor

    def update(index):
        gray = cv2.cvtColor(frames[index % len(frames)], cv2.COLOR_BGR2GRAY)
        return [predict(gray, box) for box in list(detect(gray))[:1]]

    return update
