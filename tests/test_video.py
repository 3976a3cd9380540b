import itertools
import time
import traceback
import wave

import numpy as np
import pytest
from helpers import DRIVER, asleep, events, film, write_video
from rtsp_camera import RtspCamera

from edgedrowsy import VideoError, open_video
from edgedrowsy.io.video import hide_secrets
from edgedrowsy.lab.evaluation.clips import play
from edgedrowsy.synthetic.cabin import Cabin

FRAMES = list(film((1, [DRIVER]), (1.2, [asleep(DRIVER)]), (0.8, [DRIVER])))


def assert_closure(path):
    (closure,) = events(play(path), "closure")
    assert (closure.start, closure.end) == pytest.approx((1, 2.2), abs=0.07)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("drive.mp4", "libx264", "yuv420p"),
        ("Führer's drive 10:30.MOV", "libx265", "yuv420p10le"),
        ("a@b.avi", "mjpeg", "yuvj422p"),
        ("drive.wmv", "wmv2", "yuv420p"),
        ("drive.ts", "libx264", "yuv420p"),
        ("drive.mov", "png", "rgb24"),
    ],
)
def test_codecs_and_names(tmp_path, name, codec, pix_fmt):
    path = write_video(tmp_path / name, FRAMES, codec, pix_fmt)
    assert_closure(path)
    with open_video(path) as video:
        assert [frame.image.shape for frame in video] == [(240, 320)] * 90
        assert video.warning is None


@pytest.mark.parametrize("suffix", [".avi", ".mkv", ".mp4"])
def test_tags_that_are_not_utf_8(tmp_path, suffix):
    path = write_video(tmp_path / f"drive{suffix}", FRAMES[:5])
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4\xfcf"))
    with open_video(path) as video:
        assert len(list(video)) == 5


def test_a_variable_rate_that_starts_late(tmp_path):
    frames = [(image, time + 500) for i, (image, time) in enumerate(FRAMES) if i % 5 not in (2, 3)]
    assert_closure(write_video(tmp_path / "drive.mkv", frames))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_rotation_is_applied(tmp_path, turns):
    frames = [(np.rot90(image, -turns), time) for image, time in FRAMES]
    with open_video(write_video(tmp_path / "drive.mp4", frames, rotation=90 * turns)) as video:
        assert np.corrcoef(next(iter(video)).image.ravel(), FRAMES[0][0].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".avi"])
def test_a_cut_recording_gives_what_is_there_and_says_so(tmp_path, suffix):
    path = write_video(tmp_path / f"cut{suffix}", FRAMES, options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with open_video(path) as video:
        assert 20 < len(list(video)) < 70
        assert video.warning


def test_unreadable_files_name_the_cause(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "junk.mp4").write_bytes(bytes(range(256)) * 99)
    (tmp_path / "notes.txt").write_text("not a video\n" * 999)
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    causes = {
        "missing.mp4": "No such file",
        "empty.mp4": "empty",
        "junk.mp4": "not a video",
        "notes.txt": "no video",
        "sound.wav": "no video",
        "": "directory",
    }
    for name, cause in causes.items():
        with pytest.raises(VideoError, match=cause):
            open_video(tmp_path / name)


def test_a_missing_camera():
    with pytest.raises(VideoError, match="camera 63"):
        open_video(63)


def until(frames, wanted, most=300):
    """The frames up to the first wanted one."""
    taken = []
    for frame in itertools.islice(frames, most):
        taken.append(frame)
        if wanted(frame):
            return taken
    pytest.fail("the wanted frame never came")


def test_a_dropped_stream_is_a_fault_and_reconnects(monitor):
    cabin = Cabin()
    with RtspCamera(lambda _: cabin.film(DRIVER)) as camera, open_video(camera.url) as video:
        states = (monitor.update(*frame) for frame in video)
        seen = until(states, lambda state: state.status == "tracking")
        camera.working = False
        seen += until(states, lambda state: state.status == "camera_fault")
        camera.working = True
        seen += until(states, lambda state: state.status == "tracking")
    assert np.diff([state.time for state in seen]).min() > 0


def test_a_slow_consumer_gets_the_newest_frame():
    with (
        RtspCamera(lambda n: np.full((240, 320), min(2 * n, 255), np.uint8)) as camera,
        open_video(camera.url) as video,
    ):
        frames = iter(video)
        until(frames, lambda frame: frame.image is not None)
        while camera.sent < 80:
            time.sleep(0.05)
        shade = until(frames, lambda frame: frame.image is not None)[-1].image.mean()
    assert shade > 16 + 2 * 65 * 219 / 255  # Frame 65 or later, in video range.


def test_a_refused_password_stays_out_of_the_error():
    with RtspCamera(None) as camera, pytest.raises(VideoError, match="401") as caught:
        open_video(camera.url.replace("s3cret", "wr0ng"))
    assert "wr0ng@" not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:s3cret@cam/1",
        "rtsp://me:a@b/s3cret@cam/1",
        "http://cam/v?user=me&pwd=s3cret",
        "rtsp://cam/user=me_password=s3cret_channel=1",
        "rtsp://cam/v?pw=a@s3cret",
    ],
)
def test_secrets_are_hidden(url):
    assert "s3cret" not in hide_secrets(url)
