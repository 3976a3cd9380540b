"""Timestamps as they really come, and cameras that stop."""

import threading

import numpy as np
import pytest
from helpers import (
    DRIVER,
    OPEN,
    SHUT,
    asleep,
    blinking,
    events,
    ever,
    film,
    play_lids,
    play_people,
    times,
)

from edgedrowsy import Monitor
from edgedrowsy.lab.evaluation.events import onsets
from edgedrowsy.synthetic.drive import SyntheticDrive


def test_a_repeated_time_returns_the_last_state(monitor):
    state = monitor.update_eyelids(OPEN, OPEN, 5.0)
    assert monitor.update_eyelids(SHUT, SHUT, 5.0) is state


@pytest.mark.parametrize("time", [float("nan"), float("inf"), None, "3", True, 10**400])
def test_a_bad_time_changes_nothing(monitor, time):
    play_lids(monitor, (2, OPEN), (0.8, SHUT))
    for call in (monitor.poll, lambda t: monitor.update_eyelids(OPEN, OPEN, t)):
        with pytest.raises((ValueError, TypeError), match="time"):
            call(time)
    states = play_lids(monitor, (1, SHUT), start=2.8)
    assert onsets(states, "microsleep") == [pytest.approx(3, abs=0.05)]


@pytest.mark.parametrize("origin", [1.8e9, -500.0])
def test_the_origin_does_not_matter(origin):
    story = *blinking(28), (2, OPEN), (4, SHUT), (1, OPEN)
    plain, moved = play_lids(Monitor(), *story), play_lids(Monitor(), *story, start=origin)
    assert [s.alerts for s in moved] == [s.alerts for s in plain]
    assert moved[-1].probabilities == pytest.approx(plain[-1].probabilities, abs=1e-4)
    assert events(moved, "closure")[0].end - origin == pytest.approx(34, abs=0.05)


def test_a_step_backwards_rebases_the_clock(monitor):
    play_lids(monitor, *blinking(20), (2, SHUT), start=1000)
    states = play_lids(monitor, (2, SHUT), start=0)
    assert onsets(states, "sleep") == [pytest.approx(1, abs=0.2)]
    assert states[-1].coverage == pytest.approx(24 / 60, abs=0.01)


@pytest.mark.parametrize("gap_s", [7200.0, 1e12])
def test_a_long_gap_is_unseen_time_and_keeps_the_calibration(monitor, gap_s):
    play_lids(monitor, *blinking(30, 5.5, 2.7), (1, 5.5), (0.7, 2.7))
    states = play_lids(monitor, (2, 2.7), start=gap_s)
    assert (states[0].probabilities, states[0].alerts) == (None, {"unavailable"})
    assert onsets(states, "microsleep") == [pytest.approx(gap_s + 1, abs=0.05, rel=0)]
    (closure,) = events(states, "closure")
    assert closure.end - closure.start < 1


def test_one_wild_timestamp_does_not_wedge_the_monitor(monitor):
    play_lids(monitor, (2, OPEN))
    monitor.update_eyelids(OPEN, OPEN, 1e308)
    monitor.poll(-1e308)
    assert play_lids(monitor, (12, OPEN), (1.1, SHUT), start=2)[-1].alerts == {"microsleep"}


def test_milliseconds_do_not_look_healthy(monitor):
    states = [
        monitor.update(image, 1000 * time)
        for image, time in film((2, [DRIVER]), (1, [asleep(DRIVER)]))
    ]
    assert {(s.status, s.alerts, s.level) for s in states[1:]} == {
        ("camera_fault", frozenset({"unavailable"}), None)
    }


@pytest.mark.parametrize(("rate", "raised"), [(1, [10]), (4, [10]), (5, [])])
def test_under_five_frames_a_second_is_unavailable(monitor, rate, raised):
    assert onsets(play_lids(monitor, (30, OPEN), rate=rate), "unavailable") == raised


@pytest.mark.parametrize(
    ("rate", "within"), [(5, 0.2), (12, 0.1), (25, 0.03), (60, 0.03), (120, 0.03)]
)
def test_any_unsteady_rate_gives_about_the_same_probabilities(rate, within):
    def play(moments):
        monitor, drive = Monitor(), SyntheticDrive()
        return [monitor.update_eyelids(*drive.driver(t).eyelids, t) for t in moments]

    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, 70 * rate)
    states = play((np.arange(70 * rate) + jitter) / rate)
    assert states[-1].probabilities == pytest.approx(
        play(np.arange(2100) / 30)[-1].probabilities, abs=within
    )
    assert states[-1].coverage == 1
    assert "unavailable" not in ever(states)


