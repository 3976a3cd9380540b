"""Files that follow one another are one drive."""

import shutil
from datetime import timedelta
from functools import cache
from itertools import pairwise
from unittest import mock

import av
import pytest
from fleets import (
    MORNING,
    analyze,
    named,
    results,
    review,
    summaries,
    table,
    timed_events,
    write_cut,
    write_gpx,
    write_lids,
    write_lossless,
    write_rows,
)
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, film, times
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from edgedrowsy import open_video
from edgedrowsy.analysis import handover, player
from edgedrowsy.io import file_video

PASSENGER = DRIVER._replace(x=55, y=110, span=34)
SPELLS = st.tuples(st.floats(0.1, 9), st.sampled_from([OPEN, OPEN, SHUT, 0.35 * OPEN, None]))
CLOSING = [(2.5, OPEN), (0.9, SHUT)] * 14  # It ends drowsy.


@cache
def nap():
    """Four seconds, at 15 frames a second: a blink, then eyes shut from 1.2 to 3.4 s."""
    awake, shut = [DRIVER, PASSENGER], [asleep(DRIVER), PASSENGER]
    return list(film((0.5, awake), (0.14, shut), (0.56, awake), (2.2, shut), (0.6, awake), rate=15))


@pytest.fixture(scope="module")
def whole_nap(tmp_path_factory):
    events = timed_events(review(write_lossless(tmp_path_factory.mktemp("nap") / "a.mov", nap())))
    assert [kind for kind, _, _ in events] == ["blink", "closure", "microsleep"]
    return events


def one_by_one(paths, output):
    """As uploads come: each file is there alone, and only for its own run."""
    for path in paths:
        assert analyze(path, "--output", output) == 0
        path.unlink()
    (summary,) = summaries(output)
    return summary


def assert_alike(events, expected, within=0.0011):
    assert [kind for kind, *_ in events] == [kind for kind, *_ in expected]
    assert [e[1:] for e in events] == [pytest.approx(e[1:], abs=within) for e in expected]


@settings(max_examples=20)
@given(
    st.lists(SPELLS, max_size=8),
    st.sets(st.floats(0, 1), min_size=1, max_size=6),
    st.sampled_from([10, 20, 25]),
    st.floats(0, 0.99),
    st.booleans(),
)
@example(CLOSING, {0.2, 0.5, 0.9, 0.95}, 10, 0.9, True)
def test_a_trace_cut_anywhere_gives_the_events_of_the_whole(
    tmp_path_factory, spells, shares, rate, phase_s, restarts
):
    folder = tmp_path_factory.mktemp("trace")
    rows = list(times(*blinking(8), *spells, (1, OPEN), rate=rate))
    cuts = sorted({2 + round(share * (len(rows) - 3)) for share in shares})
    for number, (first, after) in enumerate(pairwise([0, *cuts, len(rows)])):
        start = rows[first][0]
        part = [(time - start * restarts, value) for time, value in rows[first:after]]
        write_rows(folder / "cut" / named(start + phase_s, f"_{number:03}.csv"), part)
    whole, cut = review(write_rows(folder / "whole.csv", rows)), review(folder / "cut")
    assert timed_events(cut) == timed_events(whole)
    assert (cut["frames"], cut["alerts"]) == (whole["frames"], whole["alerts"])
    assert spells != CLOSING or whole["alerts"]["drowsy"]["count"] == 1


@settings(max_examples=6, phases=[Phase.explicit, Phase.generate])
@given(st.sets(st.integers(1, 59), min_size=1, max_size=4), st.floats(0, 0.99), st.booleans())
@example({8, 9, 30}, 0.9, True)
def test_a_clip_cut_anywhere_gives_the_events_of_the_whole(
    tmp_path_factory, whole_nap, cuts, phase_s, uploaded
):
    folder = tmp_path_factory.mktemp("clip")
    paths = write_cut(
        folder / "cut", nap(), sorted(cuts), start=MORNING + timedelta(seconds=phase_s)
    )
    cut = one_by_one(paths, folder / "out") if uploaded else review(folder / "cut")
    assert timed_events(cut) == whole_nap


def test_a_real_closure_across_two_files_is_one_sleep(data, tmp_path):
    clip = data / "clips" / "eyes_shut.mp4"
    with open_video(clip) as video:
        frames = [(image[::2, ::2].copy(), time) for image, time in video]
    whole = review(write_lossless(tmp_path / "whole.mov", frames, 30))
    cut = sum(time < 6.6 for _, time in frames)
    trip = one_by_one(write_cut(tmp_path / "cut", frames, [cut]), tmp_path / "out")
    assert_alike(timed_events(trip), timed_events(whole))
    (incident,) = trip["incidents"]
    assert (incident["kind"], incident["duration_s"]) == ("sleep", pytest.approx(4.5, abs=0.1))


