"""What release 0.1.0 wrote still opens. The samples are of one drawn drive, at 5 frames a second.

The stored page has had its scripts, the plotting library, taken out.
"""

import json
import shutil

import pytest
from fleets import analyze, table
from helpers import DRIVER, OPEN, asleep, play_people
from needs import ROOT

from edgedrowsy import Calibration, Monitor
from edgedrowsy.analysis.recordings import Recording
from edgedrowsy.cli import main
from edgedrowsy.io.setup import Setup

STORED = ROOT / "tests" / "stored"
ROWS = [json.loads(line) for line in (STORED / "log-1.jsonl").read_text().splitlines()]


def assert_as_released(states, within):
    assert len(states) == len(ROWS)
    for state, row in zip(states, ROWS, strict=True):
        assert state.status == row["status"]
        assert list(state.eyelids) == pytest.approx(row["eyelids"], abs=within)
        assert state.probabilities == pytest.approx(row["probabilities"], abs=within)
    for alert in "microsleep", "sleep":
        raised_at = next(row["time"] for row in ROWS if alert in row["alerts"])
        assert [s.time for s in states if alert in s.raised] == [pytest.approx(raised_at, abs=0.21)]


def test_a_model_folder():
    story = (10.4, [DRIVER]), (3.4, [asleep(DRIVER)]), (0.6, [DRIVER]), (0.4, [])
    assert_as_released(play_people(Monitor(model=STORED / "model-1"), *story, rate=5), 0.3)


def test_a_calibration():
    stored = json.loads((STORED / "calibration-1.json").read_text())
    loaded = Monitor(calibration=Calibration.load(STORED / "calibration-1.json")).calibration
    unknown = dict.fromkeys(["gaze_yaw", "gaze_pitch", "rested_share"])
    assert loaded.to_dict() == stored | unknown | {"format_version": 2}
    assert loaded.open_level == pytest.approx(OPEN, abs=1)


@pytest.mark.parametrize("name", ["log-1.jsonl", "report-1"])
def test_a_log_and_a_report_folder_replay(name, capsys):
    states = Recording(STORED / name).states(Setup(model=str(STORED / "model-1")))
    assert_as_released(list(states), 0.02)
    assert main(["replay", str(STORED / name)]) == 0
    assert "Release 0.1.0 kept no speed" in capsys.readouterr().out


def test_a_line_of_today_holds_every_field_of_a_released_one(monitor):
    today = play_people(monitor, (0.1, [DRIVER]))[-1].to_dict()
    assert ROWS[0].keys() - today.keys() == {"format_version"}
    assert ROWS[0]["face"].keys() == today["face"].keys()


def test_a_report_folder_is_ranked_beside_new_ones(tmp_path):
    shutil.copytree(STORED / "report-1", tmp_path / "reports" / "drive-0123456789")
    (tmp_path / "new.csv").write_text("time,right,left\n0,4,4\n0.1,4,4\n")
    assert analyze(tmp_path / "new.csv", "--output", tmp_path / "reports") == 0
    rows = table(tmp_path / "reports" / "index.csv")
    ranking = [(row["name"].rpartition("/")[2], row["worst"]) for row in rows]
    assert ranking == [("drive.mp4", "sleep"), ("new.csv", "no alert")]
    (incident,) = table(tmp_path / "reports" / "incidents.csv")
    assert [incident[name] for name in ("kind", "start", "duration_s")] == [
        "sleep",
        "10.351",
        "3.300",
    ]
