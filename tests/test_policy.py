"""Driver stories, played to the policy with no model."""

import pytest
from helpers import times

from edgedrowsy import AlertSettings, Calibration
from edgedrowsy.alerts.policy import AlertPolicy
from edgedrowsy.driver.attention import Attention
from edgedrowsy.driver.yawns import YawnTimer
from edgedrowsy.records import Behaviour, Cause
from edgedrowsy.state import fatigue

AHEAD, AWAY, LOST = {}, {"away": True}, {"away": None, "blind": Cause.NO_FACE}


def drowsy(probability, **more):
    return {"probabilities": (probability,) * 4, **more}


def spans(alert, *spells, settings=None):
    """When the alert was on, to a tenth of a second."""
    settings = settings or AlertSettings()
    policy, edges, was = AlertPolicy(settings), [], False
    for now, seen in times(*spells, rate=20):
        seen = dict(seen)
        moving, score = (
            settings.is_moving(seen.pop("speed_kmh", None)),
            seen.pop("probabilities", None),
        )
        active, _ = policy.update(Behaviour(now, 0.05, moving, **seen), fatigue(score))
        if (alert in active) != was:
            edges.append(round(now, 1))
            was = not was
    return edges


def test_looks_at_the_phone():
    assert spans("distracted", (5, AHEAD), (5, AWAY), (5, AHEAD)) == [8.0, 12.0]


def test_checks_the_mirrors():
    assert spans("distracted", *[(4, AHEAD), (1.5, AWAY)] * 30) == []


def test_keeps_glancing_at_a_screen():
    assert spans("distracted", *[(2, AHEAD), (2.2, AWAY)] * 5)[0] == pytest.approx(20.2, abs=0.1)


def test_a_flick_of_the_head_does_not_end_a_look_away():
    assert spans("distracted", (2, AWAY), (0.2, AHEAD), (2, AWAY)) == [3.0]


def test_turns_until_the_face_is_lost():
    assert spans("distracted", (2, AHEAD), (1, AWAY), (5, LOST)) == [5.0]


def test_a_face_lost_while_facing_the_road_is_not_distracted():
    assert spans("distracted", (2, AHEAD), (20, LOST)) == []


def test_leaves_the_seat():
    story = (2, AHEAD), (1, AWAY), (20, LOST)
    assert spans("distracted", *story)[1] == pytest.approx(15, abs=0.2)
    assert spans("unavailable", *story) == [pytest.approx(12, abs=0.11)]


@pytest.mark.parametrize(
    ("speed", "raised"), [(0, []), (9.9, []), (-5, []), (10, [3]), (-30, [3]), (None, [3])]
)
def test_looks_about_at_a_light(speed, raised):
    assert spans("distracted", (5, {**AWAY, "speed_kmh": speed})) == raised


KNOWN = {"road_known": True}


def test_ignores_the_warning():
    story = (5, KNOWN), (8, AWAY | KNOWN), (5, KNOWN)
    assert spans("unresponsive", *story) == [11.0, 13.5]
    assert spans("microsleep", *story) == spans("sleep", *story) == []


def test_nobody_is_unresponsive_for_missing_a_road_that_is_not_known():
    assert spans("unresponsive", (2, AHEAD), (8, AWAY)) == []


def test_answers_the_warning_and_looks_away_again():
    story = (4, AWAY | KNOWN), (1, KNOWN), (4, AWAY | KNOWN), (3, KNOWN)
    assert spans("distracted", *story) == [3.0, 11.0]
    assert spans("unresponsive", *story) == [8.0, 9.5]


def test_a_look_away_counts_from_when_the_eyes_left_the_road():
    assert spans("distracted", (2, AHEAD), (4, {"away": True, "off_road_s": 0.9})) == [4.1]


def test_hides_from_the_camera_while_parked():
    assert spans("unavailable", (12, {**LOST, "speed_kmh": 0}), (2, AHEAD)) == [10.0, 13.0]


def test_gets_drowsy_and_hovers_about_the_threshold():
    on = AlertSettings().drowsy_on
    story = (20, drowsy(0.2)), (40, drowsy(0.99)), *[(3, drowsy(on - 0.04)), (3, drowsy(on))] * 10
    settings = AlertSettings()
    wanted = [20 + settings.drowsy_on_s, 120 + settings.drowsy_off_s]
    assert spans("drowsy", *story, (60, drowsy(0.1))) == pytest.approx(wanted, abs=0.11)


def test_a_brief_peak_is_not_drowsy():
    assert spans("drowsy", *[(20, drowsy(0.3)), (5, drowsy(0.99))] * 5) == []


def test_only_the_slow_timescales_raise_drowsy():
    assert spans("drowsy", (60, {"probabilities": (1.0, 1.0, 0.2, 0.2)})) == []


def test_drowsy_outlasts_a_stop_but_does_not_begin_in_one():
    assert len(spans("drowsy", (40, drowsy(1)), (30, drowsy(1, speed_kmh=0)))) == 1
    assert spans("drowsy", (60, drowsy(1, speed_kmh=0))) == []


def test_settings_change_the_timings():
    assert spans("distracted", (5, AWAY), settings=AlertSettings(distracted_s=2)) == [2.0]


@pytest.mark.parametrize(
    "wrong",
    [{"sleep_s": 0.5}, {"drowsy_off": 0.99}, {"distracted_s": -1}, {"unavailable_s": float("nan")}],
)
def test_settings_that_make_no_sense_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        AlertSettings(**wrong)


def away_s(*spells, calibration=None):
    road, away = Attention(calibration or Calibration(), AlertSettings()).head, 0
    for now, pose in times(*spells, rate=10):
        if round(10 * now) % 2 == 0:
            road.learn(*pose, now, awake=True)
        away += road.is_away(*pose)
    return away / 10


def test_a_camera_on_the_pillar_learns_the_road():
    assert away_s((30, (38, -22))) == 0
    assert away_s((30, (38, -22)), (4, (0, -22)), (5, (38, -45)), (5, (38, 5))) == 9


def test_a_long_look_away_does_not_become_the_road():
    assert away_s((2, (0, 0)), (15, (-45, 0))) == 15
    assert away_s((120, (0, 0)), (60, (45, 0)), (10, (0, 0))) == 60


def test_a_slow_first_turn_does_not_carry_the_road_along():
    assert away_s(*[(0.1, (-1.5 * step, 0)) for step in range(30)], (10, (-45, 0))) > 10


def test_starting_with_a_look_aside_raises_nothing():
    assert away_s((3, (50, 0)), (60, (0, 0))) == 0


def test_a_knocked_camera_is_relearnt():
    assert away_s((200, (0, 0)), (400, (40, 0))) == pytest.approx(90, abs=1)


def test_a_restored_pose_counts_from_the_first_frame():
    assert away_s((5, (0, 0)), calibration=Calibration(road_yaw=40, road_pitch=0)) == 5


@pytest.mark.parametrize(
    ("story", "count"),
    [
        ([(3, 0.2)], 1),
        ([(0.3, 0.15), (0.2, 0.02)] * 10, 0),
        ([(4, 0.13)], 0),
        ([(2, 0.2), (1, None)], 1),
    ],
    ids=["yawns", "talks", "laughs", "yawns out of view"],
)
def test_yawns(story, count):
    timer = YawnTimer()
    assert sum(len(timer.update(mouth, now)) for now, mouth in times(*story, (1, 0.0))) == count
