"""Cameras, HTTP streams and pipes, on a mock of V4L2 and on loopback."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
import pytest
from helpers import DRIVER, asleep, events, film, write_video
from needs import ROOT, program

from edgedrowsy import Monitor, VideoError, open_video
from edgedrowsy.io import cameras
from edgedrowsy.io.containers import open_container
from edgedrowsy.synthetic.cabin import Cabin

WATCH = """
import json, sys
import numpy as np
from edgedrowsy import open_video
from edgedrowsy.io import live_video
live_video.TIMEOUTS_S = 8.0, 0.5
with open_video(77, mode=sys.argv[1]) as video:
    kept = []
    for image, time in video:
        kept += [] if image is None else [image]
        if len(kept) == 40:
            break
print(json.dumps([video.note, [len(np.unique(image)) for image in kept]]))
"""


def jpeg(image):
    return cv2.imencode(".jpg", image)[1].tobytes()


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    """Gives the mode, each frame's number of grey levels, and the sessions that the camera had."""
    if sys.platform != "linux":
        pytest.skip("the mock is of Linux's cameras")
    folder = tmp_path_factory.mktemp("camera")
    source, library = ROOT / "tests" / "native" / "camera_mock.c", folder / "mock.so"
    subprocess.check_call([program("cc"), "-shared", "-fPIC", source, "-o", library])
    (folder / "frame.jpg").write_bytes(jpeg(Cabin(640, 480).film(DRIVER)))

    def watch(story, mode=""):
        (log := folder / "log").unlink(missing_ok=True)
        mock = {"LD_PRELOAD": library, "CAMERA_STORY": story, "CAMERA_LOG": log}
        environment = os.environ | mock | {"CAMERA_JPEG": folder / "frame.jpg"}
        out = subprocess.check_output(
            [sys.executable, "-c", WATCH, mode], env=environment, timeout=60
        )
        return *json.loads(out), log.read_text().splitlines()

    return watch


@pytest.mark.parametrize(
    ("story", "sessions"), [("", 1), ("corrupt", 1), ("unplugged", 2), ("stalls", 2)]
)
def test_a_camera_is_reopened_only_when_it_must_be_and_its_frames_outlive_it(
    camera, story, sessions
):
    _, levels, log = camera(story)
    assert len(log) == sessions
    assert min(levels) > 100


@pytest.mark.parametrize(
    ("story", "mode", "opened"),
    [
        ("", "", "yuyv422:640x480@30"),
        ("slow", "", "mjpeg:640x480@30"),
        ("", "1280x720", "mjpeg:"),
        ("", "yuyv:320x240", "yuyv422:320x240@30"),
    ],
)
def test_a_camera_opens_in_a_quick_mode_or_the_one_named(camera, story, mode, opened):
    note, _, log = camera(story, mode)
    assert note.startswith(opened)
    assert log[-1].endswith(mode.rpartition(":")[2] or "640x480")


def test_ten_bits_in_sixteen_keep_their_grey_levels(camera):
    assert set(camera("y16")[1]) == {256}


def test_a_mode_that_the_camera_lacks(camera, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        camera("", "h264")
    assert "VideoError: cannot open camera 77: it has no such mode" in capfd.readouterr().err


def test_a_mode_that_is_no_mode():
    with pytest.raises(ValueError, match="1280x720@30"):
        open_video(63, mode="720p/fast")


class Reluctant:
    """As AVFoundation does, it says "try again" between any two frames."""

    def __init__(self, container):
        self._container, self._packets = container, container.demux(video=0)

    def __getattr__(self, name):
        return getattr(self._container, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._container.close()

    def demux(self, _stream):
        time.sleep(0.01)
        if (packet := next(self._packets, None)) and packet.size:
            yield packet
        raise av.BlockingIOError(11, "Resource temporarily unavailable")


def test_try_again_is_no_disconnection(tmp_path, monkeypatch):
    path, opened = write_video(tmp_path / "a.mkv", film((10, [DRIVER]))), []

    def open_mock(device, **options):
        opened.append((device, options["format"]))
        return Reluctant(open_container(path))

    monkeypatch.setattr(cameras, "open_container", open_mock)
    monkeypatch.setattr(cameras.sys, "platform", "darwin")
    with open_video(0) as video:
        frames = (image for image, _ in video if image is not None)
        assert len([next(frames) for _ in range(15)]) == 15
    assert opened == [("0:none", "avfoundation")]


def test_mjpeg_over_http_is_timed_by_arrival():
    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            started = time.monotonic()
            for image, at in film((2.5, [DRIVER]), (1.5, [asleep(DRIVER)]), (1, [DRIVER]), rate=10):
                time.sleep(max(started + at - time.monotonic(), 0))
                sent.append(time.monotonic())
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg(image))}"
                self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg(image) + b"\r\n")

        def log_message(self, *_):
            pass

    sent, states, monitor = [], [], Monitor()
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with open_video(f"http://127.0.0.1:{server.server_port}/video") as video:
            for frame in video:
                states.append(monitor.update(*frame))
                if events(states[-1:], "closure") or frame.time > 20:
                    break
    (closure,) = events(states, "closure")
    assert closure.end - closure.start == pytest.approx(sent[40] - sent[25], abs=0.3)
    assert any("microsleep" in state.raised for state in states)


def piped(tmp_path, write):
    os.mkfifo(fifo := tmp_path / "pipe")

    def feed():
        with fifo.open("wb", buffering=0) as file:
            write(file)

    threading.Thread(target=feed, daemon=True).start()
    return fifo


def test_a_stalled_pipe_is_a_fault_and_loses_no_frame(tmp_path, monitor):
    content = write_video(tmp_path / "a.ts", film((6, [DRIVER]))).read_bytes()
    half, noticed, states = len(content) // 2, threading.Event(), []

    def write(file):
        file.write(content[:half])
        noticed.wait(30)
        file.write(content[half:])

    with open_video(piped(tmp_path, write)) as video:
        for frame in video:
            states.append(monitor.update(*frame))
            if states[-1].status == "camera_fault" and any(state.face for state in states):
                noticed.set()
    assert noticed.is_set()
    assert sum(state.face is not None for state in states) == 180
    assert np.diff([state.time for state in states]).min() > 0


def test_a_file_poured_into_standard_input_keeps_its_own_times(tmp_path):
    path = write_video(tmp_path / "a.mkv", film((1, [DRIVER]), (1.5, [asleep(DRIVER)])))
    command = [sys.executable, "-m", "edgedrowsy", "run", "-", "--jsonl", "-"]
    out = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True).stdout
    rows = [row for row in map(json.loads, out.splitlines()) if row["face"]]
    assert len(rows) == 75
    assert [r["time"] - rows[0]["time"] for r in rows if r["raised"]] == [pytest.approx(2, abs=0.1)]


@pytest.mark.parametrize(("content", "cause"), [(b"", "no video|Invalid"), (None, "--fps")])
def test_a_pipe_that_cannot_be_read_names_the_cause(tmp_path, content, cause):
    content = jpeg(np.zeros((48, 48), np.uint8)) * 300 if content is None else content
    with (
        pytest.raises(VideoError, match=cause),
        open_video(piped(tmp_path, lambda file: file.write(content))) as video,
    ):
        list(video)
