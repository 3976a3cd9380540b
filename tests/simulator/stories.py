"""What can happen on a drive, and what the monitor must make of it.

Each story begins and ends with an awake driver in a moving vehicle, so they can follow each other.
"""

from edgedrowsy import Calibration
from simulator.drive import CLOSURES, Drive


def on(played, alert, since_s):
    """Whether the alert is on for every frame from then."""
    later = [alert in state.alerts for t, state in played if t > since_s]
    return bool(later) and all(later)


def never(played, alerts):
    return not any(state.alerts & alerts for _, state in played)


def wakes(drive, seconds=12):
    played = drive.play(seconds)
    assert never([(t, s) for t, s in played if t > 4], CLOSURES | {"unavailable"})


def late_s(drive):
    return 0.1 + 2 * drive.interval


# --- Never silent ---


def sleeps(drive):
    played = drive.play(drive.dice.uniform(7, 25), 0.0)
    for alert, after_s in ("microsleep", 1), ("sleep", 3), ("unresponsive", 6):
        assert on(played, alert, after_s + late_s(drive))
    wakes(drive)


def sleeps_through_noisy_frames(drive):
    every, frames = max(round(drive.dice.uniform(0.3, 0.8) * drive.rate), 5), iter(range(1, 10**9))
    played = drive.play(15, lambda _: float(next(frames) % every == 0))
    assert on(played, "sleep", 3.6 + late_s(drive))
    wakes(drive)


def sleeps_between_glimpses(drive):
    period = drive.dice.uniform(0.8, 2.5)
    played = drive.play(15, lambda t: float(t % period > period - 0.1))
    assert on(played, "sleep", 3.6 + late_s(drive))
    wakes(drive)


def sleeps_between_gaps(drive):
    period = drive.dice.uniform(0.8, 1.5)
    assert on(drive.play(15, lambda t: 0.0 if t % period < 0.42 else None), "sleep", 9)
    wakes(drive)


def sleeps_under_street_lamps(drive):
    played = drive.play(30, 0.0, present=lambda t: t % 5 < 0.22)
    assert on(played, "unavailable", 10)
    wakes(drive)


def stirs_in_a_long_sleep(drive):
    played = drive.play(24, lambda t: float(12 < t < 12.5 or 18 < t < 18.3))
    assert on(played, "unresponsive", 6 + late_s(drive))
    wakes(drive)


def lids_part_a_third(drive):
    drive.play(5, 1.0)
    assert on(drive.play(drive.dice.uniform(12, 40), 1 / 3), "sleep", 7)
    wakes(drive)


