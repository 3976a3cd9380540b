"""A log or a report folder gives the same states again, and records its settings."""

import json
import pickle

import pytest
from helpers import DRIVER, asleep, film, write_video

from edgedrowsy import Calibration, Monitor, open_video
from edgedrowsy.analysis.recordings import Recording
from edgedrowsy.cli import main
from edgedrowsy.io.jsonl import Log, LogWriter
from edgedrowsy.io.setup import Setup


def command(*words):
    return main(list(map(str, words)))


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """A video, and its log with a calibration and a setting of its own."""
    folder = tmp_path_factory.mktemp("drive")
    story = (10.5, [DRIVER]), (2, [asleep(DRIVER)]), (1, [DRIVER]), (0.5, [])
    video, log = write_video(folder / "drive.mp4", film(*story, rate=15)), folder / "drive.jsonl"
    Calibration(5.5, 0.2, 10, -5).save(stored := folder / "driver.json")
    options = "--calibration", stored, "--set", "microsleep_s=1.5"
    assert command("analyze", video, "--output", folder / "reports", *options) == 0
    assert command("run", video, "--jsonl", log, *options) == 0
    return video, log, next(folder.glob("reports/*/summary.json")).parent


def test_a_log_replays_byte_for_byte(drive, tmp_path, capsys):
    assert command("replay", drive[1], "--jsonl", tmp_path / "again.jsonl") == 0
    assert (tmp_path / "again.jsonl").read_bytes() == drive[1].read_bytes()
    shown = capsys.readouterr().out
    assert "ALERT microsleep: eyes shut since 10.5" in shown
    assert "microsleep_s=1.5" in shown


def test_a_report_folder_replays_as_the_log_does(drive, tmp_path):
    assert command("replay", drive[2], "--jsonl", tmp_path / "again.jsonl") == 0
    again, live = rows(tmp_path / "again.jsonl"), rows(drive[1])
    assert [row | {"source": ""} for row in again] == [row | {"source": ""} for row in live]
    assert "microsleep_s=1.5" in (drive[2] / "report.html").read_text()


def test_a_replay_takes_other_settings_and_records_them(drive, tmp_path):
    again = tmp_path / "again.jsonl"
    assert command("replay", drive[1], "--jsonl", again, "--set", "sleep_s=1.75") == 0
    settings = rows(again)[0]["settings"]
    assert (settings["microsleep_s"], settings["sleep_s"]) == (1.5, 1.75)
    assert [row["raised"] for row in rows(again) if row["raised"]] == [["microsleep"], ["sleep"]]


def test_a_log_cut_by_a_power_loss_replays_as_far_as_it_goes(drive, tmp_path, capsys):
    (cut := tmp_path / "cut.jsonl").write_bytes(drive[1].read_bytes()[:-40] + bytes(99))
    assert command("replay", cut) == 0
    assert "cut short" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "", "holds no states"),
        (lambda text: "time,right\n1,2\n", "line 1: not a state"),
        (
            lambda text: text.replace('"format_version":1}', '"format_version":2}'),
            "later edgedrowsy",
        ),
        (lambda text: text.replace('"speed_kmh":null', '"speed_kmh":"fast"'), "line 1"),
        (lambda text: text.replace('"camera":"live",', ""), "it lacks 'camera'"),
        (lambda text: text + text, "another log begins"),
    ],
)
def test_a_damaged_log_names_the_cause(drive, tmp_path, capsys, change, cause):
    (path := tmp_path / "bad.jsonl").write_text(change(drive[1].read_text()))
    assert command("replay", path) == 1
    assert cause in capsys.readouterr().err


def test_a_replay_never_overwrites_its_input(drive):
    for log, output in (drive[1], drive[1]), (drive[2], drive[2] / "frames.parquet"):
        before = output.read_bytes()
        assert command("replay", log, "--jsonl", output) == 1
        assert output.read_bytes() == before


def test_a_state_with_reasons_is_still_immutable(drive):
    recording = Recording(drive[1])
    state = next(state for state in recording.states(recording.setup) if state.alerts)
    assert len({state, pickle.loads(pickle.dumps(state))}) == 1
    with pytest.raises(TypeError):
        state.reasons.clear()


def test_every_real_clip_replays_exactly_and_scores_as_documented(data, tmp_path, capsys):
    clips = [p for p in (data / "clips").iterdir() if p.suffix != ".csv"]
    clips += data.glob("footage/*/*.mp4")
    assert len(clips) > 300
    monitor = Monitor()
    for clip in clips:
        monitor.reset()
        with open_video(clip) as video:
            live = [monitor.update(*frame) for frame in video]
        log = tmp_path / clip.relative_to(data).with_suffix(".jsonl")
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as file:
            file.writelines(map(LogWriter(str(clip), Setup()).line, live))
        monitor.reset()
        assert list(map(monitor.replay, Log(log))) == live, clip
    labels = data / "footage" / "episodes.csv"
    assert command("score", tmp_path / "footage", "--labels", labels, "--json") == 0
    (row,) = json.loads(capsys.readouterr().out)["scores"]
    assert (row["episodes"], row["missed"]) == (2, 0)
    assert row["false_alerts"] <= 3
