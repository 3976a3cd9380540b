"""The shipped weights on real photos, clips and traces: the figures that the docs promise."""

import importlib.util

import numpy as np
import pandas as pd
import pytest
from helpers import encode, events, ever
from needs import lacking

from edgedrowsy import ModelError, Monitor, open_video
from edgedrowsy.camera.frames import PIXEL_FORMATS
from edgedrowsy.lab.evaluation import alerts, chain, clips, gaze, photos, rides, traces
from edgedrowsy.lab.evaluation.events import onsets


def figures(evaluate, data, split="test"):
    return {figure.name: figure.value for figure in evaluate(data, "default", split)}


def having(found, part):
    values = [value for name, value in found.items() if part in name]
    assert values
    return values


def test_faces(data):
    found = figures(photos.evaluate_faces, data)
    assert found["Faces composed onto scenes, found"] >= 95
    assert found["Scenes without a face, tracked"] <= 0.5
    assert found["ibug eye centres, mean error"] <= 5


def test_eyelids(data):
    found = figures(photos.evaluate_eyelids, data)
    assert found["ibug eyelid RMSE"] <= 0.6
    assert found["ibug eyes with a value"] >= 90
    assert found["cew eyes under 1.2 units"] >= 90
    assert found["cew faces, held for 1.2 s, raise a closure alert"] >= 84
    assert found["Infrared open or shut, balanced accuracy"] >= 96
    assert found["Sunglasses read as hidden"] >= 85
    assert found["Sunglasses raise a closure alert"] <= 1
    assert found["Clear glasses read as hidden"] <= 3


def test_gaze(data):
    found = figures(gaze.evaluate_gaze, data)
    assert found["Gaze error"] <= 4.5
    assert min(having(found, "Looks down")) >= 80


@pytest.mark.parametrize("ride", ["4 px of shake at 10 Hz", "all at once"])
def test_real_closures_alert_on_time_in_a_moving_vehicle(data, ride):
    closures = rides.closures(data)
    late = [s for c in closures for s in rides.lateness_s("default", c, rides.RIDES[ride])]
    assert late == pytest.approx([0] * 5, abs=0.2)


def test_a_bowed_driver_under_a_fringe_is_tracked(data):
    states = clips.play(data / "footage" / "cabin" / "006.mp4")
    assert np.mean([bool(s.face) and s.face.box[0] > 500 for s in states]) > 0.95
    assert not ever(states) & {"microsleep", "sleep"}


@pytest.mark.parametrize("split", ["validation", "test"])
def test_clips(data, split):
    found = figures(clips.evaluate_clips, data, split)
    assert found["Driver tracked, mean of the clips"] >= 98
    assert min(having(found, "Driver tracked in")) >= 92
    assert found["Slowest first lock"] <= 3
    assert max(having(found, "Jitter")) <= 1
    assert found["Blink F1"] >= 0.94


@pytest.mark.parametrize("split", ["validation", "test"])
def test_alerts_on_clips(data, split):
    found = figures(alerts.evaluate_alerts, data, split)
    assert max(having(found, "closure alerts")) <= {"validation": 0, "test": 2}[split]
    assert max(having(found, "drowsy alerts") + having(found, "distracted alerts")) == 0
    assert min(having(found, "eyes seen")) >= 85
    if split == "validation":
        assert having(found, "microsleep at") == pytest.approx([5.4] * 3, abs=0.2)
        assert having(found, ": sleep at") == pytest.approx([7.4] * 3, abs=0.2)
        assert found["cabin_yawn: first yawn reported at"] < 7
        assert found["head_turn, 3x slower: distracted at"] < 8


