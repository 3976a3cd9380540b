"""Trip reports, from one file to a cluster."""

import base64
import json
import os
import subprocess
import sys
import zlib

import numpy as np
import psutil
import pyarrow
import pytest
from distributed import LocalCluster
from fleets import HOSTILE as NAME
from fleets import analyze, analyze_on_dask, results, table, write_lids
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, film, wait_for, write_video
from pyarrow import parquet

from edgedrowsy.analysis import timeline

HOSTILE = f"{NAME}.CSV"


def stamps(output):
    return {
        name: (folder / "summary.json").stat().st_mtime_ns
        for name, folder in results(output).items()
    }


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    drives, output = tmp_path_factory.mktemp("drives"), tmp_path_factory.mktemp("reports")
    write_lids(drives / "monday" / "drive.csv", *blinking(60), (0.5, OPEN))
    write_lids(drives / "tuesday" / "drive.csv", (20, None), (5, OPEN))
    write_lids(drives / HOSTILE, *blinking(20), (1, OPEN), (1.5, SHUT))
    frames = list(film((1, [DRIVER]), (3.5, [asleep(DRIVER)]), (0.5, [DRIVER])))
    write_video(drives / "night.MP4", frames)
    cut = write_video(drives / "cut.mkv", film((5, [DRIVER])))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (drives / "broken.mp4").write_bytes(b"junk" * 99)
    (drives / "fuel.csv").write_text("date,litres\n")
    return drives, output, analyze_on_dask(drives, "--output", output, "--jobs", 2)


def test_a_bad_file_is_named_and_the_rest_are_ranked(fleet):
    _, output, status = fleet
    assert status == 1
    assert "broken.mp4" in (output / "index.html").read_text()
    ranking = [(row["name"], row["worst"]) for row in table(output / "index.csv")]
    assert ranking == [
        ("night.MP4", "sleep"),
        (f"'{HOSTILE}", "microsleep"),
        ("tuesday/drive.csv", "unavailable"),
        ("monday/drive.csv", "no alert"),
        ("cut.mkv", "no alert"),
    ]
    assert "incomplete" in (results(output)["cut.mkv"] / "report.html").read_text()


def test_figures_events_and_frames(fleet):
    folders = results(fleet[1])
    summary = json.loads((folders["monday/drive.csv"] / "summary.json").read_text())
    assert (summary["blinks"], summary["unseen_s"]) == (15, pytest.approx(0))
    assert summary["blinks_per_minute"] == pytest.approx(15, abs=0.2)
    assert summary["perclos"] == pytest.approx(0.1 / 4, abs=0.01)
    events = [
        (row["kind"], round(float(row["start"])))
        for row in table(folders["night.MP4"] / "events.csv")
    ]
    assert events == [("closure", 1), ("microsleep", 2), ("sleep", 4)]
    assert [row["kind"] for row in table(folders[HOSTILE] / "events.csv")][-2:] == [
        "closure",
        "microsleep",
    ]
    frames = parquet.read_table(folders["night.MP4"] / "frames.parquet").to_pandas()
    assert len(frames) == 150
    assert frames["time"][frames["sleep"]].min() == pytest.approx(4, abs=0.05)


def test_a_second_run_does_only_what_changed(fleet, tmp_path):
    drive, output = tmp_path / "in" / "a.csv", tmp_path / "in" / "reports"
    for path in (drive, drive.with_name("b.csv")):
        write_lids(path, (2, OPEN))
    assert analyze(drive.parent, "--output", output) == 0
    before = stamps(output)
    (notes := results(output)["a.csv"] / "notes.txt").write_text("seen")
    write_lids(drive, (2, OPEN), (2, SHUT))
    assert analyze(drive.parent, "--output", output) == 0
    assert {name for name, stamp in stamps(output).items() if stamp != before[name]} == {"a.csv"}
    assert (table(output / "index.csv")[0]["worst"], notes.read_text()) == ("microsleep", "seen")


def test_nothing_holds_a_picture_unless_asked(fleet):
    endings = {path.suffix for path in fleet[1].rglob("*.*")}
    assert endings <= {".html", ".csv", ".json", ".parquet", ".lock"}
    assert "data:image" not in (results(fleet[1])["night.MP4"] / "report.html").read_text()


@pytest.mark.parametrize("name", ["index.html", "events.csv"])
def test_someone_elses_file_is_not_overwritten(fleet, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert analyze(fleet[0], "--output", tmp_path) == 1
    assert (tmp_path / name).read_text() == "mine"


def test_the_chart_is_bounded_and_keeps_a_gap(fleet, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_STEPS", 100)
    frames = parquet.read_table(results(fleet[1])["monday/drive.csv"] / "frames.parquet")
    thinned = timeline.Timeline()
    for batch in pyarrow.concat_tables([frames[:600], frames[1200:]]).to_batches(170):
        thinned.add(pyarrow.Table.from_batches([batch]))
    packed = thinned.packed()
    rows = np.frombuffer(zlib.decompress(base64.b64decode(packed["bytes"])), np.uint8)
    lines = dict(zip(packed["scales"], rows.reshape(len(packed["scales"]), -1), strict=True))
    assert (packed["step_s"], len(lines["openness"]), "speed" in lines) == (0.8, 76, False)
    assert np.flatnonzero(lines["unavailable"] == 100).tolist() == list(range(25, 50))


def test_a_dask_cluster_gives_the_same_results(fleet, tmp_path):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        assert (
            analyze_on_dask(
                fleet[0], "--output", tmp_path, "--scheduler", cluster.scheduler_address
            )
            == 1
        )
    for pattern in ("index.csv", "*/events.csv", "*/frames.parquet", "*/summary.json"):
        local, remote = (
            [path.read_bytes() for path in sorted(folder.glob(pattern))]
            for folder in (fleet[1], tmp_path)
        )
        assert local == remote


@pytest.mark.parametrize("victim", ["worker", "command"])
def test_a_kill_loses_and_repeats_nothing(tmp_path, victim):
    drives, output = tmp_path / "drives", tmp_path / "out"
    for name in "abc":
        write_lids(drives / f"{name}.csv", *blinking(900), (2, SHUT))
    run = psutil.Popen(
        [sys.executable, "-m", "edgedrowsy", "analyze", drives, "--output", output],
        stderr=subprocess.DEVNULL,
    )
    wait_for(lambda: results(output) and list(output.glob(".*/new/events.csv")))
    children, done = run.children(recursive=True), stamps(output)
    if victim == "worker":
        max(children, key=lambda child: child.cpu_times().user).kill()
        assert run.wait(120) == 0
    else:
        run.kill()
        run.wait()
        wait_for(
            lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children)
        )
        assert analyze(drives, "--output", output) == 0
    assert done.items() <= stamps(output).items()
    assert [row["microsleep"] for row in table(output / "index.csv")] == ["1"] * 3
    assert not [name for name in os.listdir(output) if name.startswith(".")]


def test_the_real_clips(data, tmp_path):
    assert analyze(data / "clips", "--output", tmp_path) == 0
    names = [row["name"] for row in table(tmp_path / "index.csv")]
    assert len(names) == len(list(tmp_path.glob("*/report.html"))) == 14
    assert all(
        names.index("eyes_shut.mp4") < names.index(name) for name in names if "blinks" in name
    )
    minute = results(tmp_path)["blinks_2.avi"]
    assert sum(path.stat().st_size for path in minute.iterdir()) < 150_000
