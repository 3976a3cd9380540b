"""Cameras' file names, speed logs and rosters, as they really come."""

import math
from datetime import datetime, timezone
from functools import reduce
from operator import xor
from pathlib import PurePath

import numpy as np
import pytest
from fleets import MORNING, analyze, write_gpx
from hypothesis import given
from hypothesis import strategies as st

from edgedrowsy.errors import DataError
from edgedrowsy.io.camera_names import read_name
from edgedrowsy.io.duties import DutyRoster
from edgedrowsy.io.moments import to_moment
from edgedrowsy.io.routes import read_route

UNIX = MORNING.replace(tzinfo=timezone.utc).timestamp()
LENSES = {
    "%Y%m%d_%H%M%S_EI": "i",
    "NO%Y%m%d-%H%M%S-000123F": "f",
    "%Y_%m%d_%H%M%S_001R": "r",
    "RO/%Y%m%d%H%M%S_000123PI": "i",
    "REC_%Y_%m_%d_%H_%M_%S_F": "f",
    "%Y%m%d_%H%M%S_0001_N_B": "b",
    "%y%m%d_%H%M%S_001_FH": "fh",
    "%Y-%m-%d/%Y-%m-%d_%H-%M-%S-front": "front",
    "ch02_%Y%m%d%H%M%S": "ch02",
    "Cabin/%Y-%m-%dT%H.%M.%S": "cabin",
}


@given(st.datetimes(datetime(2001, 1, 1), datetime(2099, 1, 1)), st.sampled_from(list(LENSES)))
def test_the_usual_names_give_a_time_a_lens_and_one_rig(moment, form):
    named = read_name(PurePath("/van", f"{moment:{form}}.MP4"))
    assert (named.start, named.lens) == (moment.replace(microsecond=0), LENSES[form])
    assert named.rig == (("/", "van"), "")


@pytest.mark.parametrize("name", ["20271304_083000", "040127_083000", "20270104", "GRMN0001"])
def test_other_digits_are_no_time(name):
    assert read_name(PurePath("/20270104_083000", f"{name}.mp4")).start is None


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("4.1.2027 8:30", "2027-01-04T08:30:00"),
        ("1/13/2027 8:30 PM", "2027-01-13T20:30:00"),
        ("2027/01/04 8:30 UTC+1", "2027-01-04T08:30:00+01:00"),
        *((text, None) for text in ("04/01/2027 8:30", "8:30", "46391", "2027-01-04 08:30 CST")),
    ],
)
def test_a_date_is_read_only_if_it_is_clear(text, moment):
    if moment:
        assert to_moment(text, "start").isoformat() == moment
    else:
        with pytest.raises(DataError, match=r"start '.*' is no"):
            to_moment(text, "start")


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


NMEA = "".join(
    [
        sentence("GPRMC,082959.00,V,,,,,,,040127,,,N"),
        "[1799051400000]"
        + sentence("GPRMC,083000.00,A,3330.000,S,07030.000,W,38.877,0,040127,,,A"),
        sentence("GPGGA,083000.00,3330.000,S,07030.000,W,1,08,0.9,545.4,M,46.9,M,,"),
        sentence("GPRMC,083000.50,A,3330.000,S,07030.000,W,99,0,040127,,,A").replace("99", "10"),
        sentence("GNRMC,083001,A,3330.000,S,07030.000,W,38.877,,040127,,"),
        "$GPRMC,083002,A,33",
    ]
)


@pytest.mark.parametrize(
    ("name", "text", "clock"),
    [
        ("a.nmea", NMEA, "utc"),
        ("a.txt", NMEA, "utc"),
        (
            "a.csv",
            f"timestamp,speed_m_s,lat,lon\n{UNIX + 1},20,-33.5,-70.5\n{UNIX},20,-33.5,-70.5\n",
            "utc",
        ),
        (
            "a.csv",
            "Log\nDate;Time;Speed (km/h);Latitude;Longitude\n"
            "04.01.2027;08:30:00;72;-33,5;-70,5\n04.01.2027;08:30:01;72;-33,5;-70,5\n04.01.2",
            "local",
        ),
    ],
    ids=["nmea", "nmea as text", "unix times", "a spreadsheet's"],
)
def test_each_kind_of_log_gives_the_same_fixes(tmp_path, name, text, clock):
    (tmp_path / name).write_text(text)
    route = read_route(tmp_path / name)
    assert route.clock == clock
    np.testing.assert_allclose(
        route.fixes - [UNIX, 0, 0, 0], [[0, 72, -33.5, -70.5], [1, 72, -33.5, -70.5]], atol=1e-3
    )


def test_a_cut_gpx_without_speeds_gives_them_from_its_places(tmp_path):
    path = write_gpx(tmp_path / "a.gpx", MORNING, [0] * 5)
    path.write_text(path.read_text().replace("<speed>0.0</speed>", "")[:-50])
    assert read_route(path).fixes[:, 1] == pytest.approx([40] * 4, abs=0.1)


def test_a_receiver_without_a_fix_does_not_say_that_the_vehicle_stands(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "time,speed_kmh,lat,lon\n0,0,0,0\n1,-1,50,5\n2,80,50,5\n"
    )
    assert list(map(math.isnan, read_route(path).fixes[:, 1])) == [True, True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,speed\n0,20\n", "no unit"),
        ("time,speed_kmh\n01/02/2027 8:30:00,20\n", "line 2.*year-month-day"),
        ("time,speed_kmh\n46391.35417,20\n46391.35418,20\n", "not in seconds"),
        ("time,lat,lon\n0,5030.1,530.2\n", "not in degrees"),
    ],
)
def test_a_log_that_could_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(DataError, match=cause):
        read_route(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,vehicle\nA,1\n", "missing: driver"),
        ("driver,depot\nA,1\n", "needs a column"),
        ("driver,start,end\nA,2027-01-04 9:00,2027-01-04 8:00\n", "line 2: it ends before"),
        ("driver,date\nA,01/02/2027\n", "line 2.*year-month-day"),
    ],
)
def test_a_roster_that_could_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(DataError, match=cause):
        DutyRoster(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "option", ["--timezone=Mars/Base", "--timezone=../x", "--time-pattern=%H%M", "--folders=car"]
)
def test_a_mistaken_option_is_refused_before_any_work(tmp_path, capsys, option):
    assert analyze(tmp_path, "--output", tmp_path / "out", option) == 1
    assert "found no" not in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