def test_alerts_on_traces(data, tmp_path):
    """Of the simulator's drives, which take long, only the test ones that are awake or sleepy."""
    (tmp_path / "traces" / "simulator").mkdir(parents=True)
    for folder in "pvt", "traces/eyeblink8":
        (tmp_path / folder).symlink_to((data / folder).resolve())
    drives = pd.read_csv((folder := data.resolve() / "traces" / "simulator") / "drives.csv")
    drives = drives.query("split == 'test' and (kss_pre <= 5 >= kss_post or kss_post >= 7)")
    drives = drives.assign(file=[folder / file for file in drives["file"]])
    drives.to_csv(tmp_path / "traces" / "simulator" / "drives.csv", index=False)
    found = figures(traces.evaluate_traces, tmp_path)
    assert found["pvt, rested: closure alerts"] == 0
    assert found["pvt, sleep-deprived: closure alerts"] >= 55
    assert found["eyeblink8: blink F1"] >= 0.9
    assert found["eyeblink8: sleep raised by 4 s at the shut value"] == 8
    awake, sleepy = (
        found[f"simulator, {drives}: time with drowsy on"]
        for drives in ("KSS 5 or less", "ending at KSS 7 or more")
    )
    assert awake <= 1
    assert sleepy >= 8


def test_awake_speakers_are_not_drowsy(data):
    found = figures(rides.awake_speakers, data)
    assert found["Awake speakers who reach level 4"] <= 3
    assert found["Awake speakers who raise drowsy"] == 0


def test_pixels_score_as_their_eyelids_do(data):
    """On the first validation recording; `evaluate chain` takes them all."""
    plays = next(chain.both_ways(data, "default", "validation"))
    seen, told = ([s.probabilities[3] for s in states[330:]] for states in plays)
    assert np.abs(np.subtract(seen, told)).mean() < 0.05


def assert_sleeps_on_time(states):
    assert onsets(states, "microsleep") == [pytest.approx(5.4, abs=0.2)]
    assert onsets(states, "sleep") == [pytest.approx(7.4, abs=0.2)]


@pytest.mark.parametrize("model", ["default", "paper"])
def test_eyes_shut(data, model):
    states = clips.play(data / "clips" / "eyes_shut.mp4", model)
    assert len(events(states, "blink")) == 3
    assert events(states, "closure") == [
        ("closure", pytest.approx(4.4, abs=0.2), pytest.approx(8.85, abs=0.2))
    ]
    assert_sleeps_on_time(states)


@pytest.mark.parametrize("pixel_format", PIXEL_FORMATS)
def test_eyes_shut_in_every_format_and_rotation_at_half_rate(data, pixel_format):
    with open_video(data / "clips" / "eyes_shut.mp4") as video:
        frames = list(video)[::2]
    for turns in range(4):
        monitor = Monitor(pixel_format=pixel_format, rotation=90 * turns)
        assert_sleeps_on_time(
            [monitor.update(encode(np.rot90(i, turns), pixel_format), t) for i, t in frames]
        )


def test_an_awake_driver_ends_at_a_low_level(data):
    assert clips.play(data / "clips" / "blinks_1.avi")[-1].level <= 1


@pytest.mark.parametrize("clip", ["blinks_1", "blinks_2", "blinks_15fps"])
def test_the_papers_model_raises_no_closure_on_blinks(data, clip):
    assert "microsleep" not in ever(clips.play(data / "clips" / f"{clip}.avi", "paper"))


@pytest.mark.parametrize("blanked_from_s", [99, 3], ids=["as filmed", "driver gone"])
def test_the_passenger_is_never_tracked(data, monitor, blanked_from_s):
    with open_video(data / "clips" / "cabin_yawn.mp4") as video:
        for image, time in video:
            face = monitor.update(
                image * (np.arange(640) < (300 if time > blanked_from_s else 640)), time
            ).face
            assert face is None or face.box[0] > 300


@pytest.fixture
def dlib():
    if not importlib.util.find_spec("dlib"):
        lacking("needs the extra [paper], and Debian's opencv-data and libdlib-data")


@pytest.mark.usefixtures("dlib")
def test_the_papers_face_stage(data):
    with (
        Monitor(model="paper", face_stage="paper") as monitor,
        open_video(data / "clips" / "eyes_shut.mp4") as video,
    ):
        assert_sleeps_on_time([monitor.update(*frame) for frame in video])


@pytest.mark.usefixtures("dlib")
@pytest.mark.parametrize(
    ("variable", "package"), [("CASCADE", "opencv-data"), ("LANDMARKS", "libdlib-data")]
)
def test_a_missing_face_stage_file_says_how_to_get_it(monkeypatch, variable, package):
    monkeypatch.setenv(f"EDGEDROWSY_{variable}", "nowhere")
    with pytest.raises(ModelError, match=package):
        Monitor(face_stage="paper")
