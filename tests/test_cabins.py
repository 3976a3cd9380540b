"""The promises from pixels, through the real nets: drawn people, and real ones pasted together."""

import cv2
import numpy as np
import pytest
from helpers import DRIVER, asleep, events, ever, film, play_people, times, write_video

from edgedrowsy import Monitor, open_video
from edgedrowsy.lab.evaluation.events import onsets
from edgedrowsy.synthetic.cabin import Cabin, Person

WIDE = 480, 270
AT_THE_WHEEL, BESIDE = Person(250, 110, 46), Person(400, 110, 40)


def play(monitor, seconds, picture, rate=10, **options):
    return [monitor.update(picture(t), t, **options) for t, _ in times((seconds, 0), rate=rate)]


def blinking(person, t):
    return asleep(person) if t % 3 > 2.75 else person


def test_a_passenger_leans_across_and_the_driver_sleeps(monitor):
    cabin = Cabin(*WIDE)

    def picture(t):
        x = np.interp(t, [11, 12, 13, 14.5], [400, 285, 285, 400])
        driver = asleep(AT_THE_WHEEL) if t >= 18 else blinking(AT_THE_WHEEL, t + 1)
        return cabin.film(driver, BESIDE._replace(x=x))

    states = play(monitor, 22, picture)
    assert onsets(states, "sleep") == [pytest.approx(21, abs=0.2)]
    assert max(s.face.box[0] + s.face.box[2] / 2 for s in states if s.face) < 275
    assert not events(states, "driver_change")


def test_a_passenger_does_not_take_a_slumped_drivers_seat(monitor):
    story = (
        (3, [AT_THE_WHEEL]),
        (1, [asleep(AT_THE_WHEEL)]),
        (2, []),
        (20, [BESIDE._replace(x=430)]),
    )
    states = play_people(monitor, *story, rate=10, size=WIDE)
    assert all("unresponsive" in state.alerts for state in states[92:])
    assert states[-1].reasons["unresponsive"] == (pytest.approx(3, abs=0.1), "lost_while_shut")


def test_a_nearer_driver_sits_down_after_the_passenger(monitor):
    waiting = BESIDE._replace(span=36)
    story = (12, [waiting]), (8, [waiting, AT_THE_WHEEL]), (3.2, [waiting, asleep(AT_THE_WHEEL)])
    states = play_people(monitor, *story, rate=10, size=WIDE)
    assert len(events(states, "driver_change")) == 1
    assert onsets(states, "sleep") == [pytest.approx(23, abs=0.11)]


def test_a_nearer_passenger_who_joins_at_a_stop_stays_one(monitor):
    cabin, large = Cabin(*WIDE), Person(120, 110, 58)
    for t, (people, speed_kmh) in times(
        (12, ([], 50)), (10, ([large], 0)), (10, ([large], 50)), rate=5
    ):
        image = cabin.film(AT_THE_WHEEL._replace(x=340), *people)
        assert monitor.update(image, t, speed_kmh=speed_kmh).face.box[0] > 240


@pytest.mark.parametrize("before", [[], [(12, [AT_THE_WHEEL])]], ids=["alone", "driver gone"])
def test_a_small_face_in_the_back_seat_is_no_driver(monitor, before):
    behind = Person(330, 45, 24 if before else 14)
    states = play_people(monitor, *before, (15, [behind]), rate=10, size=WIDE)
    assert not any(state.face for state in states[-150:])


@pytest.mark.parametrize(("side", "x"), [("left", 110), ("right", 400)])
def test_driver_side(side, x):
    people = [Person(110, 110, 40), BESIDE]
    face = play_people(Monitor(driver_side=side), (1, people), rate=10, size=WIDE)[-1].face
    assert face.box[0] < x < face.box[0] + face.box[2]


@pytest.mark.parametrize("options", [{}, {"driver_region": (0, 0, 1, 1)}])
def test_a_bad_side_is_refused(options):
    with pytest.raises(ValueError, match="driver_side"):
        Monitor(driver_side="left" if options else "up", **options)


@pytest.mark.parametrize("rate", [10, 30])
def test_a_head_sinks_away_as_the_eyes_shut(monitor, rate):
    cabin = Cabin()

    def picture(t):
        sunk = asleep(DRIVER)._replace(y=DRIVER.y + 500 * (t - 2))
        return cabin.film(*[DRIVER] if t < 2 else [sunk] if t < 2.4 else [])

    assert onsets(play(monitor, 9, picture, rate), "unresponsive") == [pytest.approx(8, abs=0.2)]


