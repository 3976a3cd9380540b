"""The monitor beside MediaPipe, the paper's pipeline and dlib, on the same frames."""

import csv
import re
from itertools import takewhile

import cv2
import peers
import pytest
from footage import player, there_and_back
from needs import DATA, ROOT
from race import Timing, race

from edgedrowsy import Monitor, open_video

ROWS = {"cabin": "Drivers in cabins", "talking": "Speakers", "still": "One still driver"}


def clips_of(kind):
    """The first eight seconds of every test clip, as BGR frames and their times."""
    with (DATA / "footage" / "footage.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if r["split"] == "test"]
    for row in (row for row in rows if row["file"].startswith(f"{kind}/")):
        with open_video(DATA / "footage" / row["file"]) as video:
            frames = takewhile(lambda frame: frame.time < 8, video)
            yield [(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), time) for image, time in frames]


@pytest.mark.parametrize("kind", ["cabin", "talking"])
def test_against_mediapipe_on_moving_heads(benchmark, report, clips, tmp_path, kind):
    """Clip by clip in turn, each from a fresh start, so with its first search for the driver."""
    monitor, ours, theirs = Monitor(), Timing(), Timing()

    def play():
        for frames in clips_of(kind):
            monitor.reset()
            ours.run(lambda frame: monitor.update(*frame), frames)
            mesh.load([image for image, _ in frames])
            mesh.run_round(theirs, list(range(len(frames))))

    with peers.mediapipe(tmp_path) as mesh:
        benchmark.pedantic(play)
    times = {"Monitor.update": ours.summary(), "MediaPipe": theirs.summary()}
    report.add(kind, times)
    worst = times["Monitor.update"]["p999_ms"] / times["MediaPipe"]["p50_ms"]
    report.goal(f"{kind}: 99.9% / MediaPipe's median", worst, at_most=1)
    hold_to_the_docs(report, kind, times)


def test_against_mediapipe_on_a_still_driver(benchmark, report, driver_frames, tmp_path):
    """The worst frames also count a driver who is away for ten seconds."""
    frames = there_and_back(driver_frames)
    empty = [frame[:, :200].repeat(4, axis=1)[:, :640].copy() for frame in frames[:60]]
    ours, searching = player(frames), player(frames[:600] + empty * 5)
    with peers.mediapipe(tmp_path) as mesh:
        mesh.load(frames)
        contenders = {"Monitor.update": ours, "MediaPipe": mesh, "with searching": searching}
        times = race(benchmark, contenders | {"an empty seat": player(empty)}, rounds=18, calls=300)
    report.add("still", times)
    report.latency("cpu, still with searching", searching.monitor)
    worst = times["with searching"]["p999_ms"] / times["MediaPipe"]["p50_ms"]
    report.goal("still: 99.9% with searching / MediaPipe's median", worst, at_most=1)
    empty_seat = times["an empty seat"]["cpu_ms"] / times["Monitor.update"]["cpu_ms"]
    report.goal("An empty seat / a tracked frame", empty_seat, at_most=1)
    hold_to_the_docs(report, "still", times)


def hold_to_the_docs(report, kind, times):
    """It fails well below the documented ratio, which leaves room for other processors."""
    ratio = times["MediaPipe"]["cpu_ms"] / times["Monitor.update"]["cpu_ms"]
    report.goal(f"{kind}: MediaPipe / update, processor time", ratio, at_least=20)
    docs = (ROOT / "docs" / "speed.md").read_text("utf-8")
    documented = re.search(rf"^\| {ROWS[kind]}.*?\| ([\d.]+)× \|", docs, re.MULTILINE)
    assert ratio > 0.7 * float(documented[1])


def test_against_the_papers_pipeline(benchmark, report, driver_frames):
    contenders = {
        "Monitor.update": player(driver_frames),
        "the paper's pipeline": peers.paper_pipeline(driver_frames),
        "dlib HOG + 68 points": peers.dlib_hog(driver_frames),
    }
    times = race(benchmark, contenders, rounds=4, calls=150)
    report.add("classic", times)
    report.goal(
        "The paper's pipeline / update",
        times["the paper's pipeline"]["cpu_ms"] / times["Monitor.update"]["cpu_ms"],
        at_least=60,
    )


def test_against_the_whole_window(benchmark, report):
    default, paper = Monitor(), Monitor(model="paper")

    def feed(monitor):
        return lambda i: monitor.update_eyelids(
            *[0.2 if i % 100 < 5 else 4 + i % 7 / 10] * 2, i / 30
        )

    contenders = {
        "update_eyelids": feed(default),
        "the same, paper": feed(paper),
        "the paper's whole window": peers.whole_window(),
    }
    times = race(benchmark, contenders, rounds=10, calls=300)
    report.add("eyelids", times)
    whole = times["the paper's whole window"]
    report.goal(
        "Whole window / one default step, medians",
        whole["p50_ms"] / default.latency.drowsiness.p50_ms,
        at_least=40,
    )
    report.goal(
        "Whole window / update_eyelids",
        whole["cpu_ms"] / times["update_eyelids"]["cpu_ms"],
        at_least=60,
    )
    report.goal("The paper's model streamed, 99%, ms", paper.latency.drowsiness.p99_ms, at_most=2.5)


def test_the_papers_model(benchmark, report, driver_frames):
    ours = player(driver_frames, model="paper")
    report.add("paper model", race(benchmark, {"Monitor.update": ours}, rounds=3, calls=300))
    report.latency("cpu, paper model", ours.monitor)
