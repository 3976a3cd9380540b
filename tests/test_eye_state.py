"""Gaze and eye state from pixels, through the real nets: drawn drivers, and real sleepers."""

import json
import random

import numpy as np
import pytest
from helpers import DRIVER, asleep, events, ever, film, play_lids, play_people
from hypothesis import given, settings
from hypothesis import strategies as st
from needs import ROOT

from edgedrowsy import AlertSettings, Calibration, ModelError, Monitor
from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.stir import stir
from edgedrowsy.lab.data.ride import Ride
from edgedrowsy.lab.evaluation.events import onsets
from edgedrowsy.runtime import model_folder
from edgedrowsy.synthetic.cabin import Cabin

AT_THE_PHONE = DRIVER._replace(eyelids=(2.3, 2.3), gaze=(0, -35))
KNOWN_ROAD = Calibration(road_yaw=0, road_pitch=-5, gaze_yaw=0, gaze_pitch=0)


def last(person, monitor=None, edit=np.asarray):
    monitor = monitor or Monitor()
    return [monitor.update(edit(i), t) for i, t in film((0.3, [person]))][-1]


@pytest.mark.parametrize("gaze", [(0, 0), (30, 0), (-30, 0), (0, -35)])
@pytest.mark.parametrize("turns", range(4))
def test_gaze_has_the_head_poses_signs_however_the_camera_is_turned(gaze, turns):
    person = (AT_THE_PHONE if gaze[1] else DRIVER)._replace(gaze=gaze)
    state = last(person, Monitor(rotation=90 * turns), lambda image: np.rot90(image, turns))
    assert state.gaze == pytest.approx(gaze, abs=17)


def test_the_gaze_rolls_with_the_head():
    gaze = last(DRIVER._replace(gaze=(30, 0), roll=30)).gaze
    level = last(DRIVER._replace(gaze=(30, 0))).gaze
    assert gaze.pitch - level.pitch == pytest.approx(-0.5 * level.yaw, abs=6)


def test_each_eye_state(monitor):
    story = (2, [DRIVER]), (1, [AT_THE_PHONE]), (1, [DRIVER]), (1, [asleep(DRIVER)]), (1, [])
    states = play_people(monitor, *story)[59::30]
    assert [s.eye_state for s in states] == ["open", "lowered", "open", "shut", "hidden"]
    assert [s.gaze is None for s in states] == [False, False, False, True, True]


def test_another_trackers_eyes_have_a_state_and_no_gaze(monitor):
    states = play_lids(monitor, (1, 4.6), (1, 0), (1, None))[29::30]
    assert [(s.eye_state, s.gaze) for s in states] == [
        (n, None) for n in ("open", "shut", "hidden")
    ]


@pytest.mark.parametrize("away", [AT_THE_PHONE, DRIVER._replace(gaze=(40, 0))])
@pytest.mark.parametrize("known", [False, True])
def test_a_look_away_with_the_eyes_alone(away, known):
    monitor = Monitor(calibration=KNOWN_ROAD if known else None)
    states = play_people(monitor, (3, [DRIVER]), (7, [away]), (3, [DRIVER]), rate=15)
    assert ever(states) == {"distracted", *["unresponsive"] * known}
    assert onsets(states, "distracted") == [pytest.approx(6, abs=0.2)]
    assert onsets(states, "unresponsive") == [pytest.approx(9, abs=0.2)] * known
    assert [s.time for s in states if "distracted" in s.cleared] == [pytest.approx(12, abs=0.25)]
    assert not events(states, "closure")


def test_a_look_away_goes_on_while_the_heads_road_becomes_known(monitor):
    states = play_people(monitor, (8.5, [DRIVER]), (4, [DRIVER._replace(gaze=(40, 0))]), rate=10)
    assert onsets(states, "distracted") == [pytest.approx(11.5, abs=0.2)]


def test_the_gazes_road_is_learnt_and_kept(monitor):
    aside = DRIVER._replace(gaze=(35, 0))
    assert not ever(play_people(monitor, (20, [aside]), rate=10))
    assert monitor.calibration.gaze_yaw > 20
    again = Monitor(calibration=monitor.calibration.to_dict())
    assert onsets(play_people(again, (4, [DRIVER._replace(gaze=(-10, 0))])), "distracted")


def test_a_wider_limit_applies_to_the_gaze_too():
    monitor = Monitor(settings=AlertSettings(away_yaw_deg=70))
    assert not ever(play_people(monitor, (2, [DRIVER]), (4, [DRIVER._replace(gaze=(40, 0))])))


def test_a_yawn_is_an_event_and_no_microsleep(monitor):
    cabin, states = Cabin(), []
    for t in np.arange(0, 7, 1 / 30):
        swell = np.interp(t, [2, 2.4, 4.2, 4.6], [0, 1, 1, 0])
        person = DRIVER._replace(eyelids=(4.6 - 4.6 * swell,) * 2, mouth=0.65 * swell)
        states.append(monitor.update(cabin.film(person), t))
    assert states[110].eye_state == "narrowed"
    assert [event.kind for state in states for event in state.events] == ["yawn"]
    assert not ever(states)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([10, 30]), st.floats(0, 0.15))
def test_no_ride_and_no_slack_jaw_passes_for_being_awake(seed, rate, jaw):
    ride, monitor = Ride.any(random.Random(seed)), Monitor()
    story = (2, [DRIVER]), (3.4, [asleep(DRIVER)._replace(mouth=jaw)])
    states = [monitor.update(ride.film(i, t), t) for i, t in film(*story, rate=rate)]
    assert onsets(states, "microsleep") == [pytest.approx(3, abs=0.2)]
    assert onsets(states, "sleep") == [pytest.approx(5, abs=0.2)]


def test_a_mouth_that_opens_stirs_more_than_a_face_that_moves():
    cabin = Cabin()

    def crop(person):
        return Frame(cabin.film(person)).thumbnail(24, DRIVER.x, DRIVER.y + 42, 92, 0.0)

    moved = stir(crop(DRIVER), crop(DRIVER._replace(x=161.5, y=101.5, roll=1)))
    assert stir(crop(DRIVER), crop(DRIVER._replace(mouth=0.1))).mouth > 3 * moved.mouth


def test_a_released_model_folder_has_no_gaze():
    monitor = Monitor(model=ROOT / "tests" / "stored" / "model-1")
    states = play_people(monitor, (1, [DRIVER]), (1, [asleep(DRIVER)]))[29::30]
    assert [(s.eye_state, s.gaze) for s in states] == [("open", None), ("shut", None)]


@pytest.mark.parametrize("damage", [7, {"looks": []}, {"looks": [[1]] * 4, "movement": [[1]] * 4}])
def test_a_damaged_eye_state_net_is_refused_at_the_start(tmp_path, damage):
    model_folder.complete(tmp_path, model_folder.locate("default"))
    manifest = json.loads((path := tmp_path / "eyelids.json").read_text())
    manifest["settings"]["eye_state"] = damage
    path.write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match="eye_state"):
        Monitor(model=tmp_path)


def test_the_default_weights_stay_under_3_mb():
    assert sum(p.stat().st_size for p in (model_folder.SHIPPED / "default").iterdir()) < 3e6
