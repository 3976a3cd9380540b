"""The drowsiness outputs and `drowsy`, over whole drives."""

import numpy as np
import pytest
from helpers import OPEN, SHUT, blinking, ever, play_lids, times
from hypothesis import given, settings
from hypothesis import strategies as st

from edgedrowsy import AlertSettings, Calibration, Monitor
from edgedrowsy.analysis.tally import Tally
from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.heaviness import Heaviness
from edgedrowsy.synthetic.drive import PHONE_S, YAWN_S, SyntheticDrive

RATE = 15


def closing(seconds, shut_s, every_s):
    return [(every_s - shut_s, OPEN), (shut_s, SHUT)] * round(seconds / every_s)


def slow_blinks(seconds):
    """None is a closure, and the lids are heavy for a sixth of the time."""
    return closing(seconds, 0.4, 3)


def play(monitor, *spells, **options):
    return play_lids(monitor, *spells, rate=RATE, **options)


def on(states):
    return [state.time for state in states if "drowsy" in state.alerts]


def test_little_evidence_gives_a_low_estimate(monitor):
    states = play(monitor, *slow_blinks(480))
    assert states[12 * RATE].probabilities[3] < 0.45
    assert states[-1].probabilities[3] > 0.7


@pytest.mark.parametrize(("shut_s", "every_s"), [(0.6, 3), (0.8, 8), (1.5, 12), (0.4, 1.6)])
def test_a_driver_who_sets_off_fighting_sleep_is_warned_and_stays_so(monitor, shut_s, every_s):
    states = play(monitor, *closing(480, shut_s, every_s))
    first = on(states)[0]
    assert first < 120
    assert all("drowsy" in state.alerts for state in states if state.time >= first)
    assert monitor.calibration.rested_share is None


def test_the_same_lids_are_drowsy_in_one_driver_and_usual_in_another(monitor):
    assert 400 < on(play(monitor, *blinking(320), *slow_blinks(480)))[0] < 800
    assert on(play(Monitor(), *slow_blinks(680))) == []
    assert on(play(Monitor(settings=AlertSettings(drowsy_heaviness=0)), *slow_blinks(680)))


def test_the_most_rested_drive_is_kept_and_serves_from_the_first_frame(monitor):
    play(monitor, *blinking(310))
    rested = Calibration.from_dict(monitor.calibration.to_dict())
    assert rested.rested_share < 0.05
    later = Monitor(calibration=rested)
    assert on(play(later, *slow_blinks(480)))
    assert later.calibration.rested_share == rested.rested_share
    better = Monitor(calibration=Calibration(rested_share=0.15))
    play(better, *blinking(310))
    assert better.calibration.rested_share == rested.rested_share


def test_nothing_is_learnt_while_parked(monitor):
    play(monitor, *blinking(310), speed_kmh=0)
    assert monitor.calibration.rested_share is None


@pytest.mark.parametrize("share", [0.0, 1.0])
def test_no_stored_reference_nags_a_rested_driver_or_hides_a_drowsy_one(share):
    monitor = Monitor(calibration=Calibration(rested_share=share))
    assert 120 < on(play(monitor, *blinking(120), *closing(120, 0.4, 1.6)))[0] < 240


def test_a_share_is_checked():
    with pytest.raises(ValueError, match="rested_share must be 0 to 1"):
        Calibration(rested_share=7)


@pytest.mark.parametrize("spell_s", [12, 60])
def test_each_timescale_responds_on_its_own(monitor, spell_s):
    states = play(monitor, *blinking(120), *[(2, SHUT), (2, OPEN)] * (spell_s // 4), *blinking(120))
    end = 120 + spell_s
    before, risen, fallen = (states[RATE * s].probabilities for s in (119, 125, end + 20))
    assert max(before) < 0.35
    assert risen[0] > 0.6
    assert risen[3] < 0.5
    assert fallen[0] < 0.5 < fallen[3]
    assert max(on(states), default=0) < end + 80
    assert states[-1].level == 0


@pytest.mark.parametrize("stop", [[], [(900, SHUT)], [(900, None)]], ids=["off", "napping", "out"])
def test_a_stop_of_fifteen_minutes_clears_drowsy(monitor, stop):
    assert "drowsy" in play(monitor, *closing(120, 0.8, 3), speed_kmh=90)[-1].alerts
    parked = play_lids(monitor, *stop, (1, OPEN), rate=5, start=120 if stop else 1020, speed_kmh=0)
    assert "drowsy" not in parked[-1].alerts
    assert on(play(monitor, *blinking(60), start=1021, speed_kmh=90)) == []


def test_a_red_light_does_not(monitor):
    play(monitor, *closing(120, 0.8, 3), speed_kmh=90)
    assert "drowsy" in play(monitor, *closing(60, 0.8, 3), start=120, speed_kmh=0)[-1].alerts


def test_looks_down_and_yawns_are_not_drooping_lids(monitor):
    seen = [monitor.update(*frame) for frame, _ in zip(SyntheticDrive(), range(1035), strict=False)]
    assert seen[-1].time > max(*PHONE_S, *YAWN_S)
    twice = [s.measurement._replace(time=s.time + 34.5 * n) for n in (0, 1, 2) for s in seen]
    outcomes = []
    for measurements in twice, [m._replace(looks=None) for m in twice]:
        monitor.reset()
        states, tally = list(map(monitor.replay, measurements)), Tally()
        for state in states:
            tally.add(state)
        outcomes.append((max(s.level or 0 for s in states), states[-1].perclos, tally.figures()))
        assert tally.figures()["perclos"] == pytest.approx(states[-1].perclos, abs=0.015)
    (level, perclos, _), (blind_level, blind_perclos, _) = outcomes
    assert (level, blind_level) == (0, 4)
    assert perclos < 0.05 < blind_perclos
    assert "drowsy" not in ever(list(map(Monitor().replay, twice)))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([5, 15, 60]), st.none() | st.floats(0, 1))
def test_heaviness_is_bounded_whatever_the_lids_and_the_reference(seed, rate, stored):
    rng, heaviness = np.random.default_rng(seed), Heaviness(stored, 4)
    spells = [
        (rng.exponential(1.0), rng.choice([1.0, 1.0, rng.uniform(0, 1.3)])) for _ in range(400)
    ]
    for now, lids in times(*spells, rate=rate):
        value, closures = heaviness.advance(now, False, True)
        heaviness.see((lids, 0.0), False, 1 / rate)
        assert 0 <= value < 1.001 / th.LOWEST_LIMIT
        assert 0 <= closures <= 120
    assert heaviness.rested_share == stored or heaviness.rested_share < th.FIRST_LIMIT