def test_an_overlap_is_judged_once(tmp_path, whole_nap):
    write_cut(tmp_path / "cut", nap(), [30, 45], overlap=15)
    assert timed_events(review(tmp_path / "cut")) == whole_nap


def test_an_events_copy_is_not_counted_again(tmp_path):
    write_lids(tmp_path / "van" / "Normal" / named(0), (25, OPEN), (2, SHUT), (13, OPEN), rate=10)
    write_lids(tmp_path / "van" / "Event" / named(15), (10, OPEN), (2, SHUT), (8, OPEN), rate=10)
    write_lids(tmp_path / "van" / "Normal" / named(40), (2, OPEN), rate=10)
    trip = review(tmp_path / "van")
    assert (trip["frames"], trip["closures"], trip["unseen_s"]) == (420, 1, 0)


def test_a_new_file_is_the_only_one_decoded_and_no_look_is_stored(tmp_path):
    first, second = write_cut(tmp_path / "cut", nap(), [40])
    second.rename(tmp_path / "later")
    folder = review(first.parent)["folder"]
    assert "edges" not in (folder / "handover.json").read_text()
    assert (folder / "handover.json").stat().st_size < 4000
    (tmp_path / "later").rename(second)
    with mock.patch.object(file_video, "open_container", wraps=file_video.open_container) as opened:
        assert review(first.parent)["folder"] == folder
    assert {call.args[0] for call in opened.call_args_list} == {f"file:{second}"}


def test_a_handover_from_other_code_is_left_aside(tmp_path, whole_nap):
    first, second = write_cut(tmp_path / "cut", nap(), [12])
    assert analyze(first, "--output", tmp_path / "out") == 0
    (stored,) = tmp_path.glob("out/*/handover.json")
    stored.write_text(stored.read_text().replace("_held_s", "_kept_s"))
    with mock.patch.object(player.handover, "load", wraps=handover.load) as load:
        assert_alike(timed_events(one_by_one([second], tmp_path / "out")), whole_nap, 0.05)
    assert load.call_count == 1


def test_a_missing_piece_is_unavailable_until_it_comes(tmp_path):
    story = [blinking(20), [(8, OPEN), (4, SHUT), (8, OPEN)], blinking(20)]
    for number in 0, 2:
        write_lids(tmp_path / "van" / named(20 * number), *story[number], rate=10)
    trip = review(tmp_path / "van")
    (gap,) = trip["incidents"]
    assert (gap["kind"], gap["cause"]) == ("unavailable", "not_recorded")
    assert (gap["start_time"], gap["duration_s"]) == ("2027-01-04T08:30:19.900", 20.1)
    write_lids(tmp_path / "van" / named(20), *story[1], rate=10)
    assert [incident["kind"] for incident in review(tmp_path / "van")["incidents"]] == ["sleep"]


def test_trips_merge_and_part_without_losing_a_reviewers_notes(tmp_path):
    van, output = tmp_path / "van", tmp_path / "out"
    for seconds in 0, 500:
        write_lids(van / named(seconds), (2, OPEN))
    assert analyze(van, "--output", output) == 0
    for number, folder in enumerate(results(output).values()):
        (folder / "notes.txt").write_text(f"note {number}")
    for path in van.iterdir():
        path.unlink()
    write_lids(van / named(250), (2, OPEN))
    assert len(summaries(output)) == 2
    assert analyze(van, "--output", output) == 0
    (trip,) = summaries(output)
    assert (len(trip["segments"]), trip["frames"]) == (3, 180)
    assert analyze(van, "--output", output, "--join", "never") == 0
    assert [trip["frames"] for trip in summaries(output)] == [60] * 3
    assert sorted(path.read_text() for path in output.glob("*/*.txt")) == ["note 0", "note 1"]


@pytest.mark.parametrize(
    ("names", "options", "trips"),
    [
        (["a/" + named(0), "a/" + named(2), "a/" + named(400)], [], 2),
        (["a/" + named(0), "b/" + named(2)], [], 2),
        (["van1_" + named(0), "van2_" + named(2)], [], 2),
        (["2027-01-04/20270104_235958.csv", "2027-01-05/RO/20270105_000000.csv"], [], 1),
        (["part9.csv", "part10.csv"], [], 2),
        (["part9.csv", "part10.csv"], ["--join", "names"], 1),
        (["04.01.27 08-30-00.csv", "04.01.27 08-30-02.csv"], [], 2),
        (
            ["04.01.27 08-30-00.csv", "04.01.27 08-30-02.csv"],
            ["--time-pattern", "%d.%m.%y %H-%M-%S"],
            1,
        ),
    ],
)
def test_what_is_one_trip(tmp_path, names, options, trips):
    for name in names:
        write_lids(tmp_path / "in" / name, (2, OPEN), rate=10)
    assert analyze(tmp_path / "in", "--output", tmp_path / "out", *options) == 0
    found = summaries(tmp_path / "out")
    assert (len(found), sum(trip["frames"] for trip in found)) == (trips, 20 * len(names))
    assert names[0] in results(tmp_path / "out")


