"""The window, the recording, the sound and the kept calibration."""

import av
import numpy as np
import pytest
from helpers import DRIVER, OPEN, SHUT, asleep, film, play_lids, write_video

from edgedrowsy import Calibration
from edgedrowsy.cli import main
from edgedrowsy.view.sound import Alarm

STORY = (0.5, [DRIVER]), (1.3, [asleep(DRIVER)])


@pytest.fixture(autouse=True)
def no_hardware(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


@pytest.mark.parametrize("turns", [0, 1])
def test_the_recording_shows_the_alert_at_the_right_time(tmp_path, turns):
    clip = write_video(
        tmp_path / "in.mp4", [(np.rot90(i, turns), t) for i, t in film(*STORY, rate=10)]
    )
    options = [
        "--record",
        str(tmp_path / "out.mp4"),
        "--show",
        "--sound",
        "--rotation",
        str(90 * turns),
    ]
    assert main(["run", str(clip), *options]) == 0
    with av.open(tmp_path / "out.mp4") as recording:
        frames = [
            (frame.time, frame.to_ndarray(format="rgb24").astype(int))
            for frame in recording.decode(video=0)
        ]
    assert len(frames) == 18
    red = [time for time, rgb in frames if rgb[20, 20, 0] - rgb[20, 20, 1] > 100]
    assert red == pytest.approx([1.5, 1.6, 1.7])
    green = np.argwhere(frames[0][1][16:466, 16:616] @ [-1, 1, 0] > 60)  # The face's box, upright.
    assert (green.min(axis=0) + green.max(axis=0)) / 2 == pytest.approx([220, 300], abs=15)


def test_nothing_is_stored_unless_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["run", str(write_video(tmp_path / "in.mp4", film(*STORY)))]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["in.mp4"]


def test_the_alarm_escalates_and_repeats(monitor):
    alarm = Alarm()
    started = [
        alarm.update(state.alerts, state.time)
        for state in play_lids(monitor, (6.9, SHUT), (3, OPEN))
    ]
    alarm.close()
    assert list(filter(None, started)) == ["microsleep"] * 2 + ["sleep"] * 4 + ["unresponsive"] * 2


def test_the_calibration_is_kept_between_runs(tmp_path):
    path, levels = tmp_path / "driver.json", []
    for gap in (3.0, 6.0):
        clip = write_video(tmp_path / "in.mp4", film((3, [DRIVER._replace(eyelids=(gap, gap))])))
        assert main(["run", str(clip), "--calibration", str(path)]) == 0
        levels.append(Calibration.load(path).open_level)
    assert levels[0] == levels[1] == pytest.approx(3.3, abs=0.7)