def test_a_repeated_time_does_not_repeat_what_happened(monitor):
    for time, lids in times((2, OPEN), (1.5, SHUT), (1, OPEN)):
        first, again = (monitor.update_eyelids(lids, lids, time) for _ in range(2))
        assert again == first._replace(events=(), raised=frozenset(), cleared=frozenset())


@pytest.mark.parametrize("creep_s", [0, 1e-3], ids=["stopped", "creeping"])
def test_a_stopped_clock_is_a_fault(monitor, creep_s):
    last = play_lids(monitor, (5, OPEN))[-1].time
    states = [monitor.update_eyelids(OPEN, OPEN, last + i * creep_s) for i in range(360)]
    assert (states[30].status, states[-1].status) == ("tracking", "camera_fault")
    assert states[-1].reasons["unavailable"].cause == "stopped_clock"
    assert not play_lids(monitor, (2, OPEN), start=20)[-1].alerts


def test_a_watchdog_hears_each_change_once_and_takes_none_from_the_frames(monitor):
    last = play_lids(monitor, (2, OPEN), (0.9, SHUT))[-1].time
    assert [monitor.poll(last + s).raised for s in (0.2, 0.25)] == [{"microsleep"}, set()]
    assert monitor.update_eyelids(SHUT, SHUT, last + 0.3).raised == {"microsleep"}


def test_a_dead_camera_is_noticed_by_polling(monitor):
    last = play_lids(monitor, (20, OPEN))[-1].time
    assert monitor.poll(last + 0.1).status == "tracking"
    assert (monitor.poll(last + 1).status, monitor.poll(last + 8.9).alerts) == (
        "camera_fault",
        set(),
    )
    assert monitor.update(None, last + 9).alerts == {"unavailable"}
    assert monitor.poll(last + 55).probabilities is None


def test_a_camera_that_never_starts(monitor):
    assert [bool(monitor.poll(100 + t).alerts) for t in (0, 9, 10)] == [False, False, True]


def test_polls_never_change_a_later_frame(monitor):
    plain = play_lids(Monitor(), *blinking(12), (4, SHUT))
    for state in plain:
        monitor.poll(state.time + 30 * (state.time % 1))
        assert monitor.update_eyelids(*state.eyelids, state.time) == state


def test_a_watchdog_thread_changes_nothing(monitor):
    story, stop = ((1, [DRIVER]), (1.5, [asleep(DRIVER)])), threading.Event()
    states = [monitor.update(*next(film(*story)))]

    def watch():
        while not stop.wait(0.0005):
            monitor.poll(states[-1].time + 0.1)

    watchdog = threading.Thread(target=watch)
    watchdog.start()
    states += [monitor.update(*frame) for frame in list(film(*story))[1:]]
    stop.set()
    watchdog.join()
    assert states == play_people(Monitor(), *story)


def test_a_frozen_camera_is_a_fault_and_keeps_a_closure(monitor):
    image, _ = next(film((1, [asleep(DRIVER)])))
    states = [monitor.update(image, i / 30) for i in range(400)]
    assert [states[i].status for i in (59, 60)] == ["tracking", "camera_fault"]
    assert states[-1].alerts == {"microsleep", "sleep", "unresponsive", "unavailable"}
    assert states[-1].reasons["unavailable"].cause == "frozen_picture"
    assert play_people(monitor, (0.2, [DRIVER]), start=400 / 30)[-1].status == "tracking"


def test_one_changing_pixel_is_not_frozen(monitor):
    image, _ = next(film((1, [DRIVER])))
    for i in range(150):
        image[1, 1] = i
        assert monitor.update(image, i / 30).status == "tracking"


@pytest.mark.parametrize("noise", [0, 3], ids=["black", "covered"])
def test_a_dark_camera_is_unavailable(monitor, noise):
    rng = np.random.default_rng(0)
    states = [
        monitor.update(rng.integers(0, noise + 1, (240, 320), np.uint8), i / 10) for i in range(110)
    ]
    assert onsets(states, "unavailable") == [10]
    assert not any(state.face for state in states)