def test_a_bad_file_within_a_trip_is_named_and_the_rest_go_on(tmp_path, capsys):
    paths = write_cut(tmp_path / "cut", nap(), [15, 45])
    paths[1].write_bytes(b"junk" * 99)
    for _ in range(2):
        assert analyze(tmp_path / "cut", "--output", tmp_path / "out") == 1
        assert f"FAILED {paths[1].name}" in capsys.readouterr().err
    assert [trip["frames"] for trip in summaries(tmp_path / "out")] == [30]


def test_damaged_frames_are_read_again_from_their_source(tmp_path):
    write_lids(tmp_path / "van" / named(0), (2, OPEN))
    (review(tmp_path / "van")["folder"] / "frames.parquet").write_bytes(b"junk")
    write_lids(tmp_path / "van" / named(2), (2, OPEN))
    assert review(tmp_path / "van")["frames"] == 120


@pytest.mark.parametrize(
    ("road", "cabin"), [("{}_NF.mov", "{}_NR.mov"), ("Front/{}.mov", "Cabin/{}.mov")]
)
def test_the_road_beside_the_cabin_is_passed_over_even_if_it_came_first(tmp_path, road, cabin):
    def write(name, frames):
        return [write_lossless(tmp_path / "in" / name.format(named(s, "")), frames) for s in (0, 1)]

    write(road, list(film((1, []), rate=5)))
    assert review(tmp_path / "in")["perclos"] is None
    first, _ = write(cabin, nap()[:15])
    assert tmp_path / "in" / review(tmp_path / "in")["name"] == first
    assert (tmp_path / "in-reports" / "index.html").read_text().count("another lens") == 2


def stamped(path, frames, created):
    write_lossless(plain := path.with_suffix(".tmp.mov"), frames)
    with av.open(plain) as source, av.open(path, "w") as copy:
        copy.metadata["creation_time"] = created
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.dts is not None, source.demux()):
            packet.stream = stream
            copy.mux(packet)
    plain.unlink()


@pytest.mark.parametrize(
    ("options", "start_time"),
    [
        ([], "2027-01-04T08:30:00.000+00:00"),
        (["--timezone", "America/Chicago"], "2027-01-04T02:30:00.000-06:00"),
        (["--metadata-time", "local", "--timezone", "+05:30"], "2027-01-04T08:30:00.000+05:30"),
        (["--metadata-time", "end"], "2027-01-04T08:29:59.000+00:00"),
    ],
)
def test_start_times_from_metadata(tmp_path, options, start_time):
    for second in 0, 1:
        path = tmp_path / "in" / f"GRMN000{second}.mov"
        stamped(path, nap()[:15], f"2027-01-04T08:30:0{second}Z")
    assert review(tmp_path / "in", *options)["start_time"] == start_time


def test_files_that_were_copied_at_one_time_are_not_an_overlap(tmp_path):
    for number in 0, 1:
        stamped(tmp_path / "in" / f"clip{number}.mov", nap()[:30], f"2027-01-04T08:30:0{number}Z")
    assert analyze(tmp_path / "in", "--output", tmp_path / "out") == 0
    assert [trip["frames"] for trip in summaries(tmp_path / "out")] == [30, 30]


def test_no_time_is_guessed(tmp_path):
    assert (
        review(write_lids(tmp_path / "a.csv", (2, OPEN)), "--timezone", "UTC")["start_time"] is None
    )
    twice = review(
        write_lids(tmp_path / "20271031_023000.csv", (2, OPEN)), "--timezone", "Europe/Berlin"
    )
    assert (twice["start_time"], len(twice["notes"])) == ("2027-10-31T02:30:00.000", 1)


def test_a_table_states_its_own_start_and_hours_follow_the_clocks_change(tmp_path):
    rows = (f"2027-03-28T00:59:{50 + n / 10:06.3f}Z,4,4\n" for n in range(100))
    (van := tmp_path / "van").mkdir()
    (van / "1.csv").write_text("time,right,left\n" + "".join(rows))
    rows = (f"2027-03-28T01:00:{n / 10:06.3f}Z,4,4\n" for n in range(51))
    (van / "2.csv").write_text("time,right,left\n" + "".join(rows))
    hours = review(van, "--timezone", "Europe/Berlin")["hours"]
    assert hours == [[None, "2027-03-28T01", 10, 0], [None, "2027-03-28T03", 5, 0]]


NAPS = (5, OPEN), (2, SHUT), (8, OPEN), (4, SHUT), (1, OPEN)


