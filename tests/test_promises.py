"""The four promises, on made-up drives; and that those drives notice when a fault is put back."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulator import stories
from simulator.drive import RATES

from edgedrowsy import Monitor
from edgedrowsy.alerts.distraction import Distraction
from edgedrowsy.alerts.evidence import Evidence
from edgedrowsy.camera import timeline
from edgedrowsy.driver import behaviour, closures, thresholds
from edgedrowsy.driver.attention import Attention
from edgedrowsy.driver.baseline import Baseline
from edgedrowsy.driver.lids import Lids
from edgedrowsy.driver.posture import Posture
from edgedrowsy.driver.road import Road
from edgedrowsy.face import seat
from edgedrowsy.judging import Judge

ALL = stories.STORIES + stories.STORIES_WITH_FRAMES


@pytest.mark.parametrize("story", ALL)
@pytest.mark.parametrize("rate", [5, 30])
def test_each_story(story, rate):
    stories.tell(rate, True, rate, stories.plainly, [story])
    if story in stories.STORIES:
        stories.tell(rate, False, rate, stories.plainly, [story])


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from(RATES), st.data())
def test_any_drive_keeps_the_promises_and_replays(seed, frames, rate, data):
    beginnings = stories.BEGINNINGS + stories.BEGINNINGS_WITH_FRAMES * frames
    short = [s for s in (ALL if frames else stories.STORIES) if s is not stories.droops_for_long]
    told = data.draw(st.lists(st.sampled_from(short), min_size=1, max_size=1 + 60 // rate))
    drive = stories.tell(seed, frames, rate, data.draw(st.sampled_from(beginnings)), told, True)
    again = Monitor(calibration=drive.calibration)
    assert [again.replay(state.measurement) for state in drive.states] == drive.states


def constant(value):
    return lambda *_, **__: value


def forced(method, **arguments):
    """`method`, with its last arguments replaced."""
    return lambda self, *given: method(self, *given[: -len(arguments)], **arguments)


def one_frame_is_enough(self, now):
    return self._end if now - self._end > self._window_s else None


def ends_when_unseen(self, now, presumed_shut):
    return self.end()


def ends_when_frozen(self, seen, clock, observe=behaviour.Driver.observe):
    if seen.camera == "frozen":
        self._lids.forget()
    return observe(self, seen, clock)


def repeats_the_state(self, seen, doing, conclude=Judge.conclude):
    state = conclude(self, seen, doing)
    return self.state if doing is None and state.status != "camera_fault" else state


# Each fault of release 0.1.0, the story or beginning that shows it, and how to put it back.
FAULTS = {
    "a glimpse resets the time unseen": (
        stories.sleeps_under_street_lamps,
        (Evidence, "lacking_since", one_frame_is_enough),
    ),
    "a noisy frame restarts a closure": (
        stories.sleeps_through_noisy_frames,
        (closures, "REOPENED_S", 0.0),
    ),
    "a gap restarts a closure": (
        stories.sleeps_between_gaps,
        (closures.ClosureTimer, "miss", ends_when_unseen),
    ),
    "a third open is awake": (stories.lids_part_a_third, (thresholds, "DROOP_OPENNESS", 0.3)),
    "a droop becomes normal": (stories.droops_for_long, (Baseline, "_proven_at", constant(0.0))),
    "a slump becomes the road": (
        stories.stays_slumped,
        (Road, "learn", forced(Road.learn, awake=True)),
    ),
    "a quick slump is a blink": (stories.slumps_at_once, (Posture, "has_sunk", constant(False))),
    "only the head can look away": (
        stories.looks_away_with_the_eyes_alone,
        (
            Attention,
            "sees",
            lambda self, face, _, now, sees=Attention.sees: sees(self, face, None, now),
        ),
    ),
    "a look down is sleep": (
        stories.looks_down_until_the_lids_seem_shut,
        (Lids, "excuse", constant(None)),
    ),
    "a dead eye decides": (stories.one_eye_stops_blinking, (thresholds, "LONE_S", math.inf)),
    "blinks prove nothing": (
        stories.with_anothers_calibration,
        (thresholds, "SURE_BLINK_S", math.inf),
    ),
    "a mark is a reading": (
        stories.tracker_marks_no_face,
        (thresholds, "LOWEST_READING", -math.inf),
    ),
    "an empty cabin sleeps on": (
        stories.stop_with_nobody_in_view,
        (thresholds, "DESERTED_S", math.inf),
    ),
    "an old blink runs on at a stop": (
        stories.blinks_and_gets_out,
        (Lids, "miss", forced(Lids.miss, moving=True, upright=False, sank=False)),
    ),
    "dark glasses are a slump": (
        stories.puts_on_dark_glasses,
        (Posture, "is_upright", constant(False)),
    ),
    "the track leaves with a passenger": (
        stories.passenger_leans_across,
        (seat.Seat, "is_intruder", constant(False)),
    ),
    "a passenger takes a sleeper's seat": (
        stories.passenger_gets_in_and_the_driver_slumps,
        (seat.Seat, "advance", forced(seat.Seat.advance, eyes_shut=False)),
    ),
    "a late passenger goes unnoticed": (
        stories.passenger_gets_in_and_the_driver_turns_away,
        (seat, "_CHECK_EVERY_S", (1.0, 1.5, 20.0)),
    ),
    "the first one in keeps the seat": (
        stories.with_the_passenger_in_first,
        (seat, "_NEARER", 1.5),
    ),
    "the back seat drives": (stories.someone_shows_in_the_back_seat, (seat, "_BACK_SEAT", 0.0)),
    "a new driver inherits": (stories.drivers_swap, (Judge, "_change_driver", constant(()))),
    "a running clock hides a freeze": (stories.picture_freezes, (thresholds, "STILL_UNITS", 0.0)),
    "a photograph is awake": (stories.photograph, (thresholds, "BLINKLESS_S", math.inf)),
    "a stopped clock is healthy": (stories.clock_stops, (timeline, "_STALLED_INTERVAL_S", 0.0)),
    "a freeze ends a closure": (
        stories.picture_freezes_on_shut_eyes,
        (behaviour.Driver, "observe", ends_when_frozen),
    ),
    "glances at a stop count": (
        stories.looks_about_at_a_light,
        (Distraction, "forgive", constant(None)),
    ),
    "a repeated time repeats events": (stories.clock_stops, (Judge, "conclude", repeats_the_state)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_is_put_back_is_noticed(fault, monkeypatch):
    story, patch = FAULTS[fault]
    beginning, told = (stories.plainly, [story]) if story in ALL else (story, [])

    def drive():
        for seed in range(6):
            stories.tell(seed, True, 10, beginning, told)

    drive()
    monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError):
        drive()
