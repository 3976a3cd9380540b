"""Blinks, closures and their alerts, through `update_eyelids`."""

import json

import pytest
from helpers import OPEN, SHUT, blinking, events, ever, play_lids

from edgedrowsy import AlertSettings, Calibration, Monitor
from edgedrowsy.lab.evaluation.events import onsets

CLOSURE_ALERTS = {"microsleep": 1, "sleep": 3, "unresponsive": 6}


@pytest.mark.parametrize("rate", [10, 15, 24, 30, 60, 120])
@pytest.mark.parametrize("awake_s", [0, 5])
def test_closure_alerts_come_on_time(monitor, rate, awake_s):
    states = play_lids(monitor, (awake_s, OPEN), (7, SHUT), (0.3, OPEN), rate=rate)
    for alert, after_s in CLOSURE_ALERTS.items():
        assert onsets(states, alert) == [pytest.approx(awake_s + after_s, abs=0.11)]
    assert max(states, key=lambda state: len(state.alerts)).alerts == set(CLOSURE_ALERTS)
    assert not states[-1].alerts
    assert events(states, "closure") == [
        ("closure", pytest.approx(awake_s, abs=0.1), pytest.approx(awake_s + 7, abs=0.1))
    ]


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_each_blink_is_reported_once(monitor, rate):
    states = play_lids(monitor, *blinking(40), (1, OPEN), rate=rate)
    assert len(events(states, "blink")) == 10
    assert not events(states, "closure")
    assert not ever(states)


@pytest.mark.parametrize(("seconds", "kind"), [(0.4, "blink"), (0.6, "closure")])
def test_half_a_second_divides_blinks_from_closures(monitor, seconds, kind):
    states = play_lids(monitor, (2, OPEN), (seconds, SHUT), (1, OPEN))
    assert [event.kind for state in states for event in state.events] == [kind]


@pytest.mark.parametrize(
    "lids", [(SHUT, OPEN), 2.2, (None, OPEN)], ids=["winks", "looks down", "one eye hidden"]
)
def test_no_closure(monitor, lids):
    assert not ever(play_lids(monitor, *blinking(20), (1, OPEN), (5, lids))) & set(CLOSURE_ALERTS)


def test_one_visible_eye_decides_alone(monitor):
    assert "sleep" in play_lids(monitor, (2, OPEN), (3.2, (float("nan"), SHUT)))[-1].alerts


def test_narrow_eyes_are_open_eyes(monitor):
    states = play_lids(monitor, *blinking(60, open_level=2.0), (1, 2.0))
    assert not ever(states)
    assert states[-1].openness == pytest.approx(1)
    assert states[-1].level == 0


def test_a_trackers_shut_level_is_learnt_from_blinks(monitor):
    assert "sleep" in play_lids(monitor, *blinking(30, 5.5, 2.7), (1, 5.5), (3.2, 2.7))[-1].alerts


@pytest.mark.parametrize("awake", [[], blinking(120)], ids=["from the start", "after a drive"])
def test_minutes_of_sleep_teach_the_baseline_nothing(monitor, awake):
    states = play_lids(monitor, *awake, (900, 0.3), rate=15)[-880 * 15 :]
    assert {state.level for state in states} == {4}
    assert all("unresponsive" in state.alerts and state.openness < 0.1 for state in states)
    assert states[-1].perclos == 1


def test_one_noisy_frame_does_not_restart_the_timer(monitor):
    states = play_lids(monitor, (2, OPEN), (2, SHUT), (1 / 30, OPEN), (2, SHUT))
    assert onsets(states, "microsleep") == [pytest.approx(3, abs=0.05)]
    assert onsets(states, "sleep") == [pytest.approx(5, abs=0.05)]


def test_a_slumping_head_keeps_escalating(monitor):
    states = play_lids(monitor, (2, OPEN), (0.5, SHUT), (12, None), (1.2, OPEN))
    assert onsets(states, "unresponsive") == [pytest.approx(8, abs=0.05)]
    assert states[-40].alerts == {*CLOSURE_ALERTS, "unavailable"}
    assert not states[-1].alerts


def test_eyes_lost_in_a_blink_are_just_unseen(monitor):
    states = play_lids(monitor, (2, OPEN), (0.3, SHUT), (11, None))
    assert ever(states) == {"unavailable"}
    assert (states[-1].status, states[-1].openness) == ("eyes_hidden", None)


