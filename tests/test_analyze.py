"""Trip reports, from one file to a cluster."""

import csv
import json
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
from distributed import LocalCluster
from helpers import DRIVER, OPEN, SHUT, asleep, blinking, film, times, wait_for, write_video
from needs import program
from playwright.sync_api import sync_playwright
from pyarrow import parquet

from edgedrowsy.analysis.timeline import COLUMNS, MOST_SPANS, NARROWEST, WIDEST, Timeline
from edgedrowsy.cli import main

HOSTILE = "=1+1 <img src=x onerror=alert(1)> Zoë.CSV"


def write_lids(path, *spells, rate=30):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (
        f"{t:.4f},{value},{value}\n".replace("None", "") for t, value in times(*spells, rate=rate)
    )
    path.write_text("time,right,left\n" + "".join(rows))


def analyze(*arguments):
    return main(["analyze", *map(str, arguments)])


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def results(output):
    return {json.loads(p.read_text())["name"]: p.parent for p in output.glob("[!.]*/summary.json")}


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
    return drives, output, analyze(drives, "--output", output, "--jobs", 2)


@pytest.fixture(scope="module")
def browser():
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=quiet)


@pytest.fixture
def page(browser):
    page, troubles = browser.new_page(offline=True, viewport={"width": 1200, "height": 1200}), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request.url),
    )
    yield page
    page.close()
    assert not troubles


def plotted_alerts(page):
    page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
    return page.evaluate("Bokeh.documents[0].get_model_by_name('alerts').data_source.data.alert")


def test_a_bad_file_is_named_and_the_rest_are_ranked(fleet):
    _, output, status = fleet
    assert status == 1
    assert "broken.mp4" in (output / "index.html").read_text()
    ranking = [(row["name"], row["worst"]) for row in table(output / "index.csv")]
    assert ranking == [
        ("night.MP4", "sleep"),
        (f"'{HOSTILE}", "microsleep"),
        ("tuesday/drive.csv", "mostly unseen"),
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


def test_the_pages_work_offline_and_names_stay_text(fleet, page):
    page.goto((fleet[1] / "index.html").as_uri())
    page.get_by_role("link", name=HOSTILE).click()
    assert page.title() == HOSTILE
    assert plotted_alerts(page) == ["microsleep"]
    span = (
        "(r => r.end - r.start)([...Bokeh.documents[0].all_models].find(m => m.min_interval == 1))"
    )
    before = page.evaluate(span)
    page.mouse.move(600, 400)
    page.mouse.wheel(0, -300)
    page.wait_for_function(f"{span} < {0.9 * before}")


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


def test_pictures_appear_only_on_request(fleet, tmp_path):
    assert "image/jpeg;base64" not in (results(fleet[1])["night.MP4"] / "report.html").read_text()
    assert analyze(fleet[0] / "night.MP4", "--output", tmp_path, "--pictures") == 0
    assert next(tmp_path.glob("*/report.html")).read_text().count("image/jpeg;base64") == 2


def test_someone_elses_index_is_not_overwritten(fleet, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert analyze(fleet[0], "--output", tmp_path) == 1
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_ten_hour_drive_is_a_small_page_with_every_alert(tmp_path, page):
    write_lids(tmp_path / "long.csv", *[(178.8, OPEN), (1.2, SHUT)] * 200, (1, OPEN), rate=10)
    assert analyze(tmp_path / "long.csv", "--output", tmp_path / "out") == 0
    (report,) = tmp_path.glob("out/*/report.html")
    assert report.stat().st_size < 5e6
    page.goto(report.as_uri())
    assert plotted_alerts(page).count("microsleep") == 200


def test_thinning_is_bounded_and_keeps_extremes():
    timeline, rows = Timeline(), np.full((300_000, COLUMNS), 4.0)
    rows[:, 0], rows[123_456, 1:] = np.arange(len(rows)) / 30, np.nan
    rows[123_456, [NARROWEST, WIDEST]] = 0, 9
    for chunk in np.array_split(rows, 20):
        timeline.add(chunk)
    assert MOST_SPANS / 2 <= len(timeline.rows) <= MOST_SPANS
    assert (timeline.rows[:, NARROWEST].min(), timeline.rows[:, WIDEST].max()) == (0, 9)


def test_a_dask_cluster_gives_the_same_results(fleet, tmp_path):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        assert (
            analyze(fleet[0], "--output", tmp_path, "--scheduler", cluster.scheduler_address) == 1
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
    assert analyze(data / "clips", "--output", tmp_path, "--jobs", 2) == 0
    names = [row["name"] for row in table(tmp_path / "index.csv")]
    assert len(names) == len(list(tmp_path.glob("*/report.html"))) == 14
    assert all(
        names.index("eyes_shut.mp4") < names.index(name) for name in names if "blinks" in name
    )
