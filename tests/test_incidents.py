"""A report states what was measured, once, and blind is not safe."""

from unittest import mock

import av
import pytest
from fleets import analyze, named, review, table, timed_events, write_cut, write_lids, write_rows
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, film, play_lids, times
from hypothesis import given, settings
from hypothesis import strategies as st

from edgedrowsy import Monitor
from edgedrowsy.analysis import stills
from edgedrowsy.analysis.incidents import IncidentWatch
from edgedrowsy.analysis.tally import Tally
from edgedrowsy.synthetic.drive import PHONE_S, SyntheticDrive


def incidents_of(states):
    tally, watch = Tally(), IncidentWatch()
    for state in states:
        tally.add(state)
        watch.add(state)
    tally.finish()
    return watch.finish(tally)


@settings(max_examples=25)
@given(st.lists(st.floats(1.2, 12), min_size=1, max_size=3), st.sampled_from([None, 0, 80]))
def test_each_closure_is_one_incident_with_its_own_start_and_length(lengths, speed_kmh):
    story = [spell for seconds in lengths for spell in (*blinking(8), (1, OPEN), (seconds, SHUT))]
    found = incidents_of(play_lids(Monitor(), *story, rate=20, speed_kmh=speed_kmh))
    found = [incident for incident in found if incident.cause == "eyes_shut"]
    assert [i.duration_s for i in found] == pytest.approx(lengths, abs=0.11)
    starts = [9 * (n + 1) + sum(lengths[:n]) for n in range(len(lengths))]
    assert [i.start for i in found] == pytest.approx(starts, abs=0.11)
    assert {i.low_speed for i in found} == {speed_kmh == 0}
    for incident, seconds in zip(found, lengths, strict=True):
        kinds = ["microsleep", "sleep", "unresponsive"]
        assert incident.kind in {kinds[(s > 3) + (s > 6)] for s in (seconds - 0.11, seconds + 0.11)}


def test_a_look_away_lasts_as_long_as_it_did(monitor):
    states = [
        monitor.update(*frame) for frame, _ in zip(SyntheticDrive(), range(1035), strict=False)
    ]
    (look,) = [i for i in incidents_of(states) if i.cause == "long_look_away"]
    assert (look.start, look.end) == pytest.approx(PHONE_S, abs=0.5)


def test_a_face_lost_after_a_short_closure_is_not_a_long_closure(tmp_path):
    trip = review(
        write_lids(tmp_path / "a.csv", *blinking(12), (1, OPEN), (0.7, SHUT), (300, None), rate=10)
    )
    closure, lost = trip["incidents"]
    assert (closure["kind"], closure["duration_s"]) == ("unresponsive", pytest.approx(0.7, abs=0.1))
    assert closure["unavailable_s"] == lost["duration_s"] == pytest.approx(300, abs=0.1)
    assert trip["longest_closure_s"] == pytest.approx(0.7, abs=0.1)
    assert max(end - start for kind, start, end in timed_events(trip) if kind == "closure") < 0.8
    assert trip["yawns"] is None


def test_blind_is_not_safe_but_an_empty_parked_vehicle_is(tmp_path):
    write_lids(tmp_path / "in" / "blind.csv", *blinking(40), (0.5, OPEN), (20, None), rate=10)
    write_lids(tmp_path / "in" / "calm.csv", *blinking(40), rate=10)
    write_lids(tmp_path / "in" / "nap.csv", *blinking(8), (1, OPEN), (1.5, SHUT), rate=10)
    rows = times(*blinking(40), (0.5, OPEN), (20, None), rate=10)
    lines = (f"{t},{v},{v},{0 if t > 40 else 50}\n".replace("None", "") for t, v in rows)
    (tmp_path / "in" / "parked.csv").write_text("time,right,left,speed_kmh\n" + "".join(lines))
    assert analyze(tmp_path / "in", "--output", tmp_path / "out") == 0
    ranking = {
        row["name"]: (row["rank"], row["worst"]) for row in table(tmp_path / "out" / "index.csv")
    }
    assert (ranking["nap.csv"], ranking["blind.csv"]) == (("1", "microsleep"), ("2", "unavailable"))
    assert ranking["parked.csv"][1] == ranking["calm.csv"][1] == "no alert"


def test_a_tracker_that_is_stuck_is_unavailable_from_when_that_began(tmp_path):
    trip = review(write_lids(tmp_path / "a.csv", *blinking(8), (90, OPEN), rate=10))
    (stuck,) = trip["incidents"]
    assert (stuck["cause"], stuck["duration_s"]) == (
        "no_blinks",
        pytest.approx(trip["hours"][0][3]),
    )


def test_the_fleets_events_are_each_trips_but_for_blinks(tmp_path):
    rows = list(times(*blinking(8), (1, OPEN), (4.5, SHUT), (1, OPEN), rate=10))
    write_rows(tmp_path / "in" / "van-1" / named(), rows)
    trip = review(tmp_path / "in", "--timezone", "+02:00")
    fleet, own = (table(f / "events.csv") for f in (trip["folder"].parent, trip["folder"]))
    assert fleet == [row | {"folder": trip["folder"].name} for row in own if row["kind"] != "blink"]
    assert [(row["kind"], row["start_time"][:21], row["vehicle"]) for row in fleet] == [
        ("closure", "2027-01-04T08:30:08.9", "van-1"),
        ("microsleep", "2027-01-04T08:30:10.0", "van-1"),
        ("sleep", "2027-01-04T08:30:12.0", "van-1"),
    ]


def test_pictures_are_of_the_gravest_and_outlast_a_new_file(tmp_path):
    awake, shut = (1.5, [DRIVER]), [asleep(DRIVER)]
    frames = list(film(awake, (1.3, shut), awake, (3.4, shut), awake, awake, rate=10))
    first, second = write_cut(tmp_path / "in", frames, [len(frames) - 5])
    with mock.patch.object(stills, "MOST", 1):
        for path in first, second:
            assert analyze(path, "--output", tmp_path / "in-reports", "--pictures") == 0
        trip = review(tmp_path / "in", "--pictures")
    slight, grave = trip["incidents"]
    assert slight["picture"] is None
    kept = sorted(trip["folder"].glob("*/*"))
    assert kept == [trip["folder"] / f"{grave['picture']}.{ending}" for ending in ("jpg", "mp4")]
    with av.open(kept[1]) as clip:
        assert len(list(clip.decode())) > 10 * (stills.BEFORE_S + 2)
    assert not list(review(tmp_path / "in")["folder"].glob("*/*"))