def test_resting_the_eyes_at_a_light(monitor):
    assert not ever(play_lids(monitor, (2, OPEN), (8, SHUT), speed_kmh=0))


def test_a_sleepers_car_slows_down(monitor):
    play_lids(monitor, (2, OPEN), (1.5, SHUT), speed_kmh=80)
    states = play_lids(monitor, (5, SHUT), (1, OPEN), (2, SHUT), start=3.5, speed_kmh=3)
    assert onsets(states, "unresponsive") == [pytest.approx(8, abs=0.05)]
    assert not states[-1].alerts


def test_an_unknown_speed_leaves_alerts_live(monitor):
    assert "microsleep" in ever(play_lids(monitor, (2, SHUT), speed_kmh=float("nan")))


def test_probabilities_need_ten_seen_seconds_in_the_last_minute(monitor):
    states = play_lids(monitor, (30, OPEN), (55, None))
    known = [state.time for state in states if state.probabilities is not None]
    assert (known[0], known[-1]) == pytest.approx((10, 80), abs=0.1)
    assert states[-1].level is None
    assert states[-1].coverage == pytest.approx(5 / 60, abs=0.002)


def test_perclos_is_a_share_of_seen_time(monitor):
    state = play_lids(monitor, (15, OPEN), (5, SHUT), (10, OPEN), (20, None))[-1]
    assert (state.coverage, state.perclos) == pytest.approx((0.5, 1 / 6), abs=0.005)


def test_calibration_is_saved_and_restored(monitor, tmp_path):
    play_lids(monitor, *blinking(40, 5.5, 2.7), (1, 5.5))
    monitor.calibration.save(path := tmp_path / "driver.json")
    assert set(json.loads(path.read_text())) == {
        "format_version",
        "open_level",
        "shut_level",
        "road_yaw",
        "road_pitch",
        "gaze_yaw",
        "gaze_pitch",
        "rested_share",
    }
    restored = Monitor(calibration=Calibration.load(path))
    assert restored.calibration == monitor.calibration
    assert "microsleep" in play_lids(restored, (1.1, 2.7))[-1].alerts
    restored.reset()
    assert restored.calibration == Calibration()


def test_calibration_format_1_opens():
    stored = {
        "format_version": 1,
        "open_level": 4.5,
        "shut_level": 0.25,
        "road_yaw": 20,
        "road_pitch": -5,
    }
    assert Monitor(calibration=stored).calibration == Calibration(4.5, 0.25, 20, -5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Expecting value"),
        ("[]", "no format_version"),
        ('{"format_version": 9}', "later edgedrowsy"),
        ('{"format_version": 1, "open_level": NaN}', "finite"),
        ('{"format_version": 1, "open_level": 1, "shut_level": 2}', "above"),
    ],
)
def test_a_bad_calibration_names_the_cause(tmp_path, text, cause):
    (path := tmp_path / "driver.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        Calibration.load(path)


@pytest.mark.parametrize("unavailable_s", [0, 2])
def test_a_short_wait_for_unavailable_spares_seen_eyes(unavailable_s):
    monitor = Monitor(settings=AlertSettings(unavailable_s=unavailable_s))
    assert onsets(play_lids(monitor, (5, OPEN), (3, None)), "unavailable") == [
        pytest.approx(5 + 0.9 * unavailable_s, abs=0.05)
    ]


def test_drooping_lids_that_still_blink_are_not_shut(monitor):
    states = play_lids(monitor, *blinking(20), *blinking(60, open_level=OPEN / 3))
    assert not ever(states) & set(CLOSURE_ALERTS)


def test_narrow_eyes_after_wide_ones_without_a_reset(monitor):
    states = play_lids(monitor, *blinking(120, 6.5), (5, None), *blinking(120, 1.7))
    assert not ever(states[-100 * 30 :]) & set(CLOSURE_ALERTS)


def test_a_flutter_within_a_droop_does_not_hide_its_closure(monitor):
    low, lower = 0.36 * OPEN, 0.1 * OPEN
    story = (1, OPEN), (1.5, lower), (2, low), (0.2, 0.6 * OPEN), (0.1, SHUT), (0.3, low), (2, OPEN)
    states = play_lids(monitor, *blinking(20), *story)
    assert "sleep" in ever(states)
    assert sum(end - start for _, start, end in events(states, "closure")) > 3.5
