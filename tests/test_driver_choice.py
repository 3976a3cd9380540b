"""The passenger is never taken for the driver."""

import pytest
from helpers import asleep, ever, play_people

from edgedrowsy import Monitor
from edgedrowsy.synthetic.cabin import Person

DRIVER, PASSENGER = Person(340, 110, 44), asleep(Person(130, 110, 36))
BOTH = [PASSENGER, DRIVER]


def who(monitor, *spells):
    """Who was tracked, in order."""
    states, order = play_people(monitor, *spells, rate=10, size=(480, 270)), []
    for state in states:
        name = state.face and ("driver" if state.face.box[0] > 220 else "passenger")
        order += [name] * (order[-1:] != [name])
    return order


def test_the_nearest_face_drives(monitor):
    states = play_people(monitor, (8, BOTH), rate=10, size=(480, 270))
    assert all(state.face.box[0] > 220 for state in states)
    assert not ever(states)


def test_the_driver_turns_away_for_long(monitor):
    assert who(monitor, (3, BOTH), (25, [PASSENGER]), (1, BOTH)) == ["driver", None, "driver"]


def test_a_passenger_appears_just_as_the_driver_is_lost(monitor):
    assert who(monitor, (3, [DRIVER]), (5, [PASSENGER]), (1, BOTH)) == ["driver", None, "driver"]


def test_the_passenger_leans_towards_the_camera(monitor):
    assert who(monitor, (12, BOTH), (20, [PASSENGER._replace(span=56), DRIVER])) == ["driver"]


def test_the_driver_gets_in_second(monitor):
    assert who(
        monitor, (2, [PASSENGER._replace(span=32)]), (3, [PASSENGER._replace(span=32), DRIVER])
    ) == ["passenger", "driver"]


def test_a_driver_who_is_hard_to_make_out_keeps_the_seat(monitor, monkeypatch):
    monkeypatch.setattr("edgedrowsy.face.seat.SURE_SCORE", 100)  # No drawn face is so doubtful.
    assert who(monitor, (4, [DRIVER]), (4, BOTH)) == ["driver"]


def test_a_moved_camera_finds_the_driver_again(monitor):
    assert who(monitor, (3, [DRIVER]), (12, [DRIVER._replace(x=100)])) == [
        "driver",
        None,
        "passenger",
    ]


def test_a_much_nearer_driver_takes_over_late(monitor):
    far = PASSENGER._replace(span=26)
    assert who(monitor, (12, [far]), (35, [far, DRIVER])) == ["passenger", "driver"]


@pytest.mark.parametrize("away_s", [2.0, 2.1, 2.2])
def test_a_returning_driver_is_found_within_three_frames(monitor, away_s):
    states = play_people(monitor, (away_s, []), (0.3, [DRIVER]), rate=10, size=(480, 270))
    assert states[-1].status == "tracking"


def test_driver_region_is_honoured():
    left = (0, 0, 0.5, 1)
    assert who(Monitor(driver_region=left), (15, BOTH)) == ["passenger"]
    assert who(Monitor(driver_region=left), (15, [DRIVER])) == [None]


@pytest.mark.parametrize(
    "region", [(0, 0, 640, 480), (0.5, 0, 0, 1), (0, 0, 1), "left", (0, 0, 1, float("nan"))]
)
def test_a_bad_region_is_refused(region):
    with pytest.raises(ValueError, match="driver_region"):
        Monitor(driver_region=region)