def test_a_sleeper_with_an_eye_that_never_shuts(monitor):
    one_shut = DRIVER._replace(eyelids=(4.6, 0))
    story = *[(2.8, [DRIVER]), (0.2, [one_shut])] * 6, (1, [DRIVER]), (3.3, [one_shut])
    assert onsets(play_people(monitor, *story, rate=15), "sleep") == [pytest.approx(22, abs=0.2)]


def test_dark_glasses_go_on_during_a_slow_blink(monitor):
    cabin = Cabin()

    def picture(t):
        image = cabin.film(asleep(DRIVER) if 2 < t < 2.8 else DRIVER)
        for x, y in DRIVER.eyes if t >= 2.7 else ():
            cv2.ellipse(image, (round(x), round(y)), (23, 17), 0, 0, 360, 12, -1)
        return image

    assert ever(play(monitor, 14, picture)) == {"unavailable"}


def watch(path):
    with Monitor() as monitor, open_video(path) as video:
        return [monitor.update(*frame) for frame in video]


@pytest.mark.parametrize(("codec", "name"), [("libx264", "a.mp4"), ("mpeg4", "a.avi")])
@pytest.mark.parametrize("freezes", [False, True])
def test_a_picture_frozen_under_a_clock_and_through_an_encoder(tmp_path, codec, name, freezes):
    frames = list(film((16, [DRIVER]), rate=15))
    stamped = (
        (
            cv2.putText(
                frames[min(i, 45) if freezes else i][0].copy(), f"{t:.1f}", (5, 20), 0, 0.6, 255
            ),
            t,
        )
        for i, (_, t) in enumerate(frames)
    )
    last = watch(write_video(tmp_path / name, stamped, codec))[-1]
    wanted = ("camera_fault", {"unavailable"}) if freezes else ("tracking", set())
    assert (last.status, last.alerts) == wanted


def test_a_photograph_with_sensor_noise(monitor):
    states = play_people(monitor, (72, [DRIVER]), rate=5)
    assert onsets(states, "unavailable") == [pytest.approx(69, abs=0.5)]
    assert states[-1].reasons["unavailable"].cause == "no_blinks"


@pytest.fixture(scope="module")
def seated(data):
    """Real people, each cut out and put into the same seat."""

    def cut(name):
        with Monitor() as monitor, open_video(data / "clips" / name) as video:
            frames = [image.copy() for (image, _), _ in zip(video, range(40), strict=False)]
            x, y, width, height = monitor.update(frames[0], 0).face.box
        scale = 130 / height
        move = np.array([[scale, 0, 160 - scale * (x + width / 2)], [0, scale, 55 - scale * y]])
        frames = [cv2.warpAffine(f, move, (320, 240), borderValue=90) for f in frames]
        return lambda t: (frames + frames[::-1])[round(10 * t) % 80]

    return [cut(name) for name in ("eyes_shut.mp4", "rested.mp4", "blinks_1.avi")]


def test_a_helper_who_bends_over_a_sleeper_does_not_end_the_alert(monitor, seated):
    cabin = Cabin()
    play(monitor, 8, seated[0])
    for t, _ in times((18, 0), rate=10, start=8):
        if t < 9.5:  # The sleeper's eyes are stood in for, since these frames have them open.
            state = monitor.update_eyelids(0, 0, t)
        else:
            state = monitor.update(cabin.film() if t < 12 else seated[1](t), t)
    assert "unresponsive" in state.alerts
    later = [monitor.update(seated[1](t), t) for t, _ in times((15, 0), rate=10, start=26)]
    assert not later[-1].alerts  # Whoever stays in the seat, awake, is driving.


@pytest.mark.parametrize("first", range(3))
@pytest.mark.parametrize("second", range(3))
def test_someone_else_in_the_same_seat_is_a_new_driver(monitor, seated, first, second):
    empty = Cabin()

    def picture(t):
        return seated[first](t) if t < 12 else empty.film() if t < 17 else seated[second](t)

    states = play(monitor, 19, picture)
    assert len(events(states, "driver_change")) == (first != second)
    back = next(state for state in states[170:] if state.face)
    assert (back.probabilities is None) == (first != second)
