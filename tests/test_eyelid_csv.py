"""Eyelid files as trackers and spreadsheets really save them."""

import pytest

from edgedrowsy.errors import DataError
from edgedrowsy.io.eyelid_csv import EyelidTable

CLEAN = "time,right,left\n0.0,4.5,4.25\n0.1,,0.5\n0.2,4.0,nan\n"
ROWS = [(4.5, 4.25, 0.0, None), (None, 0.5, 0.1, None), (4.0, None, 0.2, None)]


def read(tmp_path, content):
    (path := tmp_path / "lids.csv").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return [(*m.eyelids, m.time, m.speed_kmh) for m in EyelidTable(path)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").upper(),
        ("Fahrer: Müller, Montag\n\nsep=,\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN + "0.2,1,1\n",
        CLEAN.replace("25\n", "25\0\0\n"),
        '"Left","note","Time ms","Right"\n"4,25","a, b",0,4.5\n0.5,,100,\n,,200,4\n',
    ],
    ids=[
        "clean",
        "BOM",
        "CR",
        "semicolons",
        "tabs",
        "capitals",
        "title",
        "blank rows",
        "repeated time",
        "padded",
        "quoted",
    ],
)
def test_the_same_rows(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_aspect_ratios_and_speed(tmp_path):
    rows = read(tmp_path, "time,ear,speed_kmh\n0,0.25,50\n0.1,0.25,\n")
    assert rows == [(4.2, 4.2, 0, 50), (4.2, 4.2, 0.1, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("left", "links"), "columns"),
        (CLEAN.replace("left", "left,left"), "two columns"),
        (CLEAN.replace("4.25", "wide"), "line 2: left 'wide'"),
        (CLEAN.replace(".", ","), "line 2: .*decimal commas"),
        (CLEAN.replace("0.2,", "0.05,"), "line 4: the time goes back"),
        (CLEAN.replace("0.1,", ","), "line 3: the time is missing"),
        ("time,right,left\n", "fewer than two"),
        ("time,right,left\n0,4,4\n33,4,4\n67,4,4\n", "time_ms"),
        ("time,right,left\n0,0.3,0.3\n0.1,0.3,0.3\n", "ear_right"),
        ("time,right,left\n0,30,30\n0.1,30,30\n", "too large"),
    ],
)
def test_a_message_names_the_cause(tmp_path, content, cause):
    with pytest.raises(DataError, match=cause):
        read(tmp_path, content)