def speeds(trip):
    return [(i["speed_kmh"], i["low_speed"]) for i in trip["incidents"]]


def test_a_log_gives_speed_and_place_once_its_clock_is_known_and_they_outlast_it(tmp_path):
    van = write_lids(tmp_path / "van" / named(), *NAPS).parent
    write_gpx(van / "day.gpx", MORNING - timedelta(hours=1, seconds=30), [0] * 40 + [72] * 90)
    unplaced = review(van)
    assert (speeds(unplaced), "--timezone" in unplaced["notes"][0]) == ([(None, False)] * 2, True)
    placed = review(van, "--timezone", "Europe/Paris")
    assert speeds(placed) == [(0, True), (72, False)]
    assert (placed["incidents"][1]["latitude"], placed["hours"][0][2]) == (
        50.0045,
        pytest.approx(10.8, abs=0.1),
    )
    assert "day.gpx" not in (tmp_path / "van-reports" / "index.html").read_text()
    shutil.rmtree(van)
    write_lids(van / named(20), (2, OPEN))
    assert review(van, "--timezone", "Europe/Paris")["incidents"] == placed["incidents"]


def test_a_log_with_its_recordings_name_needs_no_clock(tmp_path):
    for name in "a/drive.csv", "b/drive.csv", f"c/{named()}":
        write_lids(tmp_path / name, *NAPS)
    (tmp_path / "c" / named(0, ".tsv")).write_text(
        "time\tspeed_kmh\n8:29:00\t0\n8:30:00\t0\n8:30:09\t0\n8:30:10\t72\n8:30:20\t72\n"
    )
    write_gpx(tmp_path / "a" / "drive.gpx", MORNING, [0] * 10 + [72] * 10)
    (tmp_path / "b" / "drive.txt").write_text("time;speed_mph\n0;0\n9;0\n10;44,74\n20;44,74\n")
    assert [speeds(review(tmp_path / name)) for name in "abc"] == [[(0, True), (72, False)]] * 3


def test_a_parked_vehicles_log_mutes_no_other(tmp_path):
    for vehicle in "van1", "van2":
        write_lids(tmp_path / "in" / f"{vehicle}_{named()}", *NAPS)
    for name in "van1.gpx", "someones.gpx":
        write_gpx(tmp_path / "in" / name, MORNING, [0] * 60)
    assert analyze(tmp_path / "in", "--output", tmp_path / "out", "--timezone", "UTC") == 0
    assert [speeds(t)[0] for t in summaries(tmp_path / "out")] == [(0, True), (None, False)]


def crew(output):
    return [(row["driver"], row["vehicle"]) for row in table(output / "incidents.csv")]


@pytest.mark.parametrize(
    ("folder", "options", "expected"),
    [
        ("north/B 12/Zoë/DCIM", ["--folders", "*/vehicle/driver"], ("Zoë", "B 12")),
        ("truck-7/driver_Zoë", [], ("Zoë", "truck-7")),
        ("drivers/Zoë/monday", [], ("Zoë", "")),
        ("monday", [], ("", "")),
    ],
)
def test_who_drove_from_the_folders(tmp_path, folder, options, expected):
    write_lids(tmp_path / "in" / folder / named(), *NAPS, rate=10)
    assert analyze(tmp_path / "in", "--output", tmp_path / "out", *options) == 0
    assert crew(tmp_path / "out") == [expected] * 2


@pytest.mark.parametrize(
    ("roster", "drivers"),
    [
        ("vehicle,driver\nB 12,A\nB 13,B\n,Spare\n", "AA"),
        (
            "Driver;Vehicle;Date;Start;End\nA;b12;03.01.2027;22:00;8:30:10\nB;b12;04.01.2027;8:30:10;16:00\n",
            "AB",
        ),
        ("driver,vehicle,start,end\nA,B12,,\nB,B12,2027-01-04 08:30:10,2027-01-04\n", "AB"),
        ("driver,file\nA,b-12\\20270104_083000.csv\nB,20270104_083001.csv\n", "AA"),
        ("driver,vehicle,date\nA,B12,2027-01-04\nB,B12,2027-01-04\n", ["", ""]),
        ("driver,vehicle,date\nA,B12,2027-01-05\n", ["", ""]),
    ],
)
def test_who_drove_from_a_roster(tmp_path, roster, drivers):
    write_lids(tmp_path / "in" / "b-12" / named(), *NAPS, rate=10)
    (tmp_path / "roster.csv").write_text(roster)
    trip = review(tmp_path / "in", "--roster", tmp_path / "roster.csv")
    assert [driver for driver, _ in crew(trip["folder"])] == list(drivers)
    assert sum(hour[2] for hour in trip["hours"]) == pytest.approx(trip["duration_s"])