def droops_for_long(drive):
    drive.play(10)
    lowest, over_s = drive.dice.uniform(0.5, 0.6), drive.dice.choice([1, 60, 300])

    def lids(t):
        return 0.0 if drive.blinks(drive.t) else max(1 - t / over_s, lowest)

    played = drive.play(over_s + 330, lids)
    last = sorted(state.openness for t, state in played if t > over_s + 320)
    assert last[len(last) // 2] < lowest + 0.13
    wakes(drive)


def slumps_at_once(drive):
    driver, y = drive.driver, drive.driver.y

    def sink(t):
        driver.y = y + 150 * t / 0.45
        driver.low_look = (
            "lowered" if t > 0.15 else "shut"
        )  # As the real nets may say, at the last.
        return 0.0

    drive.play(0.25, sink)
    assert on(drive.play(12, present=False), "unresponsive", 6.5)
    driver.y, driver.low_look = y, "shut"
    wakes(drive)


def stays_slumped(drive):
    road = drive.monitor.calibration.road_pitch
    drive.driver.pitch = -40
    drive.play(150, None)
    assert drive.monitor.calibration.road_pitch == road
    assert drive.state.facing_road is False
    drive.driver.pitch = 0
    wakes(drive)


def one_eye_stops_blinking(drive):
    side = drive.dice.choice([1, -1])

    def with_dead_eye(openness):
        return (drive.reading(1.0), drive.reading(openness))[::side]

    drive.play(45, lambda _: with_dead_eye(float(not drive.blinks(drive.t))), awake=True)
    assert on(drive.play(8, lambda _: with_dead_eye(0.0)), "sleep", 3 + late_s(drive))
    wakes(drive, 30)


def _attends(drive):
    """Long enough for earlier glances to have left the count."""
    wakes(drive, 32)
    assert not drive.state.alerts & {"distracted"}


def looks_away_with_the_eyes_alone(drive):
    _attends(drive)
    drive.driver.glance = drive.dice.choice([(35, 0), (-35, 0), (0, -35)])
    played = drive.play(8)
    assert on(played, "distracted", 3 + late_s(drive))
    assert on(played, "unresponsive", 6 + late_s(drive))
    assert never(played, {"microsleep", "sleep"})
    drive.driver.glance = 0, 0
    played = drive.play(4)
    assert on([(t, s) for t, s in played if t < 1.9 - drive.interval], "distracted", 0)
    assert never([(t, s) for t, s in played if t > 1.2], {"unresponsive"})
    _attends(drive)


def turns_the_head_and_keeps_the_eyes_on_the_road(drive):
    _attends(drive)
    drive.driver.yaw, drive.driver.glance = 35, (-35, 0)
    assert never(drive.play(6), {"distracted"})
    drive.driver.yaw, drive.driver.glance = 0, (0, 0)


def looks_down_until_the_lids_seem_shut(drive):
    _attends(drive)
    drive.driver.low_look = drive.dice.choice(["lowered", "narrowed"])
    played = drive.play(14, 0.0)
    assert on(played, "distracted", 3 + late_s(drive))
    assert on(played, "unresponsive", 6 + late_s(drive))
    assert never(played, {"microsleep", "sleep"})
    drive.driver.low_look = "shut"
    _attends(drive)


def the_net_cannot_make_up_its_mind(drive):
    """Doubt may change the alert's name, but 3 s off the road is never silent."""
    _attends(drive)
    period, phase = drive.dice.uniform(0.2, 5), drive.dice.random()

    def lids(t):
        drive.driver.low_look = "shut" if (t / period + phase) % 1 < 0.5 else "lowered"
        return 0.0

    played = drive.play(8, lids)
    assert all(s.alerts & {"distracted", "sleep"} for t, s in played if t > 3 + late_s(drive))
    drive.driver.low_look = "shut"
    _attends(drive)


def falls_asleep_over_the_phone(drive):
    _attends(drive)
    drive.driver.low_look = "lowered"
    drive.play(drive.dice.uniform(1.2, 5), 0.0)
    drive.driver.low_look = "shut"
    played = drive.play(6, 0.0)
    assert on(played, "microsleep", 1 + late_s(drive))
    assert on(played, "sleep", 3 + late_s(drive))
    _attends(drive)


# --- Never stuck ---


def tracker_marks_no_face(drive):
    mark = drive.dice.choice([0.0, -1.0, -16.8, 16.8, 999.0, 11.0])
    played = drive.play(drive.dice.uniform(1, 40), lambda _: (mark, mark), awake=mark == 11)
    assert mark == 0 or never(played, CLOSURES)
    wakes(drive)


def stop_with_nobody_in_view(drive):
    drive.play(drive.dice.uniform(1.5, 8), 0.0)
    drive.speed_kmh = 0.0
    played = drive.play(70, present=False)
    assert on(played[: 20 * drive.rate], "unresponsive", 7)
    assert {state.alerts for t, state in played if t > 60} == {frozenset({"unavailable"})}
    drive.speed_kmh = drive.cruise_kmh
    assert never(drive.play(5, present=False), CLOSURES)
    wakes(drive)


def blinks_and_gets_out(drive):
    drive.speed_kmh = 0.0
    drive.play(2)
    drive.play(drive.dice.uniform(0.6, 8), 0.0)
    drive.play(drive.dice.uniform(1, 30), present=False)
    drive.speed_kmh = drive.cruise_kmh
    assert never(drive.play(8, present=False), CLOSURES)
    wakes(drive)


def puts_on_dark_glasses(drive):
    drive.play(1, 1.0)
    drive.play(drive.dice.uniform(0.5, 1.5), 0.0)
    played = drive.play(25, None)
    assert never(played, {"sleep"})
    assert {state.alerts - {"drowsy"} for t, state in played if t > 10} == {
        frozenset({"unavailable"})
    }
    wakes(drive)


# --- The right person ---


def _passenger(drive, size):
    return drive.person(drive.dice.choice([95, 555]), 175, size * drive.driver.height)


def passenger_leans_across(drive):
    if not drive.passengers:
        drive.passengers = [_passenger(drive, drive.dice.uniform(0.8, 1.1))]
        drive.play(10)
    (passenger,) = drive.passengers
    home, nearest = passenger.x, drive.driver.x + drive.dice.uniform(-40, 40)

    def leans(t):
        passenger.x = home + (nearest - home) * max(min(t, 1, 4 - t), 0)
        return float(not drive.blinks(drive.t))

    drive.play(7, leans)
    sleeps(drive)


def passenger_gets_in_and_the_driver_slumps(drive):
    changes = drive.changes
    drive.play(1.2 + late_s(drive), 0.0)
    drive.play(1, present=False)
    drive.passengers = drive.passengers or [_passenger(drive, drive.dice.uniform(0.8, 1.1))]
    assert on(drive.play(40, present=False), "unresponsive", 6)
    wakes(drive)
    assert drive.changes == changes


def passenger_gets_in_and_the_driver_turns_away(drive):
    drive.play(drive.dice.uniform(0, 20))
    drive.passengers = drive.passengers or [_passenger(drive, drive.dice.uniform(0.8, 1.1))]
    drive.play(6)
    drive.play(0.5, 1.0)
    drive.play(30, present=False)
    wakes(drive)


def someone_shows_in_the_back_seat(drive):
    drive.play(0.5, 1.0)
    drive.play(1, present=False)
    drive.passengers.append(drive.person(drive.dice.uniform(220, 420), 120, 75))
    drive.play(40, present=False)
    drive.passengers.pop()
    wakes(drive)


def drivers_swap(drive):
    changes = drive.changes
    drive.play(120, lambda t: float(t % 2 > 0.8) * 0.8)
    assert "drowsy" in drive.state.alerts
    drive.speed_kmh = drive.cruise_kmh and 0.0
    drive.play(0.5, 1.0)
    drive.play(drive.dice.uniform(3, 9 if drive.passengers else 25), present=False)
    drive.new_driver()
    played = drive.play(3)
    assert drive.changes == changes + 1
    assert all(s.probabilities is None and "drowsy" not in s.alerts for _, s in played if s.face)
    drive.speed_kmh = drive.cruise_kmh
    wakes(drive, 20)


def driver_steps_out_and_back(drive):
    changes, drive.speed_kmh = drive.changes, 0.0
    drive.play(1, 1.0)
    drive.play(20, present=False)
    drive.speed_kmh = drive.cruise_kmh
    wakes(drive)
    assert drive.changes == changes


# --- A fault looks like a fault ---


def _same_readings(drive, openness):
    readings = drive.reading(openness), drive.reading(openness)
    return lambda _: readings


def picture_freezes(drive):
    lids, picture = _same_readings(drive, 1.0), drive.dice.choice(["live", "frozen"])
    drive.play(2.5, lids, awake=True, picture=picture)  # "live" is under a running clock.
    assert on(drive.play(15, lids, picture=picture), "unavailable", 9.5)
    assert drive.state.status == "camera_fault"
    wakes(drive)


def picture_freezes_on_shut_eyes(drive):
    played = drive.play(20, _same_readings(drive, 0.0), picture="frozen")
    assert on(played, "unresponsive", 6 + late_s(drive))
    wakes(drive)


def photograph(drive):
    drive.play(63, 1.0, awake=True)
    assert on(drive.play(15, 1.0, awake=False), "unavailable", 9)
    drive.play(5)  # Until the next blink.
    wakes(drive)


def clock_stops(drive):
    drive.play(0.5, 0.0)
    drive.play(drive.dice.uniform(0.2, 0.5), 1.0)  # It may stop on the frame that has the event.
    drive.play(1.5, 1.0, awake=True, clock="stopped")
    assert on(drive.play(20, clock="stopped"), "unavailable", 9.5)
    assert drive.state.status == "camera_fault"
    wakes(drive)


def clock_steps(drive):
    drive.origin += drive.dice.choice([-1000.0, -0.5, 3.0, 7200.0])
    drive.play(0.6, 1.0)  # A step forwards is time in which the driver was not seen.
    wakes(drive)


def camera_falls_silent(drive):
    asleep = drive.dice.random() < 0.5
    drive.play(2, float(not asleep))
    played = drive.play(drive.dice.uniform(12, 30), picture="none")
    assert on(played, "unavailable", 9.5)
    assert on(played, "microsleep", 0) == asleep
    wakes(drive)


def rests_at_a_light(drive):
    drive.speed_kmh = 0.0
    played = drive.play(8, 0.0)
    assert never(played, CLOSURES)
    assert drive.state.muted >= CLOSURES
    drive.play(0.6, 1.0)
    drive.speed_kmh = drive.cruise_kmh
    assert never(drive.play(3), CLOSURES)
    wakes(drive)


def looks_about_at_a_light(drive):
    drive.speed_kmh, drive.driver.yaw = 0.0, 50
    drive.play(12)
    assert "distracted" in drive.state.muted
    drive.speed_kmh = drive.cruise_kmh
    assert never(drive.play(2), {"distracted"})
    drive.driver.yaw = 0
    wakes(drive, 32)


# --- How a drive can begin ---


def plainly(drive):
    drive.start()


def with_a_spike(drive):
    drive.start()
    spike = drive.dice.uniform(9, 60)
    drive.play(drive.dice.uniform(0.1, 2), lambda _: (spike, spike))


def with_anothers_calibration(drive):
    level = drive.dice.choice([2.0, 9.0, 14.0, 20.0])
    drive.start(Calibration(level, drive.dice.choice([0, 0.45]) * level))
    drive.play(300)  # No closure alert may stay, but a level that is merely high fades slowly.


def with_narrow_eyes(drive):
    drive.open_level, drive.floor_share = drive.dice.uniform(1.5, 2.2), 0.0
    drive.start()


def with_the_passenger_in_first(drive):
    drive.start()
    wait_s, drive.passengers = drive.dice.uniform(1, 40), [_passenger(drive, 0.8)]
    drive.seated_at = wait_s + 7
    drive.play(wait_s, present=False, awake=True)
    drive.play(7, awake=True)
    assert drive.changes == 1


BEGINNINGS = plainly, with_a_spike, with_anothers_calibration, with_narrow_eyes
BEGINNINGS_WITH_FRAMES = (with_the_passenger_in_first,)
STORIES = (
    sleeps,
    sleeps_through_noisy_frames,
    sleeps_between_glimpses,
    sleeps_between_gaps,
    sleeps_under_street_lamps,
    stirs_in_a_long_sleep,
    lids_part_a_third,
    droops_for_long,
    one_eye_stops_blinking,
    tracker_marks_no_face,
    stop_with_nobody_in_view,
    blinks_and_gets_out,
    photograph,
    clock_stops,
    clock_steps,
    camera_falls_silent,
    rests_at_a_light,
)
STORIES_WITH_FRAMES = (
    slumps_at_once,
    stays_slumped,
    looks_away_with_the_eyes_alone,
    turns_the_head_and_keeps_the_eyes_on_the_road,
    looks_down_until_the_lids_seem_shut,
    the_net_cannot_make_up_its_mind,
    falls_asleep_over_the_phone,
    puts_on_dark_glasses,
    passenger_leans_across,
    passenger_gets_in_and_the_driver_slumps,
    passenger_gets_in_and_the_driver_turns_away,
    someone_shows_in_the_back_seat,
    drivers_swap,
    driver_steps_out_and_back,
    picture_freezes,
    picture_freezes_on_shut_eyes,
    looks_about_at_a_light,
)


def tell(seed, frames, rate, beginning, stories, keep=False):
    drive = Drive(seed, frames, rate, keep)
    beginning(drive)
    drive.play(45)
    for story in stories:
        story(drive)
    return drive
